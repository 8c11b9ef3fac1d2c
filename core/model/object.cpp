#include "core/model/object.h"

#include <fmt/core.h>

namespace circlet {

bool exists(const Model& model, const Object& object) {
    switch (object.kind) {
    case Object::Kind::Subgraph: return model.hasSubgraph(object.subgraph);
    case Object::Kind::Operator: return model.contains(object.op);
    case Object::Kind::Tensor: return model.contains(object.tensor);
    default: return true;
    }
}

int subgraphOf(const Model& model, const Object& object) {
    switch (object.kind) {
    case Object::Kind::Subgraph: return object.subgraph;
    case Object::Kind::Operator: return model.subgraphOf(object.op);
    case Object::Kind::Tensor: return model.subgraphOf(object.tensor);
    default: return -1;
    }
}

std::string objectName(const Model& model, const Object& object) {
    const int subgraph = exists(model, object) ? subgraphOf(model, object) : 0;
    const std::string prefix = subgraph > 0 ? fmt::format("sg:{}/", subgraph) : "";
    switch (object.kind) {
    case Object::Kind::Subgraph: return fmt::format("sg:{}", object.subgraph);
    case Object::Kind::Operator: return fmt::format("{}op:{}", prefix, model.indexOf(object.op));
    case Object::Kind::Tensor: return fmt::format("{}tensor:{}", prefix, model.indexOf(object.tensor));
    default: return "model";
    }
}

} // namespace circlet

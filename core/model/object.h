#pragma once

#include "core/model/model.h"

namespace [[gnu::visibility("default")]] circlet {

/// Something that can be selected, searched for or edited. A default-made one is the model itself.
struct Object {
    enum class Kind : std::uint8_t { Model, Subgraph, Operator, Tensor };

    Kind kind = Kind::Model;
    /// Only the member that goes with the kind is set.
    int subgraph = -1;
    OpId op;
    TensorId tensor;

    static Object of(OpId id) { return {.kind = Kind::Operator, .op = id}; }
    static Object of(TensorId id) { return {.kind = Kind::Tensor, .tensor = id}; }
    static Object ofSubgraph(int index) { return {.kind = Kind::Subgraph, .subgraph = index}; }

    auto operator<=>(const Object&) const = default;
};

bool exists(const Model& model, const Object& object);
/// -1 for the model.
int subgraphOf(const Model& model, const Object& object);
/// As scripts and messages write it: "model", "sg:1", "op:12", "sg:1/tensor:7".
std::string objectName(const Model& model, const Object& object);

} // namespace circlet

#include "views/object_text.h"

#include "core/base/text.h"
#include "core/model/element_type.h"
#include "core/ops/definition.h"
#include "views/text.h"

namespace circlet {

QString typeAndShape(const Tensor& tensor) {
    return displayText(nameOf(tensor.type) + " " +
                       (tensor.hasShape ? formatShape(tensor.dims()) : "no shape"));
}

QString subgraphTitle(const Model& model, int subgraph) {
    const std::string& name = model.subgraph(subgraph).name;
    return name.empty() ? QObject::tr("subgraph %1").arg(subgraph) : displayText(name);
}

QString objectTitle(const Model& model, const Object& object) {
    switch (object.kind) {
    case Object::Kind::Operator: return displayText(model.typeName(object.op));
    case Object::Kind::Subgraph: return subgraphTitle(model, object.subgraph);
    case Object::Kind::Tensor: {
        const std::string& name = model.tensor(object.tensor).name;
        return displayText(name.empty() ? objectName(model, object) : name);
    }
    case Object::Kind::Model: break;
    }
    return QObject::tr("Model");
}

QString objectDetail(const Model& model, const Object& object) {
    switch (object.kind) {
    case Object::Kind::Operator: return displayText(model.name(object.op));
    case Object::Kind::Tensor: return typeAndShape(model.tensor(object.tensor));
    case Object::Kind::Subgraph:
        return displayText(
            counted(static_cast<std::int64_t>(model.operators(object.subgraph).size()), "operator"));
    case Object::Kind::Model: break;
    }
    return {};
}

QIcon objectIcon(const Model& model, const Object& object) {
    if (object.kind == Object::Kind::Operator) {
        const OperatorDefinition* definition = findDefinition(model, object.op);
        return theme::familyIcon(nameOf(definition == nullptr ? Family::Other : definition->family));
    }
    const char* name = "file";
    if (object.kind == Object::Kind::Subgraph) {
        name = "model";
    } else if (object.kind == Object::Kind::Tensor) {
        name = model.isInput(object.tensor) ? "input" : model.isOutput(object.tensor) ? "output" : "tensor";
    }
    return theme::icon(name, Color::MutedText);
}

QString operatorLabel(const Model& model, OpId id) {
    return displayText(objectName(model, Object::of(id)) + "  " + model.typeName(id));
}

Tone toneOf(Severity severity) {
    constexpr std::array tones{Tone::Info, Tone::Warning, Tone::Error};
    return tones[static_cast<std::size_t>(severity)];
}

} // namespace circlet

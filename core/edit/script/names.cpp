#include "core/edit/script/names.h"

#include "core/base/text.h"

#include <fmt/core.h>

namespace circlet::script {

std::vector<TensorId> NameIndex::tensorsNamed(int subgraph, std::string_view name) {
    constexpr int scansBeforeTable = 12;
    std::vector<TensorId> found;
    if (++scans_ <= scansBeforeTable) {
        for (const TensorId id : model_.tensors(subgraph)) {
            if (model_.tensor(id).name == name) {
                found.push_back(id);
            }
        }
        return found;
    }
    auto& table = tables_[subgraph];
    if (table.empty()) {
        for (const TensorId id : model_.tensors(subgraph)) {
            table.emplace(model_.tensor(id).name, id);
        }
    }
    const auto range = table.equal_range(name);
    for (auto entry = range.first; entry != range.second; ++entry) {
        found.push_back(entry->second);
    }
    return found;
}

std::vector<Object> NameIndex::find(Object::Kind kind, int subgraph, std::string_view name) {
    std::vector<Object> found;
    for (const TensorId id : tensorsNamed(subgraph, name)) {
        if (kind == Object::Kind::Tensor) {
            found.push_back(Object::of(id));
            continue;
        }
        for (const OpId op : model_.producers(id)) {
            if (model_.op(op).output() == id && (found.empty() || found.back().op != op)) {
                found.push_back(Object::of(op));
            }
        }
    }
    return found;
}

std::string NameIndex::guardOf(const Object& object) const {
    if (object.kind == Object::Kind::Operator) {
        const std::string type = model_.typeName(object.op);
        return opcodeNamed(type) ? type : inQuotes(type);
    }
    const Tensor& tensor = model_.tensor(object.tensor);
    std::string guard = fmt::format("{} {}", nameOf(tensor.type), shapeArgument(tensor.dims()));
    return tensor.name.empty() ? guard : fmt::format("{} {}", guard, inQuotes(tensor.name));
}

std::string NameIndex::referenceTo(const Object& object) {
    const bool isOperator = object.kind == Object::Kind::Operator;
    if (!isOperator && object.kind != Object::Kind::Tensor) {
        return objectName(model_, object);
    }
    const int subgraph = subgraphOf(model_, object);
    const std::string_view name = isOperator ? model_.name(object.op) : model_.tensor(object.tensor).name;
    if (name.empty() || find(object.kind, subgraph, name).size() != 1) {
        return fmt::format("{}({})", objectName(model_, object), guardOf(object));
    }
    return fmt::format("{}{}:{}", subgraph == 0 ? "" : fmt::format("sg:{}/", subgraph),
                       isOperator ? "op" : "tensor", inQuotes(name));
}

std::string shapeArgument(const Shape& shape) {
    std::vector<std::string> sizes;
    sizes.reserve(shape.size());
    for (const std::int64_t size : shape) {
        sizes.push_back(size == dynamicDim ? "?" : std::to_string(size));
    }
    return shape.size() < 2 ? fmt::format("[{}]", joined(sizes, "")) : joined(sizes, "x");
}

} // namespace circlet::script

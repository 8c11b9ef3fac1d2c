#include "core/edit/script/names.h"

#include "core/base/text.h"
#include "core/model/change_set.h"

#include <fmt/core.h>

namespace circlet::script {
namespace {

constexpr int scansBeforeTable = 24;

std::size_t keyOf(int subgraph, std::string_view name) {
    return std::hash<std::string_view>()(name) + static_cast<std::size_t>(subgraph);
}

std::size_t keyOf(const Model& model, TensorId id) {
    return keyOf(model.subgraphOf(id), model.tensor(id).name);
}

std::string guardOf(const Model& model, const Object& object) {
    if (object.kind == Object::Kind::Operator) {
        const std::string type = model.typeName(object.op);
        return opcodeNamed(type) ? type : inQuotes(type);
    }
    const Tensor& tensor = model.tensor(object.tensor);
    std::string guard = fmt::format("{} {}", nameOf(tensor.type), shapeArgument(tensor.dims()));
    return tensor.name.empty() ? guard : fmt::format("{} {}", guard, inQuotes(tensor.name));
}

std::string_view nameOf(const Model& model, const Object& object) {
    return object.kind == Object::Kind::Operator ? model.name(object.op)
                                                 : std::string_view(model.tensor(object.tensor).name);
}

} // namespace

void NameIndex::follow(Model edited) {
    if (!first_) {
        first_ = edited;
    }
    // Names are released last, so that one which only moves is never free.
    std::vector<std::string> released = std::exchange(givenOut_, {});
    const auto update = [&](TensorId id) {
        if (!table_.empty() && model_.contains(id)) {
            table_[keyOf(model_, id)].erase(id);
        }
        if (!table_.empty() && edited.contains(id)) {
            table_[keyOf(edited, id)].insert(id);
        }
        if (inUse_ && model_.contains(id)) {
            released.push_back(model_.tensor(id).name);
        }
        if (inUse_ && edited.contains(id)) {
            inUse_->take(edited.tensor(id).name);
        }
    };
    if (!table_.empty() || inUse_) {
        const Changes<TensorId> tensors = changesBetween(model_, edited).tensors;
        for (const std::vector<TensorId>* ids : {&tensors.removed, &tensors.changed, &tensors.added}) {
            std::ranges::for_each(*ids, update);
        }
    }
    for (const std::string& name : released) {
        inUse().release(name);
    }
    model_ = std::move(edited);
}

UniqueNames& NameIndex::inUse() {
    return inUse_ ? *inUse_ : inUse_.emplace(model_);
}

std::string NameIndex::freshName(std::string_view stem) {
    return givenOut_.emplace_back(inUse().make(stem));
}

std::vector<TensorId> NameIndex::tensorsNamed(int subgraph, std::string_view name) {
    std::vector<TensorId> found;
    const auto hasName = [&](TensorId id) {
        return model_.tensor(id).name == name && model_.subgraphOf(id) == subgraph;
    };
    if (scans_ < scansBeforeTable) {
        ++scans_;
        std::ranges::copy_if(model_.tensors(subgraph), std::back_inserter(found), hasName);
        return found;
    }
    if (table_.empty()) {
        for (std::uint32_t slot = 0; slot < model_.tensorSlots(); ++slot) {
            if (const TensorId id(slot); model_.contains(id)) {
                table_[keyOf(model_, id)].insert(id);
            }
        }
    }
    if (const auto entry = table_.find(keyOf(subgraph, name)); entry != table_.end()) {
        std::ranges::copy_if(entry->second, std::back_inserter(found), hasName);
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

std::string NameIndex::referenceTo(const Object& object) {
    const bool isOperator = object.kind == Object::Kind::Operator;
    if (!isOperator && object.kind != Object::Kind::Tensor) {
        return objectName(model_, object);
    }
    const int subgraph = subgraphOf(model_, object);
    const std::string_view name = nameOf(model_, object);
    // Listing the namesakes of each of thousands would take quadratic time.
    constexpr std::size_t mostListed = 16;
    const auto entry = table_.find(keyOf(subgraph, name));
    if (name.empty() || (entry != table_.end() && entry->second.size() > mostListed) ||
        find(object.kind, subgraph, name).size() != 1) {
        return fmt::format("{}({})", objectName(model_, object), guardOf(model_, object));
    }
    return referenceByName(model_, object);
}

std::string referenceByName(const Model& model, const Object& object) {
    const int subgraph = subgraphOf(model, object);
    return fmt::format("{}{}:{}", subgraph == 0 ? "" : fmt::format("sg:{}/", subgraph),
                       object.kind == Object::Kind::Operator ? "op" : "tensor",
                       inQuotes(nameOf(model, object)));
}

std::string referenceByFirstIndex(const Model& model, const Object& object) {
    std::string reference = objectName(model, object);
    return fmt::format("{}({})", reference.insert(reference.rfind(':') + 1, "@"), guardOf(model, object));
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

#pragma once

#include "core/model/object.h"

#include <set>
#include <unordered_map>

namespace circlet::script {

/// Finds objects by name. It scans for the first few names, and builds a table only if asked for more.
class NameIndex {
public:
    explicit NameIndex(Model model = {}) : model_(std::move(model)) {}

    const Model& model() const { return model_; }
    /// Moves on to a model that was edited from this one, at a cost that follows the edit.
    void follow(Model edited);
    /// The operators or the tensors of a subgraph that go by this name.
    std::vector<Object> find(Object::Kind kind, int subgraph, std::string_view name);
    /// As `referenceTo`.
    std::string referenceTo(const Object& object);

private:
    std::vector<TensorId> tensorsNamed(int subgraph, std::string_view name);
    std::string guardOf(const Object& object) const;

    Model model_;
    int scans_ = 0;
    /// By a hash of subgraph and name.
    std::unordered_map<std::size_t, std::set<TensorId>> table_;
};

/// "1x?x3" or "[]": plain ASCII, as one argument.
std::string shapeArgument(const Shape& shape);

} // namespace circlet::script

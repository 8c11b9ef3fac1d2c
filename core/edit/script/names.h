#pragma once

#include "core/model/object.h"
#include "core/model/unique_names.h"

#include <set>
#include <unordered_map>

namespace circlet::script {

/// Finds objects by name. It scans for the first few names, and builds a table only if asked for more.
class NameIndex {
public:
    NameIndex() = default;
    explicit NameIndex(Model model) : model_(model), first_(std::move(model)) {}

    const Model& model() const { return model_; }
    /// The model whose indices `op:@3` and `tensor:@7` give: the first that it had, until `countFrom`.
    const Model& firstModel() const { return first_ ? *first_ : model_; }
    void countFrom(Model model) { first_ = std::move(model); }
    /// Moves on to a model that was edited from this one, at a cost that follows the edit.
    void follow(Model edited);
    /// The operators or the tensors of a subgraph that go by this name.
    std::vector<Object> find(Object::Kind kind, int subgraph, std::string_view name);
    /// As `referenceTo`.
    std::string referenceTo(const Object& object);
    /// A name that no tensor has, and that was not given out since the last `follow`.
    std::string freshName(std::string_view stem);

private:
    UniqueNames& inUse();
    std::vector<TensorId> tensorsNamed(int subgraph, std::string_view name);

    Model model_;
    std::optional<Model> first_;
    int scans_ = 0;
    /// By a hash of subgraph and name.
    std::unordered_map<std::size_t, std::set<TensorId>> table_;
    /// Once a fresh name has been asked for.
    std::optional<UniqueNames> inUse_;
    std::vector<std::string> givenOut_;
};

/// `op:"conv"`, whether or not another has that name.
std::string referenceByName(const Model& model, const Object& object);
/// `op:@3(CONV_2D)`, for a script that starts with this model.
std::string referenceByFirstIndex(const Model& model, const Object& object);

/// "1x?x3" or "[]": plain ASCII, as one argument.
std::string shapeArgument(const Shape& shape);

} // namespace circlet::script

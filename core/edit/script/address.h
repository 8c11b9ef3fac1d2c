// Reads references such as `op:3.inputs[1].values[0]`.
#pragma once

#include "core/edit/script/names.h"

namespace circlet::script {

/// `.name`, `["key"]` or `[1, 2]`.
struct Step {
    /// Of the first two forms.
    std::string name;
    std::vector<std::int64_t> indices;

    bool isIndex() const { return !indices.empty(); }
    /// In any letter case.
    bool is(std::string_view field) const;
    /// The one index, checked against a list of `size` `what`s.
    std::size_t indexBelow(std::size_t size, std::string_view what) const;
};
using Path = std::span<const Step>;

/// An object and what is still to be read of the path behind it.
struct Subject {
    Object object;
    /// Set when a tensor was reached through an input of an operator. Its id may then be none or dangling.
    Use through;
    std::vector<Step> path;
};

struct Address {
    std::vector<Subject> subjects;
    /// The same objects, without bare indices.
    std::string replayable;
};

/// Whether the text starts as a reference or a list of them does.
bool looksLikeReference(std::string_view text);
/// Follows paths through inputs and outputs as far as they lead to tensors. `none` in a list gives a tensor
/// without an id.
Address readAddress(NameIndex& names, std::string_view text);

/// These throw unless the subject is just such an object, with no path left.
OpId operatorOf(const Model& model, const Subject& subject);
/// An operator stands for its first output.
TensorId tensorOf(const Model& model, const Subject& subject);
void expectEnd(Path path);

std::string formatPath(Path path);

} // namespace circlet::script

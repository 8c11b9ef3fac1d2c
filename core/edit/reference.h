// How scripts name objects.
#pragma once

#include "core/model/object.h"

#include <algorithm>

namespace circlet {

/// By name where that is unique in the subgraph (`op:"conv1"`, `sg:1/tensor:"x"`), otherwise by a guarded
/// index (`op:12(CONV_2D)`). It looks at every name; `objectName` is the cheap way to write a line that
/// runs at once, since `EditResult::script` is put in this form anyway.
std::string referenceTo(const Model& model, const Object& object);
/// Several, joined by commas, which every command that takes several objects reads.
std::string referenceTo(const Model& model, std::span<const Object> objects);

/// "op:3.inputs[1]": one edge, or the tensor as this operator alone sees it.
std::string inputName(const Model& model, Use input);
/// "op:3,op:4"
std::string objectNames(const Model& model, std::span<const Object> objects);
template <class Tag>
std::string objectNames(const Model& model, const std::vector<Id<Tag>>& ids) {
    std::vector<Object> objects(ids.size());
    std::ranges::transform(ids, objects.begin(), [](Id<Tag> id) { return Object::of(id); });
    return objectNames(model, objects);
}

/// What `op:12`, `tensor:"x"`, `op:3.filter`, `ops(QUERY)` or a list of them stands for. Never empty:
/// throws an `Error` if nothing matches, a guard fails or a name fits several objects.
std::vector<Object> resolveObjects(const Model& model, std::string_view text);

} // namespace circlet

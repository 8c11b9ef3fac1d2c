// Reads the values that stand in scripts, and words things for messages. Failures are `Error`s that say
// what was expected.
#pragma once

#include "core/model/array.h"
#include "core/model/object.h"

namespace circlet::script {

bool isNone(std::string_view text);
/// In double quotes with escapes, or else as it stands.
std::string parseText(std::string_view text);
bool parseFlag(std::string_view text);
std::int64_t parseWhole(std::string_view text);
/// One number, a list or `none`.
std::vector<std::int64_t> parseIntegers(std::string_view text);
std::vector<float> parseFloats(std::string_view text);
/// A shape whose sizes a file can hold.
Shape parseDims(std::string_view text);
TensorType parseType(std::string_view text);
/// `hex:00ff`, `none` or text.
std::string parseBytes(std::string_view text);
/// A value or a list, nested or not, with the shape that its brackets give.
Array parseArray(TensorType type, std::string_view text);
/// The same, in a given shape, which a single value fills.
Array parseArray(TensorType type, const Shape& shape, std::string_view text);

/// Quoted, harmless and short.
std::string shown(std::string_view text);
/// `CONV_2D "conv1"`, `INT8 1×8 "w"`.
std::string describe(const Model& model, const Object& object);
/// "op:3", or "12 operators".
std::string summarize(const Model& model, std::span<const Object> objects);
template <class IdType>
std::string summarize(const Model& model, const std::vector<IdType>& ids) {
    std::vector<Object> objects;
    objects.reserve(ids.size());
    for (const IdType id : ids) {
        objects.push_back(Object::of(id));
    }
    return summarize(model, std::span<const Object>(objects));
}
template <class Tag>
std::string summarize(const Model& model, Id<Tag> id) {
    return objectName(model, Object::of(id));
}

/// "; did you mean X?" if one of the names is close to the text, and otherwise nothing.
std::string suggestion(std::string_view text, std::span<const std::string> names);

} // namespace circlet::script

// Typed access to the data of tensors.
#pragma once

#include "core/model/array.h"
#include "core/model/editor.h"

namespace [[gnu::visibility("default")]] circlet {

/// Why the tensor's data cannot be read as its type and shape say (a short buffer, a bad sparse index,
/// compression), or nothing if it can. Reads no weights, except the offsets of strings.
std::optional<std::string> whyUnreadable(const Model& model, TensorId id);

/// The stored values, made dense if they are sparse. Throws with the text of `whyUnreadable`.
Array readConstant(const Model& model, TensorId id);
/// `count` elements from `first` on, as a flat array, reading no more of the file than they need.
/// GGML elements come as FLOAT32. A sparse or string tensor is read whole at each call.
Array readConstantRange(const Model& model, TensorId id, std::int64_t first, std::int64_t count);
/// Nothing unless the tensor is a readable constant of at most `maxElements` elements. Takes any id.
std::optional<Array> smallConstant(const Model& model, TensorId id, std::int64_t maxElements = 4096);
/// The same, for a constant of an integer type.
std::optional<std::vector<std::int64_t>> constantIntegers(const Model& model, TensorId id,
                                                          std::int64_t maxElements = 4096);

TensorId addConstant(Editor& editor, int subgraph, std::string name, const Array& values);
/// Gives the tensor this type, shape and data, dense, in a buffer of its own.
void writeConstant(Editor& editor, TensorId id, const Array& values);

/// Real values, as FLOAT32, by one scale or one per channel. Throws if the parameters do not fit the shape.
Array dequantize(const Array& stored, const Quantization& quantization);
/// The reverse, rounding halves away from zero and saturating.
Array quantize(const Array& real, TensorType type, const Quantization& quantization);

} // namespace circlet

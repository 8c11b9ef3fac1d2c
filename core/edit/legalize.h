// Rewrites of one operator into what more targets take. None changes what the model computes, beyond
// rounding. The verifier offers them as fixes, and the passes apply them.
#pragma once

#include "core/model/array.h"
#include "core/model/editor.h"

namespace circlet {

/// For RMS_NORM, INSTANCE_NORM, ROPE, GRU, CONV_3D and a few more in FLOAT32, for HARD_SWISH also quantised,
/// and for composites. ATAN2 and a custom Erf become approximations, within 1e-6.
bool canDecompose(const Model& model, OpId id);
std::optional<std::string> whyNotDecomposable(const Model& model, OpId id);
/// Replaces the operators by simpler ones, which TFLite has.
void decompose(Editor& editor, const std::vector<OpId>& ids);

/// Whether merging or adding dimensions gives the operator a rank that ONE's kernels take, which it lacks.
bool canLowerRank(const Model& model, OpId id);
/// Does that, between RESHAPEs.
void lowerRank(Editor& editor, OpId id);

/// For a DEQUANTIZE of a FLOAT16 constant, and for a FLOAT32 operator that reads FLOAT16 weights itself.
bool canWidenWeights(const Model& model, OpId id);
/// Stores the constant as FLOAT32. A DEQUANTIZE goes.
void widenWeights(Editor& editor, OpId id);

/// Whether constants and static shapes decide the operator's outputs. Reads no weights.
bool canFold(const Model& model, OpId id);
/// Throws where a kernel is missing or fails.
std::vector<Array> foldedOutputs(const Model& model, OpId id);
/// Makes its outputs constants, and removes the operators that only it needed.
void fold(Editor& editor, OpId id);

/// Has a GATHER or GATHER_ND count negative indices from the end, as NumPy, PyTorch and ONNX do. Constant
/// indices are rewritten, and computed ones pass through a FLOOR_MOD.
void wrapIndices(Editor& editor, OpId id);

/// The one type that the operator computes on, unless it is quantised or has weights, state or effects.
std::optional<TensorType> plainTypeOf(const Model& model, OpId id);
/// Makes such an operator compute in another type, between CASTs. Unlike the rewrites above, this changes
/// the values that the type cannot hold; it throws if a constant has such an integer.
void computeIn(Editor& editor, OpId id, TensorType type);

} // namespace circlet

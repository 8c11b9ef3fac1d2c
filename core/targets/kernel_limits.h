// Limits that the kernels of several runtimes share, beyond the basic ones of limit.h.
#pragma once

#include "core/targets/record.h"

namespace circlet::targets {

inline constexpr TypeSet bytes{TensorType::INT8, TensorType::UINT8};
inline constexpr TypeSet quantizable = bytes | TensorType::INT16;
inline constexpr TypeSet floatOrBytes = bytes | TensorType::FLOAT32;
inline constexpr TypeSet floatOrInt8{TensorType::FLOAT32, TensorType::INT8};
inline constexpr TypeSet reals = quantizable | TensorType::FLOAT32;
inline constexpr TypeSet wideIntegers{TensorType::INT32, TensorType::INT64};
/// What most kernels that need no arithmetic of their own have.
inline constexpr TypeSet numbers = reals | wideIntegers;

/// The types that the kernels have a case for, at the input that they go by.
inline void kernels(TargetRecord& target, Slot slot, TypeSet types, std::initializer_list<Opcode> opcodes) {
    target.takes(opcodes, {typeIn(slot, types)});
}

/// Kernels for INT16 have no zero points.
inline Limit centredInt16(Slot slot) {
    return forTypes(slot, TensorType::INT16, {symmetric(slot)});
}

/// The kernel reads one scale, and goes on with 0 if the tensor has none or several.
inline Limit readsOneScale(Slot slot) {
    return tolerated("computes with a scale of 0", {oneScale(slot)});
}

inline bool isNotNegative(const Candidate& /*candidate*/, std::int64_t value) {
    return value >= 0;
}

Limit atMostInputs(int count);
Limit atMostOutputs(int count);
/// No tensor in the slots from `first` to `last`. `need` completes "TARGET needs".
Limit absent(int first, int last, std::string_view need);
/// The only custom operators that it has.
Limit customCodeIn(std::vector<std::string> codes, std::string_view advice);

/// On every input and output. What reads a tensor of too high a rank is not blamed for its result too.
Limit ranksUpTo(int rank);
/// For the axes of a reduction, and their like.
Limit atMostValues(Slot slot, int count);
Limit notNegative(Slot slot);
/// The kernel does not broadcast.
Limit equalShapes();
/// CONV_2D's filter has as many channels as its input.
Limit ungrouped();

/// As many scales as that dimension is long; -1 is the last.
Limit scaleForEachChannel(Slot slot, int axis);
/// The output has the scale and zero point of input 0, to within the 1e-6 that pooling kernels allow.
Limit poolsOnOneScale();

/// The kernel refuses the fused activations after `last`.
Limit fusesUpTo(Activation last);
/// It takes a fused TANH or SIGN_BIT, and leaves it out.
Limit ignoresCurves();
/// For an output of these types, it needs a scale to place a fused RELU or its like.
Limit clampNeedsScale(TypeSet types);
/// ONE's small kernels fuse only RELU and its like, and their integer ones read TANH as NONE.
Limit fusesClamps();

} // namespace circlet::targets

// What the kernels of TFLite 2.19.1 ask, by family. Each function adds its operators' limits to a record.
#pragma once

#include "core/targets/record.h"

namespace circlet::targets::lite {

void addArithmeticLimits(TargetRecord& target);
void addLayerLimits(TargetRecord& target);
void addMovementLimits(TargetRecord& target);

inline constexpr TypeSet bytes{TensorType::INT8, TensorType::UINT8};
inline constexpr TypeSet quantizable = bytes | TensorType::INT16;
inline constexpr TypeSet floatOrBytes = bytes | TensorType::FLOAT32;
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

/// The kernel refuses the fused activations after `last`.
Limit fusesUpTo(Activation last);
/// It takes a fused TANH or SIGN_BIT, and leaves it out.
Limit ignoresCurves();
/// For an output of these types, it needs a scale to place a fused RELU or its like.
Limit clampNeedsScale(TypeSet types);

} // namespace circlet::targets::lite

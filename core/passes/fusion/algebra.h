// Reads FLOAT32 arithmetic whatever the order in which a converter wrote it. These look only through
// tensors that a single operator reads, so that a fusion leaves nothing of its pattern behind.
#pragma once

#include "core/passes/rewriter.h"

#include <array>

namespace circlet::passes {

/// `scale` times the `factors`, divided by the `divisors`.
struct Product {
    double scale = 1;
    std::vector<TensorId> factors;
    std::vector<TensorId> divisors;
};

/// What a MUL, DIV, SQUARE or POW computes, with the like operators before it taken apart. Nothing for
/// other operators and types, or with a fused activation.
std::optional<Product> productAt(const Rewriter& rewriter, OpId id);

/// The coefficients of 1, x, x² and x³.
using Cubic = std::array<double, 4>;
/// Whether the tensor is this polynomial in `x`.
bool isCubic(const Rewriter& rewriter, TensorId id, TensorId x, const Cubic& expected);
/// The same for what an operator computes before its fused activation.
bool computesCubic(const Rewriter& rewriter, OpId id, TensorId x, const Cubic& expected);

/// Converters print constants with as few as four digits.
bool isNear(double value, double expected);

struct WithConstant {
    TensorId other;
    double value = 0;
};
/// For an operator of this opcode without a fused activation, one of whose two inputs is a uniform constant.
std::optional<WithConstant> withConstant(const Rewriter& rewriter, OpId id, Opcode opcode);

/// Whether the operator is a MEAN over exactly these axes that keeps its dimensions.
bool isMeanOver(const Rewriter& rewriter, OpId id, const std::vector<std::int64_t>& axes);

/// x / sqrt(`variance` + `epsilon`), times `gain` if there is one.
struct Normalizing {
    TensorId x;
    TensorId gain;
    /// A MEAN.
    OpId variance;
    double epsilon = 0;
};
/// The inverse root may be a RSQRT, a division by a SQRT, or a POW. The gain is a constant. Without `x`, the
/// operator computes only the factor.
std::optional<Normalizing> normalizingAt(const Rewriter& rewriter, OpId id);

/// A FLOAT32 constant that varies along its last dimension alone, as one value for each channel.
std::optional<std::vector<float>> channelValues(const Rewriter& rewriter, TensorId id, const Shape& dims);

} // namespace circlet::passes

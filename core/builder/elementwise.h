// Element-wise calls, with NumPy's broadcasting.
//
// As everywhere in `build`: a call takes an optional output, which it checks, and otherwise infers one;
// a call that has nothing to do returns its input; axes may count from the end; failures are `Error`s.
#pragma once

#include "core/builder/builder.h"

namespace [[gnu::visibility("default")]] circlet {
namespace build {

TensorId add(Builder& b, TensorId x, TensorId y, TensorId output = {});
TensorId sub(Builder& b, TensorId x, TensorId y, TensorId output = {});
TensorId mul(Builder& b, TensorId x, TensorId y, TensorId output = {});
TensorId div(Builder& b, TensorId x, TensorId y, TensorId output = {});
TensorId pow(Builder& b, TensorId x, TensorId y, TensorId output = {});
TensorId min(Builder& b, TensorId x, TensorId y, TensorId output = {});
TensorId max(Builder& b, TensorId x, TensorId y, TensorId output = {});
/// x * factor + offset, leaving out a factor of 1 and an offset of 0.
TensorId affine(Builder& b, TensorId x, double factor, double offset = 0, TensorId output = {});

TensorId abs(Builder& b, TensorId x, TensorId output = {});
TensorId neg(Builder& b, TensorId x, TensorId output = {});
TensorId sqrt(Builder& b, TensorId x, TensorId output = {});
/// Circle has no such operator; this approximation is within 1e-6.
TensorId erf(Builder& b, TensorId x, TensorId output = {});

TensorId relu(Builder& b, TensorId x, TensorId output = {});
TensorId sigmoid(Builder& b, TensorId x, TensorId output = {});
TensorId tanh(Builder& b, TensorId x, TensorId output = {});
TensorId silu(Builder& b, TensorId x, TensorId output = {});
TensorId gelu(Builder& b, TensorId x, bool approximate = false, TensorId output = {});
/// clamp(slope * x + offset, 0, 1). PyTorch's slope is 1/6.
TensorId hardSigmoid(Builder& b, TensorId x, double slope = 0.2, double offset = 0.5, TensorId output = {});
TensorId hardSwish(Builder& b, TensorId x, TensorId output = {});
TensorId prelu(Builder& b, TensorId x, TensorId slope, TensorId output = {});
/// Where the bounds cross, the upper one wins. With neither, it is `identity`.
TensorId clip(Builder& b, TensorId x, std::optional<double> lower, std::optional<double> upper,
              TensorId output = {});

/// Adds an operator only when an output is given.
TensorId identity(Builder& b, TensorId x, TensorId output = {});
TensorId cast(Builder& b, TensorId x, TensorType type, TensorId output = {});
/// x where the condition is not zero, otherwise y.
TensorId where(Builder& b, TensorId condition, TensorId x, TensorId y, TensorId output = {});

} // namespace build
} // namespace circlet

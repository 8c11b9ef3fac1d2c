// The operands of a new operator that nobody chose. Where the operator allows it they pass the input through
// unchanged, at every size of its dynamic dimensions.
#pragma once

#include "core/model/array.h"
#include "core/model/editor.h"
#include "core/ops/definition.h"

namespace circlet {

/// What defaults are derived from.
struct Surroundings {
    Opcode opcode;
    /// The main input, and the operator's weights if it has them yet.
    Tensor input;
    std::optional<Tensor> weights;
    TensorId inputId;
    Options options;

    std::int64_t rank() const { return std::ssize(input.shape); }
    std::int64_t channels() const {
        return input.shape.empty() ? 1 : std::max<std::int64_t>(input.shape.back(), 1);
    }
    std::int64_t spatialRank() const { return std::max<std::int64_t>(rank() - 2, 1); }
    std::int64_t lastAxis() const { return std::max<std::int64_t>(rank() - 1, 0); }
};

/// Real values, or indices. Nothing if no constant would make sense.
std::optional<Array> defaultValues(const Operand& operand, const Surroundings& around);
/// Where the default depends on a dynamic dimension, adds the operators that compute it, in front of
/// `reader`. None where a constant will do.
TensorId addComputedDefault(Editor& editor, OpId reader, const Operand& operand, const Surroundings& around);
/// Turns the initial options away from the dynamic dimensions of the main input.
void avoidDynamicDimensions(Opcode opcode, const Shape& dims, Options& options);

} // namespace circlet

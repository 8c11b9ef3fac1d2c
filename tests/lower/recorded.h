// Holding a lowered model to the verifier and to recorded values.
#pragma once

#include "core/lower/lowering.h"

namespace circlet::test {

/// One line for each error for `luci`; empty if there is none. `lacking` are operators that it is known not
/// to have.
std::string luciErrors(const Model& model, const std::vector<Opcode>& lacking = {});

/// For a source of 16-bit floats, whose rounding the FLOAT32 outputs do not show. Otherwise nothing.
std::optional<double> toleranceFor(TensorType source);
std::optional<double> toleranceFor(const LoweringReport& report);

/// Empty unless they differ in type, shape or value.
std::string mismatchOf(const Array& expected, const Array& actual, std::optional<double> tolerance);

/// One line for each output that differs from the .npz in type, shape or value; empty if none does.
/// `labels` name the outputs.
std::string outputMismatches(const Model& model, const std::string& npzPath, std::optional<double> tolerance,
                             const std::vector<std::string_view>& labels = {});

} // namespace circlet::test

// Holding a lowered model to the verifier and to recorded values.
#pragma once

#include "core/lower/lowering.h"

namespace circlet::test {

/// One line for each error for `luci`; empty if there is none. `lacking` are operators that it is known not
/// to have.
std::string luciErrors(const Model& model, const std::vector<Opcode>& lacking = {});

/// Of an output's largest magnitude, by the precision of the source.
double toleranceFor(const LoweringReport& report);

/// Empty unless they differ in type, shape or value.
std::string mismatchOf(const Array& expected, const Array& actual, double tolerance);

/// One line for each output that differs from the .npz in type, shape or value; empty if none does. Floats
/// may be off by `tolerance` of the output's largest magnitude. `labels` name the outputs.
std::string outputMismatches(const Model& model, const std::string& npzPath, double tolerance,
                             const std::vector<std::string_view>& labels = {});

} // namespace circlet::test

// Warnings about scales with which an operator runs, and loses its values.
#pragma once

#include "core/ops/rules/call.h"

namespace circlet::ops {

/// "scale 0.5 and zero point 3", of the first channel.
std::string scaleText(const Quantization& quantization);
/// For an input whose stored numbers go into the output as they are.
void warnOfOtherScale(RuleCall& call, Slot slot);
/// For every operator: values that its output cannot tell apart, and biases in memory that were cut off.
void warnOfLostValues(RuleCall& call);
/// The same warning for the biases that stayed in the file, which it reads.
std::vector<Diagnostic> checkBiasesInFile(const Model& model, OpId id);

} // namespace circlet::ops

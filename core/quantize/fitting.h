// Takes back from a plan what the target cannot run.
#pragma once

#include "core/quantize/plan.h"

namespace circlet::quantizer {

/// The targets that must take the result: the one given, and TFLite for its schemes if that one only reads
/// files.
std::vector<Target> judgesOf(const Scheme& scheme, Target target);

/// Whether the target has no error to report at the operator.
bool isTakenBy(const Model& model, OpId id, Target target);

/// What the judges have against an operator that they had not against it before.
std::optional<std::string> objectionTo(const Model& before, const Model& model, OpId id,
                                       std::span<const Target> judges);

/// Steps back, to one scale for the weights or else to float, at each operator that a judge would refuse or
/// compute wrongly. Returns the quantised model.
Model fitToTarget(const Model& floats, Plan& plan, Target target);

} // namespace circlet::quantizer

// Mixed precision: who has to change for a source of noise to fall silent, and which changes reach a goal.
#pragma once

#include "core/quantize/study.h"

namespace circlet::quantizer {

/// A tensor is as coarse as the coarsest operator that writes or reads it, so these are all of them.
std::vector<OpId> operatorsAround(const Model& floats, const NoiseSource& source);
/// It never lowers a precision.
void raise(Plan& plan, OpId id, Precision precision);

/// Raises those precisions that remove the most noise for their cost, until the trials give these decibels.
/// The study must have its noise. Throws if only the float model does.
Plan planForGoal(const Study& study, const Plan& start, double decibels, const Progress& progress);

} // namespace circlet::quantizer

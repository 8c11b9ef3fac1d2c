// From the points at which the importer stops to a verdict, and to the diagnostics that answer for them.
#pragma once

#include "core/importer/simulation.h"
#include "core/verify/causes.h"
#include "core/verify/verify.h"

namespace circlet::verifier::importer {

ImporterVerdict verdictOf(const OrderedStops& stops);
/// Finds the root diagnostic behind each stop, and returns them in the stops' order. That is an error of the
/// model where there is one; otherwise it is added as a limit of the importer, at the operator where the
/// trouble begins. Shapes that part from the true ones without stopping anything are added as warnings.
std::vector<std::size_t> blame(const Model& model, const OrderedStops& stops, const Divergences& divergences,
                               Causes& causes);

} // namespace circlet::verifier::importer

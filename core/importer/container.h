// What ONE's converter and importer make of the parts of a file other than operators.
#pragma once

#include "core/importer/simulation.h"

namespace circlet::verifier::importer {

/// Metadata, and the subgraphs' inputs and outputs: their indices, and what was inferred for the outputs.
void readModel(const Model& model, const MetadataHealth& metadata, const Divergences& divergences,
               std::vector<Stop>& into);
void readTensor(const Model& model, TensorId id, std::vector<Stop>& into);

} // namespace circlet::verifier::importer

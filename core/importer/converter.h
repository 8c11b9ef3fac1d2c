// What ONE's converter, tflite2circle, makes of a TFLite file as a whole.
#pragma once

#include "core/importer/simulation.h"

namespace circlet::verifier::importer {

/// `Place::field` of the stops for which the signatures of `Place::subgraph` answer.
inline constexpr std::string_view signaturesField = "signatures";

/// The converter replaces the inputs and outputs of a subgraph by those of its signature, sorted by name.
/// Returns the model that the importer then gets, if more than their order changes. Ids stay the same.
std::optional<Model> withEndsOfSignatures(const Model& model);
/// Of stops that were found in that model: says of those that miss an input of `original` why they do.
void blameSignatures(const Model& original, const Model& converted, Stops& stops);

/// The vectors that it reads without asking whether they are there, and the lengths of signatures.
void convertContainer(const Model& model, std::vector<Stop>& into);

} // namespace circlet::verifier::importer

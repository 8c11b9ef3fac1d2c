// The rules, by what they look at. Each appends to a list and trusts nothing in the model.
//
// A rule about one operator or tensor may read that object, its direct neighbours and the `Topology`. That is
// what lets verification after an edit look at the neighbourhood alone.
#pragma once

#include "core/ops/diagnostic.h"
#include "core/verify/metadata_health.h"
#include "core/verify/topology.h"

namespace circlet::verifier {

/// Subgraphs' lists, signatures, metadata and buffers.
void checkModel(const Model& model, const MetadataHealth& metadata, std::vector<Diagnostic>& into);
void checkTensor(const Model& model, const Namesakes& namesakes, TensorId id, std::vector<Diagnostic>& into);
/// Its references and its place in the graph, then the rules of its definition.
void checkOperatorInGraph(const Model& model, const Topology& topology, OpId id,
                          std::vector<Diagnostic>& into);

// The limits of a target, apart from those of ONE's importer, which importer/ models.
void checkModelFor(Target target, const Model& model, std::vector<Diagnostic>& into);
void checkTensorFor(Target target, const Model& model, TensorId id, std::vector<Diagnostic>& into);
void checkOperatorFor(Target target, const Model& model, OpId id, std::vector<Diagnostic>& into);

} // namespace circlet::verifier

// The rules, by what they look at. Each appends to a list and trusts nothing in the model.
//
// A rule about one operator or tensor may read that object, its direct neighbours and the `Topology`. That is
// what lets verification after an edit look at the neighbourhood alone.
#pragma once

#include "core/base/progress.h"
#include "core/findings/survey.h"

namespace circlet {
struct TargetRecord;
}

namespace circlet::verifier {

/// Subgraphs' lists, signatures, metadata and buffers.
void checkModel(const Model& model, const MetadataHealth& metadata, std::vector<Diagnostic>& into);
/// Stored plans, and the RAM and flash of a device.
void checkMemory(const Model& model, const TargetRecord& target, std::vector<Diagnostic>& into,
                 const Progress& progress);
void checkTensor(const Model& model, const Namesakes& namesakes, TensorId id, std::vector<Diagnostic>& into);
/// Its references and its place in the graph, then the rules of its definition.
void checkOperatorInGraph(const Model& model, const Topology& topology, OpId id,
                          std::vector<Diagnostic>& into);

/// All of these, and the target's limits, over the survey's scope.
Findings runRules(const Model& model, Target target, const Survey& survey, const Progress& progress);

} // namespace circlet::verifier

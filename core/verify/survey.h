// Runs the rules over a model, or over what an edit touched.
//
// Only silence is remembered: an object that had a finding is always looked at again, so no message can go
// stale. An edit that changes the structure starts afresh.
#pragma once

#include "core/base/progress.h"
#include "core/model/change_set.h"
#include "core/verify/findings.h"
#include "core/verify/metadata_health.h"
#include "core/verify/topology.h"

namespace circlet::verifier {

struct Survey {
    std::shared_ptr<const Topology> topology;
    std::shared_ptr<const Namesakes> namesakes;
    MetadataHealth metadata;
    Scope scope;
};

/// Names and the content of metadata matter only for warnings and targets, so a search for errors leaves them
/// out.
Survey surveyOf(const Model& model, bool thorough);
/// What the edit may have given a finding, or nothing if it calls for a fresh start.
std::optional<Survey> surveyOfEdit(const Survey& previous, const Model& before, const Model& after,
                                   const ChangeSet& changes);

Findings runRules(const Model& model, Target target, const Survey& survey, const Progress& progress);

} // namespace circlet::verifier

// What the rules are to look at: a whole model, or what an edit touched.
//
// Only silence is remembered: an object that had a finding is always looked at again, so no message can go
// stale. An edit that changes the structure starts afresh.
#pragma once

#include "core/findings/findings.h"
#include "core/findings/metadata_health.h"
#include "core/findings/topology.h"
#include "core/model/change_set.h"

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

} // namespace circlet::verifier

// ONE_execution_plan_table: a step and an offset for each node of the graph that ONE's importer builds.
#pragma once

#include "core/formats/metadata/entries.h"
#include "core/memory/arena.h"

namespace circlet::memory {

struct OnePlan {
    formats::WordTable table;
    /// ONE's interpreter copies the constants into the same buffer, so they follow the arena.
    std::int64_t bufferBytes = 0;
};

/// Throws, with the reason, if ONE's interpreter could not follow such a plan.
OnePlan onePlanOf(const ArenaPlan& plan);

/// What a table says about a model, in the terms of a timeline.
struct OneSchedule {
    /// Completes "it ...". If set, the rest is empty.
    std::optional<std::string> misfit;
    Timeline timeline;
    Offsets offsets;
};
OneSchedule scheduleOf(const Model& model, const formats::WordTable& table);

} // namespace circlet::memory

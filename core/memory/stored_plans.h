// Plans in a model's metadata: storing them, and telling whether they still hold.
#pragma once

#include "core/memory/arena.h"
#include "core/model/editor.h"

namespace circlet {

/// As OfflineMemoryAllocation. The editor's model must be the plan's.
void storeMicroPlan(Editor& editor, const ArenaPlan& plan);
/// As ONE_execution_plan_table. Returns the size of the buffer that ONE's interpreter then needs.
std::int64_t storeOnePlan(Editor& editor, const ArenaPlan& plan);

struct Staleness {
    /// Completes "it ...".
    std::string reason;
    /// A save takes the plan away, so no runtime will follow it.
    bool isDroppedOnSave = false;
    std::vector<TensorId> tensors;
};
/// Nothing for an entry that is no plan, or that is damaged.
std::optional<Staleness> stalenessOf(const Model& model, const Metadata& entry);

/// What TFLite Micro needs for the activations of the saved model, with its stored plan if it has one.
std::int64_t microBytesAsSaved(const Model& model, const Progress& progress = {});

} // namespace circlet

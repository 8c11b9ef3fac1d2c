#include "core/memory/stored_plans.h"

#include "core/base/text.h"
#include "core/formats/source.h"
#include "core/memory/one_plan.h"
#include "core/model/object.h"
#include "core/ops/definition.h"

#include <algorithm>

namespace circlet {
namespace {

using namespace formats;
using namespace memory;

/// A new buffer tells a save that the plan is for the edited model, even if its bytes are the old ones.
void storeAnew(Editor& editor, std::string_view name, const Bytes& content) {
    const std::optional<Bytes> old = metadataContent(editor.model(), name);
    if (old == content && editor.model().source() &&
        keepsLifetimes(editor.model().source()->pristine.model, editor.model())) {
        return;
    }
    removeMetadata(editor, name);
    storeMetadata(editor, name, content);
}

/// For all tensors of all subgraphs in turn. Empty if there is no plan that has so many.
Offsets storedOffsets(const Model& model) {
    Offsets offsets;
    for (const std::uint32_t word : readIfSound(model, memoryPlanName, readMemoryPlan).offsets) {
        offsets.push_back(word == MemoryPlan::unplanned ? unplaced : word);
    }
    return offsets.size() == model.tensorCount() ? offsets : Offsets();
}

/// Where each tensor of the timeline stands in that list.
std::vector<std::size_t> positionsOf(const Model& model, const Timeline& timeline) {
    std::vector<std::size_t> starts{0};
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        starts.push_back(starts.back() + model.tensors(subgraph).size());
    }
    std::vector<std::size_t> positions;
    positions.reserve(timeline.tensors.size());
    for (const TensorId id : timeline.tensors) {
        positions.push_back(starts[model.subgraphOf(id)] + static_cast<std::size_t>(model.indexOf(id)));
    }
    return positions;
}

/// Other planners let an operator write over its input where the kernel allows it. A compiler for an
/// accelerator lays out the operands of its custom operator as it likes.
bool isInPlace(const Model& model, const Timeline& timeline, const Offsets& offsets, ClaimPair pair) {
    const auto [earlier, later] = pair;
    const auto isCustom = [&](const Use& use) { return model.opcode(use.op) == Opcode::CUSTOM; };
    const OpId op = model.producer(timeline.tensors[later]);
    if (std::ranges::any_of(model.consumers(timeline.tensors[earlier]), isCustom) ||
        std::ranges::any_of(model.consumers(timeline.tensors[later]), isCustom)) {
        return true;
    }
    const OperatorDefinition* definition = op.valid() ? findDefinition(model, op) : nullptr;
    return definition != nullptr && offsets[earlier] == offsets[later] &&
           timeline.claims[earlier].bytes == timeline.claims[later].bytes &&
           std::ranges::count(model.op(op).inputs, timeline.tensors[earlier]) > 0 &&
           (definition->has(Trait::Reshapes) ||
            (definition->has(Trait::ElementWise) &&
             timeline.claims[earlier].last == timeline.claims[later].first));
}

std::optional<Staleness> overlapIn(const Model& model, const Timeline& timeline, const Offsets& offsets) {
    const std::optional<ClaimPair> overlap = findOverlap(
        timeline.claims, offsets, [&](ClaimPair pair) { return isInPlace(model, timeline, offsets, pair); });
    if (!overlap) {
        return std::nullopt;
    }
    const TensorId earlier = timeline.tensors[overlap->first];
    const TensorId later = timeline.tensors[overlap->second];
    return Staleness{.reason = fmt::format("puts {} over {}, which is still needed",
                                           objectName(model, Object::of(later)),
                                           objectName(model, Object::of(earlier))),
                     .tensors = {later, earlier}};
}

std::optional<Staleness> judgeMicroPlan(const Model& model) {
    const Offsets stored = storedOffsets(model);
    if (stored.empty()) {
        return std::nullopt;
    }
    const Timeline timeline = timelineOf(model);
    Offsets offsets;
    for (const std::size_t position : positionsOf(model, timeline)) {
        offsets.push_back(stored[position]);
    }
    return overlapIn(model, timeline, offsets);
}

std::optional<Staleness> judgeOnePlan(const Model& model) {
    const WordTable table = readIfSound(model, executionPlanName, readWordTable);
    if (table.empty() || !model.hasSubgraph(0)) {
        return std::nullopt;
    }
    const OneSchedule schedule = scheduleOf(model, table);
    return schedule.misfit ? Staleness{*schedule.misfit}
                           : overlapIn(model, schedule.timeline, schedule.offsets);
}

} // namespace

void storeMicroPlan(Editor& editor, const ArenaPlan& plan) {
    if (plan.arenaBytes > INT32_MAX) {
        fail("{} holds offsets up to 2 GiB, and the arena has {}", memoryPlanName,
             formatBytes(static_cast<std::uint64_t>(plan.arenaBytes)));
    }
    MemoryPlan stored{.version = 1,
                      .subgraphs = static_cast<std::uint32_t>(plan.model.subgraphCount()),
                      .offsets = std::vector(plan.model.tensorCount(), MemoryPlan::unplanned)};
    for (std::size_t index = 0; const std::size_t position : positionsOf(plan.model, plan.timeline)) {
        stored.offsets[position] = static_cast<std::uint32_t>(plan.offsets[index++]);
    }
    storeAnew(editor, memoryPlanName, writeMemoryPlan(stored));
}

std::int64_t storeOnePlan(Editor& editor, const ArenaPlan& plan) {
    const OnePlan one = onePlanOf(plan);
    storeAnew(editor, executionPlanName, writeWordTable(one.table));
    return one.bufferBytes;
}

std::optional<Staleness> stalenessOf(const Model& model, const Metadata& entry) {
    const bool isMicros = entry.name == memoryPlanName;
    if (!isMicros && entry.name != executionPlanName) {
        return std::nullopt;
    }
    try {
        const auto judge = isMicros ? judgeMicroPlan : judgeOnePlan;
        if (!isAsOpened(model, entry.name)) {
            return judge(model);
        }
        // A save renumbers such a plan, or else takes it away.
        const Model& opened = model.source()->pristine.model;
        if (keepsLifetimes(opened, model)) {
            return judge(opened);
        }
        const auto isPlaced = [](std::int64_t offset) { return offset != unplaced; };
        if (!isMicros || std::ranges::any_of(storedOffsets(opened), isPlaced)) {
            return Staleness{"was made for the graph before the edits, so saving drops it", true};
        }
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): other rules report what prevents a plan.
    }
    return std::nullopt;
}

std::int64_t microBytesAsSaved(const Model& model, const Progress& progress) {
    const Model saved = metadataContent(model, memoryPlanName) ? asSaved(model) : model;
    return microArenaBytes(saved, storedOffsets(saved), progress);
}

} // namespace circlet

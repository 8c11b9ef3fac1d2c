#include "core/memory/arena.h"

#include "core/base/text.h"
#include "core/model/object.h"

#include <algorithm>

namespace circlet {
namespace {

using namespace memory;

struct MicroPlan {
    /// One for each tensor of the timeline.
    Offsets offsets;
    std::int64_t bytes = 0;
};

/// TFLite Micro follows only the calls that start in subgraph 0. It takes every activation that it does not
/// meet there to be alive at one moment before the start, together with those that nothing writes.
MicroPlan planAsMicro(const Model& model, const Timeline& timeline, const Offsets& given,
                      const Progress& progress) {
    std::vector<Claim> claims;
    Offsets offsets;
    std::vector<std::size_t> placesOfOurs;
    std::size_t position = 0;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const TensorId id : model.tensors(subgraph)) {
            const std::int64_t offset = position < given.size() ? given[position] : unplaced;
            ++position;
            const bool isVariable = model.tensor(id).isVariable && offset != unplaced;
            Claim claim{.bytes = isActivation(model, id) || isVariable ? roomOf(model.tensor(id)) : 0};
            if (const std::size_t next = placesOfOurs.size();
                next < timeline.tensors.size() && timeline.tensors[next] == id) {
                placesOfOurs.push_back(claims.size());
                if (const Claim& ours = timeline.claims[next]; ours.first < timeline.mainMoments) {
                    claim.first = model.producer(id).valid() || model.isInput(id) ? ours.first + 1 : 0;
                    claim.last = std::min(ours.last + 1, timeline.mainMoments);
                }
            }
            if (claim.bytes > 0) {
                claims.push_back(claim);
                offsets.push_back(offset);
            }
        }
    }
    offsets = placeBySize(claims, std::move(offsets), progress);
    MicroPlan plan{.bytes = extentOf(claims, offsets)};
    for (const std::size_t place : placesOfOurs) {
        plan.offsets.push_back(offsets[place]);
    }
    return plan;
}

void findPeak(ArenaPlan& plan) {
    const std::vector<std::int64_t> live = liveBytes(plan.timeline.claims);
    plan.livePeak = std::ranges::max(live);
    std::unordered_set<OpId> seen;
    for (std::size_t moment = 0; moment < std::min(live.size(), plan.timeline.moments.size()); ++moment) {
        const OpId id = plan.timeline.moments[moment];
        if (live[moment] == plan.livePeak && id.valid() && seen.insert(id).second) {
            plan.peakOperators.push_back(id);
        }
    }
}

void noteWhatIsLeftOut(ArenaPlan& plan) {
    const Model& model = plan.model;
    std::int64_t dynamic = 0;
    std::int64_t sizeless = 0;
    bool hasResources = false;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const TensorId id : model.tensors(subgraph)) {
            const Tensor& tensor = model.tensor(id);
            plan.variableBytes += tensor.isVariable ? roomOf(tensor) : 0;
            if (isActivation(model, id) && model.isReferenced(id)) {
                dynamic += isStatic(tensor.dims()) ? 0 : 1;
                sizeless += tensor.type == TensorType::STRING || tensor.type == TensorType::VARIANT ? 1 : 0;
                hasResources = hasResources || tensor.type == TensorType::RESOURCE;
            }
        }
    }
    plan.notes.emplace_back("The kernels' scratch buffers and the runtime's own records come on top.");
    if (hasResources) {
        plan.notes.emplace_back("So do the values of resource variables and tables.");
    }
    if (dynamic > 0) {
        plan.notes.push_back(
            fmt::format("The plan holds only for the stored sizes of {}; resize fixes others.",
                        counted(dynamic, "dynamic tensor")));
    }
    if (sizeless > 0) {
        plan.notes.push_back(
            fmt::format("The plan leaves out {} of strings or lists, whose size is not known.",
                        counted(sizeless, "tensor")));
    }
}

} // namespace

ArenaPlan planArena(const Model& model, const Progress& progress, std::int64_t enough) {
    ArenaPlan plan{.model = model, .timeline = timelineOf(model)};
    const std::vector<Claim>& claims = plan.timeline.claims;
    findPeak(plan);
    noteWhatIsLeftOut(plan);
    MicroPlan micro = planAsMicro(model, plan.timeline, {}, progress);
    plan.microBytes = micro.bytes;
    // Its plan is the one to beat, unless it is blind to a call from a second signature.
    if (plan.timeline.mainMoments < plan.timeline.moments.size() && findOverlap(claims, micro.offsets)) {
        micro.offsets = placeBySize(claims, {}, progress);
    }
    plan.offsets = tighten(claims, std::move(micro.offsets), std::max(enough, plan.livePeak), progress);
    plan.arenaBytes = extentOf(claims, plan.offsets);
    return plan;
}

std::int64_t microArenaBytes(const Model& model, const Offsets& given, const Progress& progress) {
    return planAsMicro(model, timelineOf(model), given, progress).bytes;
}

std::string ArenaPlan::peakPlace() const {
    if (peakOperators.empty()) {
        return {};
    }
    const OpId first = peakOperators.front();
    return fmt::format("{} ({}){}", objectName(model, Object::of(first)), printable(model.typeName(first)),
                       peakOperators.size() > 1 ? fmt::format(" and {} more", peakOperators.size() - 1) : "");
}

std::string ArenaPlan::lifeOf(std::size_t index) const {
    const auto nameAt = [&](std::size_t moment) {
        const OpId id = timeline.moments[moment];
        return id.valid() ? objectName(model, Object::of(id)) : "the start";
    };
    return nameAt(timeline.claims[index].first) + " to " + nameAt(timeline.claims[index].last);
}

std::vector<std::vector<std::string>> ArenaPlan::figures() const {
    std::vector<std::vector<std::string>> rows{
        {"Arena", formatExactBytes(arenaBytes)},
        {"Live peak", formatExactBytes(livePeak) + (peakOperators.empty() ? "" : " at " + peakPlace())},
        {"TFLite Micro's planner", formatExactBytes(microBytes)}};
    if (variableBytes > 0) {
        rows.push_back({"Variable tensors", formatExactBytes(variableBytes) + ", outside the arena"});
    }
    return rows;
}

std::string formatExactBytes(std::int64_t bytes) {
    return counted(bytes, "byte") + (bytes < 1024 ? "" : " (" + formatBytes(std::uint64_t(bytes)) + ")");
}

} // namespace circlet

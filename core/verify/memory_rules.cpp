// The rules about memory: whether a stored plan still holds, and whether the model fits the device.
#include "core/base/text.h"
#include "core/findings/problems.h"
#include "core/formats/metadata/entries.h"
#include "core/formats/source.h"
#include "core/memory/stored_plans.h"
#include "core/targets/record.h"
#include "core/verify/rules.h"

namespace circlet::verifier {
namespace {

void checkPlans(const Model& model, const TargetRecord& target, std::vector<Diagnostic>& into) {
    const std::vector<Metadata>& entries = model.info().metadata;
    for (std::size_t index = 0; index < entries.size(); ++index) {
        const std::optional<Staleness> stale = stalenessOf(model, entries[index]);
        if (!stale) {
            continue;
        }
        const bool isFollowed = entries[index].name == target.followedPlan && !stale->isDroppedOnSave;
        Diagnostic& problem =
            Problems(into, isFollowed ? target.handle : Target::None)
                .warning(Code::STALE_PLAN, {.field = fmt::format("metadata[{}]", index)},
                         "the plan in metadata {} {}", inQuotes(entries[index].name), stale->reason);
        problem.severity = isFollowed ? Severity::Error : Severity::Warning;
        for (const TensorId id : stale->tensors) {
            problem.related.push_back(Object::of(id));
        }
    }
}

void checkRam(const Model& model, const TargetRecord& target, std::int64_t ram, Problems& problems,
              const Progress& progress) {
    // Any arena will do at first, to learn what the variables leave for it.
    ArenaPlan plan = planArena(model, progress, INT64_MAX);
    const std::int64_t room = ram - plan.variableBytes;
    if (plan.arenaBytes > room && plan.livePeak <= room) {
        plan = planArena(model, progress, room);
    }
    const auto report = [&](std::string_view field, std::int64_t arena, std::string_view who) -> Diagnostic& {
        const std::string needed = formatExactBytes(arena + plan.variableBytes);
        Diagnostic& problem =
            problems.error(Code::TARGET_MEMORY, {.field = std::string(field)}, "{} {} of RAM, and {} has {}",
                           who, needed, target.label, formatExactBytes(ram));
        setValues(problem, needed, "at most " + formatExactBytes(ram));
        return problem;
    };
    if (plan.arenaBytes > room) {
        Diagnostic& problem = report("ram", plan.livePeak > room ? plan.livePeak : plan.arenaBytes,
                                     "the activations need at least");
        if (!plan.peakOperators.empty()) {
            problem.related = {Object::of(plan.peakOperators.front())};
            problem.notes = {"the most is alive at " + plan.peakPlace()};
        }
    } else if (target.followedPlan == formats::memoryPlanName) {
        if (const std::int64_t arena = microBytesAsSaved(model, progress); arena > room) {
            report("arena", arena, "as TFLite Micro places them, the activations need");
        }
    }
}

void checkFlash(const Model& model, const TargetRecord& target, std::int64_t flash, Problems& problems) {
    if (const auto size = static_cast<std::int64_t>(savedSize(model)); size > flash) {
        setValues(problems.error(Code::TARGET_MEMORY, {.field = "flash"},
                                 "the file needs {} of flash, and {} has {}", formatExactBytes(size),
                                 target.label, formatExactBytes(flash)),
                  formatExactBytes(size), "at most " + formatExactBytes(flash));
    }
}

} // namespace

void checkMemory(const Model& model, const TargetRecord& target, std::vector<Diagnostic>& into,
                 const Progress& progress) {
    checkPlans(model, target, into);
    Problems problems(into, target.handle);
    const auto attempt = [&](std::string_view what, const auto& check) {
        try {
            check();
        } catch (const Error& error) {
            problems.warning(Code::TARGET_MEMORY, {}, "cannot tell whether the model fits the {} of {}: {}",
                             what, target.label, printable(error.what()));
        }
    };
    if (const std::optional<std::int64_t> ram = target.ram) {
        attempt("RAM", [&] { checkRam(model, target, *ram, problems, progress); });
    }
    if (const std::optional<std::int64_t> flash = target.flash) {
        attempt("flash", [&] { checkFlash(model, target, *flash, problems); });
    }
}

} // namespace circlet::verifier

// The list of targets. A handle is the position of its record.
#include "core/base/text.h"
#include "core/targets/record.h"

#include <deque>
#include <mutex>

namespace circlet {
namespace targets {

// One for each file in builtin/.
TargetRecord circleQuantizer();
TargetRecord luciWithExporter();
TargetRecord luciInterpreter();
TargetRecord onert();
TargetRecord onertMicro();
TargetRecord tflite();
TargetRecord tfliteMicro();

} // namespace targets
namespace {

TargetRecord nobody() {
    TargetRecord target{.name = "none",
                        .description = "No target: only whether the model is right",
                        .takesFloat16Weights = true};
    target.takesAllOf(Format::Circle);
    return target;
}

struct TargetList {
    TargetList() {
        using namespace targets;
        // In the order of the members of `Target`; new ones go at the end.
        for (const auto make : {nobody, luciWithExporter, luciInterpreter, onert, onertMicro, tflite,
                                tfliteMicro, circleQuantizer}) {
            add(make());
        }
        builtIn = records.size();
    }

    Target add(TargetRecord record) {
        std::vector<Target> listed = versions.back();
        const auto namesake = std::ranges::find_if(listed, [&](Target other) {
            return equalsIgnoringCase(records[std::size_t(other)].name, record.name);
        });
        if (namesake != listed.end()) {
            if (std::size_t(*namesake) < builtIn) {
                fail("{} is the name of a built-in target", inQuotes(record.name));
            }
            listed.erase(namesake);
        }
        if (records.size() > UINT8_MAX) {
            fail("there is no room for the target {}: a program can load {}", inQuotes(record.name),
                 records.size() - builtIn);
        }
        record.handle = static_cast<Target>(records.size());
        record.label = record.label.empty() ? record.name : record.label;
        listed.insert(std::ranges::find(listed, Target::None), record.handle);
        versions.push_back(std::move(listed));
        return records.emplace_back(std::move(record)).handle;
    }

    std::mutex mutex;
    std::deque<TargetRecord> records;
    std::size_t builtIn = 0;
    /// All that `allTargets` has ever given, since callers keep its span.
    std::deque<std::vector<Target>> versions{1};
};

TargetList& targetList() {
    static TargetList list;
    return list;
}

} // namespace

const TargetRecord& recordOf(Target target) {
    const std::scoped_lock lock(targetList().mutex);
    return targetList().records.at(std::size_t(target));
}

Target addTarget(TargetRecord record) {
    const std::scoped_lock lock(targetList().mutex);
    return targetList().add(std::move(record));
}

std::span<const Target> allTargets() {
    const std::scoped_lock lock(targetList().mutex);
    return targetList().versions.back();
}

std::string nameOf(Target target) {
    return recordOf(target).name;
}

std::optional<Target> targetNamed(std::string_view name) {
    for (const Target target : allTargets()) {
        if (equalsIgnoringCase(name, nameOf(target))) {
            return target;
        }
    }
    const std::size_t colon = name.find(':');
    const std::optional<Target> base =
        colon < name.size() ? targetNamed(name.substr(0, colon)) : std::nullopt;
    std::optional<TargetRecord> variant =
        base && recordOf(*base).variant ? recordOf(*base).variant(name.substr(colon + 1)) : std::nullopt;
    if (!variant) {
        return std::nullopt;
    }
    // Another spelling may have added it.
    const std::span<const Target> known = allTargets();
    const auto same = std::ranges::find(known, variant->name, [](Target target) { return nameOf(target); });
    return same != known.end() ? *same : addTarget(std::move(*variant));
}

} // namespace circlet

// Makes a target of a profile, and finds targets by name or path.
#include "core/targets/profile.h"

#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/syntax/values.h"
#include "core/targets/kernel_limits.h"

#include <algorithm>
#include <filesystem>
#include <mutex>

namespace circlet {
namespace {

using namespace targets;
using Rule = Profile::Rule;
namespace fs = std::filesystem;

bool allows(const Rule& rule, double value) {
    return std::ranges::any_of(
        rule.allowed, [&](Profile::Range range) { return value >= range.least && value <= range.most; });
}

Limit optionLimit(const Rule& rule) {
    return [rule](Candidate& candidate) {
        const FieldValue& value = candidate.options.value(rule.option);
        const float* real = value.get<float>();
        if (!allows(rule, real != nullptr ? *real : static_cast<double>(*value.get<std::int64_t>()))) {
            candidate.refuseOption(rule.option, rule.allowedText);
        }
    };
}

Limit limitAt(const Rule& rule, Slot slot) {
    const auto hasRank = [rule](const Candidate&, const Shape& shape) {
        return allows(rule, static_cast<double>(shape.size()));
    };
    const auto hasSize = [rule](const Candidate&, const Shape& shape) {
        const auto axis = static_cast<std::size_t>(rule.axis < 0 ? rule.axis + std::ssize(shape) : rule.axis);
        return axis >= shape.size() || allows(rule, static_cast<double>(shape[axis]));
    };
    const auto hasOneScale = [slot, limit = oneScale(slot)](Candidate& candidate) {
        const Tensor* tensor = candidate.tensor({std::max(slot.index, 0), slot.isOutput});
        if (tensor != nullptr && tensor->isQuantized()) {
            limit.check(candidate);
        }
    };
    switch (rule.kind) {
    case Rule::Kind::Types: return typeIn(slot, rule.types);
    case Rule::Kind::Rank: return shapeFits(slot, hasRank, "rank " + rule.allowedText);
    case Rule::Kind::Size:
        return advised("in the source, choose such a size for the layer",
                       {shapeFits(slot, hasSize,
                                  fmt::format("a size of {} in dimension {}", rule.allowedText, rule.axis))});
    case Rule::Kind::Constant: return constant(slot);
    case Rule::Kind::Symmetric: return symmetric(slot);
    case Rule::Kind::PerTensor: return hasOneScale;
    case Rule::Kind::Option: return optionLimit(rule);
    case Rule::Kind::MostInputs: break;
    }
    return atMostInputs(static_cast<int>(rule.allowed.front().most));
}

/// One error is enough for a rule: the result of an operator mostly has the fault of its input.
Limit limitOf(const Rule& rule) {
    std::vector<Limit> limits;
    limits.reserve(rule.operands.size());
    for (const Slot slot : rule.operands) {
        limits.push_back(limitAt(rule, slot));
    }
    return [limits, advice = rule.advice](Candidate& candidate) {
        std::vector<Diagnostic>& list = candidate.problems.list();
        const std::size_t before = list.size();
        for (std::size_t index = 0; index < limits.size() && list.size() == before; ++index) {
            limits[index].check(candidate);
        }
        for (std::size_t index = before; !advice.empty() && index < list.size(); ++index) {
            list[index].notes = {advice};
        }
    };
}

void chooseOperators(const Profile& profile, TargetRecord& target) {
    const auto gain = [&](Opcode opcode) {
        target.operators.try_emplace(opcode);
        target.withheld.erase(opcode);
    };
    if (profile.operators) {
        std::erase_if(target.operators, [&](const auto& row) {
            return !profile.operators->contains(row.first) && !profile.rules.contains(row.first);
        });
        std::ranges::for_each(*profile.operators, gain);
    }
    for (const auto& row : profile.rules) {
        gain(row.first);
    }
    for (const Opcode opcode : profile.without) {
        target.lacks({opcode});
    }
    if (profile.customCodes) {
        target.operators[Opcode::CUSTOM] = {
            customCodeIn(*profile.customCodes, "if the device has it, add it to custom in the profile")};
    }
}

std::vector<std::string> targetNames() {
    std::vector<std::string> names;
    for (const Target target : allTargets()) {
        names.push_back(nameOf(target));
    }
    return names;
}

} // namespace

TargetRecord recordFrom(const Profile& profile) {
    TargetRecord target = profile.base ? recordOf(*profile.base) : TargetRecord{.takesFloat16Weights = true};
    target.name = target.label = profile.name;
    target.description = profile.description.empty() ? "A device profile" : profile.description;
    target.variant = nullptr;
    target.ram = profile.ram;
    target.flash = profile.flash;
    target.types = profile.types.value_or(target.types);
    target.takesFloat16Weights = target.takesFloat16Weights && target.types.contains(TensorType::FLOAT16);
    chooseOperators(profile, target);
    for (const auto& [opcode, rules] : profile.rules) {
        for (const Rule& rule : rules) {
            target.takes({opcode}, {limitOf(rule)});
        }
    }
    if (profile.mostRank) {
        target.limitEach({ranksUpTo(*profile.mostRank)});
    }
    return target;
}

Target loadProfile(const std::string& path) {
    constexpr std::uint64_t largest = 1 << 20;
    if (const std::uint64_t size = InputFile::open(path)->size(); size > largest) {
        fail<FileError>("{} is not a device profile: it has {}", printable(path), formatBytes(size));
    }
    const std::pair key(fs::absolute(path).lexically_normal().string(), readFile(path));
    static std::mutex mutex;
    static std::map<std::pair<std::string, std::string>, Target> loaded;
    const std::scoped_lock lock(mutex);
    if (const auto known = loaded.find(key); known != loaded.end()) {
        return known->second;
    }
    TargetRecord record = recordFrom(parseProfile(key.second, path));
    record.path = key.first;
    const Target target = addTarget(std::move(record));
    loaded.emplace(key, target);
    return target;
}

Target findTarget(std::string_view text, const std::string& folder) {
    if (const std::optional<Target> target = targetNamed(text)) {
        return *target;
    }
    const fs::path path = fs::path(folder) / text;
    std::error_code unreadable;
    if (text.find('/') != std::string_view::npos || text.ends_with(".profile") ||
        fs::is_regular_file(path, unreadable)) {
        return loadProfile(path);
    }
    fail("{} is not a target; the targets are {}{}", script::shown(text), targetChoices(),
         script::suggestion(text, targetNames()));
}

std::string addressOf(Target target) {
    const TargetRecord& record = recordOf(target);
    return record.path.empty() ? record.name : record.path;
}

std::string targetChoices() {
    return joined(targetNames(), ", ") +
           ", a release of TFLite such as tflite:2.14, or the file of a device profile";
}

} // namespace circlet

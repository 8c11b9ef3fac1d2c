#include "core/passes/pass_list.h"

#include "core/base/text.h"

#include <algorithm>
#include <array>

namespace circlet {
namespace {

constexpr std::array<std::string_view, 6> presets{"default", "cleanup",  "layout",
                                                  "fusion",  "legalize", "all"};

constexpr Pass applying(std::string_view fixKind, std::string_view name, std::string_view help) {
    return {.name = name, .help = help, .group = PassGroup::Legalize, .fixKind = fixKind};
}

//   RMS_NORM(x)   ⇒   x × rsqrt(mean(x²) + ε) × gamma
constexpr Pass decomposeOperators = applying("decompose", "decompose-operators",
                                             "Writes out operators that the target lacks in simpler ones");
//   BATCH_MATMUL of rank 5   ⇒   RESHAPE → BATCH_MATMUL of a lower rank → RESHAPE
constexpr Pass lowerRanks =
    applying("lower-rank", "lower-ranks", "Puts RESHAPEs around operators whose rank the target refuses");
//   CONV_2D(x, w)   ⇒   CONV_2D(x, w, zeros)
constexpr Pass addMissingBias =
    applying("zero-bias", "add-missing-bias", "Adds a bias of zeros where the target needs one");
//   TRANSPOSE(x, INT64 [1, 0])   ⇒   TRANSPOSE(x, INT32 [1, 0])
constexpr Pass narrowIndices =
    applying("narrow-indices", "narrow-indices",
             "Converts INT64 axes, shapes and indices to INT32 where the target needs that");

bool isInPreset(const Pass& pass, std::string_view preset) {
    if (pass.onRequest) {
        return false;
    }
    const std::string_view ofItsGroup = presets.at(static_cast<std::size_t>(pass.group) + 1);
    return preset == ofItsGroup || preset == "all" ||
           (preset == "default" && pass.group != PassGroup::Legalize);
}

} // namespace

std::string nameOf(PassGroup group) {
    constexpr std::array names{"Clean-up", "Layout", "Fusion", "Legalise"};
    return names.at(static_cast<std::size_t>(group));
}

std::span<const Pass* const> allPasses() {
    using namespace passes;
    static constexpr std::array list{
        &removeDead,         &foldShapes,
        &foldConstants,      &mergeConstants,
        &mergeDuplicates,    &removeIdentities,
        &removeNeutral,      &removeQuantizePairs,
        &mergeTransposes,    &mergeReshapes,
        &moveReshapes,       &simplifyOperators,
        &gatherShuffles,     &channelsLastInterface,
        &pushTransposes,     &fuseClamps,
        &fuseHardSwish,      &fuseGelu,
        &fuseInstanceNorm,   &fuseRmsNorm,
        &fuseScaleAndShift,  &fuseIntoNextLayer,
        &fuseDilation,       &fusePadding,
        &fuseActivations,    &widenFloat16,
        &decomposeOperators, &lowerRanks,
        &addMissingBias,     &narrowIndices,
    };
    return list;
}

std::span<const std::string_view> presetNames() {
    return presets;
}

std::vector<const Pass*> inRunningOrder(std::vector<const Pass*> chosen) {
    std::ranges::stable_sort(chosen, {}, [](const Pass* pass) {
        return std::ranges::find(allPasses(), pass) - allPasses().begin();
    });
    chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
    return chosen;
}

std::vector<const Pass*> passesNamed(const std::vector<std::string>& names) {
    std::vector<const Pass*> chosen;
    for (const std::string& given : names) {
        const std::string name = lowercased(trimmed(given));
        const auto isMeant = [&](const Pass* pass) { return pass->name == name || isInPreset(*pass, name); };
        if (std::ranges::none_of(allPasses(), isMeant)) {
            fail("there is no pass or preset {}", inQuotes(given));
        }
        std::ranges::copy_if(allPasses(), std::back_inserter(chosen), isMeant);
    }
    return inRunningOrder(std::move(chosen));
}

std::string nameOfPasses(const std::vector<const Pass*>& passes) {
    for (const std::string_view preset : presets) {
        if (passesNamed({std::string(preset)}) == passes) {
            return std::string(preset);
        }
    }
    std::vector<std::string> names(passes.size());
    std::ranges::transform(passes, names.begin(), &Pass::name);
    return joined(names, ",");
}

} // namespace circlet

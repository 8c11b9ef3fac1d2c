#include "core/quantize/study.h"

#include "core/analysis/checked_run.h"
#include "core/analysis/trials.h"
#include "core/base/text.h"
#include "core/quantize/first_plan.h"
#include "core/quantize/fitting.h"
#include "core/quantize/improve.h"

namespace circlet::quantizer {
namespace {

constexpr std::array<std::string_view, 3> methodNames{"best", "minmax", "percentile"};

std::unordered_map<TensorId, Histogram> histogramsOf(const Study& study, const Progress& progress) {
    constexpr std::size_t binCount = 96;
    std::unordered_map<TensorId, Histogram> histograms;
    RunOptions options;
    options.observer = [&](TensorId id, const Array& values) {
        progress.checkCancelled();
        const auto range = study.plan.ranges.find(id);
        if (range == study.plan.ranges.end() || range->second.width() <= 0) {
            return;
        }
        Histogram& histogram =
            histograms.try_emplace(id, range->second, std::vector<std::int64_t>(binCount)).first->second;
        for (const float value : values.values<float>()) {
            const double bin = (value - histogram.range.lowest) / histogram.range.width() * binCount;
            ++histogram.counts[bin > 0 ? static_cast<std::size_t>(std::min(bin, binCount - 1.0)) : 0];
        }
    };
    study.trials->watch(study.floats, std::max<std::size_t>(study.trials->affordable(1, 0.2), 4), options);
    return histograms;
}

void requireRanges(const Observation& recorded, const Scheme& scheme) {
    if (recorded.empty()) {
        fail("the scheme {} needs the range of each activation, and the model holds none. Give it data: a "
             "hundred or more samples like those that it will see",
             scheme.name);
    }
}

/// Why there can be none. Weights alone can be quantised without.
std::optional<std::string> makeTrials(Study& study, const StudyOptions& options) {
    if (const std::vector<OpId> missing = missingKernels(study.floats); !missing.empty()) {
        return "Circlet cannot run " + printable(study.floats.typeName(missing[0]));
    }
    Trials trials(study.floats, options.data, options.progress);
    if (!trials.hasSignal()) {
        return "the float model's outputs are all zero, NaN or no numbers";
    }
    study.trials = std::move(trials);
    return std::nullopt;
}

void noteWhatTheDataLacks(const Model& model, std::span<const Calibration> data,
                          std::vector<std::string>& notes) {
    constexpr std::size_t few = 32;
    for (const Signature& signature : model.info().signatures) {
        const auto feeds = [&](const Calibration& calibration) {
            return chosenEntry(model, calibration.signature, 0).subgraph == signature.subgraph;
        };
        if (std::ranges::none_of(data, feeds)) {
            notes.push_back(fmt::format(
                "The signature {} was given no data of its own, so what only it runs stays float.",
                inQuotes(signature.key)));
        }
    }
    for (const Calibration& calibration : data) {
        if (calibration.samples.size() < few) {
            notes.push_back(
                fmt::format("The ranges come from only {}, and other inputs will be clipped to them. A "
                            "hundred or more are usual.",
                            counted(static_cast<std::int64_t>(calibration.samples.size()), "sample")));
        }
    }
}

} // namespace

std::string nameOf(Method method) {
    return std::string(methodNames.at(static_cast<std::size_t>(method)));
}

Method methodNamed(std::string_view name) {
    const auto* const found = std::ranges::find(methodNames, lowercased(name));
    if (found == methodNames.end()) {
        fail("there is no method {}; the methods are best, minmax and percentile", inQuotes(name));
    }
    return static_cast<Method>(found - methodNames.begin());
}

Study study(const Model& model, const StudyOptions& options) {
    const Scheme& scheme = *options.scheme;
    const Progress& progress = options.progress;
    const bool hasData = !options.data.empty();
    const bool improves = hasData && scheme.needsRanges() && options.method == Method::Best;
    if (!(options.percentile > 50 && options.percentile <= 100)) {
        fail("the percentile is {}, but must lie above 50 and not above 100", options.percentile);
    }
    requireRunnable(model, progress);
    Study result{.target = options.target,
                 .method = hasData ? options.method : Method::MinMax,
                 .floats = prepared(model, scheme, options.target, improves, progress)};

    std::array<Observation, laneCount> lanes;
    if (hasData && scheme.needsRanges()) {
        const Detail plainDetail = options.method == Method::Percentile ? Detail::Runs : Detail::None;
        lanes = observe(result.floats, options.data, improves ? Detail::Channels : plainDetail, progress);
        noteWhatTheDataLacks(model, options.data, result.notes);
    } else if (scheme.needsRanges()) {
        lanes[0] = recordedIn(result.floats);
        requireRanges(lanes[0], scheme);
        result.notes.emplace_back("There is no data, so the ranges are those in the file.");
    }
    Observation observation = merged(lanes[0], lanes[1]);
    if (!options.allowsConstant) {
        refuseConstantActivations(result.floats, observation);
    }

    result.plan = firstPlan(result.floats, scheme, observation);
    result.plan.ranges = percentileRanges(observation, options.percentile);
    // Of 16 bits one is easily spared, and values beyond those of the samples are then not clipped.
    result.plan.headroom = improves ? 2 : 1;
    for (auto& [id, choice] : result.plan.choices) {
        choice.byChannel = options.byChannel;
    }
    if (!hasData) {
        return result;
    }
    fitToTarget(result.floats, result.plan, options.target);
    if (const auto reason = makeTrials(result, options)) {
        result.notes.push_back("The noise was not measured: " + *reason + ".");
        return result;
    }
    if (improves && result.trials->size(Trials::Part::Odd) > 0) {
        improve(result, options, lanes[0], std::move(observation));
    }
    if (options.explains) {
        result.noise = surveyNoise(result.floats, result.plan, *result.trials, progress);
        result.histograms = histogramsOf(result, progress);
    }
    return result;
}

} // namespace circlet::quantizer

#include "core/quantize/observation.h"

#include "core/analysis/trials.h"
#include "core/base/lost_data.h"
#include "core/base/text.h"
#include "core/quantize/weights.h"
#include "core/syntax/values.h"

#include <Eigen/Core>

#include <atomic>

namespace circlet::quantizer {
namespace {

constexpr std::size_t mostRuns = 4096;

auto asVector(std::span<const float> values) {
    return Eigen::Map<const Eigen::ArrayXf>(values.data(), std::ssize(values));
}

auto asMutableVector(std::span<float> values) {
    return Eigen::Map<Eigen::ArrayXf>(values.data(), std::ssize(values));
}

void widenChannels(Seen& seen, std::span<const float> lows, std::span<const float> highs) {
    if (seen.channelLows.size() != lows.size()) {
        seen.channelLows.assign(lows.size(), 0);
        seen.channelHighs.assign(lows.size(), 0);
    }
    asMutableVector(seen.channelLows) = asVector(seen.channelLows).min(asVector(lows));
    asMutableVector(seen.channelHighs) = asVector(seen.channelHighs).max(asVector(highs));
}

void addToSum(Seen& seen, const Array& values, std::int64_t count) {
    if (seen.summed == 0) {
        seen.sum = values;
    } else if (seen.sum.shape() == values.shape()) {
        asMutableVector(seen.sum.mutableValues<float>()) += asVector(values.values<float>());
    } else {
        return;
    }
    seen.summed += count;
}

Array withoutMinusInfinity(Array array) {
    std::ranges::replace_if(array.mutableValues<float>(), standsForMinusInfinity, 0);
    return array;
}

class Observer {
public:
    Observer(const Model& model, Detail detail, Observation& into)
        : model_(model), detail_(detail), seen_(into) {}

    void run(const Calibration& data, std::size_t lane, const std::function<void()>& afterEach) {
        RunOptions options = laneOptions();
        options.observer = [this](TensorId id, const Array& values) { see(id, values); };
        Interpreter interpreter(model_, chosenEntry(model_, data.signature, 0), options);
        const std::size_t stride = data.samples.size() / mostRuns + 1;
        for (std::size_t index = lane; index < data.samples.size(); index += laneCount) {
            keepsRun_ = detail_ == Detail::Runs && index / laneCount % stride == 0;
            interpreter.resetVariables();
            const std::vector<Array> inputs = data.samples.inputs(index);
            if (const auto failure = failureOf([&] { interpreter.run(inputs); });
                failure || unsound_.valid()) {
                fail("{}: {}", data.samples.name(index), unsound_.valid() ? whyUnsound() : *failure);
            }
            afterEach();
        }
    }

private:
    std::string whyUnsound() const {
        const OpId producer = model_.producer(unsound_);
        const Object place = producer.valid() ? Object::of(producer) : Object::of(unsound_);
        return fmt::format("{} {} {} NaN or infinity, which no scale can cover", objectName(model_, place),
                           script::describe(model_, place), producer.valid() ? "gives" : "is given");
    }

    void see(TensorId id, const Array& array) {
        if (array.type() != TensorType::FLOAT32 || unsound_.valid()) {
            return;
        }
        Seen& seen = seen_[id];
        const std::span<const float> values = array.values<float>();
        if (values.empty()) {
            return;
        }
        Range range{asVector(values).minCoeff(), asVector(values).maxCoeff()};
        if (!std::isfinite(asVector(values).sum()) ||
            standsForMinusInfinity(static_cast<float>(range.lowest))) {
            range = rangeOfOddValues(id, values, seen);
        }
        seen.range = seen.range.united(range);
        seen.valueCount += array.size();
        if (keepsRun_ && range.width() >= 0 && seen.minima.size() < mostRuns) {
            seen.minima.push_back(static_cast<float>(range.lowest));
            seen.maxima.push_back(static_cast<float>(range.highest));
        }
        if (detail_ == Detail::Channels && !array.shape().empty()) {
            seeChannels(id, seen.hasMinusInfinity ? withoutMinusInfinity(array) : array, seen);
        }
    }

    Range rangeOfOddValues(TensorId id, std::span<const float> values, Seen& seen) {
        Range range = Seen().range;
        for (const float value : values) {
            if (standsForMinusInfinity(value)) {
                seen.hasMinusInfinity = true;
            } else if (std::isfinite(value)) {
                range = range.united({value, value});
            } else {
                unsound_ = id;
            }
        }
        return range;
    }

    void seeChannels(TensorId id, const Array& array, Seen& seen) const {
        const std::span<const float> values = array.values<float>();
        const auto channels = static_cast<std::size_t>(array.shape().back());
        if (channels == 1) {
            widenChannels(seen, std::array{static_cast<float>(seen.range.lowest)},
                          std::array{static_cast<float>(seen.range.highest)});
        }
        for (std::size_t first = 0; channels > 1 && first < values.size(); first += channels) {
            widenChannels(seen, values.subspan(first, channels), values.subspan(first, channels));
        }
        if (std::ranges::any_of(model_.consumers(id),
                                [&](const Use& use) { return isLayer(model_, use.op); })) {
            addToSum(seen, array, 1);
        }
    }

    const Model& model_;
    Detail detail_;
    Observation& seen_;
    bool keepsRun_ = false;
    /// The first tensor that held NaN or plus infinity.
    TensorId unsound_;
};

double percentileOf(std::vector<float> values, double percentile) {
    std::ranges::sort(values);
    const double position = static_cast<double>(values.size() - 1) * percentile / 100;
    const auto below = static_cast<std::size_t>(position);
    return std::lerp(double{values[below]}, double{values[std::min(below + 1, values.size() - 1)]},
                     position - std::floor(position));
}

} // namespace

std::array<Observation, laneCount> observe(const Model& model, std::span<const Calibration> data,
                                           Detail detail, const Progress& progress) {
    std::array<Observation, laneCount> lanes;
    for (const Calibration& calibration : data) {
        std::atomic<std::size_t> done = 0;
        inLanes([&](std::size_t lane) {
            Observer(model, detail, lanes.at(lane)).run(calibration, lane, [&] {
                const double fraction =
                    static_cast<double>(++done) / static_cast<double>(calibration.samples.size());
                lane == 0 ? progress.report("Running the samples", fraction) : progress.checkCancelled();
            });
        });
    }
    return lanes;
}

Observation merged(Observation a, const Observation& b) {
    for (const auto& [id, other] : b) {
        Seen& seen = a[id];
        seen.range = seen.range.united(other.range);
        seen.hasMinusInfinity |= other.hasMinusInfinity;
        seen.valueCount += other.valueCount;
        if (!other.channelLows.empty()) {
            widenChannels(seen, other.channelLows, other.channelHighs);
        }
        if (other.summed > 0) {
            addToSum(seen, other.sum, other.summed);
        }
        std::ranges::copy(other.minima, std::back_inserter(seen.minima));
        std::ranges::copy(other.maxima, std::back_inserter(seen.maxima));
    }
    return a;
}

Observation recordedIn(const Model& model) {
    Observation observation;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const TensorId id : model.tensors(subgraph)) {
            const Shared<Quantization>& recorded = model.tensor(id).quantization;
            if (!isFloat32(model, id) || model.isConstant(id) || !recorded || recorded->min.size() != 1 ||
                recorded->max.size() != 1) {
                continue;
            }
            const Range range{recorded->min[0], recorded->max[0]};
            if (!std::isfinite(range.width()) || range.width() < 0) {
                fail("{} {} has the recorded range {}, which no scale can cover",
                     objectName(model, Object::of(id)), inQuotes(model.tensor(id).name), range.text());
            }
            observation[id] = {.range = range,
                               .valueCount = elementCount(model.tensor(id).shape).value_or(0)};
        }
    }
    return observation;
}

Ranges rangesOf(const Observation& observation) {
    Ranges ranges;
    for (const auto& [id, seen] : observation) {
        ranges[id] = seen.range.width() >= 0 ? seen.range : Range();
    }
    return ranges;
}

Ranges percentileRanges(const Observation& observation, double percentile) {
    Ranges ranges = rangesOf(observation);
    for (const auto& [id, seen] : observation) {
        if (!seen.minima.empty()) {
            ranges[id] = {percentileOf(seen.minima, 100 - percentile), percentileOf(seen.maxima, percentile)};
        }
    }
    return ranges;
}

} // namespace circlet::quantizer

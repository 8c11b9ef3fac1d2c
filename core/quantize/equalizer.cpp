#include "core/quantize/equalizer.h"

#include "core/base/disjoint_sets.h"
#include "core/edit/operands.h"
#include "core/model/constants.h"
#include "core/model/unique_names.h"

namespace circlet::quantizer {
namespace {

constexpr double relu6Limit = 6;
/// A channel that the samples hardly woke may wake later, so it is taken to have this much of the greatest
/// effect.
constexpr double leastEffect = 0.01;

/// The channels that get one factor.
struct Channel {
    double reach = 0;
    /// The greatest share that a unit of it has in an output channel of a layer.
    double weight = 0;
    double leastFactor = 0;
    double greatestFactor = HUGE_VAL;
};

/// The channels that meet in a tensor, and so under one scale.
struct Company {
    double reach = 0;
    double lockedReach = 0;
    double effect = 0;
};

double reachOf(const Observation& observation, TensorId id, std::size_t channel) {
    const auto found = observation.find(id);
    return found == observation.end() || channel >= found->second.channelLows.size()
               ? 0
               : std::max(-found->second.channelLows[channel], found->second.channelHighs[channel]);
}

class Equalizer {
public:
    Equalizer(const Model& model, const ChannelLinks& links, const Observation& observation)
        : model_(model), links_(links), observation_(observation), channels_(links.factorCount),
          factors_(links.factorCount, 1) {}

    Equalized run(double balance) {
        measureReach();
        std::ranges::for_each(links_.layers, [this](OpId id) { measureWeights(id); });
        chooseFactors(balance);
        Equalized result{scaledModel(), observation_};
        for (auto& [id, seen] : result.observation) {
            if (const std::vector<float> factors = factorsOf(id);
                !factors.empty() && !seen.channelLows.empty()) {
                scale(seen, factors);
                ++result.tensorCount;
            }
        }
        return result;
    }

private:
    void measureReach() {
        for (const auto& [id, numbers] : links_.factors) {
            for (std::size_t index = 0; index < numbers.size(); ++index) {
                Channel& channel = channels_[numbers[index]];
                channel.reach = std::max(channel.reach, reachOf(observation_, id, index));
            }
        }
        for (const TensorId id : links_.capped) {
            for (std::size_t index = 0; index < links_.factors.at(id).size(); ++index) {
                Channel& channel = channels_[links_.factors.at(id)[index]];
                channel.leastFactor = 1;
                const double reach = reachOf(observation_, id, index);
                channel.greatestFactor =
                    std::min(channel.greatestFactor, reach > 0 ? std::max(relu6Limit / reach, 1.0) : 1);
            }
        }
    }

    /// Shares do not change with the factors of either side, so the order of the layers does not matter.
    void measureWeights(OpId layer) {
        const TensorId input = tensorInRole(model_, layer, Role::Data);
        const WeightLayout layout(model_, layer);
        const auto numbers = links_.factors.find(input);
        if (numbers == links_.factors.end() || !layout.knowsInputs()) {
            return;
        }
        std::vector<double> reaches;
        while (reaches.size() < numbers->second.size()) {
            reaches.push_back(reachOf(observation_, input, reaches.size()));
        }
        const Array array = readConstant(model_, tensorInRole(model_, layer, Role::Weights));
        const std::span<const float> weights = array.values<float>();
        std::vector<double> sizes(layout.outputCount());
        for (std::int64_t index = 0; index < array.size(); ++index) {
            const double part = weights[index] * reaches[layout.inputOf(index)];
            sizes[layout.outputOf(index)] += part * part;
        }
        std::ranges::transform(sizes, sizes.begin(),
                               [](double square) { return square > 0 ? 1 / std::sqrt(square) : 0; });
        for (std::int64_t index = 0; index < array.size(); ++index) {
            double& weight = channels_[numbers->second[layout.inputOf(index)]].weight;
            weight = std::max(weight, std::abs(weights[index]) * sizes[layout.outputOf(index)]);
        }
    }

    void chooseFactors(double balance) {
        DisjointSets together(links_.factorCount);
        std::vector<double> lockedReach(links_.factorCount);
        for (const auto& [id, numbers] : links_.factors) {
            const int some = std::ranges::max(numbers);
            for (std::size_t index = 0; index < numbers.size(); ++index) {
                if (numbers[index] == ChannelLinks::locked) {
                    lockedReach[some] = std::max(lockedReach[some], reachOf(observation_, id, index));
                } else {
                    together.unite(some, numbers[index]);
                }
            }
        }
        std::vector<Company> companies(links_.factorCount);
        for (int number = 1; number < links_.factorCount; ++number) {
            const Channel& channel = channels_[number];
            Company& company = companies[together.find(number)];
            company = {std::max(company.reach, channel.reach),
                       std::max(company.lockedReach, lockedReach[number]),
                       std::max(company.effect, channel.reach * channel.weight)};
        }
        for (int number = 1; number < links_.factorCount; ++number) {
            const Channel& channel = channels_[number];
            const Company& company = companies[together.find(number)];
            if (channel.weight > 0 && company.effect > 0) {
                const double effect = std::max(channel.reach * channel.weight, leastEffect * company.effect);
                const double top = company.lockedReach > 0 ? company.lockedReach : company.reach;
                const double factor =
                    top * std::pow(effect / company.effect, balance) / (effect / channel.weight);
                factors_[number] =
                    static_cast<float>(std::clamp(factor, channel.leastFactor, channel.greatestFactor));
            }
        }
    }

    /// Empty if all are 1.
    std::vector<float> factorsOf(TensorId id) const {
        std::vector<float> factors;
        if (const auto numbers = links_.factors.find(id); numbers != links_.factors.end()) {
            std::ranges::transform(numbers->second, std::back_inserter(factors),
                                   [this](int number) { return factors_[number]; });
        }
        return std::ranges::count(factors, 1.0F) == std::ssize(factors) ? std::vector<float>() : factors;
    }

    static void scaleAlongLast(std::span<float> values, std::span<const float> factors) {
        for (std::size_t index = 0; index < values.size(); ++index) {
            values[index] *= factors[index % factors.size()];
        }
    }

    static void scale(Seen& seen, std::span<const float> factors) {
        scaleAlongLast(seen.channelLows, factors);
        scaleAlongLast(seen.channelHighs, factors);
        scaleAlongLast(seen.sum.mutableValues<float>(), factors);
        seen.range = {std::ranges::min(seen.channelLows), std::ranges::max(seen.channelHighs)};
    }

    Model scaledModel() const {
        Editor editor(model_);
        UniqueNames names(model_);
        const auto store = [&](Use input, const Array& values) {
            const TensorId id = tensorAt(model_, input);
            if (editor.model().consumers(id).size() == 1 && !model_.isOutput(id)) {
                writeConstant(editor, id, values);
            } else {
                editor.setInput(
                    input.op, static_cast<std::size_t>(input.slot),
                    addConstant(editor, model_.subgraphOf(id), names.make(model_.tensor(id).name), values));
            }
        };
        for (const Use& input : links_.scaledConstants) {
            if (const std::vector<float> factors = factorsOf(model_.op(input.op).output());
                !factors.empty()) {
                Array values = readConstant(model_, tensorAt(model_, input));
                scaleAlongLast(values.mutableValues<float>(), factors);
                store(input, values);
            }
        }
        for (const OpId layer : links_.layers) {
            const std::vector<float> before = factorsOf(tensorInRole(model_, layer, Role::Data));
            const std::vector<float> after = factorsOf(model_.op(layer).output());
            if (before.empty() && after.empty()) {
                continue;
            }
            const Use input{layer, findDefinition(model_, layer)->slotOf(Role::Weights)};
            const WeightLayout layout(model_, layer);
            Array array = readConstant(model_, tensorAt(model_, input));
            const std::span<float> weights = array.mutableValues<float>();
            for (std::int64_t index = 0; index < array.size(); ++index) {
                weights[index] *= (after.empty() ? 1 : after[layout.outputOf(index)]) /
                                  (before.empty() ? 1 : before[layout.inputOf(index)]);
            }
            store(input, array);
        }
        return editor.model();
    }

    const Model& model_;
    const ChannelLinks& links_;
    const Observation& observation_;
    std::vector<Channel> channels_;
    std::vector<float> factors_;
};

} // namespace

Equalized equalized(const Model& model, const ChannelLinks& links, const Observation& observation,
                    double balance) {
    return Equalizer(model, links, observation).run(balance);
}

} // namespace circlet::quantizer

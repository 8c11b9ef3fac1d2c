#include "core/quantize/noise.h"

#include "core/base/lost_data.h"
#include "core/edit/operands.h"
#include "core/model/constants.h"
#include "core/quantize/rewriting.h"
#include "core/quantize/weights.h"
#include "core/run/evaluate.h"

namespace circlet::quantizer {
namespace {

using Part = Trials::Part;

Model withRoundedGrid(const Model& floats, const Plan& plan, const SharedGrid& grid,
                      const Encoding& encoding) {
    Rewriting rewriting(floats, plan);
    for (const TensorId id : grid.rounded) {
        const OpId producer = floats.producer(id);
        const OpId before =
            producer.valid() ? floats.next(producer) : floats.operators(floats.subgraphOf(id)).front();
        const TensorId stored = rewriting.addTwin(id, encoding);
        const TensorId rounded = rewriting.addTwin(id, {});
        rewriting.editor.replaceConsumers(id, rounded);
        rewriting.editor.replaceOutputs(id, rounded);
        rewriting.addConversion(id, stored, before, {});
        rewriting.addConversion(stored, rounded, before, {});
    }
    return rewriting.finish();
}

Array roundedWeights(const Model& floats, const Plan& plan, OpId layer) {
    const TensorId id = tensorInRole(floats, layer, Role::Weights);
    const TensorType type = plan.scheme->weightType(plan.precisionOf(layer));
    const Quantization steps = layerQuantization(floats, layer, plan);
    return dequantize(
        Array(type, floats.tensor(id).shape, storedBytes(floats, id, type, steps, *plan.scheme).load()),
        steps);
}

Model withRoundedWeights(const Model& floats, const Plan& plan, OpId id) {
    if (!plan.scheme->needsRanges()) {
        return rewritten(floats, {.scheme = plan.scheme, .choices = {{id, plan.choices.at(id)}}});
    }
    Editor editor(floats);
    const auto set = [&](Role role, const Array& values) {
        editor.setInput(id, static_cast<std::size_t>(findDefinition(floats, id)->slotOf(role)),
                        addConstant(editor, floats.subgraphOf(id), {}, values));
    };
    set(Role::Weights, roundedWeights(floats, plan, id));
    if (tensorInRole(floats, id, Role::Bias).valid()) {
        set(Role::Bias, correctedBias(floats, id, plan));
    }
    return editor.model();
}

void measure(std::vector<NoiseSource>& sources, const Model& floats, const Plan& plan, const Trials& trials,
             std::size_t samples, const Progress& progress) {
    for (std::size_t index = 0; index < sources.size(); ++index) {
        progress.report("Measuring each layer",
                        static_cast<double>(index) / static_cast<double>(sources.size()));
        NoiseSource& source = sources[index];
        const Model model = source.weightsOf.valid()
                                ? withRoundedWeights(floats, plan, source.weightsOf)
                                : withRoundedGrid(floats, plan, source.grid, source.grid.encoding);
        source.noise = trials.noiseOf(model, progress, Part::All, samples);
    }
    std::ranges::stable_sort(sources, std::greater(), &NoiseSource::noise);
}

std::vector<NoiseSource> gridSources(const Model& floats, const Plan& plan) {
    std::vector<NoiseSource> sources;
    if (plan.scheme->needsRanges()) {
        const Sharing sharing(floats, plan);
        std::ranges::transform(sharing.grids(), std::back_inserter(sources),
                               [](const SharedGrid& grid) { return NoiseSource{grid}; });
    }
    return sources;
}

/// Pulls in one end and then the other, for as long as that clearly helps.
Range bestRange(const Range& whole, const std::function<double(const Range&)>& noiseWith) {
    constexpr double step = 0.8;
    constexpr double clearGain = 0.97;
    constexpr int mostSteps = 10;
    Range best = whole;
    double least = noiseWith(best);
    for (double Range::*const end : {&Range::highest, &Range::lowest}) {
        for (int turn = 0; turn < mostSteps && std::abs(best.*end) > best.width() / 8; ++turn) {
            Range tried = best;
            tried.*end *= step;
            const double noise = noiseWith(tried);
            if (noise >= least * clearGain) {
                break;
            }
            best = tried;
            least = noise;
        }
    }
    return best;
}

} // namespace

std::vector<NoiseSource> surveyNoise(const Model& floats, const Plan& plan, const Trials& trials,
                                     const Progress& progress) {
    std::vector<NoiseSource> sources = gridSources(floats, plan);
    for (const OpId id : allOperators(floats)) {
        if (plan.precisionOf(id) != Precision::Float &&
            (isLayer(floats, id) || !plan.scheme->needsRanges())) {
            sources.push_back({.weightsOf = id});
        }
    }
    measure(sources, floats, plan, trials,
            std::clamp<std::size_t>(trials.affordable(sources.size(), 2), 2, 64), progress);
    return sources;
}

Ranges clippedRanges(const Model& floats, const Plan& plan, const Trials& trials, const Progress& progress) {
    constexpr std::size_t fewestSamples = 16;
    constexpr std::size_t trialsOfSearch = 4;
    constexpr double shareToSearch = 0.9;
    std::vector<NoiseSource> sources = gridSources(floats, plan);
    std::erase_if(sources, [&](const NoiseSource& source) {
        return source.grid.isFixed || source.grid.precision != Precision::Bits8 ||
               std::ranges::any_of(source.grid.rounded, [&](TensorId id) { return floats.isConstant(id); });
    });
    if (trials.size(Part::Even) < fewestSamples || trials.affordable(sources.size(), 30) < 4) {
        return {};
    }
    measure(sources, floats, plan, trials,
            std::clamp<std::size_t>(trials.affordable(sources.size(), 0.5), 4, 16), progress);
    double left = 0;
    std::ranges::for_each(sources, [&](const NoiseSource& source) { left += source.noise * shareToSearch; });
    std::size_t count = 0;
    for (; count < sources.size() && left > 0 &&
           trials.affordable(count * trialsOfSearch, 10) >= 2 * fewestSamples;
         ++count) {
        left -= sources[count].noise;
    }
    const std::size_t samples = std::max(trials.affordable(count * trialsOfSearch, 1.5), 2 * fewestSamples);
    Ranges clipped;
    for (std::size_t index = 0; index < count; ++index) {
        progress.report("Choosing ranges", static_cast<double>(index) / static_cast<double>(count));
        const SharedGrid& grid = sources[index].grid;
        const Range best = bestRange(grid.range, [&](const Range& range) {
            return trials.noiseOf(
                withRoundedGrid(floats, plan, grid, plan.scheme->encodingFor(range, grid.encoding.type)),
                progress, Part::Even, samples);
        });
        for (const TensorId id : best == grid.range ? std::vector<TensorId>() : grid.members) {
            clipped[id] = best;
        }
    }
    return clipped;
}

std::unordered_map<OpId, std::vector<float>> biasCorrections(const Model& floats, const Plan& plan,
                                                             const Observation& observation,
                                                             const Progress& progress) {
    std::unordered_map<OpId, std::vector<float>> corrections;
    for (const auto& [id, choice] : plan.choices) {
        progress.checkCancelled();
        if (choice.precision == Precision::Float || !choice.byChannel || !isLayer(floats, id) ||
            tensorInRole(floats, id, Role::Bias).isNone()) {
            continue;
        }
        const auto input = observation.find(tensorInRole(floats, id, Role::Data));
        if (input == observation.end() || input->second.summed == 0) {
            continue;
        }
        // A layer is linear, so the mean of its error is the error of its weights on the mean input.
        Array error = readConstant(floats, tensorInRole(floats, id, Role::Weights));
        const Array rounded = roundedWeights(floats, plan, id);
        std::ranges::transform(error.values<float>(), rounded.values<float>(),
                               error.mutableValues<float>().begin(), std::minus());
        const Array noBias(TensorType::FLOAT32, floats.tensor(tensorInRole(floats, id, Role::Bias)).shape);
        const OperatorDefinition& definition = *findDefinition(floats, id);
        std::vector<const Array*> operands(floats.op(id).inputs.size());
        operands[definition.slotOf(Role::Data)] = &input->second.sum;
        operands[definition.slotOf(Role::Weights)] = &error;
        operands[definition.slotOf(Role::Bias)] = &noBias;
        Editor linear(floats);
        setOption(linear, id, "fused_activation_function", Activation::NONE);
        std::vector<Array> results;
        if (failureOf([&] { results = evaluateOperator(linear.model(), id, operands); })) {
            continue; // A TRANSPOSE_CONV whose output shape is computed.
        }
        const std::span<const float> sums = results[0].values<float>();
        std::vector<float>& correction = corrections[id] = noBias.toFloats();
        const std::int64_t positions = std::ssize(sums) / noBias.size();
        const auto terms = static_cast<float>(input->second.summed * positions);
        for (std::size_t index = 0; index < sums.size(); ++index) {
            correction[index % correction.size()] += sums[index] / terms;
        }
    }
    return corrections;
}

} // namespace circlet::quantizer

#include "core/quantize/trials.h"

#include "core/analysis/real_values.h"
#include "core/analysis/trials.h"
#include "core/model/constants.h"
#include "core/quantize/plan.h"
#include "core/quantize/weights.h"

namespace circlet::quantizer {
namespace {

constexpr std::size_t mostSamples = 256;
constexpr std::size_t mostBytes = 128 << 20;

double secondsOfRun(const Model& model) {
    double nanoseconds = 0;
    for (const OpId id : allOperators(model)) {
        const Tensor* output = model.findTensor(model.op(id).output());
        const auto elements =
            static_cast<double>(output != nullptr ? elementCount(output->shape).value_or(0) : 0);
        nanoseconds += 1000 + elements + static_cast<double>(costOf(model, id).operations) / 30;
    }
    return nanoseconds * 1e-9 / laneCount;
}

/// Neighbours come in pairs, and the pairs are a golden section of the whole apart.
std::vector<std::size_t> spreadIndices(std::size_t count) {
    const std::size_t pairs = (count + 1) / 2;
    auto step = static_cast<std::size_t>(static_cast<double>(pairs) * 0.618);
    while (std::gcd(step, pairs) > 1) {
        ++step;
    }
    std::vector<std::size_t> indices;
    for (std::size_t turn = 0; turn < 2 * pairs && indices.size() < mostSamples; ++turn) {
        if (const std::size_t index = turn / 2 * step % pairs * 2 + turn % 2; index < count) {
            indices.push_back(index);
        }
    }
    return indices;
}

struct Energies {
    double signal = 0;
    double noise = 0;

    void add(const Array& expected, const Array& actual) {
        const std::vector<float> wanted = expected.toFloats();
        const std::vector<float> given =
            actual.shape() == expected.shape() ? actual.toFloats() : std::vector<float>(wanted.size());
        for (std::size_t index = 0; index < wanted.size(); ++index) {
            const double value = standsForMinusInfinity(wanted[index]) ? 0 : wanted[index];
            const double error = standsForMinusInfinity(wanted[index]) ? 0 : given[index] - value;
            signal += value * value;
            noise += std::isfinite(error) ? error * error : value * value;
        }
    }
};

/// Indices and counts are no signal, unless the model gives nothing else.
bool counts(const Array& output, std::span<const Array> all) {
    const auto isReal = [](const Array& array) { return array.type() == TensorType::FLOAT32; };
    return isReal(output) || (isInteger(output.type()) && std::ranges::none_of(all, isReal));
}

/// The model's ends may be quantised where those of the float model are not.
std::vector<Array> realOutputs(Interpreter& interpreter, const Model& model, std::vector<Array> inputs) {
    const EntryPoint& entry = interpreter.entry();
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        if (const Tensor& input = model.tensor(entry.inputs[index]); input.type != inputs[index].type()) {
            inputs[index] = quantize(inputs[index], input.type, *input.quantization);
        }
    }
    std::vector<Array> outputs = interpreter.run(inputs).outputs;
    for (std::size_t index = 0; index < outputs.size(); ++index) {
        outputs[index] = realValuesOf(model.tensor(entry.outputs[index]), outputs[index]);
    }
    return outputs;
}

} // namespace

double decibelsOf(double noise) {
    return -10 * std::log10(noise);
}

Trials::Trials(const Model& floats, std::span<const Calibration> data, const Progress& progress)
    : secondsOfRun_(secondsOfRun(floats)) {
    for (const Calibration& calibration : data) {
        const std::vector<std::size_t> indices = spreadIndices(calibration.samples.size());
        std::vector<Sample> samples(std::min(indices.size(), std::max<std::size_t>(affordable(1, 1), 32)));
        inLanes([&](std::size_t lane) {
            Interpreter interpreter(floats, chosenEntry(floats, calibration.signature, 0), laneOptions());
            std::size_t bytes = 0;
            for (std::size_t at = lane; at < samples.size() && bytes < mostBytes / laneCount;
                 at += laneCount) {
                progress.checkCancelled();
                Sample& sample = samples[at];
                sample = {indices[at] % 2 == 1, calibration.samples.inputs(indices[at])};
                interpreter.resetVariables();
                sample.outputs = interpreter.run(sample.inputs).outputs;
                for (const std::vector<Array>* arrays : {&sample.inputs, &sample.outputs}) {
                    std::ranges::for_each(*arrays,
                                          [&](const Array& array) { bytes += array.block().size(); });
                }
            }
        });
        std::erase_if(samples, [](const Sample& sample) { return sample.outputs.empty(); });
        sets_.push_back({calibration.signature, std::move(samples)});
    }
}

std::size_t Trials::size(Part part) const {
    std::size_t count = 0;
    for (const Set& set : sets_) {
        count += static_cast<std::size_t>(
            std::ranges::count_if(set.samples, [&](const Sample& sample) { return sample.isIn(part); }));
    }
    return count;
}

bool Trials::hasSignal() const {
    Energies energies;
    for (const Set& set : sets_) {
        for (const Sample& sample : set.samples) {
            for (const Array& output : sample.outputs) {
                if (counts(output, sample.outputs)) {
                    energies.add(output, output);
                }
            }
        }
    }
    return std::isnormal(energies.signal);
}

std::size_t Trials::affordable(std::size_t trialCount, double seconds) const {
    return static_cast<std::size_t>(
        std::min(seconds / (secondsOfRun_ * static_cast<double>(trialCount)), 1e9));
}

std::vector<double> Trials::noisesOf(const Model& model, const Progress& progress, Part part,
                                     std::size_t most) const {
    std::vector<double> noises;
    for (const Set& set : sets_) {
        std::vector<const Sample*> chosen;
        for (const Sample& sample : set.samples) {
            if (sample.isIn(part) && chosen.size() < most) {
                chosen.push_back(&sample);
            }
        }
        const EntryPoint entry = chosenEntry(model, set.signature, 0);
        std::array<std::vector<Energies>, laneCount> lanes;
        inLanes([&](std::size_t lane) {
            lanes.at(lane).resize(entry.outputs.size());
            Interpreter interpreter(model, entry, laneOptions());
            for (std::size_t at = lane; at < chosen.size(); at += laneCount) {
                progress.checkCancelled();
                interpreter.resetVariables();
                const std::vector<Array> outputs = realOutputs(interpreter, model, chosen[at]->inputs);
                for (std::size_t index = 0; index < outputs.size(); ++index) {
                    if (counts(chosen[at]->outputs[index], chosen[at]->outputs)) {
                        lanes.at(lane)[index].add(chosen[at]->outputs[index], outputs[index]);
                    }
                }
            }
        });
        for (std::size_t index = 0; index < entry.outputs.size(); ++index) {
            if (const double signal = lanes[0][index].signal + lanes[1][index].signal; signal > 0) {
                noises.push_back((lanes[0][index].noise + lanes[1][index].noise) / signal);
            }
        }
    }
    return noises.empty() ? std::vector<double>{0} : noises;
}

double Trials::noiseOf(const Model& model, const Progress& progress, Part part, std::size_t most) const {
    const std::vector<double> noises = noisesOf(model, progress, part, most);
    return std::reduce(noises.begin(), noises.end()) / static_cast<double>(noises.size());
}

double Trials::worstDecibels(const Model& model, const Progress& progress) const {
    return decibelsOf(std::ranges::max(noisesOf(model, progress, Part::All, SIZE_MAX)));
}

void Trials::watch(const Model& model, std::size_t most, const RunOptions& options) const {
    for (const Set& set : sets_) {
        Interpreter interpreter(model, chosenEntry(model, set.signature, 0), options);
        for (const Sample& sample : std::span(set.samples).first(std::min(most, set.samples.size()))) {
            interpreter.resetVariables();
            interpreter.run(sample.inputs);
        }
    }
}

} // namespace circlet::quantizer

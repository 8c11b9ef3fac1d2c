#include "core/builder/formula/fourier.h"
#include "core/builder/formula/indexing.h"
#include "core/lower/onnx/registry.h"

#include <cmath>

namespace circlet::lower::onnx {
namespace {

Results lowerDft(OnnxCall& call) {
    const std::int64_t axis = call.input().properAxis(
        call.has(2) ? call.constantInput(2).integer(0) : call.integer("axis", call.opset() < 20 ? 1 : -2));
    const Value signal = moveAxis(call.input(), axis, -2);
    const bool inverse = call.flag("inverse");
    const bool oneSided = call.flag("onesided");
    const std::int64_t usual = inverse && oneSided ? 2 * (signal.staticDim(-2) - 1) : signal.staticDim(-2);
    const std::int64_t length = call.has(1) ? call.integers("", 1).at(0) : usual;
    const double scale = inverse ? 1 / static_cast<double>(length) : 1;
    return moveAxis(inverse && oneSided ? unsqueeze(signalOf(signal, length, scale), -1)
                                        : spectrum(signal, {length, oneSided, inverse, scale}),
                    -2, axis);
}

Results lowerStft(OnnxCall& call) {
    // PyTorch leaves out the last dimension of a real signal.
    const Value signal = call.input().rank() == 2 ? unsqueeze(call.input(), -1) : call.input();
    const std::int64_t length = call.has(3) ? call.integers("", 3).at(0) : call.input(2).staticDim(0);
    const Value frames = windowsOf(signal, 1, length, call.integers("", 1).at(0));
    return spectrum(call.has(2) ? frames * unsqueeze(call.input(2), 1) : frames,
                    {length, call.flag("onesided", true)});
}

/// Triangles between neighbouring edges, which lie evenly on the mel scale and are rounded down to bins.
Results lowerMelWeights(OnnxCall& call) {
    const std::int64_t bands = call.integers("", 0).at(0);
    const std::int64_t length = call.integers("", 1).at(0);
    const double rate = call.constantInput(2).real(0);
    const auto melOf = [](double hertz) { return 2595 * std::log10(1 + hertz / 700); };
    const double lowest = melOf(call.constantInput(3).real(0));
    const double step = (melOf(call.constantInput(4).real(0)) - lowest) / static_cast<double>(bands + 2);
    const auto edge = [&](std::int64_t index) {
        const double hertz = 700 * (std::pow(10, (lowest + step * static_cast<double>(index)) / 2595) - 1);
        return std::floor(static_cast<double>(length + 1) * hertz / rate);
    };
    std::vector<double> weights(tableSize((length / 2 + 1) * bands));
    for (std::int64_t index = 0; index < std::ssize(weights); ++index) {
        const std::int64_t row = index / bands;
        const auto bin = static_cast<double>(row);
        const double peak = edge(index % bands + 1);
        const double foot = edge(index % bands + (bin < peak ? 0 : 2));
        weights[index] = bin == peak ? 1 : foot == peak ? 0 : std::max((bin - foot) / (peak - foot), 0.0);
    }
    return cast(call.constant(Array::ofReals(TensorType::FLOAT32, {length / 2 + 1, bands}, weights)),
                call.elementType("output_datatype", TensorType::FLOAT32));
}

} // namespace

void addSpectra(Registry& registry) {
    registry.add("DFT", lowerDft);
    registry.add("STFT", lowerStft);
    registry.add("MelWeightMatrix", lowerMelWeights);
}

} // namespace circlet::lower::onnx

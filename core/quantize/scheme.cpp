#include "core/quantize/scheme.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/quantized/kernels.h"
#include "core/targets/record.h"

namespace circlet::quantizer {
namespace {

using enum TensorType;

constexpr std::array schemes{
    Scheme{"int8", "INT8 activations and weights, for TFLite", false, Precision::Bits8},
    Scheme{"16x8", "INT16 activations and INT8 weights, for TFLite", false, Precision::Bits16},
    Scheme{"dynamic", "INT8 weights and float activations, for TFLite", false, Precision::Float, INT8},
    Scheme{"float16", "FLOAT16 weights and float activations, for TFLite", false, Precision::Float, FLOAT16},
    Scheme{"uint8", "UINT8 activations and weights, for ONE", true, Precision::Bits8},
    Scheme{"int16", "INT16 activations and weights, for ONE", true, Precision::Bits16},
    Scheme{"weights-int8", "INT8 weights and float activations, for ONE", true, Precision::Float, INT8},
    Scheme{"weights-int4", "INT4 weights and float activations, for ONE", true, Precision::Float, INT4},
};

} // namespace

std::string nameOf(Precision precision) {
    constexpr std::array names{"8 bits", "16 bits", "float"};
    return names.at(static_cast<std::size_t>(precision));
}

TensorType Scheme::activationType(Precision of) const {
    const TensorType narrow = isOnes ? UINT8 : INT8;
    return std::array{narrow, INT16, FLOAT32}.at(static_cast<std::size_t>(of));
}

TensorType Scheme::weightType(Precision of) const {
    if (!needsRanges()) {
        return storedAs;
    }
    return isOnes || of == Precision::Float ? activationType(of) : INT8;
}

Grid Scheme::gridFor(const Range& range, TensorType type, bool symmetric) const {
    const double lowest = std::min(range.lowest, 0.0);
    const double highest = std::max(range.highest, 0.0);
    // Kernels multiply scales, so none may come near the least float.
    const double onesLeast = type == INT16 ? 1e-8 : 1e-5;
    const double least = isOnes ? onesLeast : 5e-7 / static_cast<double>(rangeOf(type).maximum);
    const auto steps = static_cast<double>(rangeOf(type).maximum - (symmetric ? 0 : rangeOf(type).minimum));
    const double scale = std::max((symmetric ? std::max(-lowest, highest) : highest - lowest) / steps, least);
    // Both tools take the zero point from the scale before it is rounded to a float, unlike `Grid::covering`.
    return {static_cast<float>(scale), symmetric ? 0 : rangeOf(type).minimum + std::llround(-lowest / scale)};
}

Encoding Scheme::encodingFor(const Range& range, TensorType type) const {
    return type == FLOAT32 ? Encoding() : Encoding{type, gridFor(range, type, type == INT16)};
}

std::optional<Encoding> Scheme::fixedEncoding(const Model& model, OpId id, TensorType type) const {
    if (isOnes && model.opcode(id) == Opcode::SOFTMAX) {
        return Encoding::covering({0, 1}, type);
    }
    const bool endsInTanh = isOnes && fusedActivation(model, id) == Activation::TANH;
    return quantized::prescribedEncoding(endsInTanh ? definitionOf(Opcode::TANH) : *findDefinition(model, id),
                                         type);
}

std::span<const Scheme> allSchemes() {
    return schemes;
}

const Scheme& schemeNamed(std::string_view name) {
    std::vector<std::string> names;
    for (const Scheme& scheme : schemes) {
        if (equalsIgnoringCase(scheme.name, name)) {
            return scheme;
        }
        names.emplace_back(scheme.name);
    }
    fail("there is no scheme {}; the schemes are {}", inQuotes(name), joined(names, ", "));
}

const Scheme& defaultScheme(Target target, Format format) {
    const bool isOnes = target == Target::None ? format == Format::Circle : recordOf(target).usesImporter;
    return schemeNamed(isOnes ? "uint8" : "int8");
}

} // namespace circlet::quantizer

// The ways to quantise a model, and the types and grids that each gives its tensors.
#pragma once

#include "core/edit/quantized/encoding.h"
#include "core/model/target.h"
#include "core/ops/definition.h"

namespace circlet::quantizer {

using quantized::Encoding;
using quantized::Range;

enum class Precision : std::uint8_t { Bits8, Bits16, Float };
/// "8 bits", "16 bits", "float"
std::string nameOf(Precision precision);

struct Scheme {
    /// As on the command line.
    std::string_view name;
    std::string_view help;
    /// Whether it follows the rules of ONE's quantiser, and not TFLite's.
    bool isOnes = false;
    /// Of the operators for which nothing else is asked. `Float` if only the weights change.
    Precision precision = Precision::Float;
    /// Where only the weights change.
    TensorType storedAs = TensorType::FLOAT32;

    bool needsRanges() const { return precision != Precision::Float; }
    TensorType activationType(Precision of) const;
    TensorType weightType(Precision of) const;

    /// The finest that holds 0 and the range.
    Grid gridFor(const Range& range, TensorType type, bool symmetric) const;
    /// For an activation.
    Encoding encodingFor(const Range& range, TensorType type) const;
    /// What the operator's kernel writes, whatever the range of its result.
    std::optional<Encoding> fixedEncoding(const Model& model, OpId id, TensorType type) const;
};

std::span<const Scheme> allSchemes();
/// In any letter case. Throws an `Error` that lists the names.
const Scheme& schemeNamed(std::string_view name);
/// uint8 where ONE's importer reads the file, and otherwise int8.
const Scheme& defaultScheme(Target target, Format format);

} // namespace circlet::quantizer

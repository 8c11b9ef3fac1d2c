// What the line `quantize` says, apart from the operators that it names. The command and the panel fill one
// in, and write the line from it.
#pragma once

#include "core/edit/call.h"
#include "core/quantize/outcome.h"

namespace circlet {

struct QuantizeRequest {
    /// Empty for that of the configuration file, or else of the target.
    std::string scheme;
    /// Its settings also hold for `signatureData`.
    DataChoice data;
    /// Whose inputs `data` holds; empty for subgraph 0.
    std::string signature;
    /// Paths, by the keys of signatures.
    std::map<std::string, std::string> signatureData;
    quantizer::Method method = quantizer::Method::Best;
    std::optional<double> percentile;
    std::optional<bool> byChannel;
    bool allowsConstant = false;
    /// ONE's configuration file.
    std::string configPath;
    std::optional<double> goal;
    TensorType inputType = TensorType::FLOAT32;
    TensorType outputType = TensorType::FLOAT32;

    /// Takes its words out of the line.
    static QuantizeRequest takeFrom(EditCall& call);
    /// `wide` and `floats` are references to operators, or empty.
    std::string line(std::string_view wide, std::string_view floats) const;

    /// Opens the data and the configuration file. The wishes name no operators but that file's.
    std::pair<quantizer::StudyOptions, quantizer::Wishes> open(const Model& model, Target target) const;
};

/// "35dB", "35 dB" or "35".
double parseDecibels(std::string_view text);

} // namespace circlet

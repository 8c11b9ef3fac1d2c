// All that decides what a float model becomes. `rewritten` in rewriting.h carries it out.
#pragma once

#include "core/quantize/scheme.h"

#include <set>
#include <unordered_map>

namespace circlet::quantizer {

/// The real values that each float activation is to hold.
using Ranges = std::unordered_map<TensorId, Range>;

struct Choice {
    /// Where only the weights change, anything but `Float` says that they do.
    Precision precision = Precision::Float;
    /// Whether its weights get a scale for each channel.
    bool byChannel = true;
    /// Why it is in float. Completes "stays float: ".
    std::string reason;
};

struct Plan {
    const Scheme* scheme = nullptr;
    /// For each operator that reads or writes floats.
    std::unordered_map<OpId, Choice> choices;
    Ranges ranges;
    /// Narrower ones, for 8 bits only.
    Ranges clipped;
    /// How many times its range a tensor of 16 bits holds.
    double headroom = 1;
    /// What to add to a layer's bias when its weights have 8 bits and a scale for each channel.
    std::unordered_map<OpId, std::vector<float>> biasCorrections;
    TensorType inputType = TensorType::FLOAT32;
    TensorType outputType = TensorType::FLOAT32;
    std::set<TensorId> floatEnds;
    /// From one integer type to another, where the target has no such QUANTIZE. These go through float.
    std::set<std::pair<TensorType, TensorType>> lackedConversions;

    /// Takes any id.
    Precision precisionOf(OpId id) const {
        const auto found = choices.find(id);
        return found == choices.end() ? Precision::Float : found->second.precision;
    }
    bool isAllFloat() const {
        return std::ranges::all_of(
            choices, [](const auto& entry) { return entry.second.precision == Precision::Float; });
    }
    /// An operator that is in float already keeps its reason.
    void keepFloat(OpId id, std::string reason) {
        if (precisionOf(id) != Precision::Float) {
            choices[id] = {.reason = std::move(reason)};
        }
    }
};

/// Those of all subgraphs, in stored order.
std::vector<OpId> allOperators(const Model& model);
/// Takes any id.
bool isFloat32(const Model& model, TensorId id);
/// In blocks, or in another way than by plain scales.
inline bool hasDetailedQuantization(const Tensor& tensor) {
    return tensor.quantization && tensor.quantization->details.kind != QuantizationDetails::Kind::None;
}
/// The float inputs that get one grid as activations do: all but a layer's weights and bias.
std::vector<std::size_t> valueSlots(const Model& model, OpId id);
/// Whether the operator adds products of constant weights to a bias.
bool isLayer(const Model& model, OpId id);

} // namespace circlet::quantizer

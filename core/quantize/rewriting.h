// What both kinds of rewrite are made of: stored copies of constants, and conversions between tensors.
#pragma once

#include "core/model/editor.h"
#include "core/model/unique_names.h"
#include "core/quantize/plan.h"

namespace circlet::quantizer {

class Rewriting {
public:
    Rewriting(const Model& floats, const Plan& plan) : editor(floats), plan_(plan), names_(floats) {}

    /// A tensor of the same shape, named after the other.
    TensorId addTwin(TensorId id, const Encoding& encoding);
    /// A QUANTIZE or a DEQUANTIZE that has the origins of `owner`.
    void addConversion(TensorId from, TensorId to, OpId before, OpId owner);
    /// A copy of a float constant in another type. Readers that ask for the same get the same.
    TensorId storedCopy(TensorId id, TensorType type, const Quantization& quantization);
    /// The same with given bytes, for one reader.
    TensorId addCopy(TensorId id, TensorType type, const Quantization& quantization, Bytes data);
    /// Removes the float constants that nothing reads any more. Their first copies take their names.
    Model finish();

    Editor editor;

private:
    const Plan& plan_;
    UniqueNames names_;
    std::unordered_map<TensorId, std::vector<TensorId>> copies_;
    /// Each constant with a copy of it, in the order in which they were made.
    std::vector<std::pair<TensorId, TensorId>> copied_;
};

/// It does nothing to an operator that has no such option.
void setOption(Editor& editor, OpId id, std::string_view field, const FieldValue& value);

/// Operators keep their ids, and so do the inputs and outputs of subgraphs.
Model rewritten(const Model& floats, const Plan& plan);

/// The two that `rewritten` chooses between.
Model withIntegers(const Model& floats, const Plan& plan);
Model withSmallWeights(const Model& floats, const Plan& plan);
/// The inputs that a scheme without ranges stores anew.
std::vector<std::size_t> smallWeightSlots(const Model& model, OpId id, const Scheme& scheme);

} // namespace circlet::quantizer

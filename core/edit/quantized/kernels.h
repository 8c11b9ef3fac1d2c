// What follows from an operator's `QuantizationRule` for the tensors around it.
#pragma once

#include "core/edit/quantized/encoding.h"
#include "core/ops/definition.h"

namespace circlet::quantized {

inline bool sharesGrid(const OperatorDefinition& definition) {
    return definition.quantization.output == QuantizationRule::Output::Shared;
}
/// Null stands for an operator without a definition.
bool hasHiddenDemands(const OperatorDefinition* definition);
/// The one that the kernel of an operator with a bounded result writes, whatever the tensor says.
std::optional<Encoding> prescribedEncoding(const OperatorDefinition& definition, TensorType type);
/// Whether converters leave the operator in float, because no kernel computes it on this type.
bool lacksIntegerKernel(const OperatorDefinition& definition, TensorType type, Format format);

/// The inputs whose values flow into the result: no indices, shapes, filters or biases.
std::vector<std::size_t> dataSlots(const OperatorDefinition& definition, const Operator& op);
/// The quantisation that the kernel takes its bias to have; nothing unless it accumulates integers.
std::optional<Quantization> accumulatorOf(const Model& model, OpId id);

/// The intermediate tensors and the options that only integer kernels read.
void dropIntegerSettings(Operator& op);

/// Such a target takes any types, so a runtime has to say which have kernels.
inline bool onlyReadsModels(Target target) {
    return target == Target::None || target == Target::Luci;
}

} // namespace circlet::quantized

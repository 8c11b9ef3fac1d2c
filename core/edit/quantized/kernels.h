// What the integer kernels of TFLite and ONE take for granted about the scales around an operator.
#pragma once

#include "core/edit/quantized/encoding.h"
#include "core/ops/definition.h"

namespace circlet::quantized {

/// It works on the stored numbers as they are, so its data and its results need one grid between them.
bool sharesGrid(const OperatorDefinition& definition);
/// Its scales are tied to something beyond its own operands: a state, a subgraph, or code that we do not
/// know. Null stands for an operator without a definition.
bool hasHiddenDemands(const OperatorDefinition* definition);
/// The one that the kernel of an operator with a bounded result writes, whatever the tensor says.
std::optional<Encoding> prescribedEncoding(Opcode opcode, TensorType type);
/// Whether converters leave the operator in float, because no kernel computes it on this type.
bool lacksIntegerKernel(Opcode opcode, TensorType type, Format format);

/// The inputs whose values flow into the result: no indices, shapes, filters or biases.
std::vector<std::size_t> dataSlots(const OperatorDefinition& definition, const Operator& op);
/// A convolution or FULLY_CONNECTED: it adds its bias to the sum of the products of stored numbers.
bool accumulates(const OperatorDefinition& definition);
/// The quantisation that the kernel takes its bias to have; nothing unless it accumulates integers.
std::optional<Quantization> accumulatorOf(const Model& model, OpId id);

} // namespace circlet::quantized

// Makes operators that work as they are: operands that nobody chose get defaults which, where the
// operator allows it, pass the input through unchanged.
#pragma once

#include "core/edit/call.h"
#include "core/ops/definition.h"

namespace circlet {

/// The slot of the input that flows through the operator: 2 for TRANSPOSE_CONV, mostly 0.
std::size_t mainInputSlot(const OperatorDefinition& definition, TensorType type);

/// Connects a default constant to the input. An operand that has none becomes a new input of the subgraph.
void addDefaultOperand(EditCall& call, Use input);
/// The same for each omitted input that the operator needs or usually has.
void addMissingOperands(EditCall& call, OpId id);
/// Adds the outputs that the operator lacks, as inferred. `type` is for where nothing else says.
void addMissingOutputs(EditCall& call, OpId id, const std::string& name, std::optional<TensorType> type);

} // namespace circlet

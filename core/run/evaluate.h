// One operator on given arrays, without an interpreter: for constant folding and the like. It costs
// microseconds besides the arithmetic, uses the reference kernels, and runs on the calling thread.
#pragma once

#include "core/model/array.h"
#include "core/model/model.h"

namespace circlet {

/// Null is an omitted input, and nothing is quantised. Throws an `Error` if there is no kernel or the
/// operands do not fit.
std::vector<Array> evaluateOperator(Opcode opcode, const Options& options,
                                    const std::vector<const Array*>& inputs);

/// An operator of a model, with the quantisation of its tensors. `inputs` goes by slot: where it is null
/// or ends, the tensor's constant data is read. IF and WHILE run their subgraphs.
std::vector<Array> evaluateOperator(const Model& model, OpId op,
                                    const std::vector<const Array*>& inputs = {});

} // namespace circlet

// One operator on given arrays, without an interpreter: for constant folding and the like. It costs
// microseconds besides the arithmetic, uses the reference kernels, and runs on the calling thread.
#pragma once

#include "core/model/array.h"
#include "core/model/model.h"

namespace circlet {

/// An input. A default-made one is an omitted input.
struct ValueOperand {
    std::optional<Array> values;
    Shared<Quantization> quantization;

    ValueOperand() = default;
    // Implicit, so that inputs can be written as a list of arrays.
    ValueOperand(Array array, Shared<Quantization> parameters = {})
        : values(std::move(array)), quantization(std::move(parameters)) {}
};

/// What an output is to be where the inputs do not decide it, as for CAST and quantised operators.
struct ResultType {
    TensorType type = TensorType::FLOAT32;
    Shared<Quantization> quantization;
};

/// Without `results`, the number and types of the outputs are inferred. Throws an `Error` if there is no
/// kernel or the operands do not fit.
std::vector<Array> evaluateOperator(Opcode opcode, const Options& options,
                                    const std::vector<ValueOperand>& inputs,
                                    const std::vector<ResultType>& results = {});

/// An operator of a model, with the quantisation of its tensors. `inputs` goes by slot: where it is null
/// or ends, the tensor's constant data is read. IF and WHILE run their subgraphs.
std::vector<Array> evaluateOperator(const Model& model, OpId op,
                                    const std::vector<const Array*>& inputs = {});

/// Whether the operator has a kernel and its outputs follow from its inputs alone: no variables, no
/// subgraphs, no randomness and no communication.
bool isFoldable(const Model& model, OpId op);

} // namespace circlet

// The commands that fixes need beyond the general ones.
#include "core/base/text.h"
#include "core/edit/operands.h"
#include "core/edit/tidy.h"
#include "core/formats/metadata/references.h"
#include "core/model/quantization.h"
#include "core/ops/definition.h"
#include "core/syntax/values.h"

#include <algorithm>

namespace circlet {
namespace {

void addZeroBias(EditCall& call, OpId id) {
    const Model model = call.model();
    const std::string name = objectName(model, Object::of(id));
    const OperatorDefinition* definition = findDefinition(model, id);
    const bool isLayer = definition != nullptr && (definition->family == Family::Convolution ||
                                                   definition->opcode == Opcode::FULLY_CONNECTED);
    if (!isLayer || definition->slotOf(Role::Bias) < 0) {
        fail("{} is no convolution or FULLY_CONNECTED", name);
    }
    if (tensorInRole(model, id, Role::Bias).valid()) {
        fail("{} has a bias already", name);
    }
    const Tensor* input = model.findTensor(tensorInRole(model, id, Role::Data));
    const Tensor* weights = model.findTensor(tensorInRole(model, id, Role::Weights));
    const Tensor* output = model.findTensor(model.op(id).output());
    if (input == nullptr || weights == nullptr || output == nullptr || output->shape.empty() ||
        output->shape.back() < 0) {
        fail("{} needs an input, weights and an output with channels to size the bias by", name);
    }
    const TensorType integerType = input->type == TensorType::INT16 ? TensorType::INT64 : TensorType::INT32;
    const TensorId bias =
        addOperand(call, {id, definition->slotOf(Role::Bias)},
                   Array(isInteger(input->type) ? integerType : input->type, {output->shape.back()}));
    if (isInteger(input->type) && input->isQuantized() && weights->isQuantized()) {
        call.editor().changeTensor(bias, [&](Tensor& tensor) {
            tensor.quantization = accumulatorQuantization(*input->quantization, *weights->quantization);
        });
    }
}

void zeroBias(EditCall& call) {
    const std::vector<OpId> ids = call.operators();
    for (const OpId id : ids) {
        addZeroBias(call, id);
    }
    call.setLabel("Add a bias of zeros to " + script::summarize(call.before(), ids));
}

void fitData(EditCall& call) {
    const TensorId id = call.tensor();
    const std::string name = objectName(call.before(), Object::of(id));
    const Tensor tensor = call.model().tensor(id);
    const auto count = elementCount(tensor.shape);
    const auto size = count && !tensor.sparsity ? storageSize(tensor.type, *count) : std::nullopt;
    if (!size || !call.model().isConstant(id)) {
        fail("{} is no dense constant whose size follows from its type and shape", name);
    }
    const Bytes data = call.model().data(id);
    Block bytes = Block::zeroed(static_cast<std::size_t>(*size));
    data.read(0, bytes.mutableBytes().first(std::min<std::size_t>(bytes.size(), data.size())));
    call.editor().setData(id, Bytes(std::move(bytes)));
    call.setLabel(fmt::format("Fit the data of {} to its shape", name));
}

void renameApart(EditCall& call) {
    const std::vector<TensorId> ids = call.tensors();
    for (const TensorId id : ids) {
        call.editor().changeTensor(id, [&](Tensor& tensor) { tensor.name = call.freshName(tensor.name); });
    }
    call.setLabel("Rename " + counted(std::ssize(ids), "tensor"));
}

void dropUnusedBuffers(EditCall& call) {
    std::int64_t count = 0;
    for (const BufferId id : call.before().buffers()) {
        if (formats::isUnused(call.model(), id) && !call.model().buffer(id).data.empty()) {
            call.editor().removeBuffer(id);
            ++count;
        }
    }
    call.setLabel("Remove " + counted(count, "unused buffer"));
}

void dropUnusedCodes(EditCall& call) {
    for (const CodeId id : call.before().codes()) {
        removeIfUnused(call.editor(), id);
    }
    const std::size_t count = call.before().codes().size() - call.model().codes().size();
    call.setLabel("Remove " + counted(static_cast<std::int64_t>(count), "unused operator code"));
}

} // namespace

std::vector<EditCommand> repairCommands() {
    return {
        {"zero-bias", "OPERATORS", "Gives a convolution or FULLY_CONNECTED a bias of zeros", zeroBias},
        {"fit-data", "TENSOR", "Cuts a constant's data to its shape, or pads it with zeros", fitData},
        {"rename-apart", "TENSORS", "Numbers tensors so that no other has their names", renameApart},
        {"drop-unused-buffers", "", "Removes the buffers whose data nothing points at", dropUnusedBuffers},
        {"drop-unused-codes", "", "Removes the operator codes that no operator has", dropUnusedCodes}};
}

} // namespace circlet

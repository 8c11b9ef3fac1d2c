// x(one grid) → OP   becomes   x → QUANTIZE → (another grid) → OP,   and likewise behind an operator.
#include "core/edit/operands.h"
#include "core/edit/quantized/mending.h"
#include "core/edit/quantized/real_values.h"
#include "core/syntax/values.h"

namespace circlet {
namespace {

using namespace quantized;

Encoding readEncoding(EditCall& call, TensorType type) {
    const float scale = script::parseArray(TensorType::FLOAT32, {}, call.word("a scale")).values<float>()[0];
    if (!std::isfinite(scale) || scale <= 0) {
        fail("a scale is a positive number");
    }
    const std::int64_t zeroPoint = call.integer("a zero point");
    if (zeroPoint < rangeOf(type).minimum || zeroPoint > rangeOf(type).maximum) {
        fail("{} cannot hold the zero point {}", nameOf(type), zeroPoint);
    }
    return {type, {scale, zeroPoint}};
}

void requantize(EditCall& call) {
    const Model& model = call.model();
    const script::Address address = call.address();
    if (address.subjects.size() != 1) {
        fail("expected one tensor, or one input of an operator");
    }
    const Use input = address.subjects[0].through;
    const TensorId id = script::tensorOf(call.before(), address.subjects[0]);
    const std::string name = script::summarize(call.before(), id);
    const TensorType type = model.tensor(id).type;
    if (!storesQuantized(model.tensor(id)) || (!call.atEnd() && !isActivationType(type))) {
        fail("{} is no quantised INT8, UINT8 or INT16 tensor", name);
    }
    Mending mending(call);
    if (input.op.valid()) {
        if (call.atEnd() && model.isConstant(id)) {
            const Array real = realValuesOf(model, id);
            storeAtNewScales(call.editor(), ownOperand(call, input), real, type);
        } else {
            mending.convertInput(input, readEncoding(call, type));
        }
        keepBias(mending, input.op);
    } else if (const OpId producer = model.producer(id); producer.valid()) {
        const std::vector<TensorId>& outputs = model.op(producer).outputs;
        const auto slot = static_cast<std::size_t>(std::ranges::find(outputs, id) - outputs.begin());
        mending.convertOutput(producer, slot, readEncoding(call, type));
    } else {
        fail("no operator writes {}; name the input that reads it, as in op:3.inputs[0]", name);
    }
    mending.publishNotes();
    call.keepShapes();
    call.setLabel("Requantise " + name);
}

} // namespace

std::vector<EditCommand> requantizeCommands() {
    return {{"requantize", "INPUT|TENSOR [SCALE ZERO_POINT]",
             "Makes an operator read or write another scale, through a QUANTIZE", requantize}};
}

} // namespace circlet

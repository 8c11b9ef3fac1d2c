#include "core/run/engine/bound_operator.h"

#include "core/base/text.h"
#include "core/model/constants.h"
#include "core/ops/inference.h"

namespace circlet::run {
namespace {

TensorFacts factsOfValue(const Value* value, bool withValues) {
    if (value == nullptr) {
        return TensorFacts::omitted();
    }
    TensorFacts facts = withValues && value->size() <= maxKnownValues
                            ? TensorFacts::of(value->sharedArray())
                            : TensorFacts::of(value->type(), value->shape());
    // Only a target minds an operand that is computed, and here every operand has its values.
    facts.constant = true;
    facts.quantization = value->quantization();
    return facts;
}

/// Blocks lie along the last dimension.
Quantization withBlockScales(const Model& model, TensorId id) {
    const Tensor& tensor = model.tensor(id);
    Quantization quantization = *tensor.quantization;
    const QuantizationDetails& details = quantization.details;
    const std::string name = objectName(model, Object::of(id));
    if (details.blockSize < 1 || tensor.shape.empty() || tensor.shape.back() % details.blockSize != 0) {
        fail("blocks of {} do not divide the last dimension of {}, which has shape {}", details.blockSize,
             name, formatShape(tensor.shape));
    }
    const std::int64_t blocks = elementCount(tensor.shape).value_or(0) / details.blockSize;
    const auto perBlock = [&](TensorId part, std::string_view what) {
        if (!model.isConstant(part) || elementCount(model.tensor(part).shape) != blocks) {
            fail("the {} of {} must be a constant with a value for each of its {}", what, name,
                 counted(blocks, "block"));
        }
        return readConstant(model, part);
    };
    quantization.quantizedDimension = 0;
    quantization.scale = perBlock(details.scales, "scales").toFloats();
    quantization.zeroPoint = details.zeroPoints.isNone()
                                 ? std::vector<std::int64_t>(quantization.scale.size())
                                 : perBlock(details.zeroPoints, "zero points").toIntegers();
    return quantization;
}

} // namespace

Value valueFor(const Model& model, TensorId id) {
    const Tensor& tensor = model.tensor(id);
    if (tensor.quantization && tensor.quantization->details.kind == QuantizationDetails::Kind::Blockwise) {
        return Value(tensor.type, withBlockScales(model, id));
    }
    return tensor.type == TensorType::RESOURCE ? Value(TensorType::INT32)
                                               : Value(tensor.type, tensor.quantization);
}

std::string describeOperator(const Model& model, OpId id) {
    return fmt::format("{} {} {}", objectName(model, Object::of(id)), printable(model.typeName(id)),
                       inQuotes(elided(model.name(id), 80)));
}

BoundOperator::BoundOperator(const Model& model, const OperatorDefinition* definition, const Operator& op,
                             Context& context)
    : entry_(registry().find(definition)) {
    if (entry_ == nullptr) {
        fail("there is no kernel for {}", definition != nullptr ? definition->name : "this operator");
    }
    call.opcode = definition->opcode;
    call.definition = definition;
    call.model = &model;
    call.stored = &op;
    call.options = effectiveOptions(*definition, op);
    call.context = &context;
}

bool BoundOperator::decidesShapes(std::size_t slot) const {
    const Operand* operand = call.definition->input(slot);
    return operand != nullptr && operand->role == Role::Structure;
}

bool BoundOperator::hasFixedShapes() const {
    for (std::size_t slot = 0; slot < call.inputs.size(); ++slot) {
        if (call.inputs[slot] != nullptr && !call.inputs[slot]->constant && decidesShapes(slot)) {
            return false;
        }
    }
    return !entry_->sizesOutputs;
}

std::vector<BoundOperator::Inferred> BoundOperator::infer() const {
    std::vector<TensorFacts> facts;
    facts.reserve(call.inputs.size());
    for (std::size_t slot = 0; slot < call.inputs.size(); ++slot) {
        facts.push_back(factsOfValue(call.inputs[slot], decidesShapes(slot)));
    }
    Inference inference = circlet::infer(*call.model, *call.definition, *call.stored, facts);
    if (const Diagnostic* error = inference.firstError()) {
        fail("{}", error->message);
    }
    std::vector<Inferred> outputs;
    for (TensorFacts& output : inference.outputs) {
        if (!output.type && outputs.size() < call.outputs.size()) {
            output.type = call.outputs[outputs.size()]->type();
        }
        if (!output.type || (!entry_->sizesOutputs && !output.isStatic())) {
            fail("the type and shape of output {} do not follow from the inputs", outputs.size());
        }
        outputs.push_back({*output.type, std::move(output.shape).value_or(Shape())});
    }
    return outputs;
}

std::vector<Shape> BoundOperator::outputShapes() const {
    std::vector<Inferred> inferred = infer();
    if (inferred.size() != call.outputs.size()) {
        fail("it has {}, but gives {}", counted(std::ssize(call.outputs), "output"), inferred.size());
    }
    std::vector<Shape> shapes;
    for (Inferred& output : inferred) {
        const TensorType declared = call.outputs[shapes.size()]->type();
        if (declared != output.type) {
            fail("output {} is {}, but the operator gives {}", shapes.size(), nameOf(declared),
                 nameOf(output.type));
        }
        shapes.push_back(std::move(output.shape));
    }
    return shapes;
}

void BoundOperator::prepare(bool allowFast) {
    kernel_.reset();
    kernel_ = prepareKernel(*entry_, call, allowFast);
}

void BoundOperator::inferAndInvoke(bool allowFast) {
    // Calls of subgraphs and variables pass on whatever they get, so there is nothing to infer.
    std::vector<Shape> shapes =
        entry_->sizesOutputs && !call.definition->isPure() ? std::vector<Shape>() : outputShapes();
    for (std::size_t slot = 0; slot < shapes.size() && !entry_->sizesOutputs; ++slot) {
        call.outputs[slot]->allocate(shapes[slot], call.budget());
    }
    for (const Value* input : call.inputs) {
        shapes.push_back(input != nullptr ? input->shape() : Shape());
    }
    if (!kernel_ || shapes != preparedShapes_) {
        prepare(allowFast);
        preparedShapes_ = std::move(shapes);
    }
    invoke();
}

} // namespace circlet::run

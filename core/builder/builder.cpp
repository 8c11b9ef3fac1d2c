#include "core/builder/builder.h"

#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/model/constants.h"
#include "core/model/unique_names.h"
#include "core/ops/inference.h"

#include <algorithm>
#include <array>

namespace circlet {
namespace {

/// Evaluation may grow a constant to this many elements; beyond it the operator is the smaller form.
constexpr std::int64_t growthLimit = 1 << 20;

void throwFirstError(const Inference& inference, int subgraph, OpId op = {}) {
    if (const Diagnostic* error = inference.firstError()) {
        Diagnostic diagnostic = *error;
        diagnostic.place.subgraph = subgraph;
        diagnostic.place.op = op;
        throw BuildError(std::move(diagnostic));
    }
}

const OperatorDefinition& definitionFor(const Model& model, const Operator& op) {
    return definitionOf(model.opcode(op), model.customCode(op));
}

/// Also gives the outputs' values where they follow from shapes, even from partly dynamic ones.
Inference inferWithValues(const Model& model, const OperatorDefinition& definition, const Operator& op) {
    std::vector<TensorFacts> inputs;
    for (const TensorId input : op.inputs) {
        inputs.push_back(factsWithValues(model, input));
    }
    return infer(model, definition, op, inputs);
}

bool holdsValues(const Model& model, TensorId id, const Array& values) {
    return model.isConstant(id) && model.tensor(id).type == values.type() &&
           model.tensor(id).shape == values.shape() && !model.tensor(id).quantization &&
           model.data(id) == Bytes(values.block());
}

} // namespace

BuildError::BuildError(Diagnostic diagnostic)
    : Error(diagnostic.message), diagnostic_(std::move(diagnostic)) {}

Builder::Builder() : ownEditor_(std::make_unique<Editor>()), editor_(*ownEditor_) {
    editor_.emptyBuffer();
    editor_.addSubgraph({.name = "main"});
}

Builder::Builder(Editor& editor, int subgraph) : editor_(editor), subgraph_(subgraph) {
    editor.model().subgraph(subgraph);
}

Builder::~Builder() = default;

std::string Builder::uniqueName(std::string_view stem) {
    if (!names_) {
        // Made-up names end in a slot number, and in another number after a clash. So they can only clash
        // with older ones that have a later slot's number in one of these places.
        const auto endsLate = [this](std::string_view name) {
            const std::int64_t number = parseInteger(name.substr(name.rfind('_') + 1)).value_or(-1);
            return std::cmp_greater_equal(number, model().tensorSlots());
        };
        names_ = std::make_unique<UniqueNames>();
        for (const TensorId id : model().tensors(subgraph_)) {
            const std::string_view name = model().tensor(id).name;
            if (endsLate(name) || endsLate(name.substr(0, name.rfind('_')))) {
                names_->take(name);
            }
        }
    }
    return names_->firstFree(fmt::format("{}{}_{}", prefix_, stem, model().tensorSlots()));
}

TensorId Builder::tensor(std::string name, TensorType type, const Shape& dims,
                         Shared<Quantization> quantization) {
    for (const std::int64_t size : dims) {
        if (size < dynamicDim || size > INT32_MAX) {
            fail("a tensor cannot have the shape {}: sizes run from 0 to {}", formatShape(dims), INT32_MAX);
        }
    }
    Tensor made{.name = name.empty() ? uniqueName("tensor") : std::move(name),
                .type = type,
                .quantization = std::move(quantization)};
    made.setDims(dims);
    made.hasRank = dims.empty(); // Otherwise a scalar reads as a tensor of unknown rank.
    return editor_.addTensor(subgraph_, std::move(made));
}

TensorId Builder::input(std::string name, TensorType type, const Shape& dims,
                        Shared<Quantization> quantization) {
    const TensorId id = tensor(std::move(name), type, dims, std::move(quantization));
    editor_.changeSubgraph(subgraph_, [&](Subgraph& graph) { graph.inputs.push_back(id); });
    return id;
}

void Builder::output(TensorId id, std::string name) {
    if (!name.empty()) {
        editor_.changeTensor(id, [&](Tensor& named) { named.name = std::move(name); });
    }
    editor_.changeSubgraph(subgraph_, [&](Subgraph& graph) { graph.outputs.push_back(id); });
}

TensorId Builder::constant(const Array& values, std::string_view stem) {
    const ByteSpan shape(reinterpret_cast<const std::uint8_t*>(values.shape().data()),
                         values.shape().size() * sizeof(std::int64_t));
    TensorId& known = constantsByHash_[hashBytes(values.block().bytes(),
                                                 hashBytes(shape, static_cast<std::uint8_t>(values.type())))];
    // The editor may have changed or dropped the tensor since.
    if (!holdsValues(model(), known, values) || model().subgraphOf(known) != subgraph_) {
        known = weights(uniqueName(stem), values);
    }
    return known;
}

TensorId Builder::scalar(TensorType type, double value) {
    return constant(Array::ofReals(type, {}, {value}));
}

TensorId Builder::integers(const std::vector<std::int64_t>& values) {
    return constant(Array::ofIntegers(TensorType::INT32, {std::ssize(values)}, values));
}

TensorId Builder::weights(std::string name, const Array& values, Shared<Quantization> quantization) {
    const TensorId id = weights(std::move(name), values.type(), values.shape(), Bytes(values.block()));
    if (quantization) {
        editor_.changeTensor(id, [&](Tensor& made) { made.quantization = std::move(quantization); });
    }
    return id;
}

TensorId Builder::weights(std::string name, TensorType type, const Shape& shape, Bytes data) {
    const TensorId id = tensor(name.empty() ? uniqueName("weights") : std::move(name), type, shape);
    editor_.setData(id, std::move(data));
    if (const auto reason = whyUnreadable(model(), id)) {
        fail("the constant {} is wrong: {}", inQuotes(model().tensor(id).name), *reason);
    }
    constants_.push_back(id);
    return id;
}

TensorId Builder::add(Opcode opcode, std::vector<TensorId> inputs, const std::vector<NamedValue>& options,
                      TensorId output) {
    const auto outputs = addMany(opcode, std::move(inputs), options,
                                 output.isNone() ? std::vector<TensorId>() : std::vector{output});
    if (outputs.size() != 1) {
        fail("{} has {} here, not one", nameOf(opcode), counted(std::ssize(outputs), "output"));
    }
    return outputs.front();
}

std::vector<TensorId> Builder::addMany(Opcode opcode, std::vector<TensorId> inputs,
                                       const std::vector<NamedValue>& options,
                                       std::vector<TensorId> outputs) {
    Operator op{.inputs = std::move(inputs),
                .outputs = std::move(outputs),
                .options = definitionOf(opcode).initialOptions};
    for (const NamedValue& option : options) {
        op.options.set(option.name, option.value);
    }
    op.code = editor_.codeFor(opcode);
    return add(std::move(op));
}

std::vector<TensorId> Builder::add(Operator op) {
    const OperatorDefinition& definition = definitionFor(model(), op);
    const bool outputsGiven = !op.outputs.empty();
    const bool followsValues = evaluator_ && definition.has(Trait::FollowsValues);
    const Inference inference = outputsGiven    ? check(model(), definition, op)
                                : followsValues ? inferWithValues(model(), definition, op)
                                                : infer(model(), definition, op);
    throwFirstError(inference, subgraph_);
    for (const TensorId output : op.outputs) {
        if (model().producer(output).valid() || model().isInput(output) || !model().data(output).empty()) {
            fail("{} cannot be the output of {}: it has a value already",
                 inQuotes(model().tensor(output).name), definition.name);
        }
    }
    if (!outputsGiven && evaluator_ && definition.opcode != Opcode::CUSTOM && definition.isPure()) {
        if (std::vector<TensorId> constants = evaluate(op, inference.outputs); !constants.empty()) {
            return constants;
        }
    }
    for (std::size_t slot = 0; !outputsGiven && slot < inference.outputs.size(); ++slot) {
        const TensorFacts& facts = inference.outputs[slot];
        if (!facts.type || !facts.shape) {
            fail("the {} of output {} of {} cannot be inferred, so the output must be given",
                 facts.type ? "rank" : "type", slot, definition.name);
        }
        op.outputs.push_back(
            tensor(uniqueName(lowercased(definition.name)), *facts.type, *facts.shape, facts.quantization));
    }
    std::vector<TensorId> outputs = op.outputs;
    editor_.addOperator(subgraph_, std::move(op), before_);
    return outputs;
}

std::vector<TensorId> Builder::evaluate(const Operator& op, const std::vector<TensorFacts>& outputs) {
    if (outputs.size() == 1 && outputs[0].isStatic() && outputs[0].hasAllValues() &&
        !outputs[0].quantization) {
        const TensorFacts& facts = outputs[0];
        const auto values = Array::of(facts.shape.value_or(Shape()), facts.values.value_or(Shape()));
        if (const TensorType type = facts.type.value_or(TensorType::INT64); values.fitsExactly(type)) {
            return {constant(values.converted(type))};
        }
    }
    std::int64_t budget = growthLimit;
    for (const TensorId id : op.inputs) {
        if (!id.isNone() && (!model().isConstant(id) || model().tensor(id).isQuantized())) {
            return {};
        }
        budget += id.isNone() ? 0 : elementCount(dims(id)).value_or(0);
    }
    for (const TensorFacts& facts : outputs) {
        budget -= std::min<std::int64_t>(elementCount(facts.shape.value_or(Shape())).value_or(0), INT32_MAX);
    }
    if (budget < 0) {
        return {};
    }
    std::vector<Array> values(op.inputs.size());
    std::vector<const Array*> operands(op.inputs.size());
    for (std::size_t slot = 0; slot < op.inputs.size(); ++slot) {
        if (!op.inputs[slot].isNone()) {
            values[slot] = readConstant(model(), op.inputs[slot]);
            operands[slot] = &values[slot];
        }
    }
    std::vector<TensorId> constants;
    for (const Array& result :
         evaluator_(model().opcode(op), op.options, operands).value_or(std::vector<Array>())) {
        constants.push_back(constant(result));
    }
    return constants;
}

void Builder::setInputShape(TensorId input, const Shape& dims) {
    if (!model().isInput(input)) {
        fail("{} is not an input", inQuotes(model().tensor(input).name));
    }
    Editor attempt(model());
    const Model& edited = attempt.model();
    attempt.changeTensor(input, [&](Tensor& changed) { changed.setDims(dims); });
    const std::vector<OpId> first = dependentsOf(edited, input);
    std::unordered_set<OpId> pending(first.begin(), first.end());
    for (const OpId id : edited.operators(subgraph_)) {
        if (!pending.contains(id)) {
            continue;
        }
        const Inference inference = infer(edited, id);
        throwFirstError(inference, subgraph_, id);
        for (std::size_t slot = 0; slot < inference.outputs.size(); ++slot) {
            const TensorId output = edited.op(id).output(slot);
            if (const auto& shape = inference.outputs[slot].shape; shape && output.valid()) {
                attempt.changeTensor(output, [&](Tensor& changed) { changed.setDims(*shape); });
                const std::vector<OpId> next = dependentsOf(edited, output);
                pending.insert(next.begin(), next.end());
            }
        }
    }
    editor_.restore(edited);
}

Model Builder::finish() {
    for (const TensorId id : std::exchange(constants_, {})) {
        if (model().isConstant(id) && !model().isReferenced(id)) {
            const BufferId buffer = model().tensor(id).buffer;
            editor_.removeTensor(id);
            if (model().useCount(buffer) == 0) {
                editor_.removeBuffer(buffer);
            }
        }
    }
    return model();
}

TensorType tensorTypeFromOnnx(std::int64_t code) {
    using enum TensorType;
    constexpr std::array common{FLOAT32, UINT8,   INT8,    UINT16, INT16,  INT32,     INT64,      STRING,
                                BOOL,    FLOAT16, FLOAT64, UINT32, UINT64, COMPLEX64, COMPLEX128, BFLOAT16};
    constexpr std::int64_t onnxUint4 = 21;
    constexpr std::int64_t onnxInt4 = 22;
    if (code == onnxUint4 || code == onnxInt4) {
        return code == onnxInt4 ? INT4 : UINT4;
    }
    if (code < 1 || code > std::ssize(common)) {
        fail("Circle has no element type for ONNX's code {}", code);
    }
    return common[code - 1];
}

} // namespace circlet

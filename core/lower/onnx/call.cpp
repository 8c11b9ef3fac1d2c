#include "core/lower/onnx/call.h"

#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/lower/onnx/scope.h"
#include "core/model/constants.h"
#include "core/ops/inference.h"

#include <algorithm>
#include <utility>

namespace circlet::lower::onnx {
namespace {

/// So that whatever is computed from two of them stays within 64 bits.
std::vector<std::int64_t> within32Bits(std::vector<std::int64_t> numbers) {
    for (const std::int64_t number : numbers) {
        if (!std::in_range<std::int32_t>(number)) {
            fail("the number {} does not fit in 32 bits", number);
        }
    }
    return numbers;
}

/// The dimension of a tensor that an entry of a small integer tensor is, if that can be traced.
std::optional<Size> dimensionAt(const Value& vector, std::int64_t position) {
    const Model& model = vector.builder().model();
    for (OpId id = model.producer(vector.id()); id.valid() && position >= 0;) {
        const Operator& op = model.op(id);
        const Value first = vector.with(op.input(0));
        const Opcode opcode = model.opcode(id);
        const std::optional<Shape> operand = constantIntegers(model, op.input(1));
        std::size_t slot = 0;
        if (opcode == Opcode::SHAPE) {
            return sizeOf(first, position);
        }
        if (!first || first.rank() > 1 || !isStatic(first.dims()) || elementSize(first.type()) < 4 ||
            isFloat(first.type())) {
            break;
        }
        if (opcode == Opcode::CONCATENATION) {
            for (; position >= vector.with(op.inputs.at(slot)).staticCount(); ++slot) {
                position -= vector.with(op.inputs[slot]).staticCount();
            }
        } else if ((opcode == Opcode::SLICE || opcode == Opcode::GATHER) && operand) {
            position = opcode == Opcode::SLICE ? position + operand->at(0) : operand->at(position);
        } else if (opcode != Opcode::CAST && opcode != Opcode::RESHAPE) {
            break;
        }
        id = model.producer(op.inputs[slot]);
    }
    return std::nullopt;
}

} // namespace

OnnxCall::OnnxCall(Scope& scope, const OnnxNode& node, const Value& first)
    : scope_(scope), node_(node), first_(first), inputRead_(node.inputs.size()),
      attributeRead_(node.attributes.size()) {}

Values OnnxCall::apply(const Lower& lower) {
    Values results;
    try {
        results = lower(*this).values;
    } catch (const Error&) {
        if (bindableSizes_) {
            refuseComputed(*bindableSizes_);
        }
        throw;
    }
    for (std::size_t index = 0; index < attributeRead_.size(); ++index) {
        if (!attributeRead_[index]) {
            refuse(node_.attributes[index].name);
        }
    }
    for (std::size_t index = 0; index < inputRead_.size(); ++index) {
        if (!inputRead_[index] && has(index)) {
            fail("its input {} is not supported", index);
        }
    }
    results.resize(resultCount());
    for (std::size_t index = 0; index < results.size(); ++index) {
        if (!results[index] && isResultUsed(index)) {
            fail("its output {} is used, and Circle has no operator that gives it", index);
        }
    }
    return results;
}

std::int64_t OnnxCall::opset() const {
    return scope_.opset();
}

bool OnnxCall::isResultUsed(std::size_t index) const {
    return index < resultCount() && !node_.outputs[index].empty() && scope_.isUsed(node_.outputs[index]);
}

Value OnnxCall::anyInput(std::size_t index) {
    if (index >= node_.inputs.size()) {
        return {};
    }
    inputRead_[index] = true;
    return index == 0 && first_ ? first_ : scope_.read(node_.inputs[index]);
}

Value OnnxCall::optionalInput(std::size_t index) {
    const Value value = anyInput(index);
    if (scope_.sequenceOf(value) != nullptr) {
        fail("its input {} is a sequence", index);
    }
    return value;
}

Values OnnxCall::sequence(std::size_t index) {
    const Values* items = scope_.sequenceOf(anyInput(index));
    if (items == nullptr) {
        fail("its input {} is no sequence that is built in the graph", index);
    }
    return *items;
}

Value OnnxCall::input(std::size_t index) {
    const Value value = optionalInput(index);
    if (!value) {
        fail("it lacks input {}", index);
    }
    return value;
}

Values OnnxCall::inputs() {
    Values all{input()};
    while (all.size() < node_.inputs.size()) {
        all.push_back(optionalInput(all.size()));
    }
    return all;
}

Value OnnxCall::operand(std::size_t index) {
    if (input(index).type() == TensorType::UINT64) {
        scope_.session().note("UINT64 tensors are computed as INT64, so their values must stay below 2^63.");
    }
    return widened(input(index));
}

Array OnnxCall::constantInput(std::size_t index) {
    if (!input(index).isConstant()) {
        refuseComputed(index);
    }
    return input(index).values();
}

Sizes OnnxCall::sizes(std::size_t index) {
    const Value vector = input(index);
    if (vector.isConstant()) {
        return sizesOf(vector.values().toIntegers());
    }
    if (scope_.subgraph() == 0 && scope_.session().model().isInput(vector.id())) {
        bindableSizes_ = index;
    }
    const TensorFacts facts = factsWithValues(scope_.session().model(), vector.id());
    // The end of a slice may be the largest INT64, and Circle's sizes are INT32.
    const Value flat = minimum(maximum(flatten(widened(vector)), INT32_MIN), INT32_MAX);
    Sizes entries;
    for (const std::int64_t position :
         axesFrom(0, std::min<std::int64_t>(flat.staticDim(0), maxKnownValues))) {
        const std::int64_t known = facts.values ? facts.values->at(position) : unknownValue;
        const std::optional<Size> size = known != unknownValue ? Size(known) : dimensionAt(vector, position);
        entries.push_back(size ? *size : Size(select(flat, 0, position)));
    }
    return entries;
}

const Attribute* OnnxCall::find(std::string_view name) {
    const auto found = std::ranges::find(node_.attributes, name, &Attribute::name);
    if (found == node_.attributes.end()) {
        return nullptr;
    }
    attributeRead_[found - node_.attributes.begin()] = true;
    return &*found;
}

const Attribute& OnnxCall::require(std::string_view name) {
    const Attribute* attribute = find(name);
    if (attribute == nullptr) {
        fail("it lacks the attribute {}", name);
    }
    return *attribute;
}

void OnnxCall::ignore(std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
        find(name);
    }
}

std::int64_t OnnxCall::integer(std::string_view name, std::optional<std::int64_t> fallback) {
    if (fallback && !has(name)) {
        return *fallback;
    }
    const Attribute& attribute = require(name);
    if (attribute.integers.size() > 1 || !attribute.reals.empty() || !attribute.texts.empty()) {
        refuse(name, "is not one integer");
    }
    // Some writers leave out a 0.
    return attribute.integers.empty() ? 0 : integers(name).front();
}

double OnnxCall::real(std::string_view name, double fallback) {
    const Attribute* attribute = find(name);
    if (attribute == nullptr) {
        return fallback;
    }
    return attribute->reals.size() == 1 ? attribute->reals.front() : static_cast<double>(integer(name));
}

std::string OnnxCall::text(std::string_view name, std::string_view fallback) {
    const Attribute* attribute = find(name);
    return attribute == nullptr || attribute->texts.empty() ? std::string(fallback)
                                                            : attribute->texts.front();
}

std::size_t OnnxCall::choice(std::string_view name, std::initializer_list<std::string_view> words) {
    const std::string word = text(name, *words.begin());
    const auto* found = std::ranges::find(words, word);
    if (found == words.end()) {
        refuse(name);
    }
    return found - words.begin();
}

std::vector<std::int64_t> OnnxCall::integers(std::string_view name) {
    return has(name) ? within32Bits(require(name).integers) : std::vector<std::int64_t>();
}

std::vector<std::int64_t> OnnxCall::integers(std::string_view name, std::size_t index) {
    return has(index) ? within32Bits(constantInput(index).toIntegers()) : integers(name);
}

TensorType OnnxCall::elementType(std::string_view name, std::optional<TensorType> fallback) {
    if (fallback && !has(name)) {
        return *fallback;
    }
    const std::optional<TensorType> type = typeOfCode(integer(name));
    if (!type) {
        refuse(name, "is an element type that Circle cannot compute with");
    }
    scope_.notePrecision(*type);
    return computedType(*type);
}

Value OnnxCall::constant(const Array& array) const {
    return Value(scope_.builder(), {}).constant(array);
}

void OnnxCall::refuse(std::string_view name, std::string_view why) const {
    const auto found = std::ranges::find(node_.attributes, name, &Attribute::name);
    fail("the attribute {}{} {}", printable(name),
         found == node_.attributes.end() ? "" : "=" + formatAttribute(*found), why);
}

void OnnxCall::refuseComputed(std::size_t index) const {
    const std::string& name = node_.inputs.at(index);
    if (scope_.subgraph() == 0 && scope_.session().model().isInput(scope_.read(name).id())) {
        fail("Circle needs its input {} constant; convert --bind {}=FILE fixes its value", index,
             printable(name));
    }
    fail("Circle needs its input {} constant, but it is computed when the model runs", index);
}

} // namespace circlet::lower::onnx

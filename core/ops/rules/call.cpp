#include "core/ops/rules/call.h"

#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/ops/codes.h"

#include <fmt/format.h>

#include <algorithm>

namespace circlet::ops {
namespace {

constexpr std::int64_t largestSize = INT32_MAX;
/// An option may ask for any number of outputs, and each takes memory.
constexpr std::int64_t mostOutputs = 1 << 16;

std::string valuesText(const TensorFacts& facts) {
    constexpr std::size_t shown = 16;
    if (!facts.values) {
        return facts.real ? formatNumber(static_cast<float>(*facts.real)) : "computed";
    }
    std::vector<std::string> items;
    for (const std::int64_t value : *facts.values) {
        if (items.size() == shown) {
            items.emplace_back("…");
            break;
        }
        items.push_back(value == unknownValue ? "?" : std::to_string(value));
    }
    const bool scalar = facts.shape && facts.shape->empty() && items.size() == 1;
    return scalar ? items[0] : "[" + joined(items, ", ") + "]";
}

std::string withReason(std::string text, std::string_view reason) {
    return reason.empty() ? std::move(text) : fmt::format("{}, {}", text, reason);
}

std::string axisRange(std::size_t rank) {
    return rank == 0 ? "a scalar has no axis"
                     : fmt::format("for rank {0} it must be from -{0} to {1}", rank, rank - 1);
}

/// "it must be 3, the number of outputs" gives "3, the number of outputs".
std::string expectation(std::string must) {
    constexpr std::string_view opening = "it must be ";
    return must.starts_with(opening) ? must.substr(opening.size()) : std::move(must);
}

} // namespace

std::int64_t plus(std::int64_t a, std::int64_t b) {
    return known(a) && known(b) ? orOverflow(checkedAdd(a, b)) : dynamicDim;
}

std::int64_t times(std::int64_t a, std::int64_t b) {
    if (a == 0 || b == 0) {
        return 0;
    }
    return known(a) && known(b) ? orOverflow(checkedMultiply(a, b)) : dynamicDim;
}

std::int64_t productOf(std::span<const std::int64_t> sizes) {
    std::int64_t product = 1;
    for (const std::int64_t size : sizes) {
        product = times(product, size);
    }
    return product;
}

Shape dynamicShape(std::size_t rank) {
    Shape shape(rank, dynamicDim);
    return shape;
}

Shape joinedShape(std::initializer_list<std::span<const std::int64_t>> parts) {
    Shape shape;
    for (const auto part : parts) {
        shape.insert(shape.end(), part.begin(), part.end());
    }
    return shape;
}

RuleCall::RuleCall(const Model& model, const OperatorDefinition& definition, const Operator& op,
                   std::span<const TensorFacts> inputs, Inference& result, bool thorough)
    : model_(model), definition_(definition), op_(op), options_(effectiveOptions(definition, op)),
      inputs_(inputs), result_(result), thorough_(thorough) {}

const TensorFacts& RuleCall::in(Slot slot) const {
    static const TensorFacts omitted = TensorFacts::omitted();
    return slot < inputs_.size() ? inputs_[slot] : omitted;
}

bool RuleCall::hasType(Slot slot, TypeSet types) const {
    const auto& type = in(slot).type;
    return type && types.contains(*type);
}

std::int64_t RuleCall::dim(Slot slot, int axis) const {
    const auto& sizes = in(slot).shape;
    const auto index = sizes ? normalizedAxis(axis, sizes->size()) : std::nullopt;
    return sizes && index ? (*sizes)[*index] : dynamicDim;
}

std::int64_t RuleCall::count(Slot slot) const {
    const auto& sizes = in(slot).shape;
    return sizes ? productOf(*sizes) : dynamicDim;
}

const Shape& RuleCall::shape(Slot slot) const {
    const auto& sizes = in(slot).shape;
    if (!sizes) {
        throw RuleEnded();
    }
    return *sizes;
}

Values RuleCall::values(Slot slot) const {
    if (const auto& given = in(slot).values) {
        return *given;
    }
    const std::int64_t length = count(slot);
    if (!known(length) || length > maxKnownValues) {
        throw RuleEnded();
    }
    Values unknown(static_cast<std::size_t>(length), unknownValue);
    return unknown;
}

Shape RuleCall::sizes(Slot slot, std::int64_t minimum) {
    Shape result = values(slot);
    const std::string_view subject = result.size() == 1 ? "it" : "each value";
    for (std::int64_t& value : result) {
        if (value == unknownValue) {
            value = dynamicDim;
        } else if (value < minimum) {
            rejectValue(slot, "{} must be at least {}", subject, minimum);
        } else if (value > largestSize) {
            rejectValue(slot, "{} must fit in 32 bits", subject);
        }
    }
    return result;
}

std::int64_t RuleCall::size(Slot slot, std::int64_t minimum) {
    requireSingle(slot);
    return in(slot).values ? sizes(slot, minimum).at(0) : dynamicDim;
}

std::optional<std::size_t> RuleCall::axis(Slot slot, std::size_t rank) {
    requireSingle(slot);
    const std::int64_t value = in(slot).values ? values(slot).at(0) : unknownValue;
    if (value == unknownValue) {
        return std::nullopt;
    }
    const auto index = normalizedAxis(value, rank);
    if (!index) {
        end(valueProblem(slot, axisRange(rank)));
    }
    return static_cast<std::size_t>(*index);
}

std::size_t RuleCall::axisOption(std::string_view field, std::size_t rank) {
    const auto index = normalizedAxis(option(field), rank);
    if (!index) {
        end(optionProblem(field, axisRange(rank)));
    }
    return static_cast<std::size_t>(*index);
}

void RuleCall::setOutputCount(std::size_t count) {
    const TensorFacts first = result_.outputs.empty() ? TensorFacts() : result_.outputs.front();
    result_.outputs.resize(count, first);
}

std::size_t RuleCall::setOutputCountFrom(std::string_view field) {
    const std::int64_t wanted = option(field);
    const auto present = std::ssize(op_.outputs);
    if (present > 0 && wanted != present) {
        correctOption(field, present, "the number of outputs");
    }
    if (wanted < 0 || (present == 0 && wanted > mostOutputs)) {
        rejectOption(field, "it must be from 0 to {}", mostOutputs);
    }
    setOutputCount(static_cast<std::size_t>(wanted));
    return result_.outputs.size();
}

void RuleCall::chooseType(TypeSet allowed, std::optional<TensorType> fallback, Slot slot) {
    const Tensor* stored = model_.findTensor(op_.output(slot));
    out(slot).type = stored != nullptr && allowed.contains(stored->type) ? stored->type : fallback;
}

void RuleCall::setTypeFrom(std::string_view field, TypeSet allowed, Slot slot) {
    const auto type = options_.choice<TensorType>(field);
    if (allowed.contains(type)) {
        out(slot).type = type;
        return;
    }
    Diagnostic diagnostic = optionProblem(field, "it must be " + allowed.text());
    chooseType(allowed, allowed.members().front(), slot);
    diagnostic.remedy.value = FieldValue(out(slot).type.value_or(type));
    report(std::move(diagnostic));
}

void RuleCall::requireDim(Slot slot, int axis, std::int64_t expected, std::string_view reason) {
    if (differ(dim(slot, axis), expected)) {
        const auto index = axis < 0 ? axis + static_cast<int>(rank(slot)) : axis;
        end(shapeProblem(slot, withReason(fmt::format("dimension {} must be {}", index, expected), reason)));
    }
}

void RuleCall::requireShape(Slot slot, const Shape& expected, std::string_view reason) {
    if (ranked(slot) && !shapesAgree(shape(slot), expected)) {
        Diagnostic diagnostic = shapeProblem(slot, withReason("it must be " + formatShape(expected), reason));
        diagnostic.remedy.shape = expected;
        end(std::move(diagnostic));
    }
}

void RuleCall::requireCount(Slot slot, std::int64_t expected, std::string_view reason) {
    if (differ(count(slot), expected)) {
        end(shapeProblem(slot, withReason("it must hold " + counted(expected, "value"), reason)));
    }
}

void RuleCall::requireSingle(Slot slot) {
    requireCount(slot, 1, {});
}

void RuleCall::requireRank(Slot slot, std::size_t minimum, std::string_view reason) {
    if (ranked(slot) && rank(slot) < minimum) {
        Diagnostic diagnostic =
            shapeProblem(slot, withReason(fmt::format("its rank must be at least {}", minimum), reason));
        diagnostic.code = nameOf(Code::INPUT_RANK);
        end(std::move(diagnostic));
    }
}

void RuleCall::correctOption(std::string_view field, std::int64_t right, std::string_view reason) {
    const std::string text = formatField(*options_.table()->find(field), right);
    Diagnostic diagnostic = optionProblem(field, withReason("it must be " + text, reason));
    diagnostic.remedy.value = FieldValue(right);
    end(std::move(diagnostic));
}

void RuleCall::reportTypeMismatch(Slot slot, TypeSet allowed, Slot other, std::string_view reason) {
    Diagnostic diagnostic = typeProblem(slot, allowed, reason);
    diagnostic.code = nameOf(Code::TYPE_MISMATCH);
    relate(diagnostic, other);
    report(std::move(diagnostic));
}

Diagnostic RuleCall::problem(Code code, std::string message) const {
    Diagnostic diagnostic{.code = nameOf(code), .message = std::move(message)};
    if (model_.contains(op_.output())) {
        diagnostic.place.subgraph = model_.subgraphOf(op_.output());
    }
    return diagnostic;
}

Diagnostic RuleCall::inputProblem(Code code, Slot slot, std::string_view verb, std::string found,
                                  std::string must) const {
    Diagnostic diagnostic = problem(code, fmt::format("{} of {} {} {}; {}", definition_.inputName(slot),
                                                      definition_.name, verb, found, must));
    diagnostic.place.input = static_cast<int>(slot);
    if (model_.contains(op_.input(slot))) {
        diagnostic.place.tensor = op_.input(slot);
    }
    diagnostic.found = std::move(found);
    diagnostic.expected = expectation(std::move(must));
    return diagnostic;
}

Diagnostic RuleCall::shapeProblem(Slot slot, std::string must) const {
    if (!ranked(slot)) {
        return inputProblem(Code::INPUT_SHAPE, slot, "has", "an unknown shape", std::move(must));
    }
    return inputProblem(Code::INPUT_SHAPE, slot, shape(slot).empty() ? "is a" : "has shape",
                        formatShape(shape(slot)), std::move(must));
}

Diagnostic RuleCall::valueProblem(Slot slot, std::string must) const {
    return inputProblem(Code::INPUT_VALUE, slot, "is", valuesText(in(slot)), std::move(must));
}

Diagnostic RuleCall::typeProblem(Slot slot, TypeSet allowed, std::string_view reason) const {
    const std::string found = nameOf(in(slot).type.value_or(TensorType::FLOAT32));
    Diagnostic diagnostic =
        inputProblem(Code::INPUT_TYPE, slot, "is", found, withReason("it must be " + allowed.text(), reason));
    diagnostic.remedy.type = allowed.members().front();
    return diagnostic;
}

Diagnostic RuleCall::optionProblem(std::string_view field, std::string must) const {
    const schema::Field& descriptor = *options_.table()->find(field);
    std::string found = elided(formatField(descriptor, options_.value(descriptor)), 80);
    Diagnostic diagnostic =
        problem(Code::OPTION_VALUE, fmt::format("{} of {} is {}; {}", field, definition_.name, found, must));
    diagnostic.place.field = field;
    diagnostic.found = std::move(found);
    diagnostic.expected = expectation(std::move(must));
    return diagnostic;
}

void RuleCall::relate(Diagnostic& diagnostic, Slot slot) const {
    if (model_.contains(op_.input(slot))) {
        diagnostic.related.push_back(Object::of(op_.input(slot)));
    }
}

void RuleCall::report(Diagnostic diagnostic) {
    result_.diagnostics.push_back(std::move(diagnostic));
}

void RuleCall::warn(Diagnostic diagnostic) {
    if (thorough_) {
        diagnostic.severity = Severity::Warning;
        report(std::move(diagnostic));
    }
}

void RuleCall::end(Diagnostic diagnostic) {
    report(std::move(diagnostic));
    throw RuleEnded();
}

} // namespace circlet::ops

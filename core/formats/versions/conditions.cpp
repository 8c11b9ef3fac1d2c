#include "core/formats/versions/conditions.h"

#include "core/base/text.h"

#include <algorithm>

namespace circlet::formats::versions {
namespace {

using Operand = const Tensor&;

std::string namesOf(const Types& types) {
    std::vector<std::string> names(types.size());
    std::ranges::transform(types, names.begin(), [](TensorType type) { return nameOf(type); });
    return joined(names, " or ");
}

Condition aboutInput(std::size_t slot, std::string text, const std::function<bool(Operand)>& holds) {
    return {std::move(text), [=](const Model& model, const Operator& op) {
                const Tensor* tensor = model.findTensor(op.input(slot));
                return tensor != nullptr && holds(*tensor);
            }};
}

Condition aboutOutput(std::size_t slot, std::string text, const std::function<bool(Operand)>& holds) {
    return {std::move(text), [=](const Model& model, const Operator& op) {
                const Tensor* tensor = model.findTensor(op.output(slot));
                return tensor != nullptr && holds(*tensor);
            }};
}

Condition aboutTwoInputs(std::string text, bool (*holds)(Operand, Operand)) {
    return {std::move(text), [=](const Model& model, const Operator& op) {
                const Tensor* first = model.findTensor(op.input(0));
                const Tensor* second = model.findTensor(op.input(1));
                return first != nullptr && second != nullptr && holds(*first, *second);
            }};
}

std::int64_t scaleCount(Operand tensor) {
    return tensor.quantization ? std::ssize(tensor.quantization->scale) : 0;
}

bool hasSeveralScales(Operand tensor) {
    return scaleCount(tensor) > 1;
}

std::optional<std::int64_t> integerOption(const Operator& op, const char* field) {
    return op.options.has(field) ? std::optional(op.options.integer(field)) : std::nullopt;
}

} // namespace

Condition operator&&(const Condition& a, const Condition& b) {
    return {a.text + ", with " + b.text,
            [=](const Model& model, const Operator& op) { return a.holds(model, op) && b.holds(model, op); }};
}

Condition operator||(const Condition& a, const Condition& b) {
    return {a.text + " or " + b.text,
            [=](const Model& model, const Operator& op) { return a.holds(model, op) || b.holds(model, op); }};
}

Condition input(std::size_t slot, const Types& types) {
    return aboutInput(slot, fmt::format("{} at input {}", namesOf(types), slot),
                      [=](Operand tensor) { return std::ranges::count(types, tensor.type) != 0; });
}

Condition output(std::size_t slot, const Types& types) {
    return aboutOutput(slot, fmt::format("{} at output {}", namesOf(types), slot),
                       [=](Operand tensor) { return std::ranges::count(types, tensor.type) != 0; });
}

Condition data(const Types& types) {
    return {namesOf(types), input(0, types).holds};
}

Condition eitherEnd(const Types& types) {
    return {namesOf(types), (input(0, types) || output(0, types)).holds};
}

Condition bothEnds(TensorType type) {
    return {nameOf(type), (input(0, {type}) && output(0, {type})).holds};
}

Condition layer(TensorType data, TensorType weights, TensorType result, std::size_t weightsSlot) {
    return {fmt::format("{} data and {} weights", nameOf(data), nameOf(weights)),
            (input(0, {data}) && input(weightsSlot, {weights}) && output(0, {result})).holds};
}

Condition hybrid(std::size_t slot) {
    return {"FLOAT32 data and INT8 weights",
            (input(slot, {TensorType::INT8}) && output(0, {TensorType::FLOAT32})).holds};
}

Condition rankAbove(std::size_t rank) {
    return aboutInput(0, fmt::format("a rank above {}", rank),
                      [=](Operand tensor) { return tensor.shape.size() > rank; });
}

Condition rankIsNot(std::size_t rank) {
    return aboutInput(0, fmt::format("a rank other than {}", rank),
                      [=](Operand tensor) { return tensor.shape.size() != rank; });
}

Condition anInputOfRank(std::size_t rank) {
    return {fmt::format("rank {}", rank), [=](const Model& model, const Operator& op) {
                return std::ranges::any_of(op.inputs, [&](TensorId id) {
                    return model.contains(id) && model.tensor(id).shape.size() == rank;
                });
            }};
}

Condition broadcastsAboveRank4() {
    return aboutTwoInputs("broadcasting above rank 4", [](Operand a, Operand b) {
        return a.shape != b.shape && std::max(a.shape.size(), b.shape.size()) > 4;
    });
}

Condition grouped() {
    return aboutTwoInputs("groups", [](Operand image, Operand filter) {
        return image.shape.size() == 4 && filter.shape.size() == 4 && image.shape[3] != filter.shape[3];
    });
}

Condition hasInput(std::size_t slot, const char* text) {
    return aboutInput(slot, text, [](Operand) { return true; });
}

Condition inputCount(std::size_t count, const char* text) {
    return {text, [=](const Model&, const Operator& op) { return op.inputs.size() == count; }};
}

Condition quantized() {
    return aboutInput(0, "quantisation", &Tensor::isQuantized);
}

Condition unquantized() {
    return aboutInput(0, "no quantisation", std::not_fn(&Tensor::isQuantized));
}

Condition scaleForEachFilter(std::size_t axis) {
    return aboutInput(1, "a scale for each channel", [=](Operand weights) {
        return axis < weights.shape.size() && weights.isQuantized() &&
               scaleCount(weights) == weights.shape[axis];
    });
}

Condition inputScales(std::size_t slot) {
    return aboutInput(slot, "a scale for each channel", hasSeveralScales);
}

Condition outputScales() {
    return aboutOutput(0, "a scale for each channel", hasSeveralScales);
}

Condition multiplierOfOneOrMore() {
    return {"input scales whose product is at least the output's",
            [](const Model& model, const Operator& op) {
                const auto scale = [&](TensorId id) {
                    const Tensor* tensor = model.findTensor(id);
                    return tensor != nullptr && tensor->isQuantized() ? tensor->quantization->scale[0] : 0;
                };
                return scale(op.output()) != 0 &&
                       scale(op.input(0)) * scale(op.input(1)) / scale(op.output()) >= 1;
            }};
}

Condition sparseWeights() {
    return aboutInput(1, "sparse weights", [](Operand tensor) { return bool(tensor.sparsity); });
}

Condition option(const char* field) {
    return {field,
            [=](const Model&, const Operator& op) { return integerOption(op, field).value_or(0) != 0; }};
}

Condition optionIs(const char* field, std::int64_t value, const char* text) {
    return {text, [=](const Model&, const Operator& op) { return integerOption(op, field) == value; }};
}

Condition dilated() {
    return {"a dilation", [](const Model&, const Operator& op) {
                return integerOption(op, "dilation_w_factor").value_or(1) != 1 ||
                       integerOption(op, "dilation_h_factor").value_or(1) != 1;
            }};
}

Condition never() {
    return {"", [](const Model&, const Operator&) { return false; }};
}

} // namespace circlet::formats::versions

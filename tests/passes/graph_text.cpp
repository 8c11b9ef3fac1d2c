#include "tests/passes/graph_text.h"

#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/ops/inference.h"

#include <cmath>
#include <map>

namespace circlet::test {
namespace {

using Words = std::vector<std::string_view>;

class GraphReader {
public:
    Model read(std::string_view text) {
        for (const std::string_view statement : split(text, ';')) {
            Words words = split(trimmed(statement), ' ');
            scale_ = {};
            if (words.back().starts_with('@')) {
                scale_ =
                    Quantization{.scale = {parseFloat(words.back().substr(1)).value_or(1)}, .zeroPoint = {0}};
                words.pop_back();
            }
            if (words[0] == "out") {
                std::ranges::for_each(std::span(words).subspan(1),
                                      [this](auto name) { b_.output(tensors_.at(name)); });
            } else if (words.at(1) == "=") {
                addOperator(words);
            } else {
                addTensor(words);
            }
        }
        return b_.finish();
    }

private:
    void addTensor(const Words& words) {
        const TensorType plain = scale_ ? TensorType::INT8 : TensorType::FLOAT32;
        const TensorType type = words.size() > 2 ? tensorTypeNamed(words[2]).value_or(plain) : plain;
        const Shape shape = parseShape(words[1]);
        if (words.back() != "~") {
            tensors_[words[0]] = b_.input(std::string(words[0]), type, shape, scale_);
            return;
        }
        std::vector<double> values(static_cast<std::size_t>(elementCount(shape).value_or(0)));
        std::ranges::generate(
            values, [&] { return isFloat(type) ? std::sin(++draws_) : std::round(50 * std::sin(++draws_)); });
        tensors_[words[0]] = b_.weights(std::string(words[0]), Array::ofReals(type, shape, values), scale_);
    }

    TensorId integerConstant(std::string_view word) {
        const Words rows = split(word.substr(1, word.find(']') - 1), '|');
        Shape values;
        for (const std::string_view row : rows) {
            for (const std::string_view item : split(row, ',')) {
                values.push_back(parseInteger(item).value_or(0));
            }
        }
        const Shape shape = rows.size() > 1 ? Shape{std::ssize(rows), 2} : Shape{std::ssize(values)};
        return b_.weights({}, Array::ofIntegers(word.ends_with('L') ? TensorType::INT64 : TensorType::INT32,
                                                word.ends_with('s') ? Shape() : shape, values));
    }

    TensorId operand(std::string_view word) {
        if (word == "-") {
            return {};
        }
        if (word.starts_with('[')) {
            return integerConstant(word);
        }
        const auto number = parseDouble(word);
        return number ? b_.scalar(TensorType::FLOAT32, *number) : tensors_.at(word);
    }

    void addOperator(const Words& words) {
        const OperatorDefinition& definition =
            *findDefinition(opcodeNamed(words[2]).value_or(Opcode::CUSTOM));
        Operator op{.code = b_.editor().codeFor(definition.opcode, definition.isChecked() ? "" : words[2]),
                    .options = definition.initialOptions};
        op.origins.emplace_back(Origin{.node = std::string(words[0])});
        for (const std::string_view word : std::span(words).subspan(3)) {
            if (const Words sides = split(word, '='); sides.size() == 2) {
                const std::string_view field = sides[0] == "act" ? "fused_activation_function" : sides[0];
                op.options.set(field, parseField(*definition.optionsTable->find(field), sides[1]));
            } else {
                op.inputs.push_back(operand(word));
            }
        }
        if (!definition.isChecked()) {
            op.outputs = {b_.tensor({}, b_.type(op.input(0)), b_.dims(op.input(0)))};
        }
        const std::vector<TensorId> outputs = b_.add(op);
        const Words names = split(words[0], ',');
        for (std::size_t slot = 0; slot < names.size(); ++slot) {
            tensors_[names[slot]] = outputs.at(slot);
            b_.editor().changeTensor(outputs[slot], [&](Tensor& tensor) {
                tensor.name = names[slot];
                tensor.quantization = scale_ ? scale_ : tensor.quantization;
            });
        }
    }

    Builder b_;
    std::map<std::string_view, TensorId> tensors_;
    Shared<Quantization> scale_;
    double draws_ = 0;
};

} // namespace

Model graphOf(std::string_view text) {
    return GraphReader().read(text);
}

Model withoutInnerSignatures(const Model& model) {
    Editor editor(model);
    for (const TensorId id : model.tensors(0)) {
        if (!model.isInput(id)) {
            editor.changeTensor(id, [](Tensor& tensor) { tensor.shapeSignature.clear(); });
        }
    }
    return editor.model();
}

std::string operatorsOf(const Model& model) {
    std::vector<std::string> names;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const OpId id : model.operators(subgraph)) {
            const Activation activation = fusedActivation(model, id);
            names.push_back(model.typeName(id) +
                            (activation != Activation::NONE ? "+" + nameOf(activation) : ""));
        }
    }
    return joined(names, " ");
}

} // namespace circlet::test

#include "tests/edit/small_models.h"

#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/model/constants.h"
#include "core/ops/inference.h"

namespace circlet::test {

Model twoConvolutions() {
    Builder b;
    const auto named = [&](TensorId id, const char* name) {
        b.editor().changeTensor(id, [&](Tensor& tensor) { tensor.name = name; });
        return id;
    };
    const TensorId x = b.input("x", TensorType::FLOAT32, {1, 8, 8, 4});
    const TensorId filter = b.weights("w", Array::filled(TensorType::FLOAT32, {4, 1, 1, 4}, 0.5));
    const TensorId biasA = b.weights("bias_a", Array::of<float>({4}, {1, 2, 3, 4}));
    const TensorId biasB = named(b.editor().addTensor(0, b.model().tensor(biasA)), "bias_b");
    const TensorId first = named(b.add(Opcode::CONV_2D, {x, filter, biasA}), "a");
    const TensorId second = named(b.add(Opcode::CONV_2D, {first, filter, biasB}), "b");
    const TensorId flat =
        named(b.add(Opcode::RESHAPE, {second, named(b.integers({1, -1}), "sizes")}), "flat");
    b.output(b.add(Opcode::RELU, {flat}), "y");
    return b.finish();
}

Model edited(const Model& model, const std::string& script) {
    return applyScript(model, script).model;
}

std::string typesOf(const Model& model) {
    std::vector<std::string> types;
    for (const OpId id : model.operators(0)) {
        types.push_back(model.typeName(id));
    }
    return joined(types, " ");
}

TensorId tensorAt(const Model& model, const std::string& reference) {
    const bool isName = reference.find(':') == std::string::npos;
    return resolveObjects(model, isName ? "tensor:" + inQuotes(reference) : reference).at(0).tensor;
}

std::string shapeAt(const Model& model, const std::string& reference) {
    return formatList(model.tensor(tensorAt(model, reference)).dims());
}

std::string valuesAt(const Model& model, const std::string& reference) {
    return formatValues(readConstant(model, tensorAt(model, reference)));
}

std::string firstErrorOf(const Model& model) {
    for (const Diagnostic& diagnostic : checkOperators(model)) {
        if (diagnostic.isWrongForEverybody()) {
            return diagnostic.message;
        }
    }
    return {};
}

} // namespace circlet::test

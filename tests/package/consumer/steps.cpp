// Lowers a model, applies a fix, runs passes and a custom operator, through the installed API alone.
#include <circlet/circlet.h>

#include <iostream>

namespace {

using namespace circlet;

int failures = 0;

void expect(bool holds, const char* what) {
    std::cout << (holds ? "ok: " : "FAILED: ") << what << '\n';
    failures += holds ? 0 : 1;
}

Model addThenRelu() {
    Builder b;
    const TensorId x = b.input("x", TensorType::FLOAT32, {2, 3});
    b.output(b.add(Opcode::RELU, {b.add(Opcode::ADD, {x, x})}), "y");
    return b.finish();
}

void fixes() {
    Editor editor(addThenRelu());
    const TensorId sum = editor.model().op(editor.model().operators(0).front()).output();
    editor.changeTensor(sum, [](Tensor& tensor) { tensor.shape = {2, 4}; });
    const Model broken = editor.model();
    const Verification verification = verify(broken);
    expect(verification.counts().errors > 0, "a wrong shape is an error");
    const Outcome fixed = applyFix(broken, verification.diagnostics().at(0).fixes.at(0));
    expect(verify(fixed.model()).counts().errors == 0, "its fix cures it");
    expect(saveToBytes(runScript(broken, fixed.script().at(0)).model()) == saveToBytes(fixed.model()),
           "the fix's line does the same");
    expect(verify(applySafeFixes(broken).model()).counts().errors == 0, "the fix is safe");
}

void passes() {
    expect(runPasses(addThenRelu(), "fuse-activations").model().operatorCount() == 1,
           "a pass fuses the RELU");
    try {
        runScript(addThenRelu(), "optimize default\ndelete op:7");
        expect(false, "a wrong line fails");
    } catch (const Error& error) {
        expect(std::string_view(error.what()).starts_with("script:2:"), "a wrong line is named");
    }
}

void customOperator() {
    registerOperator(
        "Twice", {"x"},
        [](const CustomCall& call) {
            return std::vector<CustomOutput>{{call.type(0), call.shape(0)}};
        },
        [](const CustomCall& call) {
            Array y = call.values(0);
            for (float& value : y.mutableValues<float>()) {
                value *= 2;
            }
            return std::vector{y};
        });
    Editor editor(addThenRelu());
    const CodeId twice = editor.codeFor(Opcode::CUSTOM, "Twice");
    editor.changeOperator(editor.model().operators(0).back(), [&](Operator& op) { op.code = twice; });
    const Model model = editor.model();
    const Verification verification = verify(model);
    expect(verification.counts().errors == 0 && verification.counts().unchecked == 0,
           "a custom operator verifies");
    expect(runModel(model, {Array::filled(TensorType::FLOAT32, {2, 3}, -1)}).front().real(0) == -4,
           "and runs");
}

} // namespace

int main(int count, char** arguments) {
    if (count != 2) {
        std::cerr << "usage: steps MODEL.onnx\n";
        return 2;
    }
    expect(lowerModel(arguments[1]).model().operatorCount() > 0, "an ONNX model is lowered");
    fixes();
    passes();
    customOperator();
    return failures;
}

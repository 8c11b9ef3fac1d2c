// Uses nothing but the installed headers, as a program outside Circlet would.
#include "packaging/circlet.h"

#include <QTest>

using namespace circlet;

namespace {

/// Gives each row of x as often as its one byte of options says, and the number of rows.
void registerRepeat(std::int64_t rowsTooMany = 0) {
    const auto shapeOf = [](const CustomCall& call) {
        if (call.options().size() != 1 || call.shape(0).size() != 2) {
            throw Error("it needs a matrix and a count");
        }
        Shape shape = call.shape(0);
        shape[0] = shape[0] == dynamicDim ? dynamicDim : shape[0] * call.options().load().data()[0];
        return shape;
    };
    registerOperator(
        "Repeat", {"x"},
        [=](const CustomCall& call) {
            return std::vector<CustomOutput>{{call.type(0), shapeOf(call)}, {TensorType::INT32, {}}};
        },
        [=](const CustomCall& call) {
            const Array x = call.values(0);
            Shape shape = shapeOf(call);
            shape[0] += rowsTooMany;
            Array y(x.type(), shape);
            for (std::int64_t i = 0; i < y.size(); ++i) {
                y.setReal(i, x.real(i % x.size()));
            }
            return std::vector{y, Array::ofIntegers(TensorType::INT32, {}, {shape[0]})};
        });
}

/// The output is declared with this many rows.
Model repeating(std::int64_t rows, std::int64_t declared, const std::vector<std::uint8_t>& options = {3}) {
    Builder b;
    Operator op{.code = b.editor().codeFor(Opcode::CUSTOM, "Repeat"),
                .inputs = {b.input("x", TensorType::FLOAT32, {rows, 2})},
                .outputs = {b.tensor("y", TensorType::FLOAT32, {declared, 2}),
                            b.tensor("rows", TensorType::INT32, {})}};
    op.editExtras().customOptions = {.data = Bytes::copyOf(options)};
    b.editor().addOperator(0, op);
    b.output(b.add(Opcode::NEG, {op.outputs[0]}));
    b.output(op.outputs[1]);
    return b.finish();
}

std::string problemsOf(const Model& model) {
    std::string all;
    const Verification verification = verify(model, Target::None);
    for (const Diagnostic& diagnostic : verification.diagnostics()) {
        all += diagnostic.code + ": " + diagnostic.message + "\n";
    }
    return all;
}

std::vector<Array> runOnARow(const Model& model) {
    return runModel(model, {Array::of<float>({1, 2}, {1, 2})});
}

} // namespace

class CustomOperatorTest : public QObject {
    Q_OBJECT

private slots:
    void isVerifiedAndRunOnceRegistered() {
        QVERIFY(problemsOf(repeating(1, 3)).starts_with("unchecked"));
        QVERIFY_THROWS_EXCEPTION(Error, runOnARow(repeating(1, 3)));
        registerRepeat();
        for (const Model& model : {repeating(1, 3), repeating(dynamicDim, dynamicDim)}) {
            QCOMPARE(problemsOf(model), "");
            const std::vector<Array> outputs = runOnARow(model);
            QVERIFY(outputs.at(0) == Array::of<float>({3, 2}, {-1, -2, -1, -2, -1, -2}));
            QCOMPARE(outputs.at(1).integer(0), 3);
        }
    }

    void itsRuleFindsMistakes() {
        registerRepeat();
        QVERIFY(problemsOf(repeating(1, 4)).starts_with("output-shape"));
        QVERIFY(problemsOf(repeating(1, 3, {})).ends_with("it needs a matrix and a count\n"));
    }

    void aKernelIsHeldToTheRule() {
        registerRepeat(1);
        QVERIFY_THROWS_EXCEPTION(Error, runOnARow(repeating(1, 3)));
    }

    void needsAllItsParts() { QVERIFY_THROWS_EXCEPTION(Error, registerOperator("Half", {"x"}, {}, {})); }
};

QTEST_GUILESS_MAIN(CustomOperatorTest)
#include "custom_operator_test.moc"

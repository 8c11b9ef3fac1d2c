#include "core/analysis/compare_values.h"
#include "core/analysis/non_finite.h"
#include "core/analysis/real_values.h"
#include "core/builder/builder.h"
#include "core/builder/samples.h"
#include "core/model/constants.h"
#include "tests/support/checks.h"

#include <cmath>

using namespace circlet;

namespace {

/// Nothing in it has a name that another such chain shares.
Model namelessChain(const std::vector<Opcode>& opcodes, const std::string& prefix) {
    Builder b;
    b.setNamePrefix(prefix);
    TensorId x = b.input("x", TensorType::FLOAT32, {8});
    for (const Opcode opcode : opcodes) {
        x = b.add(opcode, {x});
    }
    b.output(x);
    return b.finish();
}

/// "+RELU -TANH ~ABS", without the operators that only changed their names.
std::string outlineOf(const Model& a, const Model& b) {
    std::string text;
    for (const OperatorDifference& each : diffModels(a, b).operators) {
        if (each.kind != OperatorDifference::Kind::Changed) {
            text += each.inB.valid() ? "+" + b.typeName(each.inB) + " " : "-" + a.typeName(each.inA) + " ";
        } else if (each.changes.front().kind == FieldChange::Kind::Operator) {
            text += "~" + b.typeName(each.inB) + " ";
        }
    }
    return text;
}

const Model& smallNetwork() {
    static const Model model = sampleMobileNet({.width = 0.35, .resolution = 32, .classes = 10});
    return model;
}

OpId laterConvolution(const Model& model) {
    OpId id = model.operators(0)[10];
    while (model.opcode(id) != Opcode::CONV_2D) {
        id = model.next(id);
    }
    return id;
}

Model withOneWeightChanged(const Model& model, OpId id) {
    Editor editor(model);
    Array filter = readConstant(model, model.op(id).input(1));
    filter.setReal(5, 40);
    writeConstant(editor, model.op(id).input(1), filter);
    return editor.model();
}

std::string textOf(const std::vector<FieldChange>& changes) {
    std::string text;
    for (const FieldChange& change : changes) {
        text += change.field + ": " + change.before + " -> " + change.after + "\n";
    }
    return text;
}

} // namespace

class DiffTest : public QObject {
    Q_OBJECT

private slots:
    void equalModelsHaveNoDifferences() {
        const ModelDiff diff = diffModels(sampleTransformer(200), sampleTransformer(200));
        QCOMPARE(diff.summary(), std::string("no differences"));
    }

    void structureMatchesWhereNamesDiffer() {
        using enum BuiltinOperator;
        const Model a = namelessChain({ABS, RELU, TANH, RELU, NEG, RELU}, "a/");
        QCOMPARE(outlineOf(a, namelessChain({ABS, RELU, TANH, RELU, NEG, RELU}, "b/")), std::string());
        QCOMPARE(outlineOf(a, namelessChain({ABS, SIN, RELU, TANH, RELU, NEG, COS, RELU}, "b/")),
                 std::string("+SIN +COS "));
        QCOMPARE(outlineOf(a, namelessChain({ABS, RELU, TANH, NEG, RELU}, "b/")), std::string("-RELU "));
        QCOMPARE(outlineOf(a, namelessChain({ABS, RELU, EXP, RELU, NEG, RELU}, "b/")), std::string("~EXP "));
    }

    void aRenamedTransformerMatchesThroughout() {
        const Model a = sampleTransformer(400);
        Editor editor(a);
        for (const TensorId id : a.tensors(0)) {
            editor.changeTensor(id, [](Tensor& tensor) { tensor.name.clear(); });
        }
        const ModelMatch match = matchModels(a, editor.model());
        for (const OpId id : a.operators(0)) {
            QVERIFY(match.counterpart(id) == id);
        }
    }

    void changesNameTheirFields() {
        const OpId id = laterConvolution(smallNetwork());
        Editor editor(withOneWeightChanged(smallNetwork(), id));
        editor.changeOperator(id, [](Operator& op) { op.options.set("dilation_w_factor", 2); });
        editor.changeTensor(editor.model().op(id).output(), [](Tensor& tensor) {
            tensor.type = TensorType::INT8;
            tensor.quantization = Quantization{.scale = {0.5F}};
        });
        editor.changeInfo([](ModelInfo& info) { info.description = "new"; });
        const ModelDiff diff = diffModels(smallNetwork(), editor.model());
        QCOMPARE(diff.summary(), std::string("1 operator changed, 1 change to the model as a whole"));
        for (const char* part : {"dilation_w_factor: 1 -> 2", "filter values: [5] = ", "-> [5] = 40",
                                 "type: FLOAT32 -> INT8", "scale: none -> 0.5"}) {
            VERIFY_CONTAINS(textOf(diff.operators[0].changes), part);
        }
    }

    void brokenModelsAreCompared() {
        Editor editor(smallNetwork());
        editor.setInput(laterConvolution(smallNetwork()), 0, TensorId::dangling(9999));
        VERIFY_CONTAINS(textOf(diffModels(smallNetwork(), editor.model()).operators.at(0).changes),
                        "missing tensor 9999");
        QCOMPARE(diffModels(smallNetwork(), Model()).count(OperatorDifference::Kind::Removed),
                 smallNetwork().operatorCount());
    }

    void deviationFollowsItsFormulas() {
        Deviation deviation;
        deviation.add(Array::of<float>({1}, {3}), Array::of<float>({1}, {3}));
        deviation.add(Array::of<float>({2}, {4, NAN}), Array::of<float>({2}, {4.5, NAN}));
        QCOMPARE(deviation.relativeError(), 0.125);
        QCOMPARE(deviation.signalToNoise(), 20.0);
        QCOMPARE(deviation.cosine(), 27 / (5 * std::hypot(3, 4.5)));
        deviation.add(Array::of<float>({1}, {1}), Array::of<float>({1}, {NAN}));
        QVERIFY(std::isinf(deviation.maxError()));
    }

    void theFirstDivergenceIsTheChangedOperator() {
        QVERIFY(compareValues(smallNetwork(), smallNetwork()).firstDivergence() == nullptr);
        const OpId id = laterConvolution(smallNetwork());
        const ValueComparison values = compareValues(smallNetwork(), withOneWeightChanged(smallNetwork(), id),
                                                     {.randomSamples = 2, .ownErrors = true});
        QCOMPARE(values.samples, 2);
        QVERIFY(!values.outputsAgree());
        QVERIFY(values.firstDivergence()->op == id);
        QVERIFY(values.rankedByOwnError().at(0)->op == id);
        QCOMPARE(values.rankedByOwnError().at(1)->own->maxError(), 0.0);
    }

    void theFirstNanIsFoundBehindAClamp() {
        const Model model = namelessChain({Opcode::NEG, Opcode::SQRT, Opcode::RELU6}, "");
        const auto search = [&](double x) {
            return findNonFinite(model, EntryPoint::ofSubgraph(model),
                                 {Array::filled(TensorType::FLOAT32, {8}, x)});
        };
        QVERIFY(search(1).value().op == model.operators(0)[1]);
        QVERIFY(!search(-1));
    }

    void saturationLeavesOutZero() {
        const Tensor tensor{.type = TensorType::INT8,
                            .quantization = Quantization{.scale = {2}, .zeroPoint = {-128}}};
        const ValueSummary summary =
            summarizeValues(tensor, Array::of<std::int8_t>({4}, {-128, -128, 0, 127}));
        QCOMPARE(summary.saturation.value(), 0.25);
        QCOMPARE(summary.maximum, 510.0);
    }
};

QTEST_GUILESS_MAIN(DiffTest)
#include "diff_test.moc"

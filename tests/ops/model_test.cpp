// Operators within a model: stored outputs, followed values, control flow, warnings and cost.

#include "core/builder/builder.h"
#include "core/ops/collectives.h"
#include "core/ops/geometry.h"
#include "core/ops/inference.h"
#include "tests/support/checks.h"

using namespace circlet;

namespace {

constexpr TensorType f32 = TensorType::FLOAT32;
constexpr TensorType i32 = TensorType::INT32;
constexpr TensorType i8 = TensorType::INT8;

std::string findings(const Model& model) {
    std::string text;
    for (const Diagnostic& diagnostic : checkOperators(model)) {
        text += nameOf(diagnostic.severity) + " " + diagnostic.code + ": " + diagnostic.message + "\n";
    }
    return text;
}

void setDims(Builder& builder, TensorId id, const Shape& dims) {
    builder.editor().changeTensor(id, [&](Tensor& tensor) { tensor.setDims(dims); });
}

Quantization scaled(float scale) {
    return {.scale = {scale}, .zeroPoint = {0}};
}

/// A subgraph that passes a vector of three through one operator.
int addBranch(Editor& editor, Opcode opcode) {
    Builder branch(editor, editor.addSubgraph());
    branch.output(branch.add(opcode, {branch.input("x", f32, {3})}));
    return branch.subgraph();
}

} // namespace

class ModelTest : public QObject {
    Q_OBJECT

private slots:
    void comparesStoredOutputs() {
        Builder b;
        const TensorId y = b.add(Opcode::RELU, {b.input("x", f32, {2, 3})});
        QCOMPARE(findings(b.model()), "");
        setDims(b, y, {2, 4});
        QCOMPARE(findings(b.model()),
                 "error output-shape: output of RELU is declared 2×4; its inputs and options give 2×3\n");
        const Diagnostic diagnostic = checkOperators(b.model()).at(0);
        QVERIFY(diagnostic.place.tensor == y && diagnostic.place.op == b.model().producer(y));
        QVERIFY(diagnostic.remedy.shape == Shape({2, 3}));
    }

    void followsValuesThroughAShapeChain() {
        Builder b;
        const TensorId x = b.input("x", f32, {dynamicDim, 6, 4});
        const TensorId shape = b.add(Opcode::SHAPE, {x});
        const auto size = [&](std::int64_t axis) {
            return b.add(Opcode::STRIDED_SLICE,
                         {shape, b.integers({axis}), b.integers({axis + 1}), b.integers({1})},
                         {{"shrink_axis_mask", 1}});
        };
        const TensorId packed =
            b.add(Opcode::PACK, {size(0), b.add(Opcode::MUL, {size(1), size(2)})}, {{"values_count", 2}});
        const TensorId y = b.add(Opcode::RESHAPE, {x, packed});
        QCOMPARE(b.dims(y), Shape({dynamicDim, 24}));
        QVERIFY(std::ranges::count(dependentsOf(b.model(), shape), b.model().producer(y)) == 1);
        setDims(b, x, {dynamicDim, 6, 5});
        QCOMPARE(
            findings(b.model()),
            "error output-shape: output of RESHAPE is declared ?×24; its inputs and options give ?×30\n");
    }

    void aCycleOfShapesEnds() {
        Builder b;
        const TensorId shape = b.add(Opcode::ADD, {b.integers({1}), b.integers({1})});
        b.editor().setInput(b.model().producer(shape), 0, shape);
        b.editor().setInput(b.model().producer(shape), 1, shape);
        QVERIFY(!factsWithValues(b.model(), shape).hasAllValues());
    }

    void anEmptyShapeMayBeAnUnknownOne() {
        Builder b;
        const TensorId found = b.add(Opcode::WHERE, {b.input("x", TensorType::BOOL, {2, 3})});
        b.add(Opcode::TRANSPOSE, {found, b.integers({1, 0})});
        b.editor().changeTensor(
            found, [](Tensor& tensor) { tensor = {.type = tensor.type, .buffer = tensor.buffer}; });
        QCOMPARE(
            findings(b.model()),
            "warning shape-unknown: output of WHERE is declared a scalar; its inputs and options give ?×2\n");
    }

    void warnsOfALostDynamicDimension() {
        Builder b;
        setDims(b, b.add(Opcode::RELU, {b.input("x", f32, {dynamicDim, 3})}), {1, 3});
        VERIFY_CONTAINS(findings(b.model()), "warning dynamic-lost");
    }

    void aMissingTableIsOneMistakeOrNone() {
        Builder b;
        const TensorId x = b.input("x", f32, {1, 4, 4, 1});
        for (const TensorId y : {b.add(Opcode::ADD, {x, x}), b.add(Opcode::MAX_POOL_2D, {x})}) {
            b.editor().changeOperator(b.model().producer(y), [](Operator& op) { op.options = {}; });
        }
        QCOMPARE(findings(b.model()), "error options-table: MAX_POOL_2D has no Pool2DOptions, and by default "
                                      "stride_w of MAX_POOL_2D is 0; it must be at least 1\n");
    }

    void checksQuantisedWeightsAndBias() {
        Builder b;
        const TensorId filter = b.weights("w", Array(i8, {2, 3}), scaled(0.5F));
        const TensorId bias = b.weights("b", Array::ofIntegers(i32, {2}, {0, INT32_MAX}), scaled(1));
        const TensorId y =
            b.add(Opcode::FULLY_CONNECTED, {b.input("x", i8, {4, 3}, scaled(0.5F)), filter, bias});
        VERIFY_CONTAINS(
            findings(b.model()),
            "warning bias-scale: bias of FULLY_CONNECTED has scale 1; kernels take it to be 0.25");
        VERIFY_CONTAINS(findings(b.model()),
                        "warning bias-saturated: bias of FULLY_CONNECTED is 2147483647 in channel 1");
        QCOMPARE(costOf(b.model(), b.model().producer(y)).multiplyAccumulates, 24);
        b.editor().changeTensor(filter, [](Tensor& tensor) {
            tensor.quantization =
                Quantization{.scale = {1, 1, 1}, .zeroPoint = {0, 0, 0}, .quantizedDimension = 1};
        });
        VERIFY_CONTAINS(findings(b.model()), "error quantization-axis");
        b.editor().changeTensor(filter, [](Tensor& tensor) { tensor.quantization = {}; });
        VERIFY_CONTAINS(findings(b.model()),
                        "error quantization-missing: weights of FULLY_CONNECTED is INT8 with no scale");
    }

    void movedDataKeepsItsScale() {
        Builder b;
        const TensorId y = b.add(Opcode::SQUEEZE, {b.input("x", i8, {1, 3}, scaled(0.5F))});
        QCOMPARE(infer(b.model(), b.model().producer(y)).outputs[0].quantization->scale[0], 0.5F);
        b.editor().changeTensor(y, [](Tensor& tensor) { tensor.quantization = scaled(2); });
        VERIFY_CONTAINS(findings(b.model()), "warning quantization-mismatch");
    }

    void checksTheBranchesOfAnIf() {
        Builder b;
        const int first = addBranch(b.editor(), Opcode::RELU);
        const int second = addBranch(b.editor(), Opcode::TANH);
        const TensorId y = b.add(Opcode::IF, {b.input("c", TensorType::BOOL, {}), b.input("x", f32, {3})},
                                 {{"then_subgraph_index", first}, {"else_subgraph_index", second}});
        QCOMPARE(b.dims(y), Shape{3});
        b.editor().changeSubgraph(second, [](Subgraph& subgraph) { subgraph.outputs.clear(); });
        QCOMPARE(findings(b.model()), "error subgraph-interface: subgraph 2, the else_subgraph_index of IF, "
                                      "has 0 outputs; it must have 1, like the other branch\n");
    }

    void collectivesReadBackAndAreChecked() {
        const Collective receive{
            .kind = Collective::Kind::Receive, .source = 1, .shape = {2, 5}, .type = i32};
        Builder b;
        Operator op{.code = b.editor().codeFor(Opcode::CUSTOM, "Receive")};
        setCollectiveOptions(op, receive);
        const TensorId y = b.add(op).at(0);
        QCOMPARE(b.dims(y), Shape({2, 5}));
        QVERIFY(collectiveOf(b.model(), b.model().producer(y)) == receive);
        b.editor().changeOperator(b.model().producer(y), [](Operator& each) {
            setCollectiveOptions(each, {.kind = Collective::Kind::Broadcast});
        });
        QCOMPARE(
            findings(b.model()),
            "error custom-options: the custom options of Receive are wrong: the key \"source\" is missing\n");
    }

    void anUnknownCustomOperatorIsUnchecked() {
        Builder b;
        b.editor().addOperator(0, {.code = b.editor().codeFor(Opcode::CUSTOM, "My\nOp")});
        VERIFY_CONTAINS(findings(b.model()), "note unchecked: My\\nOp is not checked");
    }

    void samePaddingPutsTheOddOneAfter() {
        const WindowAxis axis = windowAxis(Padding::SAME, 8, 3, 2);
        QCOMPARE(Shape({axis.output, axis.padBefore, axis.padAfter}), Shape({4, 0, 1}));
    }
};

QTEST_GUILESS_MAIN(ModelTest)
#include "model_test.moc"

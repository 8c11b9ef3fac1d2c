// What becomes of a model after its nodes are lowered.
#include "core/base/text.h"
#include "core/files/open.h"
#include "core/model/constants.h"
#include "core/run/interpreter.h"
#include "core/verify/verify.h"
#include "tests/lower/onnx_text.h"
#include "tests/lower/recorded.h"
#include "tests/support/checks.h"
#include "tests/support/scratch.h"

using namespace circlet;
using namespace circlet::test;

namespace {

OpenedModel converted(const std::string& graph, const LoweringChoices& choices = {}, int opset = 13) {
    const Scratch scratch;
    return openModel(scratch.write("m.onnx", onnxFromText(opset, graph)), {.choices = choices});
}

/// "QUANTIZE:INT8 DEQUANTIZE:FLOAT32"
std::string typedOperators(const Model& model) {
    std::vector<std::string> words;
    for (const OpId id : model.operators(0)) {
        words.push_back(model.typeName(id) + ":" + nameOf(model.tensor(model.op(id).output()).type));
    }
    return joined(words, " ");
}

std::string resultOf(const Model& model, const Shape& shape, const std::vector<float>& input) {
    return formatValues(runModel(model, {Array::of(shape, input)}).at(0));
}

/// Quantises x, computes `b` from `a`, and quantises that.
std::string between(const std::string& type, int zeroPoint, const std::string& constants,
                    const std::string& nodes) {
    return fmt::format("g (float[1, 2] x) => (float[1, 2] y) <float s = {{0.5}}, {} z = {{{}}}{}> {{"
                       "  q = QuantizeLinear(x, s, z) a = DequantizeLinear(q, s, z) {}"
                       "  r = QuantizeLinear(b, s, z) y = DequantizeLinear(r, s, z) }}",
                       type, zeroPoint, constants, nodes);
}

const char* const layer = "v = DequantizeLinear<axis = 1>(w, t, o) b = MatMul(a, v)";

} // namespace

class FinishingTest : public QObject {
    Q_OBJECT

private slots:
    void unsignedActivationsFollowSignedWeights() {
        const Model model =
            converted(between("uint8", 100,
                              ", int8[2, 2] w = {1, 2, 3, -4}, float[2] t = {1.0, 0.25}, int8[2] o = {0, 0}",
                              layer))
                .model;
        QCOMPARE(typedOperators(model), "QUANTIZE:INT8 FULLY_CONNECTED:INT8 DEQUANTIZE:FLOAT32");
        QCOMPARE(resultOf(model, {1, 2}, {1, 2}), "[7, -1.5]");
        // It saturates where the source does.
        QCOMPARE(resultOf(model, {1, 2}, {0, 70}), "[77.5, -50]");
    }

    void weightsThatNoKernelTakesLeaveTheLayerInFloats() {
        const OpenedModel opened = converted(
            between("int8", 0, ", int8[2, 2] w = {1, 2, 3, -4}, float[2] t = {1.0, 0.25}, int8[2] o = {1, 0}",
                    layer));
        QVERIFY(opened.lowering->notes.back().ends_with("These compute in floats: 1 FULLY_CONNECTED."));
        QCOMPARE(resultOf(opened.model, {1, 2}, {1, 2}), "[4, -1.5]");
    }

    void sixteenBitsBecomeSymmetricAndKeepTheirFloor() {
        const Model model = converted(between("uint16", 0, "", "b = Add(a, a)")).model;
        QVERIFY(typedOperators(model).find("ADD:INT16") != std::string::npos);
        const std::vector<float> result =
            runModel(model, {Array::of<float>({1, 2}, {-300, 300})}).at(0).toFloats();
        QCOMPARE(result[0], 0.0F);
        QVERIFY(std::abs(result[1] - 600) < 2);
        QCOMPARE(verify(model, Target::Tflite).counts().errors, 0U);
    }

    void integersThatAreReadAsSuchKeepTheirValues() {
        const Model model =
            converted(
                "g (float[2] x) => (uint8[4] y) <float s = {0.5}, float t = {2.0}, uint8 z = {3}> {"
                "  a = QuantizeLinear(x, s, z) b = QuantizeLinear(x, t, z) y = Concat<axis = 0>(a, b) }")
                .model;
        QCOMPARE(resultOf(model, {2}, {1, 4}), "[5, 11, 3, 5]");
    }

    void quantisedInputsAndOutputsGetTheirScales() {
        const Model model =
            converted("g (int8[2] x) => (int8[2] y) <float s = {0.5}, float t = {0.25}, int8 z = {3}> {"
                      "  a = DequantizeLinear(x, s, z) b = Mul(a, a) y = QuantizeLinear(b, t, z) }")
                .model;
        QCOMPARE(typedOperators(model), "MUL:INT8");
        QCOMPARE(model.tensor(model.subgraph(0).outputs[0]).name, "y");
        QCOMPARE(formatValues(runModel(model, {Array::of<std::int8_t>({2}, {5, -1})}).at(0)), "[7, 19]");
    }

    void onlyMasksOfASoftmaxBecomeFinite() {
        const auto lowestOf = [](const char* function, const char* target = "luci") {
            const Model model = converted(fmt::format("g (float[2] x) => (float[2] y) <float[2] m = {{0.0, "
                                                      "-3.0e38}}> {{ a = Add(x, m) y = {}(a) }}",
                                                      function),
                                          {.target = targetNamed(target)})
                                    .model;
            return readConstant(model, model.op(model.operators(0).front()).input(1)).toFloats().at(1);
        };
        QCOMPARE(lowestOf("Softmax"), -1e9F);
        QCOMPARE(lowestOf("Softmax", "circle-quantizer"), -100.0F);
        QCOMPARE(lowestOf("Neg"), -3e38F);
    }

    void sizesThatTheImporterLosesAreRestated() {
        for (const char* function : {"Sub", "Max"}) {
            const Model model = converted(fmt::format("g (float[B, 2] x) => (float[N, 6] y) <int64[2] rows = "
                                                      "{{-1, 6}}, float[2] c = {{1.0, 0.0}}> {{"
                                                      "  a = {}(x, c) y = Reshape(a, rows) }}",
                                                      function))
                                    .model;
            QCOMPARE(luciErrors(model), "");
            QCOMPARE(resultOf(model, {3, 2}, {2, 3, 4, 5, 6, 7}),
                     function[0] == 'S' ? "[1, 3, 3, 5, 5, 7]" : "[2, 3, 4, 5, 6, 7]");
        }
    }

    void aTargetGetsFormsThatItTakes() {
        const std::string graph = "g (float[1, 2, 2, 2] x) => (float[1, 2, 2, 2] y) <float[2] s = {1.0, "
                                  "2.0}> { y = InstanceNormalization(x, s, s) }";
        QVERIFY(verify(converted(graph).model, Target::Tflite).counts().errors > 0);
        const OpenedModel opened = converted(graph, {.target = Target::Tflite});
        QCOMPARE(verify(opened.model, Target::Tflite).counts().errors, 0U);
        QVERIFY(opened.lowering->notes.back().starts_with("For TFLite, in 1 place: "));
    }

    void onlyDynamicSizesCanBeGiven() {
        const std::string graph = "g (float[B, 2] x) => (float[B, 2] y) { y = Relu(x) }";
        const Model model = converted(graph, {.inputShapes = {{"x", {5, 2}}}}).model;
        QCOMPARE(model.tensor(model.subgraph(0).outputs[0]).dims(), (Shape{5, 2}));
        QVERIFY(errorOf([&] {
                    converted(graph, {.inputShapes = {{"0", {5, 3}}}});
                }).starts_with("the input \"x\" is ?×2 in the source"));
        QCOMPARE(errorOf([&] {
                     converted(graph, {.inputShapes = {{"1", {5, 2}}}});
                 }),
                 "there is no input \"1\"; the inputs are: x");
    }

    void sequencesAreListsWhileLowering() {
        const Model model =
            converted(
                "g (float[3] x) => (float[3] y) <int64 last = {-1}, int64 first = {0}> {"
                "  parts = SplitToSequence(x) end = SequenceAt(parts, last) rest = SequenceErase(parts)"
                "  turned = SequenceInsert(rest, end, first) y = ConcatFromSequence<axis = 0>(turned) }")
                .model;
        QCOMPARE(resultOf(model, {3}, {1, 2, 3}), "[3, 1, 2]");
        QVERIFY(errorOf([] {
                    converted(
                        "g (float[3] x) => (float[3] y) { parts = SplitToSequence(x) y = Relu(parts) }");
                }).find("its input 0 is a sequence") != std::string::npos);
    }

    void aQueryThatSeesNoKeyGivesZeros() {
        const Model model = converted("g (float[1, 1, 2, 1] x) => (float[1, 1, 2, 1] y) <bool[2, 2] m = {0, "
                                      "0, 1, 0}> { y = Attention(x, x, x, m) }",
                                      {}, 23)
                                .model;
        QCOMPARE(resultOf(model, {1, 1, 2, 1}, {3, 5}), "[0, 3]");
    }
};

QTEST_GUILESS_MAIN(FinishingTest)
#include "finishing_test.moc"

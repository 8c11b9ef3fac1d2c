// What ONNX's conformance cases lack: symbolic sizes, control flow, functions, newer opsets and bad files.
#include "core/base/text.h"
#include "core/lower/onnx/onnx.h"
#include "core/run/interpreter.h"
#include "core/verify/verify.h"
#include "tests/lower/onnx_text.h"
#include "tests/lower/recorded.h"
#include "tests/support/checks.h"
#include "tests/support/generated_docs.h"
#include "tests/support/scratch.h"

#include <algorithm>
#include <filesystem>
#include <numeric>

using namespace circlet;
using namespace circlet::test;

namespace {

Lowered loweredText(int opset, const std::string& graph) {
    const Scratch scratch;
    return lowerOnnx(scratch.write("m.onnx", onnxFromText(opset, graph)), {.keepSourceGraph = true});
}

Array floats(const Shape& shape, const std::vector<float>& values) {
    return Array::of(shape, values);
}

Array counting(const Shape& shape) {
    std::vector<float> values(elementCount(shape).value());
    std::iota(values.begin(), values.end(), 0.0F);
    return floats(shape, values);
}

/// "2×1 [1, 2]" for each output, or else what went wrong.
std::string resultsOf(int opset, const std::string& graph, const std::vector<Array>& inputs) {
    std::vector<std::string> results;
    const std::string failure = errorOf([&] {
        const Lowered lowered = loweredText(opset, graph);
        requireComplete(lowered.report, "");
        for (const Diagnostic& error : blockingErrors(lowered.model)) {
            fail("{}", error.message);
        }
        for (const Array& output : runModel(lowered.model, inputs)) {
            results.push_back(formatShape(output.shape()) + " " + formatValues(output));
        }
    });
    return joined(results, "; ") + failure;
}

const char* const weighted = "g (float[2] x) => (float[2] y) <float[2] w = {0.0, 0.0}> { y = Add(x, w) }";

} // namespace

class OnnxFormsTest : public QObject {
    Q_OBJECT

private slots:
    void twoSymbolicSizesPassThroughShapeArithmetic() {
        const std::string graph =
            "g (float[B, L, 4] x) => (float[B, L, 2] y, float[B, L] z)"
            "<int64[2] heads = {-1, 2}, int64[1] zero = {0}, int64[1] two = {2}, int64[1] last = {-1}, int64 "
            "one = {1}, int64 start = {0}> {"
            "  shape = Shape(x) front = Slice(shape, zero, two) wanted = Concat<axis = 0>(front, heads)"
            "  split = Reshape(x, wanted) y = ReduceSum<keepdims = 0>(split, last)"
            "  length = Gather(shape, one) places = Range(start, length, one)"
            "  real = Cast<to = 1>(places) z = Expand(real, front) }";
        QCOMPARE(resultsOf(13, graph, {counting({2, 2, 4})}),
                 "2×2×2 [1, 5, 9, 13, 17, 21, 25, 29]; 2×2 [0, 1, 0, 1]");
        QCOMPARE(resultsOf(13, graph, {counting({1, 3, 4})}), "1×3×2 [1, 5, 9, 13, 17, 21]; 1×3 [0, 1, 2]");
        QCOMPARE(luciErrors(loweredText(13, graph).model), "");
    }

    void resizingComputesInSinglePrecision() {
        const std::string graph = "g (float[10] x) => (float[N] y) <float[1] s = {0.7}> {"
                                  "  y = Resize<mode = \"nearest\", nearest_mode = \"floor\","
                                  "             coordinate_transformation_mode = \"asymmetric\">(x, , s) }";
        QCOMPARE(runModel(loweredText(13, graph).model, {counting({10})}).front(),
                 floats({7}, {0, 1, 2, 4, 5, 7, 8}));
    }

    void cornersAreAlignedAsTheProducerDoes() {
        const std::string graph =
            "g (float[5] x) => (float[2] y) <float[1] s = {0.5}> {"
            "  y = Resize<mode = \"linear\","
            "             coordinate_transformation_mode = \"align_corners\">(x, , s) }";
        const Scratch scratch;
        const Lowered ofTorch = lowerOnnx(scratch.write("m.onnx", onnxFromText(13, graph, {}, "pytorch")));
        QCOMPARE(runModel(ofTorch.model, {counting({5})}).front(), floats({2}, {0, 4}));
        QVERIFY(ofTorch.report.notes.empty());
        const Lowered other = loweredText(13, graph);
        QVERIFY(std::abs(runModel(other.model, {counting({5})}).front().real(1) - 4 / 1.5) < 1e-5);
        QVERIFY(other.report.notes.at(0).find("ONNX Runtime gives other values") != std::string::npos);
    }

    void aResizeSaysWhenItAssumesItsBatch() {
        const std::string head = "g (float[N, 1, 2, 2] x) => (float[K, 1, 4, 4] y) ";
        const Lowered doubled = loweredText(
            17, head + "<int64[4] m = {2, 1, 2, 2}> { s = Shape(x) z = Mul(s, m) y = Resize(x, , , z) }");
        VERIFY_CONTAINS(doubled.report.notes.at(0), "taken to be that of its input");
        const Lowered passedOn =
            loweredText(17, head + "<int64[3] rest = {1, 4, 4}> { n = Shape<end = 1>(x)"
                                   "  z = Concat<axis = 0>(n, rest) y = Resize(x, , , z) }");
        QVERIFY(passedOn.report.notes.empty());
    }

    void aResultMustHaveItsStatedShape() {
        const Lowered lowered = loweredText(13, "g (float[2, 3] x) => (float[2, 3] y) { y = Transpose(x) }");
        VERIFY_FAILS(requireComplete(lowered.report, ""), "shape 3×2, but the file states 2×3");
    }

    void aNodeThatNoOutputNeedsBlocksNothing() {
        const std::string nodes = "{ r = RandomNormalLike(x) unread = Neg(r) y = Relu(x) }";
        const Lowered lowered = loweredText(13, "g (float[2] x) => (float[2] y)" + nodes);
        QVERIFY(lowered.report.complete());
        QCOMPARE(lowered.model.operatorCount(), std::size_t{1});
        QVERIFY(lowered.report.notes.at(0).starts_with("RandomNormalLike could not be lowered"));
        QVERIFY(!loweredText(13, "g (float[2] x) => (float[2] unread)" + nodes).report.complete());
    }

    void whatMayDifferFromTheSourceIsNoted() {
        const auto notesOf = [](const std::string& graph) {
            return joined(loweredText(16, graph).report.notes, " ");
        };
        const std::string ends = "g (float[4] x, int64[2] i, float[2] u) => (float[4] y)";
        QVERIFY(notesOf(ends + "{ y = ScatterElements(x, i, u) }").find("mean of those") !=
                std::string::npos);
        QCOMPARE(notesOf(ends + "{ y = ScatterElements<reduction = \"add\">(x, i, u) }"), "");
        const std::string casts = "{ f = Cast<to = 1>(x) h = Cast<to = 10>(f) y = Cast<to = 1>(h) }";
        VERIFY_CONTAINS(notesOf("g (float16[1] x) => (float[1] y)" + casts), "FLOAT16 does not round");
        QCOMPARE(resultsOf(16, "g (float[1] x) => (float[1] y)" + casts, {floats({1}, {2049})}),
                 "[1] [2048]");
    }

    void branchesReadOuterValuesAndNest() {
        const std::string graph =
            "g (bool p, bool q, float[2] x) => (float[2] y) <float[2] w = {10.0, 20.0}> {"
            "  y = If(p) <then_branch = a () => (float[2] r) { r = Add(x, w) },"
            "    else_branch = b () => (float[2] s) { s = If(q) <"
            "      then_branch = c () => (float[2] t) { t = Neg(x) },"
            "      else_branch = d () => (float[2] u) { u = Identity(w) }> }> }";
        const auto run = [&](double p, double q) {
            return resultsOf(13, graph,
                             {Array::filled(TensorType::BOOL, {}, p), Array::filled(TensorType::BOOL, {}, q),
                              floats({2}, {1, 2})});
        };
        QCOMPARE(run(1, 0), "[2] [11, 22]");
        QCOMPARE(run(0, 1), "[2] [-1, -2]");
        QCOMPARE(run(0, 0), "[2] [10, 20]");
        QCOMPARE(luciErrors(loweredText(13, graph).model), "");
    }

    void aBranchOnStaticSizesIsChosenWhileLowering() {
        const Lowered lowered =
            loweredText(13, "g (float[2] x) => (float[2] y) <int64 two = {2}> { n = Size(x) p = Equal(n, two)"
                            "  y = If(p) <then_branch = a () => (float[2] r) { r = Neg(x) },"
                            "             else_branch = b () => (float[2] s) { s = Det(x) }> }");
        QVERIFY(lowered.report.complete());
        QCOMPARE(lowered.model.subgraphCount(), 1);
        QCOMPARE(lowered.model.operatorCount(), 1U);
    }

    void loopsStopGrowAndScan() {
        const std::string graph =
            "g (int64 most, bool go, float[1] x) => (float[N] all, float[M] sums) <float limit = {3.5}> {"
            "  all, sums = Loop(most, go, x) <body = b (int64 i, bool c, float[K] kept) => (bool more, "
            "float[J] longer, float sum) {"
            "    longer = Concat<axis = 0>(kept, x) sum = ReduceSum<keepdims = 0>(longer) more = Less(sum, "
            "limit) }> }";
        const auto run = [&](double most, double go) {
            return resultsOf(13, graph,
                             {Array::filled(TensorType::INT64, {}, most),
                              Array::filled(TensorType::BOOL, {}, go), floats({1}, {1})});
        };
        QCOMPARE(run(9, 1), "[4] [1, 1, 1, 1]; [3] [2, 3, 4]");
        QCOMPARE(run(1, 1), "[2] [1, 1]; [1] [2]");
        QCOMPARE(run(9, 0), "[1] [1]; [0] []");
    }

    void functionsAreInlinedWithTheirCallersAttributes() {
        const std::string header = " <domain: \"local\", opset_import: [\"\" : 13]> ";
        QCOMPARE(resultsOf(13,
                           "g (float[2] x) => (float[2] y) { a = local.leak<slope = 0.5>(x) y = "
                           "local.leak<slope = 0.25>(a) }" +
                               header +
                               "leak <slope> (p) => (q) { q = LeakyRelu<alpha : float = @slope>(p) }",
                           {floats({2}, {-8, 1})}),
                 "[2] [-1, 1]");
        VERIFY_CONTAINS(resultsOf(13,
                                  "g (float[2] x) => (float[2] y) { y = local.again(x) }" + header +
                                      "again (p) => (q) { q = local.again(p) }",
                                  {}),
                        "nested more than 48 deep");
    }

    void operatorsFollowTheirOpset() {
        const Array x = counting({1, 2, 2});
        const std::string head = "g (float[1, 2, 2] x) => (float[?, ?, ?] y) ";
        QCOMPARE(resultsOf(11, head + "{ y = Hardmax(x) }", {x}), "1×2×2 [0, 0, 0, 1]");
        QCOMPARE(resultsOf(13, head + "{ y = Hardmax(x) }", {x}), "1×2×2 [0, 1, 0, 1]");
        QCOMPARE(resultsOf(9, head + "{ y = Clip<min = 0.5, max = 2.0>(x) }", {x}), "1×2×2 [0.5, 1, 2, 2]");
        QCOMPARE(resultsOf(9, head + "{ y = Slice<starts = [1], ends = [9], axes = [2]>(x) }", {x}),
                 "1×2×1 [1, 3]");
        QCOMPARE(resultsOf(9, head + "{ y = Pad<pads = [0, 0, 1, 0, 0, 0], value = 7.0>(x) }", {x}),
                 "1×2×3 [7, 0, 1, 7, 2, 3]");
        QCOMPARE(resultsOf(10, head + "<float[3] s = {1.0, 1.0, 1.5}> { y = Resize(x, s) }", {x}),
                 "1×2×3 [0, 0, 1, 2, 2, 3]");
        QCOMPARE(resultsOf(18, head + "<int64[1] a = {1}> { y = ReduceMax(x, a) }", {x}), "1×1×2 [2, 3]");
        QCOMPARE(resultsOf(18, head + "{ a, y = Split<axis = 2, num_outputs = 2>(x) }", {x}), "1×2×1 [1, 3]");
        QCOMPARE(
            resultsOf(19, head + "<int64[6] p = {0, 0, 1, 0, 0, 0}> { y = Pad<mode = \"wrap\">(x, p) }", {x}),
            "1×2×3 [1, 0, 1, 3, 2, 3]");
        QCOMPARE(resultsOf(21,
                           head + "<float[2] s = {1.0, 3.0}, float[2] b = {0.0, 1.0}> { y = "
                                  "GroupNormalization<num_groups = 2, epsilon = 0.0>(x, s, b) }",
                           {x}),
                 "1×2×2 [-1, 1, -2, 4]");
    }

    void anErfOutsideAGeluIsApproximated() {
        const auto spelled = [](double slope, double half) {
            return loweredText(
                13, fmt::format("g (float[4] x) => (float[4] y)"
                                "<float r = {{{}}}, float one = {{1.0}}, float h = {{{}}}> {{"
                                "  a = Mul(x, r) e = Erf(a) s = Add(one, e) t = Mul(x, h) y = Mul(t, s) }}",
                                slope, half));
        };
        constexpr double ofGelu = 0.70710678;
        const Lowered gelu = spelled(ofGelu, 0.5);
        QCOMPARE(gelu.model.operatorCount(), 1U);
        QCOMPARE(gelu.model.typeName(gelu.model.operators(0).front()), "GELU");
        const Array x = Array::ofReals(TensorType::FLOAT32, {4}, {-2, -0.5, 0, 1});
        for (const double slope : {ofGelu, 0.8}) {
            const Lowered lowered = spelled(slope, 0.6);
            QCOMPARE(joined(lowered.report.notes, " "),
                     slope == ofGelu ? "" : "erf is an approximation, within 1e-6.");
            const Array y = runModel(lowered.model, {x})[0];
            for (std::int64_t i = 0; i < x.size(); ++i) {
                QCOMPARE_LE(std::abs(y.real(i) - 0.6 * x.real(i) * (1 + std::erf(x.real(i) * slope))), 2e-6);
            }
        }
    }

    void everyUnsupportedOperatorIsListedAlsoAfterOneOfUnknownType() {
        const std::string graph =
            "g (float[2, 2] x) => (float y) { a = Relu<alpha = 2.0>(x) b = Bernoulli(a) c = "
            "Abs(b) y = local.Mystery(c) }";
        const Lowered lowered = loweredText(13, graph);
        QCOMPARE(lowered.report.unsupported.size(), 3U);
        QCOMPARE(summarize(lowered.report.unsupported[0]),
                 "Relu (1 node): the attribute alpha=2 is not supported");
        QCOMPARE(lowered.report.unsupported[2].kind, "local.Mystery");
        QCOMPARE(lowered.model.operatorCount(), 4U);
        QCOMPARE(lowered.report.sourceGraph.operatorCount(), 4U);
    }

    void externalDataComesOnlyFromTheModelsFolder() {
        const Scratch scratch;
        std::filesystem::create_directory(scratch.path("model"));
        const std::string data(asText(floats({3}, {0, 5, 6}).block().bytes()));
        scratch.write("model/data", data);
        const std::string outside = scratch.write("outside", data);
        std::filesystem::create_symlink(outside, scratch.path("model/link"));
        const auto lower = [&](const std::string& location, const std::string& offset) {
            return lowerOnnx(scratch.write(
                                 "model/m.onnx",
                                 onnxFromText(13, weighted, {{"location", location}, {"offset", offset}})))
                .model;
        };
        QCOMPARE(runModel(lower("data", "4"), {floats({2}, {1, 1})})[0], floats({2}, {6, 7}));
        for (const std::string& location : {std::string("../outside"), outside, std::string("link")}) {
            VERIFY_FAILS(lower(location, "4"), "lies outside the model's folder");
        }
        VERIFY_FAILS(lower("data", "8"), "tensor \"w\": its offset and length do not lie within");
        VERIFY_FAILS(lower("absent", "0"), "absent");
    }

    void everyCutOrChangedFileFailsCleanlyOrLowers() {
        const Scratch scratch;
        const std::string whole = onnxFromText(13, weighted);
        std::size_t refused = 0;
        for (std::size_t at = 0; at < whole.size(); ++at) {
            VERIFY_FAILS(lowerOnnx(scratch.write("m.onnx", whole.substr(0, std::min(at, whole.size() / 2)))),
                         "m.onnx");
            for (const char other : {'\0', '\x7f', '\xff'}) {
                std::string changed = whole;
                changed[at] = other;
                refused += errorOf([&] {
                               lowerOnnx(scratch.write("m.onnx", changed), {.keepSourceGraph = true});
                           }).empty()
                               ? 0
                               : 1;
            }
        }
        QVERIFY(refused > whole.size());
    }

    void theManualListsTheRegistry() {
        QVERIFY(isCurrentPage("onnx-operators.md",
                              "# ONNX operators\n\nThis page is generated from the registry. [ONNX](onnx.md) "
                              "lists the attributes that are refused.\n\n" +
                                  onnxOperatorTable()));
    }
};

QTEST_GUILESS_MAIN(OnnxFormsTest)
#include "onnx_forms_test.moc"

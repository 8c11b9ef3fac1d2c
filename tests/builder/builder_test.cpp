#include "core/builder/collectives.h"
#include "core/builder/elementwise.h"
#include "core/builder/layers.h"
#include "core/builder/samples.h"
#include "core/model/constants.h"
#include "core/ops/inference.h"
#include "core/run/collectives.h"
#include "core/run/inputs.h"
#include "tests/builder/call_case.h"
#include "tests/support/checks.h"

#include <set>

using namespace circlet;
using namespace circlet::test;
using namespace circlet::build;
using enum TensorType;

namespace {

using RankCall = std::function<TensorId(Builder& b, TensorId x, int rank, TensorId output)>;

/// What each of two ranks gets, whose inputs are [1, 6] and [3, 2].
std::string resultsOnTwoRanks(const RankCall& call) {
    std::vector<RankRun> ranks;
    for (int rank = 0; rank < 2; ++rank) {
        Builder b;
        b.output(call(b, b.input("x", FLOAT32, {2}), rank, {}));
        const std::vector<float> values = rank == 0 ? std::vector<float>{1, 6} : std::vector<float>{3, 2};
        ranks.push_back({b.finish(), {Array::of({2}, values)}});
    }
    const std::vector<RunResult> results = runRanks(ranks);
    return formatValues(results[0].outputs[0]) + formatValues(results[1].outputs[0]);
}

bool refusesWrongOutput(const RankCall& call, int rank) {
    Builder b;
    const TensorId x = b.input("x", FLOAT32, {2});
    return !errorOf([&] { call(b, x, rank, b.tensor("y", FLOAT32, {3})); }).empty();
}

/// The hidden units from `first` on of a two-layer perceptron.
Model perceptron(const Array& up, const Array& down, std::int64_t first, std::int64_t count) {
    Builder b;
    const TensorId hidden =
        gelu(b, matmul(b, b.input("x", FLOAT32, {3, 4}), b.constant(up.strided({4, count}, {8, 1}, first))));
    const TensorId partial = matmul(b, hidden, b.constant(down.strided({count, 4}, {4, 1}, first * 4)));
    b.output(count == 8 ? partial : allReduce(b, partial));
    return b.finish();
}

std::set<std::string> errorCodes(const Model& model) {
    std::set<std::string> codes;
    for (const Diagnostic& diagnostic : checkOperators(model)) {
        if (diagnostic.severity != Severity::Note) {
            codes.insert(diagnostic.code);
        }
    }
    return codes;
}

} // namespace

class BuilderTest : public QObject {
    Q_OBJECT
private slots:
    void sharesCodesAndEqualConstants() {
        Builder b;
        const TensorId x = b.input("x", FLOAT32, {2});
        b.output(affine(b, affine(b, x, 2), 2));
        QVERIFY(b.scalar(FLOAT32, 0) != b.scalar(INT32, 0));
        const Model model = b.finish();
        QCOMPARE(model.codes().size(), 1);
        QCOMPARE(model.tensorCount(), 4);
        QCOMPARE(model.buffers().size(), 2);
    }

    void reportsAMismatchAsADiagnostic() {
        Builder b;
        const TensorId x = b.input("x", FLOAT32, {2, 3});
        const TensorId wrong = b.tensor("y", FLOAT32, {3, 2});
        try {
            b.add(Opcode::RELU, {x}, {}, wrong);
            QFAIL("a wrong output was taken");
        } catch (const BuildError& error) {
            QCOMPARE(error.diagnostic().code, "output-shape");
            QVERIFY(error.diagnostic().place.tensor == wrong);
        }
        QCOMPARE(b.model().operatorCount(), 0);
        VERIFY_FAILS(b.add(Opcode::RELU, {x}, {}, x), "has a value already");
        VERIFY_FAILS(b.add(Opcode::ADD, {x, x}, {{"stride_w", 1}}), "AddOptions has no field stride_w");
    }

    void insertsInFrontOfAnOperator() {
        Builder b;
        const TensorId x = b.input("x", FLOAT32, {2});
        const OpId last = b.model().producer(relu(b, x));
        b.insertBefore(last);
        QVERIFY(b.model().precedes(b.model().producer(neg(b, x)), last));
    }

    void evaluatesWhatIsKnownBeforeARun() {
        Builder b;
        b.setEvaluator([](Opcode, const Options&, const std::vector<const Array*>&) { return std::nullopt; });
        const TensorId sizes = shape(b, b.input("x", FLOAT32, {dynamicDim, 5, 7}));
        QCOMPARE(formatValues(readConstant(b.model(), slice(b, sizes, {{0, 1}}))), "[5, 7]");
        QVERIFY(!b.model().isConstant(slice(b, sizes, {{0, 0, 2}})));
    }

    void carriesDynamicDimensions() {
        Builder b;
        const TensorId x = b.input("x", FLOAT32, {dynamicDim, dynamicDim, 4});
        const TensorId rows = flatten(b, unsqueeze(b, reshape(b, x, {0, 0, 2, -1}), {0}), -1);
        const TensorId stretched = expand(b, b.scalar(FLOAT32, 1), sizesOf(b, x));
        QCOMPARE(formatShape(b.dims(rows)) + " " + formatShape(b.dims(stretched)), "?×2 ?×?×4");
        b.output(slice(b, rows, {{0, -1}}));
        b.output(stretched);
        const Array input = floats({2, 3, 4});
        const std::vector<Array> outputs = runModel(b.finish(), {input});
        QVERIFY(outputs[0] == input.strided({1, 2}, {0, 1}, 22));
        QVERIFY(outputs[1] == Array::filled(FLOAT32, {2, 3, 4}, 1));
    }

    void changesTheShapeOfAnInput() {
        Builder b;
        const TensorId x = b.input("x", tensorTypeFromOnnx(1), {1, 3, 8, 8});
        const TensorId y =
            maxPool(b, conv(b, x, b.constant(floats({4, 3, 3, 3}))), {{2, 2}, {.strides = {2, 2}}});
        b.setInputShape(x, {5, 3, 12, 8});
        QCOMPARE(formatShape(b.dims(y)), "5×4×5×3");
        VERIFY_FAILS(b.setInputShape(x, {1, 2, 8, 8}), "channel");
        QCOMPARE(formatShape(b.dims(x)), "5×3×12×8");
    }

    void mapsOnnxTypes() {
        QVERIFY(tensorTypeFromOnnx(7) == INT64 && tensorTypeFromOnnx(9) == BOOL &&
                tensorTypeFromOnnx(16) == BFLOAT16);
        VERIFY_FAILS(tensorTypeFromOnnx(0), "code 0");
        VERIFY_FAILS(tensorTypeFromOnnx(17), "code 17");
    }

    void collectivesCombineTheRanks() {
        using Reduction = Collective::Reduction;
        const auto reducing = [](Reduction reduction) -> RankCall {
            return [=](Builder& b, TensorId x, int, TensorId out) { return allReduce(b, x, reduction, out); };
        };
        const std::vector<std::pair<RankCall, std::string>> cases{
            {reducing(Reduction::Sum), "[4, 8][4, 8]"},
            {reducing(Reduction::Product), "[3, 12][3, 12]"},
            {reducing(Reduction::Minimum), "[1, 2][1, 2]"},
            {reducing(Reduction::Maximum), "[3, 6][3, 6]"},
            {reducing(Reduction::Average), "[2, 4][2, 4]"},
            {[](Builder& b, TensorId x, int, TensorId out) { return broadcast(b, x, 1, out); },
             "[3, 2][3, 2]"},
            {[](Builder& b, TensorId x, int rank, TensorId out) {
                 return allGather(b, x, 2,
                                  out.valid() ? Ids{b.tensor({}, FLOAT32, {2}), out} : Ids())[1 - rank];
             },
             "[3, 2][1, 6]"},
            {[](Builder& b, TensorId x, int rank, TensorId out) {
                 return rank == 0 ? send(b, x, 0, 1, out) : receive(b, 0, 1, FLOAT32, {2}, out);
             },
             "[1, 6][1, 6]"},
        };
        for (const auto& [call, expected] : cases) {
            QCOMPARE(resultsOnTwoRanks(call), expected);
            QVERIFY(refusesWrongOutput(call, 0) && refusesWrongOutput(call, 1));
        }
    }

    void aTensorParallelPerceptronEqualsTheWhole() {
        const Array up = floats({4, 8});
        const Array down = floats({8, 4});
        const Array x = floats({3, 4});
        const Array whole = runModel(perceptron(up, down, 0, 8), {x})[0];
        for (const RunResult& rank :
             runRanks({{perceptron(up, down, 0, 4), {x}}, {perceptron(up, down, 4, 4), {x}}})) {
            for (std::int64_t i = 0; i < whole.size(); ++i) {
                QVERIFY(std::fabs(rank.outputs[0].real(i) - whole.real(i)) < 1e-5);
            }
        }
    }

    void samplesAreRightButForTheBrokenOne() {
        for (const Model& model : {sampleMobileNet({0.35, 32, 10, false}),
                                   sampleMobileNet({0.35, 32, 10, true}), sampleTransformer(100)}) {
            QVERIFY(errorCodes(model).empty());
            const std::vector<float> values = runModel(model, randomInputs(model, 1))[0].toFloats();
            QVERIFY(std::set<float>(values.begin(), values.end()).size() > 4);
        }
        QVERIFY(sampleTransformer(1000).operatorCount() >= 1000);
        QVERIFY(errorCodes(sampleBrokenModel()) == std::set<std::string>({"input-type", "output-shape"}));
    }
};

QTEST_GUILESS_MAIN(BuilderTest)
#include "builder_test.moc"

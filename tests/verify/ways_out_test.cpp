// The fixes that lead out of a refusal: each is offered, removes its error, and keeps what the model
// computes.
#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/edit/command.h"
#include "core/formats/model_file.h"
#include "core/model/constants.h"
#include "core/ops/codes.h"
#include "core/ops/effects.h"
#include "core/run/inputs.h"
#include "core/verify/fixes/fixes.h"
#include "core/verify/repair.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "tests/support/scratch.h"
#include "tests/verify/small_models.h"

#include <cmath>
#include <random>
#include <set>

using namespace circlet;
using namespace circlet::test;

namespace {

using enum TensorType;
using enum BuiltinOperator;

TensorId noise(Builder& b, const Shape& shape) {
    std::mt19937 random(static_cast<std::uint32_t>(b.model().tensorSlots()));
    Array values(FLOAT32, shape);
    for (float& value : values.mutableValues<float>()) {
        value = static_cast<float>(random() % 2001) / 1000 - 1;
    }
    return b.weights({}, values);
}

/// The model after the first error's fix of this kind.
Model fixedBy(const Model& model, std::string_view kind, Target target = Target::Luci) {
    const Verification verification = verify(model, target);
    for (const Fix& fix : verification.diagnostics().at(0).fixes) {
        if (fix.kind == kind) {
            return applyLines(model, fix.commands).model;
        }
    }
    fail("no {} is offered for {}", kind, formatDiagnostic(model, verification.diagnostics()[0]));
}

std::string problemsOf(const Model& model) {
    const Verification verification = verify(loadModel(saveToBytes(model), "fixed"));
    std::string text;
    for (const Diagnostic& problem : verification.diagnostics()) {
        text += formatDiagnostic(verification.model(), problem);
    }
    return text;
}

double distance(const Model& a, const Model& b, const std::vector<Array>& inputs) {
    const std::vector<Array> expected = runModel(a, inputs);
    const std::vector<Array> found = runModel(b, inputs);
    double largest = 0;
    for (std::size_t output = 0; output < expected.size(); ++output) {
        if (found.at(output).shape() != expected[output].shape()) {
            return INFINITY;
        }
        for (std::int64_t index = 0; index < expected[output].size(); ++index) {
            const double x = expected[output].real(index);
            const double y = found[output].real(index);
            largest = std::isnan(x) != std::isnan(y) ? INFINITY : std::fmax(largest, std::abs(x - y));
        }
    }
    return largest;
}

double distance(const Model& a, const Model& b) {
    return distance(a, b, randomInputs(a, 7));
}

/// As Keras writes a recurrent layer: each step puts its state between the earlier and the later results.
Model recurrence(std::int64_t steps, bool knownLength = true) {
    Builder b;
    const auto carriedIn = [&](Builder& inner) {
        return std::vector{inner.input("i", INT32, {}), inner.input("h", FLOAT32, {1, 4}),
                           inner.input("all", FLOAT32, {5, 4}), inner.input("x", FLOAT32, {5, 4})};
    };
    Builder condition(b.editor(), b.editor().addSubgraph());
    condition.output(condition.add(LESS, {carriedIn(condition)[0], condition.scalar(INT32, double(steps))}));
    Builder body(b.editor(), b.editor().addSubgraph());
    const std::vector<TensorId> in = carriedIn(body);
    const auto pair = [&](TensorId first, double second) {
        return body.add(PACK, {first, body.scalar(INT32, second)}, {{"values_count", 2}});
    };
    const TensorId next = body.add(ADD, {in[0], body.scalar(INT32, 1)});
    const TensorId row = body.add(SLICE, {in[3], pair(in[0], 0), body.integers({1, 4})});
    const TensorId state = body.add(
        TANH,
        {body.add(ADD, {row, body.add(FULLY_CONNECTED, {in[1], noise(body, {4, 4}), noise(body, {4})})})});
    const TensorId earlier = body.add(SLICE, {in[2], body.integers({0, 0}), pair(in[0], 4)});
    const TensorId later = body.add(SLICE, {in[2], pair(next, 0), body.integers({-1, 4})});
    const TensorId all =
        body.add(CONCATENATION, {earlier, state, later}, {{"axis", 0}}, body.tensor({}, FLOAT32, {5, 4}));
    for (const TensorId result : {next, state, all, in[3]}) {
        body.output(result);
    }
    const std::vector<TensorId> results = b.addMany(
        WHILE,
        {knownLength ? b.scalar(INT32, 0) : b.input("first", INT32, {}), b.input("h", FLOAT32, {1, 4}),
         b.constant(Array(FLOAT32, {5, 4})), b.input("x", FLOAT32, {5, 4})},
        {{"cond_subgraph_index", 1}, {"body_subgraph_index", 2}});
    b.output(b.add(NEG, {results[2]}), "y");
    b.output(results[1], "last");
    return b.finish();
}

std::size_t operatorsThatRun(const Model& model) {
    return std::size_t(std::ranges::count(operatorsThatMustRun(model), true));
}

/// Whether some of the offered fixes, one after another, leave no error and all of the model's work.
bool reachesAcceptance(const Verification& start, std::size_t work, std::size_t choices, int depth) {
    const Verification now = applySafeFixes(start).verification;
    if (now.counts().errors == 0) {
        return !now.importer().withAssertions && operatorsThatRun(now.model()) >= work;
    }
    for (std::size_t choice = 0; depth > 0 && choice < std::min(choices, now.diagnostics()[0].fixes.size());
         ++choice) {
        if (reachesAcceptance(applyFix(now, std::array<std::size_t, 1>{0}, choice).verification, work,
                              choices, depth - 1)) {
            return true;
        }
    }
    return false;
}

} // namespace

class WaysOutTest : public QObject {
    Q_OBJECT

private slots:
    void unrollsALoopOfKnownLength() {
        for (const std::int64_t steps : {5, 3, 1}) {
            const Model model = recurrence(steps);
            const Model fixed = applySafeFixes(verify(model)).verification.model();
            QCOMPARE(problemsOf(fixed), "");
            QCOMPARE(fixed.subgraphCount(), 1);
            QVERIFY(distance(model, fixed) < 1e-6);
        }
        QCOMPARE(distance(recurrence(0), edited(recurrence(0), "unroll op:0")), 0.0);
        VERIFY_FAILS(edited(recurrence(5, false), "unroll op:0"), "not known before the model runs");
        VERIFY_CONTAINS(problemsOf(recurrence(5, false)), "cannot be unrolled");
    }

    void unrollsOneLoopAfterAnother() {
        const Scratch scratch;
        saveModel(recurrence(2), scratch.path("loop.circle"));
        const Model model = edited(recurrence(5), "paste " + inQuotes(scratch.path("loop.circle")));
        QCOMPARE(model.subgraphCount(), 5);
        const Model fixed = applySafeFixes(verify(model)).verification.model();
        QCOMPARE(fixed.subgraphCount(), 1);
        QVERIFY(distance(model, fixed) < 1e-6);
    }

    void inlinesCompositesThatShareADecomposition() {
        Builder b;
        Builder inner(b.editor(), b.editor().addSubgraph());
        inner.output(inner.add(MUL, {inner.add(TANH, {inner.input("a", FLOAT32, {3})}), noise(inner, {3})}));
        TensorId x = b.input("x", FLOAT32, {3});
        for (const char* name : {"middle", "y"}) {
            x = b.add(STABLEHLO_COMPOSITE, {x}, {{"decomposition_subgraph_index", 1}},
                      b.tensor(name, FLOAT32, {3}));
        }
        b.output(x);
        const Model fixed = applySafeFixes(verify(b.model())).verification.model();
        QCOMPARE(problemsOf(fixed), "");
        QCOMPARE(fixed.operatorCount(), 4U);
        const Array weights = readConstant(b.model(), b.model().op(b.model().operators(1)[1]).input(1));
        const Array result = runModel(fixed, {Array::filled(FLOAT32, {3}, 0.5)})[0];
        QVERIFY(std::abs(result.real(2) - std::tanh(std::tanh(0.5) * weights.real(2)) * weights.real(2)) <
                1e-6);
    }

    void decomposesAnyConv3d() {
        std::mt19937 random(3);
        const auto upTo = [&](std::uint32_t most) { return std::int64_t(1 + random() % most); };
        for (int round = 0; round < 40; ++round) {
            Builder b;
            const std::int64_t channels = upTo(3);
            const TensorId x = b.input(
                "x", FLOAT32,
                {round % 5 == 0 ? dynamicDim : upTo(2), 4 + upTo(3), 4 + upTo(3), 4 + upTo(3), channels});
            const TensorId filter = noise(b, {upTo(3), upTo(3), upTo(3), channels, 3});
            b.output(b.add(CONV_3D, {x, filter, round % 3 == 0 ? TensorId() : noise(b, {3})},
                           {{"padding", upTo(2) - 1},
                            {"stride_d", upTo(3)},
                            {"stride_h", upTo(2)},
                            {"stride_w", upTo(2)},
                            {"dilation_d_factor", upTo(2)},
                            {"dilation_h_factor", upTo(2)},
                            {"dilation_w_factor", upTo(2)},
                            {"fused_activation_function", upTo(4) - 1}}));
            const Model fixed = edited(b.model(), "decompose op:0");
            QVERIFY(distance(b.model(), fixed) < 1e-4);
            if (round % 5 != 0) {
                QCOMPARE(problemsOf(fixedBy(b.model(), "decompose")), "");
            }
        }
    }

    void decomposesAtan2InEveryQuadrantAndAtItsEdges() {
        const std::vector<double> numbers{0, -0.0,   1,    -1,       0.3,       -0.9,
                                          7, -1e-20, 3e30, INFINITY, -INFINITY, NAN};
        std::vector<double> ys;
        std::vector<double> xs;
        for (const double y : numbers) {
            ys.insert(ys.end(), numbers.size(), y);
            xs.insert(xs.end(), numbers.begin(), numbers.end());
        }
        Builder b;
        const Shape shape{std::ssize(xs)};
        b.output(b.add(ATAN2, {b.input("y", FLOAT32, shape), b.input("x", FLOAT32, shape)}));
        const Model fixed = fixedBy(b.model(), "decompose");
        QCOMPARE(problemsOf(fixed), "");
        QVERIFY(distance(b.model(), fixed) < 1e-6);
        QVERIFY(distance(b.model(), fixed,
                         {Array::ofReals(FLOAT32, shape, ys), Array::ofReals(FLOAT32, shape, xs)}) < 1e-6);
    }

    void decomposesAQuantisedHardSwishWithinAStep() {
        for (const TensorType type : {INT8, UINT8}) {
            Builder b;
            const std::int64_t shift = type == INT8 ? 0 : 128;
            b.output(b.add(HARD_SWISH, {b.input("x", type, {2000}, Quantization{{0.04F}, {shift + 5}})}, {},
                           b.tensor("y", type, {2000}, Quantization{{0.021F}, {shift - 108}})));
            const Model fixed = edited(b.model(), "decompose op:0");
            QCOMPARE(problemsOf(fixed), "");
            QCOMPARE(fixed.operatorCount(), 3U);
            QVERIFY(distance(b.model(), fixed) <= 1);
        }
    }

    void foldsAnOperandThatConstantsDecide() {
        Builder b;
        const TensorId doubled =
            b.add(MUL, {b.constant(Array::ofReals(FLOAT32, {2}, {2, 3})), b.scalar(FLOAT32, 2)});
        const TensorId size = b.add(CAST, {doubled}, {{"in_data_type", FLOAT32}, {"out_data_type", INT32}});
        b.output(b.add(RESIZE_BILINEAR, {b.input("x", FLOAT32, {1, 2, 3, 1}), size}, {},
                       b.tensor("y", FLOAT32, {1, 4, 6, 1})));
        const Model fixed = fixedBy(b.model(), "fold");
        QCOMPARE(problemsOf(fixed), "");
        QCOMPARE(fixed.operatorCount(), 1U);
        QCOMPARE(distance(b.model(), fixed), 0.0);
        VERIFY_FAILS(edited(network(), "fold op:0"), "cannot be folded");
    }

    void foldsDensify() {
        Builder b;
        const TensorId sparse = b.weights("w", Array::ofReals(FLOAT32, {2}, {5, 7}));
        b.editor().changeTensor(sparse, [](Tensor& tensor) {
            using enum SparseIndices::Width;
            tensor.shape = {2, 3};
            tensor.sparsity =
                Sparsity{.traversalOrder = {0, 1},
                         .levels = {{.denseSize = 2},
                                    {DimensionType::SPARSE_CSR, 0, {Int32, {0, 1, 2}}, {Int32, {2, 0}}}}};
        });
        b.output(b.add(ADD, {b.input("x", FLOAT32, {2, 3}), b.add(DENSIFY, {sparse})}));
        const Model fixed = fixedBy(b.model(), "fold", Target::Onert);
        QCOMPARE(problemsOf(fixed), "");
        QCOMPARE(runModel(fixed, {Array(FLOAT32, {2, 3})})[0].toDoubles(),
                 (std::vector<double>{0, 0, 5, 7, 0, 0}));
    }

    void makesAGeluOfAnErfWhereverItsHalfIs() {
        for (const double scale : {1.0, 0.5}) {
            Builder b;
            const TensorId x = b.input("x", FLOAT32, {8});
            const TensorId erf = b.tensor("erf", FLOAT32, {8});
            const TensorId argument = b.add(MUL, {x, b.scalar(FLOAT32, std::sqrt(0.5))});
            b.editor().addOperator(
                0, {.code = b.editor().codeFor(CUSTOM, "FlexErf"), .inputs = {argument}, .outputs = {erf}});
            const TensorId gate = b.add(ADD, {erf, b.scalar(FLOAT32, 1)});
            b.output(b.add(MUL, {gate, scale == 1 ? x : b.add(MUL, {x, b.scalar(FLOAT32, scale)})}));
            const Model fixed = edited(b.model(), "to-gelu op:1");
            QCOMPARE(problemsOf(fixed), "");
            QCOMPARE(fixed.operatorCount(), scale == 1 ? 2U : 1U);
            QVERIFY(distance(edited(b.model(), "decompose op:1"), fixed) < 1e-5);
            VERIFY_FAILS(edited(b.model(), "set op:0.inputs[1].values 0.7\nto-gelu op:1"),
                         "not the Erf of a GELU");
        }
    }

    void wrapsNegativeIndices() {
        for (const Opcode opcode : {GATHER, GATHER_ND}) {
            Builder b;
            b.output(b.add(opcode, {b.input("x", FLOAT32, {4, 4}),
                                    b.weights("i", Array::ofIntegers(INT32, {2}, {3, 1}))}));
            const Model negative = edited(b.model(), "set tensor:\"i\".values [-1, -3]");
            QCOMPARE(distance(b.model(), fixedBy(negative, "wrap-indices")), 0.0);
            const Model given = edited(b.model(), "to-input tensor:\"i\"\nwrap-indices op:0");
            const Array x = randomInputs(b.model(), 1)[0];
            QCOMPARE(runModel(given, {x, Array::ofIntegers(INT32, {2}, {-1, 1})}), runModel(b.model(), {x}));
        }
    }

    void widensHybridWeights() {
        Builder b;
        const TensorId weights = b.weights("w", Array::ofIntegers(INT8, {2, 2}, {127, -50, 3, 90}),
                                           Quantization{{0.01F, 0.005F}, {0, 0}});
        b.output(b.add(FULLY_CONNECTED, {b.input("x", FLOAT32, {3, 2}), weights, noise(b, {2})}));
        const Target old = targetNamed("tflite:2.14").value();
        const Model fixed = fixedBy(b.model(), "widen-hybrid", old);
        QCOMPARE(verify(fixed, old).counts().errors, 0U);
        QVERIFY(distance(b.model(), fixed) < 0.02);
    }

    void resizesWhereASizeMustBeKnown() {
        Builder b;
        const TensorId x = b.input("x", FLOAT32, {1, dynamicDim, dynamicDim, 3});
        b.output(b.add(CONV_2D, {x, noise(b, {2, 3, 3, 3}), noise(b, {2})}, {{"padding", Padding::VALID}}));
        const Model fixed = fixedBy(b.model(), "resize");
        QCOMPARE(problemsOf(fixed), "");
        QCOMPARE(distance(fixed, b.model()), 0.0);
    }

    void restoresWhatAMistakeTook_data() {
        QTest::addColumn<QString>("mistake");
        QTest::addColumn<QString>("kind");
        const auto row = [](const char* mistake, const char* kind) {
            QTest::newRow(mistake) << mistake << kind;
        };
        row("set op:4.inputs []", "connect-input");
        row("set op:1.inputs[0] none", "connect-input");
        row("set op:4.outputs []", "connect-output");
        row("to-input op:1.inputs[1]", "recover-values");
        row("set op:1.inputs[1].data none", "recover-values");
        row("set op:0.inputs[0].shape[3] 7", "fit-input");
        row("set op:0.inputs[2].shape [9]", "infer-from-data");
        row("set op:0.inputs[1].type FLOAT16 keep-bytes", "infer-from-data");
    }

    void restoresWhatAMistakeTook() {
        QFETCH(QString, mistake);
        QFETCH(QString, kind);
        const Model fixed = fixedBy(edited(network(), mistake.toStdString()), kind.toStdString());
        QCOMPARE(problemsOf(fixed), "");
        QCOMPARE(distance(network(), fixed), 0.0);
    }

    void doesNotCutOffWhatFedALostOperator() {
        Editor editor(network());
        editor.removeOperator(editor.model().operators(0)[2]);
        const Diagnostic error = verify(editor.model()).diagnostics().at(0);
        QCOMPARE(error.code, nameOf(Code::NEVER_PRODUCED));
        QVERIFY(error.fixes.empty());
        VERIFY_CONTAINS(error.notes.back(), "way out: export the model again");
    }

    void pointsASignatureAtTheTensorBehindAConversion() {
        Builder b;
        b.output(b.add(NEG, {b.input("x", FLOAT32, {2})}), "y");
        const Model right = edited(b.model(), "add-signature \"s\"\ninsert CAST tensor:\"x\"");
        Editor editor(right);
        editor.changeInfo([&](ModelInfo& info) {
            info.signatures[0].inputs[0].tensor = right.op(right.operators(0)[0]).output();
        });
        QVERIFY(equalModels(fixedBy(editor.model(), "point-signature"), right));
    }

    void mostRefusedMistakesReachAcceptance() {
        REQUIRE_CORPUS();
        int refused = 0;
        int safely = 0;
        int byFirst = 0;
        int byAny = 0;
        for (const Row& row : readIndex(corpusPath("mistakes.tsv"))) {
            if (row.at("verdict") == "accept") {
                continue;
            }
            const Verification start = verify(loadModel(corpusPath(row.at("file"))));
            // Those that ran in the model that was spoilt, bar one that the mistake took.
            const std::size_t work =
                std::min(row.at("base") == "-" ? operatorsThatRun(start.model())
                                               : operatorsThatRun(loadModel(corpusPath(row.at("base")))),
                         start.model().operatorCount());
            const bool isSafe = reachesAcceptance(start, work, 0, 0);
            const bool isFirst = isSafe || reachesAcceptance(start, work, 1, 3);
            const bool isAny = isFirst || reachesAcceptance(start, work, SIZE_MAX, 3);
            ++refused;
            safely += isSafe ? 1 : 0;
            byFirst += isFirst ? 1 : 0;
            byAny += isAny ? 1 : 0;
            if (!isAny) {
                qInfo("misses %s %s %s: %s", row.at("file").c_str(), row.at("kind").c_str(),
                      start.diagnostics()[0].code.c_str(), row.at("change").c_str());
            }
        }
        qInfo("of %d refused: %d by safe fixes, %d by first choices, %d by any", refused, safely, byFirst,
              byAny);
        QVERIFY(refused >= 1087 && byAny * 100 >= refused * 85);
    }

    void noFixThrowsWorkAway() {
        REQUIRE_CORPUS();
        // These remove operators whose work is done otherwise.
        const std::set<std::string> replacing{"fold", "store-values", "drop-second-producer", "unroll"};
        int fixes = 0;
        std::string harmful;
        for (const std::string& path : corpusFiles("mistakes", ".circle")) {
            const Verification start = verify(loadModel(path));
            for (const Diagnostic& error : std::span(start.diagnostics()).first(start.counts().errors)) {
                for (const Fix& fix : error.fixes) {
                    ++fixes;
                    const Model fixed = applyLines(start.model(), fix.commands).model;
                    if (!replacing.contains(fix.kind) && verify(fixed).counts().errors == 0 &&
                        operatorsThatRun(fixed) < fixed.operatorCount()) {
                        harmful += path + ' ' + fix.kind + '\n';
                    }
                }
            }
        }
        QVERIFY2(harmful.empty(), harmful.c_str());
        QVERIFY(fixes >= 1300);
    }

    void everyErrorInRealModelsHasAWayOut() {
        REQUIRE_CORPUS();
        int errors = 0;
        for (const auto& [folder, ending] :
             {std::pair("networks", ".circle"), std::pair("published", ".tflite")}) {
            for (const std::string& path : corpusFiles(folder, ending)) {
                const Verification verification = verify(loadModel(path));
                for (const Diagnostic& error :
                     std::span(verification.diagnostics()).first(verification.counts().errors)) {
                    ++errors;
                    QVERIFY2(!error.fixes.empty() || error.notes.back().starts_with(verifier::advicePrefix),
                             path.c_str());
                }
            }
        }
        QVERIFY(errors >= 100);
    }

    void realLoopsAndCompositesKeepTheirValues() {
        REQUIRE_CORPUS();
        const Model loop = loadModel(corpusPath("networks/lstm_while.circle"));
        const Model unrolled = applySafeFixes(verify(loop)).verification.model();
        QCOMPARE(verify(unrolled).counts().errors, 0U);
        QVERIFY(distance(loop, unrolled) < 1e-5);
        for (const std::string name :
             {"aeq_sdpa_composite", "litert_l2_norm_composite", "litert_group_norm_2_groups_op"}) {
            const Model model = loadModel(corpusPath("published/" + name + ".tflite"));
            QCOMPARE(applySafeFixes(verify(model)).verification.counts().errors, 0U);
        }
    }
};

QTEST_GUILESS_MAIN(WaysOutTest)
#include "ways_out_test.moc"

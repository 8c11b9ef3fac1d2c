#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/builder/samples.h"
#include "core/edit/command.h"
#include "core/model/constants.h"
#include "core/verify/groups.h"
#include "core/verify/repair.h"
#include "tests/support/checks.h"
#include "tests/verify/damage.h"
#include "tests/verify/small_models.h"

using namespace circlet;
using namespace circlet::test;

namespace {

using enum TensorType;

/// "error input-type op:3 +1; warning ..." with the number of consequences.
std::string outline(const Model& model, const std::vector<Diagnostic>& diagnostics) {
    std::vector<std::string> parts;
    for (const Diagnostic& diagnostic : diagnostics) {
        const std::size_t count = diagnostic.consequences.size();
        parts.push_back(fmt::format("{} {} {}{}", nameOf(diagnostic.severity), diagnostic.code,
                                    objectName(model, diagnostic.place.object()),
                                    count > 0 ? fmt::format(" +{}", count) : ""));
    }
    return joined(parts, "; ");
}

std::string outline(const Verification& verification) {
    return outline(verification.model(), verification.diagnostics());
}

std::string verdictOf(const std::optional<ImporterStop>& stop) {
    return stop ? nameOf(stop->stage) + (stop->crashes ? " crash" : "") : "accept";
}

struct Mistake {
    const char* script;
    const char* diagnostics;
    /// With assertions, then without.
    const char* verdicts;
    bool isFixedSafely = false;
};

const std::vector<Mistake> mistakes{
    {"", "", "accept, accept", true},
    {"set op:0.stride_w 0", "error option-value op:0", "shape crash, shape crash"},
    {"set op:0.stride_w 2", "error output-shape op:0", "accept, accept"},
    {"set op:0.options none", "error options-table op:0", "import crash, import crash"},
    {"set op:3.options none", "error target-options-table op:3", "import crash, import crash", true},
    {"set tensor:\"conv\".shape 1x4x4x7", "error output-shape op:0 +1", "accept, accept", true},
    {"set tensor:\"y\".shape 1x6", "error output-shape op:4", "validate, validate"},
    {"set tensor:\"y\".type INT32", "error output-type op:4", "type crash, validate"},
    {"cast tensor:\"perm\" INT64", "error target-index-type op:1", "shape crash, accept", true},
    {"cast tensor:\"perm\" FLOAT32", "error input-type op:1", "shape crash, shape", true},
    {"set tensor:\"perm\".shape 1x4", "error input-rank op:1", "accept, accept", true},
    {"to-input tensor:\"perm\"", "error target-constant op:1", "shape, shape"},
    {"set tensor:\"bias\".data none", "error never-produced op:0", "import crash, shape"},
    {"set tensor:\"bias\".data hex:00", "error buffer-size tensor:3", "import crash, accept"},
    {"set op:3.inputs [tensor:\"flat\", tensor:\"matrix\"]", "error target-inputs op:3", "import, import",
     true},
    {"set op:3.inputs[0].shape_signature [1]", "error shape-signature op:2", "import crash, import", true},
    {"set op:3.inputs [tensor:\"planes\", tensor:\"matrix\", none]",
     "error importer-shape op:3 +1; warning dead-operator op:2", "validate, validate", true},
    {"set tensor:\"flat\".name \"conv\"", "warning duplicate-name op:2", "accept, accept", true},
    {"replace op:4 REAL", "error input-type op:4", "import, import"},
};

struct Breakage {
    const char* diagnostics;
    void (*make)(Editor&);
    bool isFixedSafely = false;
};

OpId opAt(const Editor& editor, std::size_t index) {
    return editor.model().operators(0)[index];
}

void quantizeInput(Editor& editor, Quantization quantization) {
    const TensorId id = editor.addTensor(
        0, {.name = "q", .type = INT8, .shape = {2, 3}, .quantization = std::move(quantization)});
    editor.changeSubgraph(0, [&](Subgraph& subgraph) {
        subgraph.inputs.push_back(id);
        subgraph.outputs.push_back(id);
    });
}

const std::vector<Breakage> breakages{
    {"error operator-order op:0", [](Editor& e) { e.moveOperator(opAt(e, 1), opAt(e, 0)); }, true},
    {"error cycle op:0 +2", [](Editor& e) { e.setInput(opAt(e, 0), 0, e.model().op(opAt(e, 1)).output()); }},
    {"error dangling-tensor op:0 +1", [](Editor& e) { e.setInput(opAt(e, 0), 1, TensorId::dangling(99)); }},
    {"error dangling-code op:4",
     [](Editor& e) { e.changeOperator(opAt(e, 4), [](Operator& op) { op.code = CodeId::dangling(99); }); }},
    {"error unknown-operator op:4",
     [](Editor& e) { e.setCode(e.model().op(opAt(e, 4)).code, OperatorCode::of(Opcode{9999})); }},
    {"error custom-code op:4 +1",
     [](Editor& e) { e.setCode(e.model().op(opAt(e, 4)).code, OperatorCode::of(Opcode::CUSTOM)); }},
    {"error not-lowered op:4 +1",
     [](Editor& e) {
         e.setCode(e.model().op(opAt(e, 4)).code, OperatorCode::of(Opcode::CUSTOM, "Unsupported:aten.sort"));
     }},
    {"note unchecked op:4",
     [](Editor& e) { e.setCode(e.model().op(opAt(e, 4)).code, OperatorCode::of(Opcode::CUSTOM, "Vendor")); }},
    {"error multiple-producers op:4", [](Editor& e) { e.addOperator(0, e.model().op(opAt(e, 4))); }, true},
    {"error output-count op:1 +1",
     [](Editor& e) { e.changeOperator(opAt(e, 1), [](Operator& op) { op.outputs.clear(); }); }},
    {"error duplicate-input tensor:0",
     [](Editor& e) { e.changeSubgraph(0, [](Subgraph& s) { s.inputs.push_back(s.inputs[0]); }); }},
    {"error dangling-buffer tensor:0",
     [](Editor& e) {
         e.changeTensor(tensorNamed(e.model(), "x"), [](Tensor& t) { t.buffer = BufferId::dangling(99); });
     },
     true},
    {"error negative-dimension op:3 +1",
     [](Editor& e) { e.changeTensor(tensorNamed(e.model(), "dense"), [](Tensor& t) { t.shape[0] = -1; }); }},
    {"error unknown-type op:3",
     [](Editor& e) {
         e.changeTensor(tensorNamed(e.model(), "dense"), [](Tensor& t) { t.type = TensorType{40}; });
     },
     true},
    {"error signature model",
     [](Editor& e) {
         e.changeInfo([](ModelInfo& info) { info.signatures.push_back({.key = "k", .subgraph = 3}); });
     },
     true},
    {"error target-metadata model; warning metadata model",
     [](Editor& e) {
         const BufferId id = e.addBuffer({.data = Bytes::copyOf(asBytes("\7"))});
         e.changeInfo([&](ModelInfo& info) { info.metadata.push_back({"ONE_op_table", id}); });
     },
     true},
    {"note unused-buffer model", [](Editor& e) { e.addBuffer({.data = Bytes::copyOf(asBytes("left"))}); },
     true},
    {"warning unused-tensor tensor:11", [](Editor& e) { e.addTensor(0, {.name = "left"}); }, true},
    {"error quantization-count tensor:11",
     [](Editor& e) {
         quantizeInput(e, {.scale = {1, 1}, .zeroPoint = {0}});
     },
     true},
    {"error quantization-dimension tensor:11",
     [](Editor& e) {
         quantizeInput(e, {.scale = {1, 1}, .zeroPoint = {0, 0}, .quantizedDimension = 2});
     }},
    {"error zero-point tensor:11", [](Editor& e) { quantizeInput(e, {.scale = {1}, .zeroPoint = {300}}); }},
    {"warning quantization-scale tensor:11",
     [](Editor& e) { quantizeInput(e, {.scale = {0}, .zeroPoint = {0}}); }},
};

} // namespace

class RulesTest : public QObject {
    Q_OBJECT

private slots:
    void aLostStrideIsReadOffTheOutputShape() {
        const Model model = sampleMobileNet({.width = 0.35, .resolution = 32, .classes = 10});
        const auto fixFor = [&](const std::string& edit) {
            return verify(applyScript(model, edit).model).diagnostics().at(0).fixes.at(0).title;
        };
        QCOMPARE(fixFor("set op:0.stride_w 0"), "Set stride_w to 2");
        QCOMPARE(fixFor("set op:1.stride_h -3"), "Set stride_h to 1");
    }

    void judgesOneMistake_data() {
        QTest::addColumn<int>("index");
        for (std::size_t index = 0; index < mistakes.size(); ++index) {
            QTest::newRow(mistakes[index].script) << int(index);
        }
    }

    void judgesOneMistake() {
        QFETCH(int, index);
        const Mistake& mistake = mistakes[std::size_t(index)];
        const Verification result = verify(edited(network(), mistake.script));
        QCOMPARE(outline(result), std::string(mistake.diagnostics));
        QCOMPARE(verdictOf(result.importer().withAssertions) + ", " + verdictOf(result.importer().release),
                 std::string(mistake.verdicts));
        QCOMPARE(outline(applySafeFixes(result).verification).empty(), mistake.isFixedSafely);
    }

    void judgesOneBreakage_data() {
        QTest::addColumn<int>("index");
        for (std::size_t index = 0; index < breakages.size(); ++index) {
            QTest::newRow(breakages[index].diagnostics) << int(index);
        }
    }

    void judgesOneBreakage() {
        QFETCH(int, index);
        const Breakage& breakage = breakages[std::size_t(index)];
        Editor editor(network());
        breakage.make(editor);
        const Verification result = verify(editor.model());
        QCOMPARE(outline(result), std::string(breakage.diagnostics));
        QCOMPARE(outline(applySafeFixes(result).verification).empty(), breakage.isFixedSafely);
    }

    void judgesCalls() {
        QCOMPARE(outline(verify(branching())), std::string());
        QCOMPARE(outline(verify(edited(branching(), "set op:0.then_subgraph_index 3"))),
                 std::string("error subgraph-index op:0"));
        VERIFY_CONTAINS(outline(verify(edited(branching(), "set op:0.else_subgraph_index 0"))),
                        "error subgraph-recursion op:0");
        QCOMPARE(outline(verify(Model())), std::string("error no-subgraph model"));
    }

    void doubtsAScalarParameterOnlyWhereItCannotBeOne() {
        const Model scalar =
            edited(branching(), "set sg:1/tensor:0.shape []\nset sg:1/tensor:0.has_rank false");
        VERIFY_CONTAINS(outline(verify(scalar, Target::None)), "error output-shape sg:1/op:0");
        QCOMPARE(
            outline(verify(edited(scalar, "replace sg:1/op:0 SOFTMAX\nset sg:1/op:0.outputs[0].shape [2]"),
                           Target::None)),
            std::string());
    }

    void keepsIndependentNeighboursApart() {
        const Model model =
            edited(network(), "set tensor:\"conv\".shape 1x4x4x7\nset tensor:\"perm\".values [0, 3, 3, 2]");
        QCOMPARE(outline(verify(model, Target::None)),
                 std::string("error output-shape op:0; error input-value op:1"));
    }

    void blamesTheOperatorThatLosesAShape() {
        const Verification result = verify(computedShape());
        QCOMPARE(outline(result), std::string("error importer-shape op:1 +1"));
        QCOMPARE(outline(verify(computedShape(), Target::None)), std::string());
        QCOMPARE(
            matchImporterLog(result, "x: /src/a.cpp:9: f(): Assertion `ifm_shape.dim(1).known()' failed."),
            std::vector<std::size_t>{0});
        QVERIFY(matchImporterLog(result, "Error: Invalid operator: ADD").empty());
        QCOMPARE(outline(applySafeFixes(result).verification), std::string("warning unused-input tensor:0"));
    }

    void tellsLogsFromQueries() {
        QVERIFY(looksLikeImporterLog("Segmentation fault (core dumped)"));
        QVERIFY(!looksLikeImporterLog("type:CONV_2D assertion"));
    }

    void knowsEachTarget() {
        const Model unbiased = edited(network(), "set op:0.inputs [tensor:\"x\", tensor:\"filter\", none]");
        QCOMPARE(outline(verify(unbiased, Target::LuciInterpreter)), std::string());
        const Verification onert = verify(unbiased, Target::Onert);
        QCOMPARE(outline(onert), std::string("error target-inputs op:0"));
        const Model fixed = applySafeFixes(onert).verification.model();
        QCOMPARE(readConstant(fixed, fixed.op(fixed.operators(0)[0]).input(2)), Array(FLOAT32, {3}));

        const Model normalized = edited(network(), "replace op:4 RMS_NORM");
        QCOMPARE(outline(verify(normalized, Target::Luci)), std::string());
        QCOMPARE(outline(verify(normalized, Target::Tflite)), std::string("error target-operator op:4"));
        QCOMPARE(outline(verify(normalized, Target::OnertMicro)), std::string("error target-operator op:4"));
        QCOMPARE(outline(verify(normalized, Target::LuciInterpreter)),
                 std::string("error target-shape op:4"));
    }

    void knowsWhatTfliteCannotDivideOrSlice() {
        for (const Opcode opcode : {Opcode::DIV, Opcode::FLOOR_DIV}) {
            for (const TensorType type : {INT32, INT64}) {
                Builder b;
                b.output(b.add(opcode, {b.input("x", type, {2}), b.input("y", type, {2})}));
                QCOMPARE(outline(verify(b.finish(), Target::Tflite)),
                         std::string(type == INT64 ? "error target-type op:0" : ""));
            }
        }
        for (const std::size_t rank : {5U, 6U}) {
            Builder b;
            const Shape ones(rank, 1);
            b.output(b.add(Opcode::SLICE,
                           {b.input("x", FLOAT32, Shape(rank, 2)), b.integers(ones), b.integers(ones)}));
            QCOMPARE(outline(verify(b.finish(), Target::Tflite)),
                     std::string(rank == 6 ? "error target-shape op:0" : ""));
        }
    }

    void warnsOfADroppedOption() {
        Builder b;
        b.output(b.add(Opcode::GATHER, {b.input("table", FLOAT32, {2, 5}), b.input("rows", INT32, {2, 3})},
                       {{"axis", 1}, {"batch_dims", 1}}));
        const Model model = b.finish();
        QCOMPARE(outline(verify(model, Target::Onert)), std::string("warning option-dropped op:0"));
        QCOMPARE(outline(verify(model, Target::Luci)),
                 std::string("error importer-shape op:0; warning option-dropped op:0"));
        QCOMPARE(outline(verify(model, Target::Tflite)), std::string());
    }

    void quantisesAZeroBias() {
        const Model model =
            sampleMobileNet({.width = 0.25, .resolution = 32, .classes = 4, .quantized = true});
        const Verification unbiased = verify(edited(model, "remove-input op:0.bias"), Target::Tflite);
        QCOMPARE(unbiased.counts().errors, std::size_t{1});
        QCOMPARE(outline(applySafeFixes(unbiased).verification), std::string());
    }

    void fixesLikeProblemsTogether() {
        const Verification result =
            verify(edited(sampleTransformer(200), "cast ops(type:TRANSPOSE).perm INT64"));
        const auto groups = groupAlike(result.model(), result.diagnostics());
        QCOMPARE(groups.size(), std::size_t{1});
        QVERIFY(groups[0].size() > 3);
        QCOMPARE(outline(applyFix(result, groups[0], 0).verification), std::string());
    }

    void repairsTheBrokenSample() {
        const Verification result = verify(sampleBrokenModel());
        QCOMPARE(outline(result),
                 std::string(
                     "error input-type op:3; error target-index-type op:6 +1; error output-shape op:7 +1"));
        const Repair repair = applySafeFixes(result);
        QCOMPARE(repair.verification.status(), std::string("ONE's importer will take this model"));
    }

    void tellsAddedErrorsFromOldOnes() {
        const auto added = [](const Model& before, const char* script) {
            const Model after = edited(before, script);
            return outline(after, addedErrors(before, after));
        };
        const Model stale = edited(network(), "set tensor:\"conv\".shape 1x4x4x7");
        QCOMPARE(outline(stale, blockingErrors(stale)), std::string("error output-shape op:0 +1"));
        QCOMPARE(added(stale, "set tensor:\"y\".name \"z\""), std::string());
        QCOMPARE(added(stale, "cast tensor:\"perm\" INT64"), std::string());
        QCOMPARE(added(stale, "set op:0.stride_w 0"), std::string("error option-value op:0"));
        QCOMPARE(added(edited(stale, "set op:0.stride_w 0"), "set op:0.stride_w 1"), std::string());
    }

    void findsNonFiniteWeightsOnRequest() {
        const Model model =
            edited(network(), "set tensor:\"matrix\".values[7] nan\nset tensor:\"matrix\".values[9] -inf");
        QCOMPARE(outline(verify(model)), std::string());
        const std::vector<Diagnostic> found = checkWeights(model);
        QCOMPARE(found.size(), std::size_t{1});
        VERIFY_CONTAINS(found[0].message, "1 NaN and 1 infinity, the first at element 7");
    }

    void float16ConstantsAreCountedAgainAfterEdits() {
        Builder b;
        const TensorId rows = b.input("rows", INT32, {2});
        for (const char* name : {"first", "second"}) {
            b.output(b.add(Opcode::GATHER, {b.weights(name, Array(FLOAT16, {4})), rows}));
        }
        Verification verification = verify(b.finish(), Target::Luci);
        const auto afterEdit = [&](const char* line) {
            const Model edited = applyScript(verification.model(), line).model;
            verification = verify(verification, edited, changesBetween(verification.model(), edited));
            const auto found =
                std::ranges::find(verification.diagnostics(), "target-type", &Diagnostic::code);
            return found == verification.diagnostics().end() ? "none" : found->message;
        };
        VERIFY_CONTAINS(afterEdit("set op:0.axis -1"), "\"first\" is a FLOAT16 constant, the first of 2");
        VERIFY_CONTAINS(afterEdit("set op:0.inputs[0].type FLOAT32"), "\"second\" is a FLOAT16 constant;");
        QCOMPARE(afterEdit("set op:1.inputs[0].type FLOAT32"), "none");
        QCOMPARE(afterEdit("set op:1.axis -1"), "none");
        VERIFY_CONTAINS(afterEdit("set op:1.inputs[0].type FLOAT16"), "\"second\" is a FLOAT16 constant;");
    }

    void followingEditsEqualsStartingAfresh() {
        std::uint32_t seed = 0;
        for (const Model& model :
             {network(), computedShape(), branching(), sampleBrokenModel(), sampleTransformer(1)}) {
            for (int round = 0; round < 24; ++round) {
                const Target target = round % 2 == 0
                                          ? Target::Luci
                                          : allTargets()[std::size_t(round / 2) % allTargets().size()];
                QCOMPARE(followRandomEdits(model, target, ++seed, 30), std::string());
            }
        }
    }
};

QTEST_GUILESS_MAIN(RulesTest)
#include "rules_test.moc"

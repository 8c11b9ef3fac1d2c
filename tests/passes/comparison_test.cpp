// Two models against each other, and a model against a recording, on graphs written as text.
#include "core/analysis/compare_values.h"
#include "core/analysis/drift.h"
#include "core/edit/custom_options.h"
#include "core/model/constants.h"
#include "core/run/inputs.h"
#include "tests/passes/graph_text.h"
#include "tests/support/checks.h"

#include <fmt/core.h>

using namespace circlet;
using namespace circlet::test;

namespace {

Model withSecondSignature(const Model& model, Opcode opcode) {
    Editor editor(model);
    const int second = editor.addSubgraph();
    const TensorId in = editor.addTensor(second, {.name = "in", .shape = {8}});
    const TensorId out = editor.addTensor(second, {.name = "out", .shape = {8}});
    editor.addOperator(second, {.code = editor.codeFor(opcode), .inputs = {in}, .outputs = {out}});
    editor.setSubgraph(second, {"second", {in}, {out}});
    editor.changeInfo([&](ModelInfo& info) {
        info.signatures = {{"decode", second, {{"in", in}}, {{"out", out}}}};
    });
    return editor.model();
}

Model quantizedChain(double factor, const std::string& end = "y = DEQUANTIZE d") {
    return graphOf(
        fmt::format("x 200; m = MUL x {}; q = QUANTIZE m @0.01; a = ADD q q @0.02; b = SUB a q @0.004; "
                    "d = RELU b @0.004; {}; out y",
                    factor, end));
}

/// "+ABS(~NEG ~model) ~ADD": each edit, with its consequences in brackets.
std::string foldedOutline(const Model& a, const Model& b) {
    const ModelDiff diff = diffModels(a, b);
    const auto text = [&](DiffEntry entry) -> std::string {
        if (entry.inModel) {
            return "~model";
        }
        const OperatorDifference& each = diff.operators[entry.index];
        return each.inB.valid() ? (each.inA.valid() ? "~" : "+") + b.typeName(each.inB)
                                : "-" + a.typeName(each.inA);
    };
    std::string outline;
    for (const FoldedEntry& edit : diff.folded()) {
        outline += (outline.empty() ? "" : " ") + text(edit.entry);
        for (const DiffEntry& entry : edit.consequences) {
            outline += (&entry == edit.consequences.data() ? "(" : " ") + text(entry);
        }
        outline += edit.consequences.empty() ? "" : ")";
    }
    return outline;
}

Judgement againstRecording(
    const Model& model, const Model& recorder, const std::function<void(Array&)>& spoil = [](Array&) {}) {
    const EntryPoint entry = EntryPoint::ofSubgraph(model);
    const std::vector<Array> inputs = randomInputs(model, 0);
    std::vector<Array> recorded = runModel(recorder, inputs, {.referenceKernels = true});
    spoil(recorded[0]);
    return judgeAgainstRecording({model, entry, inputs, runModel(model, inputs), recorded}).at(0).judgement;
}

} // namespace

class ComparisonTest : public QObject {
    Q_OBJECT

private slots:
    void everySignatureIsCompared() {
        const Model main = graphOf("x 8; y = ABS x; out y");
        const Model a = withSecondSignature(main, Opcode::SIN);
        QCOMPARE(compareValues(a, a).outputs.size(), 2U);
        const Model b = withSecondSignature(main, Opcode::COS);
        VERIFY_CONTAINS(compareValues(a, b).judgement.reason, "signature \"decode\", output \"out\"");
        QVERIFY(compareValues(a, b, {.subgraph = 0}).outputsAgree());
        QVERIFY(!compareValues(a, b, {.signature = "decode"}).outputsAgree());
        VERIFY_CONTAINS(compareValues(a, main).judgement.reason, "the second model lacks");
        QCOMPARE(compareValues(a, withSecondSignature(main, Opcode::STABLEHLO_ABS)).judgement.agreement,
                 Agreement::Unsure);
    }

    void inputsAndOutputsPairByNameBeforePosition() {
        const Model a = graphOf("p 8; q 8; s = SUB p q; t = MUL p q; out s t");
        const ValueComparison reordered =
            compareValues(a, graphOf("q 8; p 8; s = SUB p q; t = MUL p q; out t s"));
        QVERIFY(reordered.outputsAgree());
        QCOMPARE(reordered.notes.size(), 2U);
        QVERIFY(compareValues(a, graphOf("i 8; j 8; k = SUB i j; l = MUL i j; out k l")).outputsAgree());
        QVERIFY(!compareValues(a, graphOf("p 8; q 8; t = SUB p q; s = MUL p q; out t s")).outputsAgree());
        VERIFY_CONTAINS(compareValues(a, graphOf("p 8; q 8; s = SUB p q; out s")).judgement.reason,
                        "lacks the output \"t\"");
    }

    void aSignaturesNamesComeFirst() {
        const Model model = graphOf("x 8; s = SIN x; c = COS x; out s c");
        const auto named = [&](const char* first, const char* second) {
            const Subgraph main = model.subgraph(0);
            Editor editor(model);
            editor.changeInfo([&](ModelInfo& info) {
                info.signatures = {{"run",
                                    0,
                                    {{"x", main.inputs[0]}},
                                    {{first, main.outputs[0]}, {second, main.outputs[1]}}}};
            });
            return editor.model();
        };
        QVERIFY(!compareValues(named("a", "b"), named("b", "a")).outputsAgree());
    }

    void aDynamicDimensionIsComparedAtTwoSizes() {
        const ValueComparison values =
            compareValues(graphOf("x ?x4; y = SUM x [0]; out y"), graphOf("x ?x4; y = MEAN x [0]; out y"));
        VERIFY_CONTAINS(values.judgement.reason, "with an input of 3×4");
    }

    void everyOperatorIsRankedAndTheCrushingQuantizeLeads() {
        const Model real =
            graphOf("x 16x4; s = LOGISTIC x; b = MUL x 500; y = CONCATENATION b s axis=1; out y");
        const Model crushed = graphOf(
            "x 16x4; q = QUANTIZE x @0.008; s = LOGISTIC q @0.008; r = QUANTIZE s @4; "
            "b = MUL x 500; c = QUANTIZE b @4; j = CONCATENATION c r axis=1 @4; y = DEQUANTIZE j; out y");
        const ValueComparison values = compareValues(real, crushed, {.ownErrors = true});
        QCOMPARE(values.judgement.agreement, Agreement::Differs);
        QVERIFY(values.unranked.empty());
        QCOMPARE(std::string(crushed.name(values.rankedByOwnError().at(0)->op)), "r");
        QVERIFY(compareValues(crushed, real, {.ownErrors = true}).unranked.empty());
        QCOMPARE(againstRecording(crushed, real).agreement, Agreement::Differs);
    }

    void anOperatorWithStateIsRanked() {
        Editor editor(graphOf("x 1x3; w 2x3 ~; r 2x2 ~; b 2 ~; h 1x2; y = RNN x w r b h; out y"));
        const TensorId state = editor.model().subgraph(0).inputs[1];
        editor.changeSubgraph(0, [](Subgraph& main) { main.inputs.pop_back(); });
        editor.changeTensor(state, [](Tensor& tensor) { tensor.isVariable = true; });
        const Model a = editor.model();
        // The recurrent weights meet a state of zeros in the first call.
        writeConstant(editor, a.op(a.operators(0)[0]).input(2),
                      Array::filled(TensorType::FLOAT32, {2, 2}, 3));
        const ValueComparison values = compareValues(a, editor.model(), {.ownErrors = true});
        QVERIFY(values.unranked.empty());
        VERIFY_CONTAINS(values.judgement.reason, "in a second call");
    }

    void driftIsJudgedOperatorByOperator() {
        const ValueComparison drifted =
            compareValues(quantizedChain(0.3), quantizedChain(0.30002), {.randomSamples = 20});
        QCOMPARE(drifted.judgement.agreement, Agreement::ByOperator);
        VERIFY_CONTAINS(drifted.verdict(), "operator by operator");
        QCOMPARE(compareValues(quantizedChain(0.3), quantizedChain(0.32)).judgement.agreement,
                 Agreement::Differs);
    }

    void aRecordingCannotConfirmDrift() {
        const Model model = quantizedChain(0.3);
        QVERIFY(againstRecording(model, model).agrees());
        const auto moved = [&](double by) {
            return againstRecording(model, model, [=](Array& y) { y.setReal(0, y.real(0) + by); }).agreement;
        };
        QCOMPARE(moved(3 * 0.004), Agreement::Unsure);
        QCOMPARE(moved(30 * 0.004), Agreement::Differs);
        const std::string end = "e = DEQUANTIZE d; y = MUL e ";
        QCOMPARE(againstRecording(quantizedChain(0.3, end + "100"), quantizedChain(0.3, end + "1")).agreement,
                 Agreement::Differs);
    }

    void aRecordingWithInnerTensorsSettlesDrift() {
        const Model model = quantizedChain(0.3);
        const EntryPoint entry = EntryPoint::ofSubgraph(model);
        const auto against = [&](double factor, std::uint64_t seed) {
            const std::vector<Array> inputs = randomInputs(model, seed);
            // Built alike, so its tensors have the same ids.
            const RunResult recorded = Interpreter(quantizedChain(factor), {.keepTensors = true}).run(inputs);
            return judgeAgainstRecording({model,
                                          entry,
                                          inputs,
                                          runModel(model, inputs),
                                          recorded.outputs,
                                          {},
                                          {},
                                          recorded.tensors})
                .at(0)
                .judgement;
        };
        Judgement worst;
        for (std::uint64_t seed = 0; seed < 20; ++seed) {
            worst.add(against(0.30002, seed));
        }
        QCOMPARE(worst.agreement, Agreement::ByOperator);
        VERIFY_CONTAINS(against(0.31, 0).reason, "op:0 MUL is the first to differ");
    }

    void consequencesFoldUnderTheirEdit() {
        const auto network = [](const char* size, const char* stride, const char* last) {
            return graphOf(fmt::format(
                "x 1x{0}x{0}x2; w 2x1x1x2 ~; c = CONV_2D x w - stride_w={1}; r = RELU c; t = TANH r; "
                "y = ADD t t act={2}; out y",
                size, stride, last));
        };
        const Model a = network("8", "1", "NONE");
        QCOMPARE(foldedOutline(a, network("8", "2", "NONE")), "~CONV_2D(~RELU ~TANH ~ADD)");
        QCOMPARE(foldedOutline(a, network("6", "1", "NONE")), "~model(~CONV_2D ~RELU ~TANH ~ADD)");
        QCOMPARE(foldedOutline(a, network("8", "2", "RELU")), "~CONV_2D(~RELU ~TANH) ~ADD");
        const Model plain = graphOf("x 8; a = ABS x; y = NEG a; out y");
        const Model longer = graphOf("x 8; a = ABS x; s = SIN a; y = NEG s; out y");
        QCOMPARE(foldedOutline(plain, longer), "+SIN(~NEG)");
        QCOMPARE(foldedOutline(longer, plain), "-SIN(~NEG)");
        QCOMPARE(foldedOutline(plain, graphOf("x 8; a = ABS x; y = NEG a; z = SIN y; out z")),
                 "+SIN(~model)");
    }

    void customOptionsShowByKey() {
        const auto custom = [](const char* options) {
            Editor editor(graphOf("x 8; y = Mystery x; out y"));
            editor.changeOperator(editor.model().operators(0)[0], [&](Operator& op) {
                op.rare = OperatorExtras{.customOptions = {encodeCustomOptions(parseOption(options))}};
            });
            return editor.model();
        };
        const ModelDiff diff = diffModels(custom("{gain: 0.5, same: 1, gone: true}"),
                                          custom("{gain: \"0,7\", same: 1, deep: {a: 2}}"));
        std::string text;
        for (const FieldChange& change : diff.operators.at(0).changes) {
            text += fmt::format("{}: {} -> {}; ", change.field, change.before, change.after);
        }
        QCOMPARE(text, "custom_options.deep.a: absent -> 2; custom_options.gain: 0.5 -> \"0,7\"; "
                       "custom_options.gone: true -> absent; ");
    }
};

QTEST_GUILESS_MAIN(ComparisonTest)
#include "comparison_test.moc"

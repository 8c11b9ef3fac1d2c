// What the driver promises whatever the passes: checks, roll-back, scope, bounds and provenance.

#include "core/analysis/agreement.h"
#include "core/builder/samples.h"
#include "core/passes/rewriter.h"
#include "core/run/inputs.h"
#include "tests/passes/graph_text.h"
#include "tests/support/checks.h"

#include <set>

using namespace circlet;
using namespace circlet::test;

namespace {

constexpr const char* twoBlocks = "x 9; a = ADD x x; r = RELU a; m = MUL r x; y = RELU6 m; out y";

void makeWrong(passes::Rewriter& rewriter, OpId id) {
    if (rewriter.opcode(id) == Opcode::MUL) {
        rewriter.note(id, "becomes a sum");
        rewriter.replace(id, Opcode::ADD, rewriter.model().op(id).inputs);
    }
}

void makeInvalid(passes::Rewriter& rewriter, OpId id) {
    if (rewriter.opcode(id) == Opcode::MUL) {
        rewriter.note(id, "loses an input");
        rewriter.replace(id, Opcode::ADD, {rewriter.input(id)});
    }
}

void goInCircles(passes::Rewriter& rewriter, OpId id) {
    rewriter.note(id, "again");
    rewriter.setInput(id, 0, rewriter.input(id));
}

/// Right while the dimension that is summed over has its stored size of 1.
void sumAsMean(passes::Rewriter& rewriter, OpId id) {
    if (rewriter.opcode(id) == Opcode::SUM) {
        rewriter.note(id, "becomes a mean");
        rewriter.replace(id, Opcode::MEAN, rewriter.model().op(id).inputs);
    }
}

Optimization withFaultyPass(const Pass& faulty) {
    return optimize(graphOf(twoBlocks), {.passes = {&faulty, passesNamed({"fuse-activations"})[0]}});
}

std::set<std::string> originsOf(const Model& model) {
    std::set<std::string> nodes;
    for (const OpId id : model.operators(0)) {
        for (const auto& origin : model.op(id).origins) {
            nodes.insert(origin->node);
        }
    }
    return nodes;
}

} // namespace

class DriverTest : public QObject {
    Q_OBJECT

private slots:
    void aMadeUpSizeAfterDataIsNotBakedIn() {
        Builder b;
        const TensorId found = b.add(Opcode::WHERE, {b.input("x", TensorType::BOOL, {6})});
        const TensorId negated = b.add(Opcode::NEG, {found});
        b.output(b.add(Opcode::NEG, {b.add(Opcode::SHAPE, {negated})}));
        for (const TensorId id : {found, negated}) {
            b.editor().changeTensor(id, [](Tensor& tensor) { tensor.setDims({1, 1}); });
        }
        const Optimization result = optimize(b.model(), {.target = Target::Luci, .compare = false});
        QCOMPARE(operatorsOf(result.model), "WHERE NEG SHAPE NEG");
    }

    void aFaultyPassIsRolledBackAndNamed() {
        for (const auto& [pattern, reason] :
             {std::pair{&makeWrong, "rolled back: output \"y\" moved by"},
              {&makeInvalid, "rolled back: it adds an error: ADD has 1 input"},
              {&goInCircles, "rolled back: it was still rewriting"}}) {
            const Pass faulty{.name = "faulty", .pattern = pattern};
            const Optimization result = withFaultyPass(faulty);
            QCOMPARE(operatorsOf(result.model), "ADD+RELU MUL+RELU6");
            QVERIFY(result.summaries.back().pass == &faulty && result.summaries.back().rolledBack);
            VERIFY_CONTAINS(result.summaries.back().check, reason);
        }
    }

    void aPassThatIsRightAtOneSizeIsRolledBack() {
        const Pass faulty{.name = "faulty", .pattern = sumAsMean};
        for (const bool atEnd : {false, true}) {
            for (const char* graph : {"x ?x4; y = SUM x [0]; out y", "x ?x?x4; y = SUM x [1]; out y",
                                      "x 1x?x?x1; p = MAX_POOL_2D x filter_width=9 filter_height=9 "
                                      "padding=VALID; y = SUM p [1]; out y"}) {
                const Optimization result =
                    optimize(graphOf(graph), {.passes = {&faulty}, .compareAtEnd = atEnd});
                VERIFY_CONTAINS(result.summaries.back().check, "rolled back: output \"y\" moved");
            }
        }
    }

    void saysWhenOnlyOneSizeRuns() {
        const Optimization result =
            optimize(graphOf("x ?x4; r = RESHAPE x [4]; a = ADD r r; y = RELU a; out y"));
        VERIFY_CONTAINS(result.notes.at(0), "one size only");
    }

    void noStoredSizeIsBakedInAfterADynamicOne_data() {
        QTest::addColumn<std::string>("graph");
        const auto add = [](const char* name, const char* graph) {
            QTest::newRow(name) << "x 1x?x?x2; t = TANH x; " + std::string(graph) +
                                       "; z = ADD y y; o = RELU z; out o";
        };
        add("shape", "s = SHAPE t; g = GATHER s [1]s; y = ADD g g");
        add("fill", "s = SHAPE t; f = FILL s 1.5; u = SHAPE f; y = ADD u u");
        add("reshapes", "a = RESHAPE t [-1,2]; y = RESHAPE a [2,-1]");
        add("transpose", "y = TRANSPOSE t [0,2,1,3]");
        add("slice", "y = SLICE t [0,0,0,0] [1,1,1,2]");
        add("strided slice", "y = STRIDED_SLICE t [0,0,0,0] [1,1,1,2] [1,1,1,1]");
        add("padding", "w 2x3x3x2 ~; p = PAD t [0,0|1,1|1,1|0,0]; y = CONV_2D p w - padding=VALID stride_w=2 "
                       "stride_h=2");
    }

    void noStoredSizeIsBakedInAfterADynamicOne() {
        QFETCH(std::string, graph);
        const bool givesIntegers =
            graph.find("SHAPE t") != std::string::npos && graph.find("RESHAPE") == std::string::npos;
        const Model model = withoutInnerSignatures(
            graphOf(givesIntegers ? graph.substr(0, graph.find("; z =")) + "; out y" : graph));
        // Without the comparison, which would roll a wrong step back.
        const Model result = optimize(model, {.target = Target::Luci, .compare = false}).model;
        const std::vector<Array> inputs = randomInputs(graphOf("x 1x4x6x2; out x"), 0);
        QCOMPARE(judgeValues({runModel(model, inputs).at(0)}, {runModel(result, inputs).at(0)}).reason, "");
        QVERIFY(givesIntegers || operatorsOf(result).ends_with("ADD+RELU"));
        const TensorId output = model.subgraph(0).outputs[0];
        QVERIFY(result.tensor(output) == model.tensor(output));
    }

    void lookingAheadInALargeModelChangesNothing() {
        const Model model = sampleTransformer(7000);
        const Model together = optimize(model, {.target = Target::Luci, .compare = false}).model;
        Model inTurn = model;
        for (const Pass* pass : OptimizeOptions().passes) {
            inTurn = optimize(inTurn, {.passes = {pass}, .target = Target::Luci, .compare = false}).model;
        }
        QVERIFY(together.operatorCount() < model.operatorCount());
        QCOMPARE(firstDifference(together, inTurn).value_or(""), "");
    }

    void saysWhenItCannotCompare() {
        const Optimization result = optimize(graphOf("x 9; c = Mystery x; a = ADD c c; y = RELU a; out y"));
        QCOMPARE(operatorsOf(result.model), "Mystery ADD+RELU");
        VERIFY_CONTAINS(result.notCompared, "Mystery");
        QCOMPARE(result.summaries.back().check, "verified, not compared");
    }

    void keepsToTheSelection() {
        const Model model = graphOf(twoBlocks);
        const IdList<OpId> ids = model.operators(0);
        QCOMPARE(operatorsOf(optimize(model, {.selection = std::vector{ids[1], ids[2], ids[3]}}).model),
                 "ADD RELU MUL+RELU6");
    }

    void worksAroundErrors() {
        Editor editor(graphOf(twoBlocks));
        editor.setInput(editor.model().operators(0)[0], 1, TensorId::dangling(99));
        const Optimization result = optimize(editor.model());
        QCOMPARE(operatorsOf(result.model), "ADD RELU MUL+RELU6");
        VERIFY_CONTAINS(result.notes.at(0), "Left alone because of errors: 1 operator");
    }

    void keepsOriginsNamesAndSignatures() {
        Editor editor(graphOf("x 1x5x5x3; w 4x3x3x3 ~; s 4x1x1 ~; c = CONV_2D x w; t = TRANSPOSE c "
                              "[0,3,1,2]; m = MUL t s; r = RELU m; y = TRANSPOSE r [0,2,3,1]; out y"));
        const Subgraph main = editor.model().subgraph(0);
        editor.changeInfo([&](ModelInfo& info) {
            info.signatures = {{"run", 0, {{"in", main.inputs[0]}}, {{"out", main.outputs[0]}}}};
        });
        const Model model = optimize(editor.model()).model;
        QCOMPARE(operatorsOf(model), "CONV_2D+RELU");
        QVERIFY(originsOf(model) == originsOf(editor.model()));
        QVERIFY(model.subgraph(0) == main && model.info() == editor.model().info());
        QCOMPARE(model.tensor(main.outputs[0]).name, "y");
    }

    void canBeCancelled() {
        const Progress progress = Progress::cancellable();
        progress.cancel();
        QVERIFY_THROWS_EXCEPTION(Cancelled, optimize(graphOf(twoBlocks), {.progress = progress}));
    }

    void namesMeanPassesOrPresets() {
        QCOMPARE(passesNamed({"ALL", "channels-last-interface"}).size(), allPasses().size());
        QVERIFY(passesNamed({"fusion", "layout", "cleanup"}) == passesNamed({"default"}));
        VERIFY_FAILS(passesNamed({"fuse"}), "there is no pass or preset \"fuse\"");
    }
};

QTEST_GUILESS_MAIN(DriverTest)
#include "driver_test.moc"

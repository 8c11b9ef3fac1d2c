// What makes a fix safe, the search for the option that explains a shape, and fix lines run one after
// another.
#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/builder/samples.h"
#include "core/edit/command.h"
#include "core/formats/model_file.h"
#include "core/verify/repair.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "tests/verify/spoiled_options.h"

#include <fmt/format.h>

using namespace circlet;
using namespace circlet::test;

namespace {

using enum TensorType;

/// op:0 PAD, op:1 CONV_2D "conv", op:2 MAX_POOL_2D, op:3 TRANSPOSE, op:4 STRIDED_SLICE, op:5 and op:6 SPLIT
/// and CONCATENATION, op:7 SPACE_TO_DEPTH, op:8 MEAN, op:9 RELU "y". The MEAN hides a change of size from the
/// output.
Model network() {
    Builder b;
    const auto own = [&](const Shape& shape, const Shape& values) {
        return b.weights({}, Array::ofIntegers(INT32, shape, values));
    };
    TensorId x =
        b.add(Opcode::PAD, {b.input("x", FLOAT32, {1, 22, 30, 2}), own({4, 2}, {0, 0, 1, 1, 1, 1, 0, 0})});
    x = b.add(Opcode::CONV_2D,
              {x, b.weights("filter", Array::filled(FLOAT32, {6, 3, 3, 2}, 0.5)),
               b.weights("bias", Array(FLOAT32, {6}))},
              {{"stride_h", 2}, {"stride_w", 2}, {"padding", Padding::SAME}},
              b.tensor("conv", FLOAT32, {1, 12, 16, 6}));
    x = b.add(Opcode::MAX_POOL_2D, {x},
              {{"filter_height", 3},
               {"filter_width", 3},
               {"stride_h", 1},
               {"stride_w", 1},
               {"padding", Padding::VALID}});
    x = b.add(Opcode::TRANSPOSE, {x, own({4}, {0, 2, 1, 3})});
    x = b.add(Opcode::STRIDED_SLICE,
              {x, own({4}, {0, 1, 2, 0}), own({4}, {1, 13, 0, 6}), own({4}, {1, 1, 1, 1})},
              {{"end_mask", 4}});
    x = b.add(Opcode::CONCATENATION, b.addMany(Opcode::SPLIT, {own({}, {3}), x}, {{"num_splits", 2}}),
              {{"axis", 1}});
    x = b.add(Opcode::SPACE_TO_DEPTH, {x}, {{"block_size", 2}});
    b.output(b.add(Opcode::RELU, {b.add(Opcode::MEAN, {x, own({2}, {1, 2})})}), "y");
    return b.finish();
}

Model edited(const Model& model, const std::string& script) {
    return applyScript(model, script, {.followShapes = false}).model;
}

/// The titles of the first diagnostic's fixes, with a star on a safe one.
std::string offers(const Model& model, const std::string& script) {
    const Verification verification = verify(edited(model, script), Target::None);
    std::vector<std::string> titles;
    for (const Fix& fix : verification.diagnostics().at(0).fixes) {
        titles.push_back((fix.safe ? "*" : "") + fix.title.substr(0, fix.title.find(", which")));
    }
    return joined(titles, "; ");
}

Model withoutNames(const Model& model) {
    Editor editor(model);
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const TensorId id : model.tensors(subgraph)) {
            editor.changeTensor(id, [](Tensor& tensor) { tensor.name.clear(); });
        }
    }
    return editor.model();
}

/// Adds problems whose fixes renumber operators and tensors.
Model disordered(const Model& model) {
    Editor editor(model);
    if (model.hasSubgraph(0) && model.operators(0).size() > 1) {
        editor.moveOperator(model.operators(0).back(), model.operators(0).front());
        editor.addTensor(0, {.name = "left over"});
    }
    return editor.model();
}

bool hasProblem(const Verification& verification, const Diagnostic& problem) {
    return std::ranges::any_of(verification.diagnostics(), [&](const Diagnostic& other) {
        return other.message == problem.message && other.place == problem.place;
    });
}

/// Runs the first fix of each diagnostic in one script. Empty if that removes all their problems.
std::string whyScriptFails(const Verification& verification, int& longScripts) {
    std::vector<std::string> lines;
    int fixes = 0;
    for (const Diagnostic& problem : verification.diagnostics()) {
        if (!problem.fixes.empty()) {
            std::ranges::copy(problem.fixes[0].commands, std::back_inserter(lines));
            ++fixes;
        }
    }
    longScripts += fixes > 1 ? 1 : 0;
    const std::string error = errorOf([&] {
        const Verification after =
            verify(applyLines(verification.model(), lines).model, verification.target());
        for (const Diagnostic& problem : verification.diagnostics()) {
            if (!problem.fixes.empty() && hasProblem(after, problem)) {
                fail("this is left: {}", problem.message);
            }
        }
    });
    return error.empty() ? error : joined(lines, "\n") + '\n' + error;
}

/// Prints the figures, and gives the cases in which `fix` did harm.
std::string report(const char* name, const SpoilingTally& tally) {
    for (const std::string& miss : tally.missed) {
        qInfo("%s misses %s", name, miss.c_str());
    }
    qInfo("%s: the cure is offered for %d of %d, and first for %d", name, tally.cureOffered, tally.noticed,
          tally.cureFirst);
    return joined(tally.harmed, "\n");
}

} // namespace

class FixesTest : public QObject {
    Q_OBJECT

private slots:
    void offersTheChangeThatExplainsTheShapes_data() {
        QTest::addColumn<QString>("mistake");
        QTest::addColumn<QString>("cure");
        const auto row = [](const char* mistake, const char* cure) {
            QTest::newRow(mistake) << mistake << cure;
        };
        row("set op:1.stride_h 3", "Set stride_h to 2; Write the shape 1×8×16×6");
        row("set op:1.padding VALID", "Set padding to SAME; Write");
        row("set op:2.filter_width 5", "Set filter_width to 3; Write");
        row("set op:3.perm.values [0, 3, 1, 2]", "Set perm to [0, 2, 1, 3]; Write");
        row("set op:3.perm.values [0, 2, 2, 3]", "Set perm to [0, 2, 1, 3]");
        row("set op:5.num_splits 3", "*Set num_splits to 2");
        row("set op:6.axis 2", "Set axis to 1; Write");
        row("set op:7.block_size 4", "Set block_size to 2; Write");
        row("set op:8.keep_dims true", "Set keep_dims to false; Write");
    }

    void offersTheChangeThatExplainsTheShapes() {
        QFETCH(QString, mistake);
        QFETCH(QString, cure);
        QCOMPARE(offers(network(), mistake.toStdString()).substr(0, cure.toStdString().size()),
                 cure.toStdString());
    }

    void offersEachOfSeveralExplanationsWithTheEvidence() {
        const std::string mistake =
            "set op:0.paddings.values [0, 0, 3, 1, 1, 1, 0, 0]\nset op:0.paddings.values[2] 2";
        VERIFY_CONTAINS(offers(network(), mistake),
                        "Set paddings to [0, 0, 1, 1, 1, 1, 0, 0]; Set paddings to [0, 0, 2, 0, 1");
        const Verification verification = verify(edited(network(), "set op:1.padding VALID"));
        VERIFY_CONTAINS(formatDiagnostic(verification.model(), verification.diagnostics().at(0)),
                        "set padding to SAME, which gives the stored shape 1×12×16×6  (a choice)\n"
                        "          set op:\"conv\".padding SAME\n");
    }

    void rewritesAnOutputSafelyOnlyOnEvidence() {
        QCOMPARE(offers(network(), "set tensor:\"conv\".shape 1x6x16x6"),
                 "*Write the shape 1×12×16×6 and carry it downstream");
        QCOMPARE(offers(network(), "set tensor:\"conv\".type INT32"),
                 "*Write the type FLOAT32 and carry it downstream");
        QCOMPARE(offers(network(), "set tensor:\"y\".shape 1x5"),
                 "Write the shape 1×12 and carry it downstream");
        QCOMPARE(offers(network(), "set tensor:\"y\".type INT32"),
                 "Write the type FLOAT32 and carry it downstream");
        // No single change explains these two, and the MEAN would hide the new shape.
        QCOMPARE(offers(network(), "set op:1.stride_h 1\nset op:1.stride_w 1"),
                 "Write the shape 1×24×32×6 and carry it downstream");
    }

    void aSafeFixDoesNotCarryAHiddenMistakeDownstream() {
        const Model model = edited(network(), "set op:0.paddings.values[2] 9\ncast op:0.paddings FLOAT32");
        const Verification fixed = applySafeFixes(verify(model, Target::None)).verification;
        QVERIFY(fixed.counts().errors > 0);
        QCOMPARE(fixed.model().tensor(model.op(model.operators(0)[1]).output()).dims(),
                 (Shape{1, 12, 16, 6}));
    }

    void aCureInAShapeOperandLeavesTheStoredShapes() {
        Builder b;
        const TensorId sizes =
            b.add(Opcode::PACK, {b.scalar(INT32, 2), b.scalar(INT32, 3)}, {{"values_count", 2}});
        b.output(b.add(Opcode::RESHAPE, {b.input("x", FLOAT32, {6}), sizes}), "y");
        const Model model = edited(b.finish(), "set tensor:\"y\".shape ?x?");
        const Verification spoiled = verify(edited(model, "set op:0.values_count 1"), Target::None);
        QVERIFY(equalModels(applySafeFixes(spoiled).verification.model(), model));
    }

    void aLostScaleIsNotTidiedAway() {
        const Model model =
            sampleMobileNet({.width = 0.25, .resolution = 32, .classes = 4, .quantized = true});
        Editor editor(model);
        editor.changeTensor(model.op(model.operators(0)[0]).input(1),
                            [](Tensor& filter) { filter.quantization.edit().scale.resize(1); });
        QVERIFY(applySafeFixes(verify(editor.model(), Target::None)).verification.counts().errors > 0);
    }

    void readsALostTargetOffTheOutput() {
        Builder b;
        b.output(b.add(Opcode::RESHAPE, {b.input("x", FLOAT32, {1, 6}), b.integers({2, 3})}));
        QCOMPARE(offers(b.finish(), "set op:0.inputs [tensor:\"x\"]\nset op:0.options none"),
                 "Set new_shape to [2, 3]");
    }

    void countsTheValuesOfAConstantThatClaimsToBeDynamic() {
        Builder b;
        const TensorId begin = b.weights("begin", Array(INT32, {2}));
        b.output(b.add(Opcode::SLICE, {b.input("x", FLOAT32, {4, 4}), begin, b.integers({2, 2})}));
        const Model model =
            edited(b.finish(), "set tensor:\"begin\".values [0]\nset tensor:\"begin\".shape_signature [-1]");
        VERIFY_CONTAINS(blockingErrors(model).at(0).message, "it must hold 2 values");
    }

    void boundsTheSearchWithoutCallingTheRestSafe() {
        Builder b;
        TensorId x = b.input("x", FLOAT32, {1, 8, 8, 1});
        for (int layer = 0; layer < 2000; ++layer) {
            x = b.add(Opcode::MAX_POOL_2D, {x},
                      {{"stride_h", 1}, {"stride_w", 1}, {"padding", Padding::SAME}});
        }
        b.output(x);
        const Verification verification =
            verify(edited(b.finish(), "set ops(type:MAX_POOL_2D).stride_h 2"), Target::None);
        QVERIFY(verification.diagnostics().front().fixes.at(0).title.starts_with("Set stride_h to 1"));
        QVERIFY(verification.diagnostics().back().fixes.at(0).title.starts_with("Write the shape"));
        QVERIFY(applySafeFixes(verification).applied.empty());
    }

    void spoiledOptionsInBuiltModels() {
        SpoilingTally tally;
        spoilOptions(network(), "network", 1, 400, tally);
        spoilOptions(sampleTransformer(1), "transformer", 2, 150, tally);
        QCOMPARE(report("built models", tally), std::string());
        QVERIFY(tally.noticed >= 320 && tally.missed.empty());
    }

    void spoiledOptionsInRealNetworks() {
        REQUIRE_CORPUS();
        SpoilingTally tally;
        std::uint32_t seed = 0;
        for (const std::string& path : corpusFiles("networks", ".circle")) {
            spoilOptions(loadModel(path), path.substr(path.rfind('/') + 1), ++seed, 100, tally);
        }
        QCOMPARE(report("spoiled networks", tally), std::string());
        QVERIFY(tally.noticed >= 857 && tally.missed.empty() && tally.cureFirst >= 852);
    }

    void spoiledOptionsInPublishedModels() {
        REQUIRE_CORPUS();
        SpoilingTally tally;
        std::uint32_t seed = 0;
        for (const std::string& path : corpusFiles("published", ".tflite")) {
            Model model;
            if (errorOf([&] { model = loadModel(path); }).empty() && blockingErrors(model).empty()) {
                spoilOptions(model, path.substr(path.rfind('/') + 1), ++seed, 20, tally);
            }
        }
        QCOMPARE(report("spoiled published models", tally), std::string());
        QVERIFY(tally.noticed >= 245 && tally.missed.empty() && tally.cureFirst >= 240);
    }

    void spoiledOptionsInEveryOperator() {
        REQUIRE_CORPUS();
        SpoilingTally tally;
        std::uint32_t seed = 0;
        for (const std::string& path : corpusFiles("operators", ".circle")) {
            if (const Model model = loadModel(path); blockingErrors(model).empty()) {
                spoilOptions(model, path.substr(path.rfind('/') + 1), ++seed, 6, tally);
            }
        }
        QCOMPARE(report("spoiled operators", tally), std::string());
        QVERIFY(tally.noticed >= 1084 && tally.missed.empty() && tally.cureFirst >= 1052);
    }

    void linesStayRightWhenEarlierOnesRenumber() {
        Builder b;
        for (int join = 0; join < 3; ++join) {
            const TensorId empty = b.weights({}, Array(FLOAT32, {0}));
            const TensorId left = b.input({}, FLOAT32, {2, 3});
            const TensorId both =
                b.add(Opcode::CONCATENATION, {left, b.input({}, FLOAT32, {2, 3})}, {{"axis", 1}});
            b.editor().changeOperator(b.model().producer(both),
                                      [&](Operator& op) { op.inputs.insert(op.inputs.begin(), empty); });
            b.output(both);
        }
        b.add(Opcode::NEG, {b.input({}, FLOAT32, {1})});
        b.editor().changeInfo([](ModelInfo& info) {
            info.signatures = {{.key = "a", .subgraph = 7}, {.key = "b", .subgraph = 8}, {.key = "kept"}};
        });
        for (const Model& model : {b.model(), withoutNames(b.model())}) {
            const Verification verification = verify(model);
            std::vector<std::string> lines;
            for (const Diagnostic& problem : verification.diagnostics()) {
                std::ranges::copy(problem.fixes.at(0).commands, std::back_inserter(lines));
            }
            const Model fixed = applyLines(model, lines).model;
            QVERIFY(equalModels(fixed, applySafeFixes(verification).verification.model()));
            QCOMPARE(fixed.info().signatures.size(), 1U);
            QCOMPARE(fixed.info().signatures[0].key, "kept");
            for (const OpId id : fixed.operators(0)) {
                QCOMPARE(fixed.op(id).inputs, (std::vector{model.op(id).input(1), model.op(id).input(2)}));
            }
        }
    }

    void manyLikeFixesAreOneLine() {
        Builder b;
        const TensorId order = b.weights("order", Array::ofIntegers(INT64, {2}, {1, 0}));
        TensorId x = b.input("x", FLOAT32, {2, 2});
        for (int layer = 0; layer < 30; ++layer) {
            x = b.add(Opcode::TRANSPOSE, {x, order});
            b.editor().changeTensor(x, [](Tensor& tensor) { tensor.name = "same"; });
            b.editor().addTensor(0, {.name = fmt::format("left, over {}", layer)});
        }
        b.output(x);
        const Model allNarrow = b.model();
        b.output(b.add(Opcode::NEG, {order}));
        for (const Model& model : {allNarrow, b.model()}) {
            const Repair repair = applySafeFixes(verify(model));
            const Model& fixed = repair.verification.model();
            QCOMPARE(repair.verification.status(), "ONE's importer will take this model");
            QCOMPARE(repair.applied.size(), 89U);
            QCOMPARE(repair.script.size(), 3U);
            QVERIFY(equalModels(applyLines(model, repair.script).model, fixed));
            // The NEG keeps its INT64, and the others share one copy.
            const bool hasNeg = model.operatorCount() > 30;
            QCOMPARE(fixed.tensor(order).type, hasNeg ? INT64 : INT32);
            QCOMPARE(fixed.consumers(fixed.op(fixed.operators(0)[0]).input(1)).size(), 30U);
        }
    }

    void aFirstIndexNamesWhatWasThereAtTheStart() {
        QVERIFY(equalModels(edited(network(), "insert NEG op:0.input\nset op:@1(CONV_2D).stride_h 3"),
                            edited(network(), "insert NEG op:0.input\nset op:2.stride_h 3")));
        VERIFY_FAILS(edited(network(), "bypass op:9\nbypass op:@9"), "op:9 at the start has been removed");
    }

    void printsLongLinesWhole() {
        const Model model =
            edited(sampleMobileNet({.width = 1, .resolution = 32, .classes = 4, .quantized = true}),
                   "set op:0.input.scale 0.37");
        const Verification verification = verify(model, Target::None);
        const Diagnostic& problem = verification.diagnostics().at(0);
        const std::string text = formatDiagnostic(model, problem);
        const std::size_t start = text.find("\n          ") + 1;
        const std::string line = text.substr(start, text.find('\n', start) - start);
        QVERIFY(line.size() > 200);
        QVERIFY(!hasProblem(verify(applyScript(model, line).model, Target::None), problem));
    }

    void linesOfEveryMistakeRunInOrder() {
        REQUIRE_CORPUS();
        int longScripts = 0;
        std::string failures;
        for (const std::string& path : corpusFiles("mistakes", ".circle")) {
            const Model model = loadModel(path);
            for (const Model& variant : {model, disordered(model), disordered(withoutNames(model))}) {
                const std::string failure = whyScriptFails(verify(variant), longScripts);
                failures += failure.empty() ? "" : fmt::format("\n{}\n{}", path, failure);
            }
        }
        qInfo("scripts of several fixes: %d", longScripts);
        QVERIFY2(failures.empty(), failures.c_str());
        QVERIFY(longScripts >= 729);
    }

    void knowsThatTheImporterBroadcastsNothingToOne() {
        Builder b;
        b.output(b.add(Opcode::ADD, {b.input("a", FLOAT32, {2, 0}), b.input("b", FLOAT32, {2, 1})}), "y");
        QVERIFY(verify(b.model()).importer().withAssertions);
        const Verification widened = verify(edited(b.model(), "set tensor:\"y\".shape 2x1"));
        QVERIFY(!widened.importer().withAssertions);
        QVERIFY(applySafeFixes(widened).applied.empty());
    }
};

QTEST_GUILESS_MAIN(FixesTest)
#include "fixes_test.moc"

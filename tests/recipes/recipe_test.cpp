// The lines above the edits, and the journal that replays them.
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/builder/samples.h"
#include "core/formats/npy.h"
#include "core/recipes/line.h"
#include "core/recipes/recovery.h"
#include "tests/support/checks.h"
#include "tests/support/paths.h"
#include "tests/support/scratch.h"

#include <filesystem>

using namespace circlet;
using namespace circlet::test;
namespace fs = std::filesystem;

namespace {

void describeModel(EditCall& call, Recipe& /*recipe*/) {
    call.editor().changeInfo([text = call.text("a text")](ModelInfo& info) { info.description = text; });
}

const RecipeLine describeLine({"describe", "TEXT", "A line that this file adds"}, describeModel);

/// y = relu(relu(x + 1) + 1), in four operators.
Model unfused() {
    Builder b;
    TensorId x = b.input("x", TensorType::FLOAT32, {2});
    for (int block = 0; block < 2; ++block) {
        x = b.add(Opcode::RELU, {b.add(Opcode::ADD, {x, b.constant(Array::of<float>({2}, {1, 1}))})});
    }
    b.output(x, "y");
    return b.finish();
}

EditResult run(const Model& model, const std::string& script) {
    return Recipe{model}.run(script);
}

EditSession sessionOf(const std::string& path, const std::vector<std::string>& lines) {
    EditSession session{"m", path, {{.model = loadModel(path)}, path}};
    for (const std::string& line : lines) {
        session.lineage.replay({{.label = "a step", .script = {line}}}, {});
    }
    return session;
}

Recovered recoveredFrom(const Scratch& folder) {
    return recover(readRecovery(folder.path()).value_or(RecoveryRecord()));
}

} // namespace

class RecipeTest : public QObject {
    Q_OBJECT

private slots:
    void choosesOnlyWhatARunShowsToBeHarmless() {
        // ONE's importer has no INT8 MAXIMUM, and running it in float is a choice.
        Builder b;
        const Quantization grid{{0.1F}, {0}};
        TensorId x = b.input("x", TensorType::INT8, {8}, grid);
        const TensorId floor = b.input("floor", TensorType::INT8, {8}, grid);
        for (int layer = 0; layer < 2; ++layer) {
            x = b.add(Opcode::MAXIMUM, {x, floor}, {}, b.tensor({}, TensorType::INT8, {8}, grid));
        }
        b.output(x, "y");
        QVERIFY(run(b.model(), "fix").changes.empty());
        Recipe recipe{b.model()};
        const EditResult chosen = recipe.run("fix choose");
        QCOMPARE(verify(chosen.model).counts().errors, 0U);
        QCOMPARE(recipe.remarks.at(0).details.size(), 2U);
        VERIFY_CONTAINS(recipe.remarks[0].details[0][0],
                        "Run it in float, between DEQUANTIZE and QUANTIZE (outputs equal)");
        QVERIFY(equalModels(run(b.model(), chosen.script.at(0)).model, chosen.model));

        Recipe wrong{run(unfused(), "set tensor:\"y\".shape 3").model};
        QVERIFY(wrong.run("fix choose").changes.empty());
        VERIFY_CONTAINS(wrong.remarks.at(0).text, "it has no values to compare with");

        Builder mean;
        mean.output(mean.add(
            Opcode::MEAN,
            {mean.input("x", TensorType::FLOAT32, {2, 3}), mean.input("axis", TensorType::INT32, {1})},
            {{"keep_dims", false}}, mean.tensor("y", TensorType::FLOAT32, {2})));
        Recipe frozen{mean.model()};
        QVERIFY(frozen.run("fix choose").changes.empty());
        VERIFY_CONTAINS(frozen.remarks.at(0).text, "it changes how the model is called");
    }

    void oneFileAddsALine() {
        const EditResult result = run(unfused(), "describe hello");
        QCOMPARE(result.model.info().description, "hello");
        QCOMPARE(joined(result.script, ";"), "describe hello");
    }

    void everyLineIsInTheManual() {
        const std::string page = readFile(sourcePath("docs/recipes.md"));
        QVERIFY(RecipeLine::all().size() >= 6);
        for (const RecipeLine* line : RecipeLine::all()) {
            const std::string name(line->command.name);
            QVERIFY2(line == &describeLine || page.find("| `" + name) != std::string::npos, name.c_str());
        }
    }

    void passesTakeNamesOperatorsAndSettings() {
        QCOMPARE(run(unfused(), "optimize").model.operatorCount(), 2U);
        QCOMPARE(run(unfused(), "optimize cleanup, layout").model.operatorCount(), 4U);
        QCOMPARE(run(unfused(), "optimize fuse-activations op:0,op:1 seed=3").model.operatorCount(), 3U);
        Recipe recipe{unfused()};
        recipe.run("optimize default compare=false");
        VERIFY_CONTAINS(recipe.remarks.at(0).text, "outputs were not compared");
        VERIFY_FAILS(run(unfused(), "\noptimize fuse-all"), "script:2:10: there is no pass or preset");
        VERIFY_FAILS(run(unfused(), "optimize default sede=1"), "unexpected \"sede=1\"");
        VERIFY_FAILS(run(unfused(), "optimise"), "did you mean optimize?");
    }

    void aLineIsRecordedWithItsTarget() {
        const auto recorded = [](const Model& model, const std::string& script) {
            return joined(run(model, script).script, ";");
        };
        QCOMPARE(recorded(unfused(), "optimize default\ntarget onert\nfix\nfix target=none"),
                 "optimize default target=luci;fix target=onert;fix target=none");
        QCOMPARE(recorded(convertModel(unfused(), Format::Tflite), "fix"), "fix target=tflite");
        VERIFY_FAILS(run(unfused(), "target npu"), "the targets are luci");
    }

    void filesAreWrittenOnlyWhenAskedAtTheEnd() {
        const Scratch scratch;
        Recipe recipe{unfused()};
        const EditResult result =
            recipe.run("save before.circle\noptimize\nsave \"after it.tflite\"", {.folder = scratch.path()});
        QVERIFY(fs::is_empty(scratch.path()) && result.files.empty());
        QCOMPARE(result.script.size(), 1U);
        recipe.writeFiles();
        QCOMPARE(loadModel(scratch.path("before.circle")).operatorCount(), 4U);
        QCOMPARE(loadModel(scratch.path("after it.tflite")).operatorCount(), 2U);
        VERIFY_FAILS(run(unfused(), "save " + inQuotes(scratch.path("no/m.circle"))), "there is no folder");
        VERIFY_FAILS(run(unfused(), "save m.onnx"), "read but not written");
    }

    void aModelThatItsReaderRefusesIsSavedOnlyByForce() {
        VERIFY_FAILS(run(sampleBrokenModel(), "save m.circle"), "will refuse this model");
        Recipe forced{sampleBrokenModel()};
        forced.run("save m.circle force");
        QVERIFY(forced.writes.size() == 1 && forced.remarks.back().isWarning);
        Recipe fixed{sampleBrokenModel()};
        fixed.run("fix\nsave m.circle");
        VERIFY_CONTAINS(fixed.remarks.back().text, "will take this model");
    }

    void expectStopsAtOtherValues() {
        const Scratch scratch;
        const auto expect = [&](const std::string& script) {
            Recipe{unfused()}.run(script, {.folder = scratch.path()});
        };
        const Array x = Array::of<float>({2}, {1, -5});
        writeNpz(scratch.path("run.npz"), {{"input_0", x}, {"output_0", Array::of<float>({2}, {3, 1})}});
        writeNpy(scratch.path("x.npy"), x);
        writeNpy(scratch.path("near.npy"), Array::of<float>({2}, {3.1F, 1}));
        QCOMPARE(errorOf([&] { expect("optimize\nexpect run.npz"); }), "");
        VERIFY_FAILS(expect("bypass op:0\nexpect run.npz"), "script:2:8: output \"y\" differs");
        VERIFY_FAILS(expect("expect near.npy x.npy"), "differs");
        QCOMPARE(errorOf([&] { expect("expect near.npy x.npy tolerance=0.05"); }), "");
        VERIFY_FAILS(expect("expect near.npy"), "holds no inputs");
        VERIFY_FAILS(expect("expect run.npz tolerance=0,1"), "must be a number");
        VERIFY_FAILS(expect("expect run.npz signature=other"), "other");
    }

    void theJournalOutlivesTheFilesThatItsStepsRead() {
        const Scratch scratch;
        const Scratch folder;
        saveModel(unfused(), scratch.path("m.circle"));
        writeNpy(scratch.path("w.npy"), Array::filled(TensorType::FLOAT32, {2}, 2));
        const EditSession session = sessionOf(
            scratch.path("m.circle"), {"load op:0.inputs[1] " + inQuotes(scratch.path("w.npy")), "optimize"});
        RecoveryJournal(folder.path()).write(session);
        fs::remove(scratch.path("w.npy"));
        QVERIFY(equalModels(recoveredFrom(folder).lineage.model(), session.lineage.model()));

        RecoveryJournal(folder.path()).write(session);
        const Lineage kept = recoveredFrom(folder).lineage;
        QVERIFY(equalModels(kept.model(), loadModel(saveToBytes(session.lineage.model()), "again")));
        QCOMPARE(kept.whole().script, session.lineage.whole().script);

        folder.write("edits.circlet", "#: recovery \"2\"\n");
        VERIFY_FAILS(readRecovery(folder.path()), "newer Circlet");
    }

    void aRecoveryWritesNoFile() {
        const Scratch folder;
        saveModel(unfused(), folder.path("m.circle"));
        folder.write("edits.circlet",
                     fmt::format("#: recovery \"1\"\n#: file {}\n#: step \"s\"\noptimize\nsave out.circle\n",
                                 inQuotes(folder.path("m.circle"))));
        QCOMPARE(recoveredFrom(folder).lineage.model().operatorCount(), 2U);
        QVERIFY(!fs::exists(folder.path("out.circle")));
    }
};

QTEST_GUILESS_MAIN(RecipeTest)
#include "recipe_test.moc"

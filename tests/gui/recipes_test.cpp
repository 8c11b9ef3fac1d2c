// History as a recipe: whatever was done in the window replays on the command line.
#include "core/base/input_file.h"
#include "core/builder/builder.h"
#include "core/formats/model_file.h"
#include "tests/gui/window_fixture.h"
#include "tests/support/checks.h"
#include "tests/support/process.h"

#include <QDir>

#include <filesystem>

using namespace circlet;
using namespace circlet::test;
namespace fs = std::filesystem;

namespace {

/// Two blocks of ADD and RELU, then TANH.
std::string savedChain(const WindowFixture& ui) {
    Builder b;
    TensorId x = b.input("x", TensorType::FLOAT32, {1, 2});
    for (const float shift : {1.0F, -2.0F}) {
        x = b.add(Opcode::RELU, {b.add(Opcode::ADD, {x, b.constant(Array::of<float>({2}, {shift, 3}))})});
    }
    b.output(b.add(Opcode::TANH, {x}), "y");
    saveModel(b.finish(), ui.scratch().path("m.circle"));
    return ui.scratch().path("m.circle");
}

void typeLine(const WindowFixture& ui, const QString& line) {
    ui.press("Ctrl+E");
    ui.type(line);
    ui.press("Return");
}

void editPassExtractAndEdit(WindowFixture& ui, const std::string& path) {
    ui.openFile(path);
    typeLine(ui, "insert ABS op:1");
    ui.trigger("optimize");
    ui.clickButton("apply-passes");
    ui.document().select(resolveObjects(ui.document().model(), "op:2"));
    ui.trigger("extract-up-to");
    typeLine(ui, "replace op:1 NEG");
}

fs::path recoveryRoot() {
    return qEnvironmentVariable("XDG_STATE_HOME").toStdString() + "/circlet/recovery";
}

int snapshotCount() {
    return static_cast<int>(std::ranges::count_if(
        fs::recursive_directory_iterator(recoveryRoot()), [](const fs::directory_entry& entry) {
            return entry.path().filename().string().starts_with("snapshot");
        }));
}

/// Leaves the folder of the tab with this title as a crash would, and restores it in a new window.
void crashAndRestore(WindowFixture& ui, const std::string& title) {
    const std::string kept = ui.scratch().path("kept");
    for (const fs::directory_entry& folder : fs::directory_iterator(recoveryRoot())) {
        if (readFile(folder.path() / "edits.circlet").find("#: title \"" + title) != std::string::npos) {
            fs::copy(folder, kept);
        }
    }
    for (const Document* document : ui.workbench().documents()) {
        if (document->isModified()) {
            ui.answerNextQuestion("Discard");
        }
    }
    while (ui.workbench().document() != nullptr) {
        ui.trigger("close");
    }
    fs::remove(kept + "/lock");
    fs::rename(kept, recoveryRoot() / "crashed");
    emit ui.workbench().started();
    ui.settle();
    ui.clickButton("Restore");
}

std::string exportedScript(WindowFixture& ui) {
    const std::string script = ui.scratch().path("edits.circlet");
    fs::remove(script);
    ui.chooseNextFile(script);
    ui.trigger("export-script");
    return readFile(script);
}

std::string replayed(const WindowFixture& ui, const std::string& path) {
    const std::string out = ui.scratch().path("replayed.circle");
    const Outcome outcome = runCli({"edit", path, "--script", ui.scratch().path("edits.circlet"), "-o", out});
    return outcome.status == 0 ? readFile(out) : outcome.messages;
}

std::string bytesOf(const Document& document) {
    return std::string(asText(saveToBytes(document.model()).load().bytes()));
}

} // namespace

class RecipesWindowTest : public QObject {
    Q_OBJECT

private slots:
    void editPassExtractAndEditReplayToTheSameBytes() {
        WindowFixture ui;
        const std::string path = savedChain(ui);
        editPassExtractAndEdit(ui, path);
        QCOMPARE(ui.document().model().operatorCount(), 3U);
        ui.workbench().showPanel("history");
        ui.screenshot("recipes-history");
        const std::string script = exportedScript(ui);
        VERIFY_CONTAINS(script, "\noptimize default target=luci\nextract to tensor:");
        QCOMPARE(replayed(ui, path), bytesOf(ui.document()));
        QCOMPARE(snapshotCount(), 0);

        crashAndRestore(ui, "Part of m");
        QVERIFY(ui.document().path().isEmpty() && ui.document().isModified());
        QCOMPARE(exportedScript(ui), script);
        QCOMPARE(snapshotCount(), 0);
        ui.chooseNextFile(ui.scratch().path("part.circle"));
        ui.press("Ctrl+S");
        QCOMPARE(replayed(ui, path), readFile(ui.scratch().path("part.circle")));
    }

    void aLoweredModelReplaysToo() {
        WindowFixture ui;
        const std::string path = "/usr/share/libonnx-testdata/data/pytorch-converted/test_Conv2d/model.onnx";
        ui.openFile(path);
        typeLine(ui, "insert RELU ops(type:CONV_2D)");
        typeLine(ui, "optimize fusion");
        QCOMPARE(ui.document().stepsDone(), 2);
        exportedScript(ui);
        QCOMPARE(replayed(ui, path), bytesOf(ui.document()));
        QCOMPARE(snapshotCount(), 0);
    }

    void savedStepsAreExportedAfterARecovery() {
        WindowFixture ui;
        ui.openFile(savedChain(ui));
        typeLine(ui, "optimize");
        ui.press("Ctrl+S");
        typeLine(ui, "insert ABS op:0");
        const std::string script = exportedScript(ui);
        const std::string bytes = bytesOf(ui.document());
        crashAndRestore(ui, "m.circle");
        QCOMPARE(ui.document().stepsDone(), 1);
        QCOMPARE(exportedScript(ui), script);
        QCOMPARE(bytesOf(ui.document()), bytes);
    }

    void aPartOutlivesTheFileThatItCameFrom() {
        WindowFixture ui;
        editPassExtractAndEdit(ui, savedChain(ui));
        const std::string script = exportedScript(ui);
        const std::string bytes = bytesOf(ui.document());
        ui.workbench().setCurrentDocument(ui.workbench().documents().front());
        ui.press("Ctrl+S");
        QTRY_COMPARE(snapshotCount(), 1);
        ui.settle();
        crashAndRestore(ui, "Part of m");
        QCOMPARE(bytesOf(ui.document()), bytes);
        QCOMPARE(exportedScript(ui), script);
    }

    void aRecipeWritesItsFileButAPreviewDoesNot() {
        WindowFixture ui;
        const Document& document = ui.openFile(savedChain(ui));
        const std::string out = ui.scratch().path("out.tflite");
        ui.press("Ctrl+E");
        ui.type(QString::fromStdString("save " + out));
        ui.screenshot("recipes-preview");
        ui.press("Escape");
        ui.chooseNextFile(ui.scratch().write("bad.circlet", "optimize\nsave out.tflite\nbypass op:9\n"));
        ui.trigger("run-script");
        VERIFY_CONTAINS(ui.banners(), "Nothing was changed: bad.circlet:3:");
        QVERIFY(!fs::exists(out) && !document.isModified());

        ui.chooseNextFile(
            ui.scratch().write("good.circlet", "target tflite\noptimize\nfix\nsave out.tflite\n"));
        ui.trigger("run-script");
        ui.screenshot("recipes-run");
        VERIFY_CONTAINS(ui.banners(), "wrote " + out);
        QCOMPARE(loadModel(out).operatorCount(), 3U);
        QVERIFY(document.target() == Target::Tflite && document.stepsDone() == 1);
    }
};

QTEST_MAIN(RecipesWindowTest)
#include "recipes_test.moc"

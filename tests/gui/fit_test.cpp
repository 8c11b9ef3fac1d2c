// The Memory and Partition panels, and handing a model over, in the real window.
#include "core/base/input_file.h"
#include "core/builder/builder.h"
#include "core/builder/samples.h"
#include "core/formats/metadata/entries.h"
#include "core/formats/model_file.h"
#include "core/targets/profile.h"
#include "tests/gui/window_fixture.h"
#include "tests/support/checks.h"
#include "views/memory/arena_view.h"
#include "views/presentation.h"
#include "views/widgets/row_list.h"

#include <QApplication>
#include <QClipboard>
#include <QLabel>
#include <QMenu>
#include <QPushButton>

using namespace circlet;
using namespace circlet::test;

namespace {

Model branches() {
    Builder b;
    b.editor().setCurrentOrigins({Origin{.node = "n", .location = "/home/me/net.py:3"}});
    const TensorId x = b.input("x", TensorType::FLOAT32, {4});
    const TensorId left = b.add(Opcode::TILE, {x, b.integers({64})});
    const TensorId right = b.add(Opcode::TILE, {x, b.integers({64})});
    const TensorId sum = b.add(Opcode::SUM, {left, b.integers({0})});
    b.output(b.add(Opcode::SUB, {sum, b.add(Opcode::REDUCE_MAX, {right, b.integers({0})})}), "y");
    return b.finish();
}

void chooseFrom(const WindowFixture& f, const QString& button, const QString& entry) {
    for (const QPushButton* each : f.window()->findChildren<QPushButton*>()) {
        if (each->isVisible() && each->isEnabled() && each->text() == button) {
            emit each->menu()->aboutToShow();
            for (QAction* action : each->menu()->actions()) {
                if (action->text() == entry) {
                    action->trigger();
                    f.settle();
                    return;
                }
            }
        }
    }
    fail("{} has no entry {}", button.toStdString(), entry.toStdString());
}

std::string textOf(const WindowFixture& f, const QString& label) {
    return f.find<QLabel>(label)->text().toStdString();
}

void clickFirstRow(const WindowFixture& f, const QString& name) {
    const auto* list = f.find<RowList>(name);
    f.click(list->viewport(), list->visualRect(list->model()->index(0, 0)).center());
}

} // namespace

class FitTest : public QObject {
    Q_OBJECT

private slots:
    void theArenaFollowsTheSelectionAndTheEdits() {
        WindowFixture f;
        Document& document = f.open(branches());
        f.trigger("plan-memory");
        VERIFY_CONTAINS(textOf(f, "memory-figures"), "Arena 2,064 bytes");
        auto* arena = f.find<ArenaView>();
        const IdList<OpId> operators = document.model().operators(0);
        f.click(arena, arena->boxOf(1).center().toPoint());
        QCOMPARE(document.current().tensor, document.model().op(operators[0]).output());
        f.press("Right");
        QCOMPARE(document.current().op, operators[1]);
        document.clearSelection();
        clickFirstRow(f, "peak-operators");
        QCOMPARE(document.current().op, operators[1]);

        f.clickButton("Reorder");
        VERIFY_CONTAINS(textOf(f, "memory-figures"), "Arena 1,056 bytes");
        chooseFrom(f, "Store Plan", "For TFLite Micro");
        QVERIFY(formats::metadataContent(document.model(), formats::memoryPlanName));
        QCOMPARE(document.lineage().whole().script,
                 (std::vector<std::string>{"reorder", "plan tflite-micro"}));
    }

    void partsAreColouredMovedWrittenAndOpenedAgain() {
        WindowFixture f;
        Document& document = f.open(branches());
        f.trigger("split-model");
        f.chooseNextFile(f.scratch().write("npu.profile", "version = 1\noperators = TILE, SUB, SUM"));
        f.clickButton("Load Device Profile…");
        VERIFY_CONTAINS(textOf(f, "partition-summary"), "3 parts: 4 operators on npu, 1 on cpu");
        const IdList<OpId> operators = document.model().operators(0);
        QCOMPARE(Presentation::of(document).coloring()->marks.at(operators[1]).badge, "#1 → 1.0 KiB");
        clickFirstRow(f, "cut-causes");
        QCOMPARE(document.current().op, operators[3]);

        document.select(Object::of(operators[4]));
        chooseFrom(f, "Move", "Move to cpu");
        VERIFY_CONTAINS(textOf(f, "partition-summary"), "2 parts");
        chooseFrom(f, "Write", "Copy the Recipe Line");
        VERIFY_CONTAINS(QApplication::clipboard()->text().toStdString(), "to \"cpu\" \"parts\"");
        f.chooseNextFile(f.scratch().path("split.zip"));
        chooseFrom(f, "Write", "One nnpackage…");
        VERIFY_CONTAINS(f.banners(), "2 parts; no part has an error");

        QCOMPARE(f.openFile(f.scratch().path("split.zip")).model().operatorCount(), 5U);
        VERIFY_CONTAINS(f.banners(), "2 models, joined");
    }

    void aPartFileSplitsToo() {
        WindowFixture f;
        f.open(branches());
        f.trigger("split-model");
        f.chooseNextFile(f.scratch().write(
            "a.part", "[partition]\nbackends=cpu,dsp\ndefault=cpu\ncomply=opcode\n[OPCODE]\nTILE=dsp"));
        chooseFrom(f, "Split By", "ONE's .part File…");
        f.chooseNextFile(f.scratch().path("parts"));
        chooseFrom(f, "Write", "ONE's Parts and Connection Files…");
        QCOMPARE(loadModel(f.scratch().path("parts/model.00001_dsp.circle")).operatorCount(), 2U);
    }

    void savingOffersToStripTheProvenance() {
        WindowFixture f;
        f.open(branches());
        const std::string path = f.scratch().path("net.circle");
        f.chooseNextFile(path);
        f.press("Ctrl+S");
        VERIFY_CONTAINS(f.banners(), "/home/me/net.py:3");
        f.clickButton("Strip It and Save Again");
        QVERIFY(readFile(path).find("/home/me") == std::string::npos);
        QVERIFY(f.banners().empty() && !f.document().isModified());
    }

    void exportsFirmwareAndAPackageThatTestsItself() {
        WindowFixture f;
        f.open(sampleMobileNet({.width = 0.35, .resolution = 32, .classes = 10, .quantized = true}));
        f.chooseNextFile(f.scratch().path("net.cc"));
        f.trigger("export-firmware");
        VERIFY_CONTAINS(readFile(f.scratch().path("net_resolver.h")), "AddDepthwiseConv2D");
        f.chooseNextFile(f.scratch().path("net.zip"));
        f.trigger("export-package");
        const QSignalSpy said(&f.openFile(f.scratch().path("net.zip")), &Document::noted);
        f.clickButton("Run the Test");
        QVERIFY2(said.size() == 1, f.banners().c_str());
        VERIFY_CONTAINS(said.at(0).at(0).toString().toStdString(), "matches");
    }

    void theReportQuotesThePastedLog() {
        WindowFixture f;
        f.open(sampleBrokenModel());
        f.press("Ctrl+F");
        f.type("Error: Invalid operator: BATCH_TO_SPACE_ND");
        f.press("Escape");
        f.chooseNextFile(f.scratch().path("r.html"));
        f.trigger("export-report-nameless");
        const std::string page = readFile(f.scratch().path("r.html"));
        VERIFY_CONTAINS(page, "<h2>The log</h2>");
        QVERIFY(page.find("decoder") == std::string::npos);
    }
};

QTEST_MAIN(FitTest)
#include "fit_test.moc"

// Opening, saving and closing, with the real window.
#include "app/gui/settings.h"
#include "core/base/input_file.h"
#include "core/builder/samples.h"
#include "core/formats/model_file.h"
#include "core/verify/verify.h"
#include "tests/gui/window_fixture.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "views/canvas/graph_view.h"
#include "views/history_panel.h"
#include "views/outline/outline.h"
#include "views/search/search_box.h"
#include "views/text.h"

#include <QDockWidget>
#include <QDropEvent>
#include <QLabel>
#include <QLineEdit>
#include <QMenuBar>
#include <QMimeData>
#include <QToolButton>

#include <filesystem>
#include <fstream>
#include <thread>

using namespace circlet;
using namespace circlet::test;

namespace {

std::string savedSample(const Scratch& scratch, const std::string& name = "decoder.circle") {
    saveModel(sampleBrokenModel(), scratch.path(name));
    return scratch.path(name);
}

Model withDescription(const Model& model, const std::string& description) {
    return applyLines(model, {"set model.description \"" + description + "\""}).model;
}

std::int64_t firstStride(const Model& model) {
    return model.op(model.operators(0).front()).options.integer("stride_w");
}

bool bannerSays(const WindowFixture& fixture, const char* text) {
    return fixture.banners().find(text) != std::string::npos;
}

} // namespace

class WindowTest : public QObject {
    Q_OBJECT

private slots:
    void closingTheLastTabLeavesAStartScreenForTheKeyboard() {
        WindowFixture ui;
        const std::string path = ui.scratch().path("recent.circle");
        saveModel(sampleBrokenModel(), path);
        ui.openFile(path);
        ui.press("Ctrl+F");
        ui.type("conv");
        ui.press("Return");
        ui.press("Ctrl+3");
        ui.press("Ctrl+W");
        QCOMPARE(ui.find<SearchBox>()->text(), "");
        QVERIFY(ui.find<QWidget>("start-open")->hasFocus());
        ui.find<QWidget>("start-sample-broken")->setFocus();
        ui.press("Tab");
        ui.press("Space");
        QCOMPARE(ui.document().title(), "recent.circle");
    }

    void editsSavesAndReopensMobileNet() {
        WindowFixture f;
        const std::string path = f.scratch().path("mobilenet.circle");
        saveModel(sampleMobileNet(), path);
        f.chooseNextFile(path);
        f.clickButton("Open a Model…");
        const Model opened = f.document().model();
        const Object convolution = resolveObjects(opened, "ops(type:CONV_2D)").front();
        const std::string reference = circlet::objectName(opened, convolution);
        const QString verdict = f.find<QToolButton>("verdict")->text();
        QCOMPARE(f.document().verification()->counts().errors, 0U);

        f.clickObject(convolution);
        f.enter("options.stride_w", "0");
        QVERIFY(f.find<QLabel>("summary.problem0")->text().contains("stride_w"));
        QCOMPARE(f.document().verification()->counts().errors, 1U);
        QVERIFY(f.find<QToolButton>("verdict")->text() != verdict);
        QVERIFY(f.window()->isWindowModified());
        f.screenshot("stride");

        f.press("Ctrl+Z");
        QCOMPARE(f.find<QLineEdit>("options.stride_w")->text(), "2");
        QCOMPARE(f.find<QToolButton>("verdict")->text(), verdict);
        QVERIFY(!f.window()->isWindowModified());

        f.choose("options.fused_activation_function", "TANH");
        f.press("Ctrl+S");
        QVERIFY(!f.document().isModified());
        f.press("Ctrl+W");
        QVERIFY(f.workbench().document() == nullptr);
        f.clickButton("mobilenet.circle");

        f.press("Ctrl+F");
        f.type("fused_activation_function=TANH");
        f.press("Return");
        QCOMPARE(circlet::objectName(f.document().model(), f.document().current()), reference);
        const Model expected =
            applyLines(opened, {"set " + reference + ".fused_activation_function TANH"}).model;
        QCOMPARE(firstDifference(f.document().model(), expected).value_or(""), "");
    }

    void opensTheSamplesFromTheStartScreen() {
        WindowFixture f;
        f.screenshot("start");
        f.clickButton("A broken model");
        QVERIFY(f.document().verification()->counts().errors > 0);
        f.press("Ctrl+W");
        f.clickButton("MobileNetV2");
        QCOMPARE(f.document().verification()->counts().errors, 0U);
        f.chooseNextFile(f.scratch().path("sample"));
        f.press("Ctrl+S");
        QCOMPARE(f.document().title(), "sample.circle");
        QVERIFY(equalModels(loadModel(f.scratch().path("sample.circle")), f.document().model()));
    }

    void asksBeforeEditsAreLost() {
        WindowFixture f;
        const std::string path = savedSample(f.scratch());
        f.openFile(path).apply({"set op:0.stride_w 3"});
        f.answerNextQuestion("Cancel");
        f.press("Ctrl+Q");
        QVERIFY(f.window()->isVisible() && f.document().isModified());
        f.answerNextQuestion("Discard");
        f.press("Ctrl+W");
        QVERIFY(f.workbench().documents().empty());
        QCOMPARE(firstStride(loadModel(path)), 1);

        f.openFile(path).apply({"set op:0.stride_w 4"});
        f.answerNextQuestion("Save");
        f.press("Ctrl+Q");
        QVERIFY(!f.window()->isVisible());
        QCOMPARE(firstStride(loadModel(path)), 4);
    }

    void savesWhatIsStillBeingTyped() {
        WindowFixture f;
        const std::string path = savedSample(f.scratch());
        Document& document = f.openFile(path);
        document.select(Object::of(document.model().operators(0).front()));
        f.clickButton("options.defaults");
        f.click(f.find<QLineEdit>("options.stride_w"));
        f.press("Ctrl+A");
        f.type("2");
        f.press("Ctrl+S");
        QCOMPARE(firstStride(loadModel(path)), 2);
    }

    void aFailedSaveKeepsTheTabAndItsEdits() {
        WindowFixture f;
        std::filesystem::create_directory(f.scratch().path("gone"));
        f.openFile(savedSample(f.scratch(), "gone/decoder.circle")).apply({"set op:0.stride_w 3"});
        std::filesystem::remove_all(f.scratch().path("gone"));
        f.answerNextQuestion("Save");
        f.press("Ctrl+W");
        VERIFY_CONTAINS(f.banners(), "Not saved");
        QVERIFY(f.document().isModified());
        f.chooseNextFile(f.scratch().path("rescued.circle"));
        f.clickButton("Save As…");
        QCOMPARE(firstStride(loadModel(f.scratch().path("rescued.circle"))), 3);
        QCOMPARE(f.banners(), "");
    }

    void savingInAnotherFormatMakesACopy() {
        WindowFixture f;
        f.openFile(savedSample(f.scratch()));
        f.chooseNextFile(f.scratch().path("copy.tflite"));
        f.press("Ctrl+Shift+S");
        QCOMPARE(f.document().title(), "decoder.circle");
        f.clickButton("Open the Copy");
        QCOMPARE(f.document().model().format(), Format::Tflite);
    }

    void asksBeforeUnknownFieldsAreDropped() {
        REQUIRE_CORPUS();
        WindowFixture f;
        const std::string path = f.scratch().copy(corpusPath("unusual/newer_fields.circle"));
        const std::string original = readFile(path);
        f.openFile(path).apply({"set tensor:2.name renamed"});
        f.answerNextQuestion("Cancel");
        f.press("Ctrl+S");
        QVERIFY(f.lastQuestion().contains("slot 14"));
        QVERIFY(readFile(path) == original && f.document().isModified());
        f.answerNextQuestion("Save Without Them");
        f.press("Ctrl+S");
        const Model saved = loadModel(path);
        QCOMPARE(saved.tensor(saved.tensors(0)[2]).name, "renamed");
    }

    void opensEveryModelOfAPackage() {
        REQUIRE_CORPUS();
        WindowFixture f;
        f.openFile(corpusPath("wild/nnpackage/v1.3.0/two_tflites"));
        QCOMPARE(f.document().title(), "two_tflites");
        f.clickButton("Open Each");
        QCOMPARE(f.workbench().documents().size(), 3U);
        QCOMPARE(f.document().title(), "two_tflites › mv1.1.tflite");
        QCOMPARE(f.workbench().documents()[1]->title(), "two_tflites › mv1.0.tflite");
    }

    void opensDroppedFilesAndSaysWhyOneFails() {
        WindowFixture f;
        const QUrl model = QUrl::fromLocalFile(savedSample(f.scratch()).c_str());
        QMimeData data;
        data.setUrls({model, QUrl::fromLocalFile(f.scratch().write("nothing.circle", "").c_str()), model});
        QDragEnterEvent enter({600, 300}, Qt::CopyAction | Qt::MoveAction, &data, Qt::LeftButton, {});
        QCoreApplication::sendEvent(f.window(), &enter);
        QVERIFY(enter.isAccepted());
        QDropEvent drop({600, 300}, Qt::CopyAction | Qt::MoveAction, &data, Qt::LeftButton, {});
        QCoreApplication::sendEvent(f.window(), &drop);
        f.settle();
        QCOMPARE(f.workbench().documents().size(), 1U);
        VERIFY_CONTAINS(f.banners(), "empty");
    }

    void reloadsAChangedFileAndReplaysTheEdits() {
        WindowFixture f;
        const std::string path = savedSample(f.scratch());
        Document& document = f.openFile(path);
        document.apply({"set op:0.fused_activation_function RELU6"});
        f.clickObject(resolveObjects(document.model(), "op:5").front());
        const QRect before = test::rectOf(*f.workbench().graphView(), document.current());

        const Bytes newer = saveToBytes(withDescription(sampleBrokenModel(), "newer"));
        std::ofstream(path, std::ios::binary) << asText(newer.load().bytes());
        QTRY_VERIFY(bannerSays(f, "overwritten in place"));
        f.screenshot("changed");
        f.clickButton("Reload and Replay My Edits");
        QCOMPARE(f.banners(), "");
        QCOMPARE(document.model().info().description, "newer");
        QCOMPARE(resolveObjects(document.model(), "ops(fused_activation_function=RELU6)").size(), 1U);
        QCOMPARE(document.stepsDone(), 1);
        QCOMPARE(circlet::objectName(document.model(), document.current()), "op:5");
        QCOMPARE(test::rectOf(*f.workbench().graphView(), document.current()), before);
    }

    void editsThatNoLongerFitStayInTheWindow() {
        WindowFixture f;
        const std::string path = savedSample(f.scratch());
        f.openFile(path).apply({"set op:0.stride_w 3"});
        saveModel(sampleTransformer(10), path);
        f.answerNextQuestion("Replay Them");
        f.press("F5");
        QTest::qWait(400);
        VERIFY_CONTAINS(f.banners(), "no longer fits");
        QCOMPARE(firstStride(f.document().model()), 3);

        f.answerNextQuestion("Cancel");
        f.press("Ctrl+S");
        QVERIFY(f.lastQuestion().contains("changed on disk"));
        QVERIFY(equalModels(loadModel(path), sampleTransformer(10)));
    }

    void ourOwnSaveIsNoChangeOnDisk() {
        WindowFixture f;
        f.openFile(savedSample(f.scratch())).apply({"set op:0.stride_w 3"});
        f.press("Ctrl+S");
        QTest::qWait(400);
        QCOMPARE(f.banners(), "");
        std::filesystem::remove(f.scratch().path("decoder.circle"));
        QTRY_VERIFY(bannerSays(f, "no longer on disk"));
    }

    void theHistoryGoesBackAndForth() {
        WindowFixture f;
        Document& document = f.open(sampleBrokenModel());
        document.apply({"set op:0.stride_w 2"});
        document.apply({"set op:0.stride_w 3"});
        f.press("Ctrl+H");
        auto* list = f.find<HistoryPanel>()->findChild<QTreeView*>();
        QCOMPARE(list->model()->rowCount(), 3);
        f.click(list->viewport(), list->visualRect(list->model()->index(0, 0)).center());
        QVERIFY(!document.isModified());
        f.press("Down");
        QCOMPARE(firstStride(document.model()), 2);
        f.screenshot("history");
        f.press("Ctrl+Shift+Z");
        QCOMPARE(list->currentIndex().row(), 2);
    }

    void everyMenuFitsALaptopsScreen() {
        const WindowFixture f;
        for (const QAction* title : f.window()->menuBar()->actions()) {
            const QMenu& menu = *title->menu();
            int height = 0;
            // Not the menu's own height, since one that is too tall breaks into columns.
            for (QAction* entry : menu.actions()) {
                height += menu.actionGeometry(entry).height();
            }
            QVERIFY2(height > 0 && height <= 730,
                     qPrintable(QString("%1: %2").arg(title->text()).arg(height)));
        }
    }

    void docksAndThemeAreRemembered() {
        WindowFixture f;
        f.open(sampleBrokenModel());
        f.window()->addDockWidget(Qt::LeftDockWidgetArea, f.find<QDockWidget>("right"));
        f.press("Ctrl+1");
        f.press("Ctrl+1");
        f.trigger("theme-dark");
        QVERIFY(Theme::instance().isDark());
        f.restart();
        QVERIFY(!f.find<QDockWidget>("right")->isVisible());
        f.open(sampleBrokenModel());
        QCOMPARE(f.window()->dockWidgetArea(f.find<QDockWidget>("right")), Qt::LeftDockWidgetArea);
        QVERIFY(f.find<QDockWidget>("right")->isVisible() && !f.find<Outline>()->isVisible());
        QCOMPARE(settings::themeName(), "dark");
        f.trigger("reset-layout");
        QCOMPARE(f.window()->dockWidgetArea(f.find<QDockWidget>("right")), Qt::RightDockWidgetArea);
        QVERIFY(f.find<Outline>()->isVisible());
    }

    void settingsOfVersion1AreRead() {
        const Scratch folder;
        folder.write("Circlet/Circlet.conf", "[General]\ntheme=dark\nversion=1\n\n[files]\nfolder=/models\n"
                                             "recent=/models/a.circle, /models/b.circle\n");
        settings::initialize(fromPath(folder.path()));
        QCOMPARE(settings::themeName(), "dark");
        QCOMPARE(settings::lastFolder(), "/models");
        QCOMPARE(settings::recentFiles(), QStringList({"/models/a.circle", "/models/b.circle"}));
    }

    void slowWorkShowsProgressAndCanBeCancelled() {
        WindowFixture f;
        Job job;
        const auto endless = [](const Progress& progress) {
            for (;;) {
                progress.report("waiting", 0.5);
                std::this_thread::sleep_for(std::chrono::milliseconds(5));
            }
        };
        job.start("Endless", endless, [] { QFAIL("it was cancelled"); });
        QTRY_VERIFY(f.find<QWidget>("progress")->isVisible());
        f.clickButton("Cancel");
        QVERIFY(!job.running() && !f.find<QWidget>("progress")->isVisible());
    }
};

QTEST_MAIN(WindowTest)
#include "window_test.moc"

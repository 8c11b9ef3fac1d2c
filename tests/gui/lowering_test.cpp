#include "core/base/input_file.h"
#include "core/builder/samples.h"
#include "core/formats/model_file.h"
#include "tests/gui/window_fixture.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "tests/support/torch_archive.h"
#include "views/canvas/graph_view.h"
#include "views/lowering/lowering_view.h"

#include <QAction>
#include <QApplication>
#include <QDialog>
#include <QDockWidget>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMainWindow>

using namespace circlet;
using namespace circlet::test;

namespace {

/// x, then silu, then `second`, then tanh.
std::string chainArchive(const Scratch& scratch, const std::string& second) {
    const Shape dims{2, 3};
    return TorchArchive()
        .input("x", dims)
        .node("aten.silu.default", {{"self", TorchArchive::tensor("x")}}, "a", dims)
        .node(second, {{"self", TorchArchive::tensor("a")}}, "b", dims)
        .node("aten.tanh.default", {{"self", TorchArchive::tensor("b")}}, "c", dims)
        .save(scratch.path("net.pt2"));
}

std::string selectedTypes(const Document& document) {
    std::string types;
    for (const OpId id : document.selectedOperators()) {
        types += (types.empty() ? "" : " ") + document.model().typeName(id);
    }
    return types;
}

} // namespace

class LoweringTest : public QObject {
    Q_OBJECT

private slots:
    void selectingOnOneSideLightsUpTheOther() {
        WindowFixture window;
        Document& circle = window.openFile(chainArchive(window.scratch(), "aten.exp.default"));
        GraphView* graph = window.find<LoweringView>()->graphView();
        Document& source = graph->document();
        QVERIFY(graph->isVisible());

        window.click(graph->viewport(),
                     test::rectOf(*graph, Object::of(source.model().operators(0).front())).center());
        QCOMPARE(selectedTypes(circle), "LOGISTIC MUL");
        QCOMPARE(window.find<QLabel>("lowering-heading")->text(), "silu → LOGISTIC, MUL");
        QCOMPARE(window.find<QLabel>("lowering-place")->text(), "net.py:1  a = step");

        window.clickObject(Object::of(circle.model().operators(0).back()));
        QCOMPARE(selectedTypes(source), "aten.tanh.default");
        QCOMPARE(selectedTypes(circle), "TANH");

        circle.apply({"set tensor:\"c\".name \"renamed\""});
        circle.clearSelection();
        source.select(Object::of(source.model().operators(0).back()));
        QCOMPARE(selectedTypes(circle), "TANH");
    }

    void aSourceIsLoweredAgainWithItsSizesFixed() {
        WindowFixture window;
        QVERIFY(!window.workbench().action("lower-again")->isEnabled());
        window.openFile(
            TorchArchive()
                .input("x", {dynamicDim, 3})
                .node("aten.tanh.default", {{"self", TorchArchive::tensor("x")}}, "y", {dynamicDim, 3})
                .save(window.scratch().path("net.pt2")));
        window.workbench().trigger("lower-again");
        auto* dialog = window.window()->findChild<QDialog*>("lowering-choices");
        dialog->activateWindow();
        QVERIFY(QTest::qWaitFor([&] { return QApplication::activeWindow() == dialog; }));
        auto* shape = dialog->findChild<QLineEdit*>();
        for (const char* typed : {"five", "5x3"}) {
            QVERIFY(dialog->isVisible());
            shape->selectAll();
            QTest::keyClicks(shape, typed);
            QTest::keyClick(shape, Qt::Key_Return);
        }
        window.settle();
        QCOMPARE(window.banners(), "");
        QCOMPARE(window.workbench().documents().size(), 2U);
        const Model& model = window.document().model();
        QCOMPARE(model.tensor(model.subgraph(0).outputs[0]).dims(), (Shape{5, 3}));
        QVERIFY(window.document().lowering());
        QVERIFY(window.workbench().action("lower-again")->isEnabled());
    }

    void unsupportedOperatorsAreListedAndLeadToTheirPlaceholders() {
        WindowFixture window;
        Document& circle = window.openFile(chainArchive(window.scratch(), "aten.lgamma.default"));
        VERIFY_CONTAINS(window.banners(), "1 node could not be lowered");
        auto* list = window.find<QListWidget>("lowering-remarks");
        QCOMPARE(list->item(0)->text(),
                 "aten.lgamma.default (1 node): it has no lowering\nnet.py:2  b = step");
        circle.clearSelection();
        window.click(list->viewport(), list->visualItemRect(list->item(0)).center());
        QCOMPARE(selectedTypes(circle), "Unsupported:aten.lgamma.default");
        window.screenshot("lowering-unsupported");

        chainArchive(window.scratch(), "aten.exp.default");
        window.press("F5");
        QVERIFY(circle.lowering()->complete());
        QVERIFY(window.banners().find("could not be lowered") == std::string::npos);
    }

    void savingAsksForACircleFileAndKeepsOrigins() {
        WindowFixture window;
        const std::string archive = chainArchive(window.scratch(), "aten.exp.default");
        const std::string before = readFile(archive);
        window.openFile(archive);
        window.chooseNextFile(window.scratch().path("net.circle"));
        window.press("Ctrl+S");
        const Model saved = loadModel(window.scratch().path("net.circle"));
        QCOMPARE(saved.op(saved.operators(0).back()).origins.at(0)->modulePath, "block2");
        QVERIFY(readFile(archive) == before);
    }

    void theViewMakesWayForOtherModels() {
        REQUIRE_CORPUS();
        WindowFixture window;
        Document& lowered = window.openFile(corpusPath("onnx/resnet18_opset11.onnx"));
        const auto* view = window.find<LoweringView>();
        QVERIFY(view->isVisible());
        window.open(sampleBrokenModel());
        QVERIFY(!view->isVisible());
        window.workbench().setCurrentDocument(&lowered);
        QVERIFY(view->isVisible());

        const QDockWidget* dock = nullptr;
        for (const QWidget* widget = view; dock == nullptr; widget = widget->parentWidget()) {
            dock = qobject_cast<const QDockWidget*>(widget);
        }
        QTRY_VERIFY(dock->width() > 350);
        window.workbench().showPanel("outline");
        QTRY_VERIFY(dock->width() < 300);
    }

    void theOutlineHasItsOwnWidthAfterARestart() {
        WindowFixture window;
        window.openFile(chainArchive(window.scratch(), "aten.exp.default"));
        QTRY_VERIFY(window.find<QDockWidget>("left")->width() > 350);
        window.restart();
        window.open(sampleBrokenModel());
        QVERIFY(window.find<QDockWidget>("left")->width() < 300);
    }

    void theReportOfAnEditedModelListsTheEdits() {
        WindowFixture window;
        window.open(sampleBrokenModel()).apply({"set tensor:0.name \"renamed\""});
        window.chooseNextFile(window.scratch().path("report.html"));
        window.trigger("export-report");
        VERIFY_CONTAINS(window.banners(), "Wrote report.html");
        const std::string page = readFile(window.scratch().path("report.html"));
        VERIFY_CONTAINS(page, "as opened");
        VERIFY_CONTAINS(page, "renamed");
    }
};

QTEST_MAIN(LoweringTest)
#include "lowering_test.moc"

#include "app/gui/banners.h"
#include "core/base/input_file.h"
#include "core/builder/builder.h"
#include "core/builder/samples.h"
#include "core/scene/page.h"
#include "tests/gui/window_fixture.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "views/canvas/graph_view.h"
#include "views/canvas/parts.h"
#include "views/canvas/tooltips.h"

#include <QAction>
#include <QApplication>
#include <QClipboard>
#include <QLabel>
#include <QMenu>
#include <QPushButton>
#include <QTextDocument>
#include <QWheelEvent>

using namespace circlet;
using namespace circlet::test;

namespace {

/// Operators 0 to 4: a RELU, TANH and LOGISTIC side by side, their ADD, and a MUL by a constant.
Model diamond(const std::string& inputName = "x") {
    Builder builder;
    const TensorId top = builder.add(Opcode::RELU, {builder.input(inputName, TensorType::FLOAT32, {1, 8})});
    const TensorId left = builder.add(Opcode::TANH, {top});
    const TensorId sum = builder.add(Opcode::ADD, {left, builder.add(Opcode::LOGISTIC, {top})});
    builder.output(builder.add(Opcode::MUL, {sum, builder.scalar(TensorType::FLOAT32, 2)}), "y");
    return builder.finish();
}

Model smallMobileNet() {
    return sampleMobileNet({.width = 0.35, .resolution = 96, .classes = 10});
}

class CanvasWindow : public WindowFixture {
public:
    explicit CanvasWindow(const Model& model) { open(model); }

    GraphView& view() const { return *workbench().graphView(); }
    QWidget* canvas() const { return view().viewport(); }
    const scene::Scene& scene() const { return *view().parts().scene(); }
    Object op(std::size_t index) const {
        return Object::of(document().model().operators(document().subgraph())[index]);
    }
    Object outputOf(std::size_t index) const {
        return Object::of(document().model().op(op(index).op).output());
    }
    QPoint centerOf(const Object& object) const { return test::rectOf(view(), object).center(); }
    QPoint onScreen(const scene::Rect& rect) const {
        return view().parts().camera.toScreen(rect.center()).toPoint();
    }
    bool shows(const Object& object) const { return canvas()->rect().contains(test::rectOf(view(), object)); }

    void drag(QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {}, QWidget* widget = nullptr) const {
        widget = widget == nullptr ? canvas() : widget;
        QTest::mousePress(widget, Qt::LeftButton, modifiers, from);
        QTest::mouseMove(widget, (from + to) / 2);
        QTest::mouseMove(widget, to);
        QTest::mouseRelease(widget, Qt::LeftButton, modifiers, to);
        settle();
    }

    void turnWheel(QPoint position, int notches, Qt::KeyboardModifiers modifiers = {}) const {
        QWheelEvent event(position, canvas()->mapToGlobal(position), {}, {0, 120 * notches}, {}, modifiers,
                          Qt::NoScrollPhase, false);
        QApplication::sendEvent(canvas(), &event);
    }

    /// Clicks the value of the first row of this kind.
    void clickRow(const Object& object, scene::Row::Kind kind) const {
        view().reveal(object);
        settle();
        const int node = scene().nodeOf(object);
        const std::vector<scene::Row>& rows = scene().card(node).rows;
        const auto row = std::ranges::find(rows, kind, &scene::Row::kind) - rows.begin();
        click(canvas(), onScreen(scene().valueRect(node, static_cast<int>(row))));
    }

    QColor headerColorOf(const Object& object) const {
        return canvas()->grab().toImage().pixelColor(test::rectOf(view(), object).topLeft() + QPoint(5, 14));
    }
};

bool near(QPoint a, QPoint b) {
    return (a - b).manhattanLength() <= 2;
}

} // namespace

class CanvasTest : public QObject {
    Q_OBJECT

private slots:
    void opensAtTheInputsOrOnTheFirstError() {
        CanvasWindow window(smallMobileNet());
        QVERIFY(window.view().parts().source.isSettled());
        QCOMPARE(window.view().parts().camera.zoom(), 1.0);
        QVERIFY(window.shows(Object::of(window.document().model().subgraph(0).inputs[0])));

        Editor editor(sampleTransformer(1200));
        const OpId broken = editor.model().operators(0)[700];
        editor.setInput(broken, 0, TensorId::dangling(999'999));
        window.open(editor.model());
        QVERIFY(window.document().current() == Object::of(broken));
        QVERIFY(window.shows(Object::of(broken)));
        QCOMPARE(window.view().parts().emphasis.problems.at(window.scene().nodeOf(Object::of(broken))),
                 Severity::Error);
        window.screenshot("canvas-error");
    }

    void selectsByClickAndByBand() {
        const CanvasWindow window(diamond());
        const Document& document = window.document();
        const Object constant = Object::of(document.model().op(window.op(4).op).input(1));
        for (const Object& object :
             {window.op(4), window.outputOf(0), constant, window.outputOf(4), window.op(1)}) {
            window.clickObject(object);
            QVERIFY(document.selection() == std::vector{object});
        }
        QTest::mouseClick(window.canvas(), Qt::LeftButton, Qt::ControlModifier,
                          window.centerOf(window.op(3)));
        QVERIFY(document.selection() == (std::vector{window.op(1), window.op(3)}));
        QTest::mouseClick(window.canvas(), Qt::LeftButton, Qt::ControlModifier,
                          window.centerOf(window.op(1)));
        QVERIFY(document.selection() == std::vector{window.op(3)});

        const QRect row =
            test::rectOf(window.view(), window.op(1)) | test::rectOf(window.view(), window.op(2));
        window.drag(row.topLeft() - QPoint(9, 9), row.bottomRight() + QPoint(9, 9), Qt::ShiftModifier);
        QVERIFY(document.selection() == (std::vector{window.op(1), window.op(2)}));
        window.press("Escape");
        QVERIFY(document.selection().empty());
    }

    void pansAndZoomsAtThePointer() {
        const CanvasWindow window(smallMobileNet());
        const QPoint start = window.centerOf(window.op(1));
        window.drag({20, 200}, {60, 150});
        QVERIFY(near(window.centerOf(window.op(1)), start + QPoint(40, -50)));
        window.turnWheel(start, -1);
        const QPoint scrolled = window.centerOf(window.op(1));
        QVERIFY(near(scrolled, start + QPoint(40, -150)));
        window.turnWheel(scrolled, 2, Qt::ControlModifier);
        QCOMPARE(window.view().parts().camera.zoom(), 1.44);
        QVERIFY(near(window.centerOf(window.op(1)), scrolled));
        window.press("Ctrl+M");
        window.turnWheel(scrolled, -2);
        QCOMPARE(window.view().parts().camera.zoom(), 1.0);
        window.press("Shift+Up");
        QCOMPARE(window.view().parts().camera.zoom(), 1.25);

        const Object last = Object::of(window.document().model().operators(0).back());
        auto* minimap = window.find<QWidget>("minimap");
        window.drag({minimap->width() / 2, 10}, {minimap->width() / 2, minimap->height() - 10}, {}, minimap);
        QVERIFY(window.shows(last));
        window.press("Space");
        QVERIFY(window.shows(window.op(0)) && window.shows(last) && !minimap->isVisible());
    }

    void arrowsWalkAndBackReturns() {
        const CanvasWindow window(diamond());
        const Document& document = window.document();
        window.clickObject(window.op(0));
        window.press("Down");
        const Object branch = document.current();
        const Object other = window.op(branch == window.op(1) ? 2 : 1);
        window.press(window.centerOf(other).x() > window.centerOf(branch).x() ? "Right" : "Left");
        QVERIFY(document.current() == other);
        window.press("Down");
        QVERIFY(document.current() == window.op(3));
        window.press("Alt+Left");
        window.press("Alt+Left");
        QVERIFY(document.current() == branch);
        window.press("Alt+Right");
        QVERIFY(document.current() == other);

        window.press("Ctrl+K");
        QVERIFY(test::rectOf(window.view(), window.op(0)).right() <
                test::rectOf(window.view(), window.op(3)).left());
        window.press("Left");
        QVERIFY(document.current() == window.op(0));
    }

    void switchesChangeTheCardsAndAreRemembered() {
        CanvasWindow window(diamond());
        const int usual = test::rectOf(window.view(), window.op(4)).height();
        window.press("Ctrl+U");
        QVERIFY(test::rectOf(window.view(), window.op(4)).height() > usual);
        window.restart();
        window.open(diamond());
        QVERIFY(window.scene().settings.show.names);
        window.press("Ctrl+U");
        window.press("Ctrl+I");
        QVERIFY(test::rectOf(window.view(), window.op(4)).height() < usual);
    }

    void anEditKeepsTheViewInPlace() {
        const CanvasWindow window(smallMobileNet());
        window.clickObject(window.op(40));
        const QPoint before = window.centerOf(window.op(40));
        const double top = window.scene().rectOf(40).y;
        Editor editor(window.document().model());
        editor.setInput(window.op(2).op, 5, TensorId::dangling(9999));
        window.document().push({"Break", editor.model(), {"# no line breaks a model this way"}});
        window.settle();
        QVERIFY(window.scene().rectOf(40).y > top);
        QVERIFY(near(window.centerOf(window.op(40)), before));
        window.document().reset(editor.model());
        window.settle();
        QVERIFY(near(window.centerOf(window.op(40)), before));
    }

    void opensAndClosesGroupsInPlace() {
        const CanvasWindow window(sampleTransformer(1200));
        const int closed = window.scene().nodeCount();
        QVERIFY(closed < 20);
        const auto cardOf = [&](std::size_t index) {
            return window.scene().rectOf(window.scene().nodeOf(window.op(index)));
        };
        const QPoint at = window.onScreen(cardOf(600));
        QTest::mouseDClick(window.canvas(), Qt::LeftButton, {}, at);
        window.settle();
        QCOMPARE(window.scene().geometry->frames.size(), 1U);
        const scene::Frame frame = window.scene().geometry->frames.front();
        QVERIFY(std::abs(window.onScreen(frame.bounds).x() - at.x()) <= 1);
        window.click(window.canvas(), window.onScreen(frame.tab));
        QCOMPARE(window.scene().nodeCount(), closed);
        QVERIFY(near(window.onScreen(cardOf(600)), at));

        window.clickObject(window.op(600));
        QVERIFY(window.document().current() == window.op(600));
        window.screenshot("canvas-groups");
        const std::size_t openFrames = window.scene().geometry->frames.size();
        window.press("Alt+Up");
        QVERIFY(test::rectOf(window.view(), window.op(600)).isEmpty());
        window.press("Return");

        QCOMPARE(window.scene().geometry->frames.size(), openFrames);
        window.clickButton(QString::fromStdString(window.document().model().subgraph(0).name));
        QCOMPARE(window.scene().nodeCount(), closed);
        window.trigger("group-none");
        QVERIFY(window.scene().nodeCount() > 1200);
    }

    void followsStubs() {
        const CanvasWindow window(sampleTransformer(600));
        window.trigger("group-none");
        const auto& links = window.scene().structure->links;
        const scene::Link stub = *std::ranges::find(links, true, &scene::Link::stub);
        const Object producer = Object::of(window.document().model().producer(stub.tensor));
        window.clickRow(Object::of(stub.reader), scene::Row::Kind::StubIn);
        QVERIFY(window.document().current() == producer && window.shows(producer));
        window.clickRow(producer, scene::Row::Kind::StubOut);
        window.press("Down");
        window.press("Return");
        QVERIFY(window.document().current() == Object::of(stub.reader) &&
                window.shows(Object::of(stub.reader)));
    }

    void aLoopLeadsToItsBody() {
        REQUIRE_CORPUS();
        CanvasWindow window({});
        const Document& document = window.openFile(corpusPath("networks/while_counter.circle"));
        const OpId loop = canvas::callerOf(document.model(), 1);
        const std::vector<std::int64_t> called = calledSubgraphs(document.model().op(loop));
        window.clickRow(Object::of(loop), scene::Row::Kind::Call);
        QCOMPARE(window.scene().settings.subgraph, called[0]);
        window.press("Alt+Up");
        QVERIFY(document.current() == Object::of(loop));
        window.press("Return");
        QCOMPARE(window.scene().settings.subgraph, called[1]);
        window.screenshot("canvas-body");
        window.press("Alt+Left");
        QVERIFY(window.shows(Object::of(loop)));
    }

    void tracesAndIsolatesTheSelection() {
        const CanvasWindow window(diamond());
        window.clickObject(window.op(1));
        const QColor above = window.headerColorOf(window.op(0));
        const QColor beside = window.headerColorOf(window.op(2));
        window.press("Ctrl+[");
        QCOMPARE(window.headerColorOf(window.op(0)), above);
        QVERIFY(window.headerColorOf(window.op(2)).lightness() > beside.lightness());

        window.clickObject(window.op(0));
        window.press("N");
        QVERIFY(window.shows(window.op(3)) && test::rectOf(window.view(), window.op(4)).isEmpty());
        window.clickButton("Show All");
        QVERIFY(!test::rectOf(window.view(), window.op(4)).isEmpty());
    }

    void onlyAHandleOfTheSelectedCardRewires() {
        const CanvasWindow window(diamond());
        const Document& document = window.document();
        const auto handle = [&](std::size_t op) {
            return test::inputEndOf(window.view(), window.op(op).op, 1);
        };
        for (const std::size_t op : {3U, 4U}) {
            const QPoint before = window.centerOf(window.op(0));
            const QPoint from = handle(op);
            window.drag(from, before);
            QVERIFY(near(window.centerOf(window.op(0)), before + before - from));
            window.press("Space");
        }
        QCOMPARE(document.stepsDone(), 0);

        window.clickObject(window.op(3));
        QCOMPARE(window.view().hitAt(handle(3)).kind, GraphHit::Kind::InputEnd);
        window.drag(handle(3), {40, 40});
        QCOMPARE(document.stepsDone(), 0);
        window.drag(handle(3), window.centerOf(window.op(0)));
        QVERIFY(document.model().op(window.op(3).op).input(1) == window.outputOf(0).tensor);
        VERIFY_CONTAINS(window.banners(), "Input 1 of ADD op:3 now reads");
        window.screenshot("canvas-rewired");
        window.click(window.find<Banners>()->findChild<QPushButton*>());
        QCOMPARE(document.stepsDone(), 0);
        QCOMPARE(window.banners(), "");
    }

    void showsAnOverlayWithItsLegend() {
        const CanvasWindow window(diamond());
        scene::Coloring overlay{.title = "Time",
                                .classes = {{.hue = {0x00ff00, 0x00ff00}}},
                                .describe = [](double ms) { return fmt::format("{} ms", ms); }};
        overlay.marks[window.op(0).op] = {.heat = 8};
        overlay.marks[window.op(1).op] = {.kind = 0, .badge = "new"};
        window.view().setOverlay("test", overlay);
        window.settle();
        QCOMPARE(window.headerColorOf(window.op(0)), QColor::fromRgb(canvas::currentPalette().heatColor(1)));
        QCOMPARE(window.headerColorOf(window.op(1)), QColor(Qt::green));
        QCOMPARE(window.view().parts().emphasis.badgeOf(0), "8 ms");
        window.screenshot("canvas-overlay");
        window.clickButton("Hide the colours");
        QVERIFY(window.view().overlayId().isEmpty() &&
                window.headerColorOf(window.op(1)) != QColor(Qt::green));
    }

    void namesStayWholeAndStayText() {
        const std::string name = "<img src=x>&lt;/" + std::string(80, 'a') + ";b";
        const CanvasWindow window(diamond(name));
        const Object input = Object::of(window.document().model().subgraph(0).inputs[0]);
        QTextDocument tip;
        tip.setHtml(canvas::toolTipFor(window.scene(), {.node = window.scene().nodeOf(input)}, nullptr));
        VERIFY_CONTAINS(tip.toPlainText().toStdString(), name);
        window.clickObject(input);
        window.press("Ctrl+Shift+C");
        QCOMPARE(QApplication::clipboard()->text().toStdString(), name);
    }

    void aCancelledLayoutSaysSoAndResumes() {
        const CanvasWindow window(diamond());
        window.workbench().action("horizontal")->trigger();
        Jobs::instance().running().front()->cancel();
        window.settle();
        QVERIFY(!window.view().parts().source.isSettled());
        VERIFY_CONTAINS(window.find<QLabel>("layoutNotice")->text().toStdString(), "cancelled");
        window.clickButton("Lay Out Again");
        QVERIFY(window.view().parts().source.isSettled() && window.scene().settings.horizontal);
    }

    void exportsPictures() {
        CanvasWindow window(diamond());
        const auto exported = [&](const std::string& name, const char* action) {
            window.chooseNextFile(window.scratch().path(name));
            window.trigger(action);
            return readFile(window.scratch().path(name));
        };
        VERIFY_CONTAINS(exported("all.svg", "export-picture"), ">MUL</text>");
        QVERIFY(exported("all.pdf", "export-picture").starts_with("%PDF"));
        const QImage image =
            QImage::fromData(QByteArray::fromStdString(exported("all.png", "export-picture")));
        QCOMPARE(image.height(), static_cast<int>(2 * scene::pageOf(window.scene()).height));
        window.trigger("copy-picture");
        QCOMPARE(QApplication::clipboard()->image(), image);

        window.trigger("export-selection-picture");
        VERIFY_CONTAINS(window.banners(), "Select the operators");
        window.document().select({window.op(0), window.op(1)});
        const std::string part = exported("part.svg", "export-selection-picture");
        QVERIFY(part.find(">TANH<") != std::string::npos && part.find(">MUL<") == std::string::npos);
    }
};

QTEST_MAIN(CanvasTest)
#include "canvas_test.moc"

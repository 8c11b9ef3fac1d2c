// Colours and groups, as the graph, the outline, Cost and the inspector share them.
#include "core/builder/samples.h"
#include "core/reports/colorings.h"
#include "tests/gui/window_fixture.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "views/canvas/color_key.h"
#include "views/canvas/graph_view.h"
#include "views/canvas/parts.h"
#include "views/cost/cost_tree.h"
#include "views/inspector/inspector.h"
#include "views/outline/outline.h"
#include "views/outline/outline_model.h"

#include <QAbstractButton>
#include <QLabel>
#include <QLineEdit>
#include <QTextLayout>

using namespace circlet;
using namespace circlet::test;

namespace {

canvas::Parts& partsOf(const WindowFixture& window) {
    return window.workbench().graphView()->parts();
}

/// All that can be read in a widget, each piece followed by a bar.
std::string textsIn(const QWidget* widget) {
    QString texts;
    for (const QWidget* child : widget->findChildren<QWidget*>()) {
        if (const QString text = child->property("text").toString(); child->isVisible() && !text.isEmpty()) {
            texts += text + '|';
        }
    }
    return texts.toStdString();
}

std::string legendOf(const WindowFixture& window) {
    return textsIn(window.find<QWidget>("legend"));
}

QColor colorInGraph(const WindowFixture& window, OpId id) {
    const canvas::Parts& parts = partsOf(window);
    const int node = parts.scene()->structure->nodeOf(id);
    const scene::Palette& palette = canvas::currentPalette();
    return QColor::fromRgb(
        scene::speckColor(*parts.scene(), node, parts.emphasis.ofNode(node, palette), palette));
}

QColor colorInOutline(const WindowFixture& window, OpId id) {
    const auto* tree = static_cast<const OutlineModel*>(window.find<Outline>()->model());
    return tree->indexOf(Object::of(id))
        .data(Qt::DecorationRole)
        .value<QIcon>()
        .pixmap(16)
        .toImage()
        .pixelColor(8, 8);
}

} // namespace

class PresentationTest : public QObject {
    Q_OBJECT

private slots:
    void oneClickShowsTheFloatParts_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("button");
        QTest::addColumn<QString>("legend");
        QTest::addColumn<QString>("floatTypes");
        QTest::newRow("MobileNetV3") << "networks/mobilenet_v3_int8.tflite"
                                     << "Nothing in float"
                                     << "INT8|109|"
                                     << "";
        QTest::newRow("SSD") << "published/support_coco_ssd_mobilenet_v1_1.0_quant_2018_06_29.tflite"
                             << "1 in float"
                             << "|1|UINT8|63|"
                             << "TFLite_Detection_PostProcess";
        QTest::newRow("Keras transformer") << "faults/browsing/encoder-a.tflite"
                                           << "14 in float"
                                           << "FLOAT32|14|"
                                           << "ELU NEG";
    }

    void oneClickShowsTheFloatParts() {
        REQUIRE_CORPUS();
        QFETCH(QString, file);
        QFETCH(QString, button);
        QFETCH(QString, legend);
        QFETCH(QString, floatTypes);
        WindowFixture window;
        const Model& model = window.openFile(corpusPath(file.toStdString())).model();
        window.clickButton(button);
        window.screenshot(QString("float-parts-") + QTest::currentDataTag());
        VERIFY_CONTAINS(legendOf(window), legend.toStdString());

        // Each is in sight, and has the colour of float on the screen.
        const GraphView& view = *window.workbench().graphView();
        const QImage screen = view.viewport()->grab().toImage();
        QStringList types;
        for (const auto& entry :
             partsOf(window).emphasis.beacons.query(partsOf(window).scene()->geometry->bounds)) {
            const OpId id = partsOf(window).scene()->node(entry.item).op;
            const QRect card = test::rectOf(view, Object::of(id));
            QVERIFY(view.viewport()->rect().contains(card));
            const QPoint at = view.parts().camera.zoom() < scene::leastZoomForShapes
                                  ? card.topRight()
                                  : card.topLeft() + QPoint(4, 12);
            QCOMPARE(screen.pixelColor(at), QColor::fromRgb(canvas::currentPalette().floatParts));
            types += QString::fromStdString(model.typeName(id));
        }
        types.removeDuplicates();
        types.sort();
        QCOMPARE(types.join(' '), floatTypes);
    }

    void theOutlineAgreesWithTheGraphInEveryColouring() {
        WindowFixture window;
        const Model& model = window.open(sampleTransformer(60)).model();
        window.enter("search", "type:SOFTMAX");
        QStringList actions{"usual-colors"};
        for (const ColoringKind& kind : coloringKinds()) {
            actions += QString::fromStdString("color-by-" + kind.name);
        }
        for (const QString& action : actions) {
            window.trigger(action);
            QCOMPARE(window.find<QWidget>("legend")->isVisible(), action != actions.front());
            for (const OpId id : model.operators(0)) {
                QCOMPARE(colorInOutline(window, id), colorInGraph(window, id));
            }
        }
        for (int family = 0; family < familyCount; ++family) {
            QCOMPARE(theme::familyColor(nameOf(static_cast<Family>(family))),
                     QColor::fromRgb(canvas::currentPalette().families[family]));
        }
    }

    void coloursFollowTheSearchTheTargetAndEdits() {
        WindowFixture window;
        Document& document = window.open(sampleMobileNet({.width = 0.35, .resolution = 96, .classes = 10}));
        window.trigger("color-by-search");
        window.enter("search", "type:ADD");
        VERIFY_CONTAINS(legendOf(window), "Matches|10|");
        window.clickButton("Matches");
        QCOMPARE(document.selectedOperators().size(), 10U);
        document.apply({"replace ops(type:ADD) MUL"});
        window.settle();
        VERIFY_CONTAINS(legendOf(window), "Nothing matches");

        window.trigger("color-by-target");
        document.apply({"insert SIGN op:0"});
        document.setTarget(Target::OnertMicro);
        window.settle();
        VERIFY_CONTAINS(legendOf(window), "The target refuses it|1|");
        window.screenshot("color-by-target");
        document.setTarget(Target::Tflite);
        window.settle();
        VERIFY_CONTAINS(legendOf(window), "Target: tflite|Nothing against it|");
    }

    void theOutlineCostAndInspectorFollowTheGroups() {
        REQUIRE_CORPUS();
        WindowFixture window;
        const Document& document = window.openFile(corpusPath("faults/browsing/encoder-a.tflite"));
        window.press("Ctrl+6");
        const auto* cost = window.find<CostTree>();
        QVERIFY(cost->topLevelItem(0)->text(0).startsWith("enc"));
        window.trigger("group-names");
        window.trigger("close-all-groups");
        QCOMPARE(cost->topLevelItem(0)->text(0), "6 × enc");
        QVERIFY(cost->topLevelItem(0)->text(cost->columnCount() - 1).endsWith('%'));

        const scene::Scene& scene = *partsOf(window).scene();
        const scene::Rect card = scene.rectOf(scene.nodeOf(Object::of(document.model().operators(0)[100])));
        window.click(window.workbench().graphView()->viewport(),
                     partsOf(window).camera.toScreen(card.center()).toPoint());
        window.screenshot("group-page");
        QCOMPARE(window.find<Outline>()->currentIndex().data().toString(), "6 × enc");
        const std::string page = textsIn(window.find<Inspector>());
        VERIFY_CONTAINS(page, "6 × enc|");
        VERIFY_CONTAINS(page, cost->topLevelItem(0)->text(1).toStdString() + "  ·  ");
        VERIFY_CONTAINS(page, "tfl.quantize|");
        window.clickButton("enc3");
        QCOMPARE(window.find<Outline>()->currentIndex().data().toString(), "enc3");
        VERIFY_CONTAINS(textsIn(window.find<Inspector>()), "attn|");
        window.screenshot("group-inner");
    }

    void delWorksInTheOutline() {
        WindowFixture window;
        const Document& document = window.open(sampleTransformer(60));
        const OpId id = document.model().operators(0)[3];
        auto* outline = window.find<Outline>();
        window.click(
            outline->viewport(),
            outline->visualRect(static_cast<OutlineModel*>(outline->model())->indexOf(Object::of(id)))
                .center());
        window.press("Del");
        QVERIFY(!document.model().contains(id));
    }

    void theXOfANameStaysAnX() {
        const WindowFixture window;
        const auto middleGlyph = [](const QString& text, const QFont& font) {
            QTextLayout layout(text, font);
            layout.beginLayout();
            layout.createLine();
            layout.endLayout();
            return layout.glyphRuns().at(0).glyphIndexes().at(1);
        };
        for (const QFont& font :
             {window.window()->font(), canvas::SceneFonts().font(scene::TextStyle::Title)}) {
            QCOMPARE(middleGlyph("3x3", font), middleGlyph("axa", font));
        }
    }

    void helpHasAColourKey() {
        const WindowFixture window;
        window.trigger("colour-key");
        VERIFY_CONTAINS(textsIn(window.find<canvas::ColorKey>()), "Normalisation|");
    }
};

QTEST_MAIN(PresentationTest)
#include "presentation_test.moc"

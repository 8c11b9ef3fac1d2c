// The Quantise panel, in the real window.
#include "core/base/input_file.h"
#include "core/formats/model_file.h"
#include "core/formats/npy.h"
#include "core/recipes/recipe.h"
#include "tests/gui/menus.h"
#include "tests/gui/window_fixture.h"
#include "tests/support/checks.h"
#include "tests/support/uneven_network.h"
#include "views/data/data_chooser.h"
#include "views/empty_state.h"
#include "views/presentation.h"
#include "views/quantize/layer_errors.h"
#include "views/quantize/quantize_panel.h"

#include <QLabel>
#include <QMenu>
#include <QPushButton>

using namespace circlet;
using namespace circlet::test;

namespace {

void openWithData(WindowFixture& window) {
    saveModel(unevenNetwork(), window.scratch().path("net.tflite"));
    writeNpy(window.scratch().path("data.npy"), noiseArray({64, 8, 8, 3}, 1));
    window.openFile(window.scratch().path("net.tflite"));
    window.trigger("quantize-model");
    window.find<QuantizePanel>()->findChild<DataChooser*>()->setPath(window.scratch().path("data.npy"));
    window.settle();
}

double shownDecibels(const WindowFixture& window) {
    return window.find<QLabel>("quantize-figures")->text().section("noise ", 1).section(' ', 0, 0).toDouble();
}

void pickFromMore(const WindowFixture& window, const QString& entry) {
    pickEntry(window, window.find<QPushButton>("quantize-more")->menu(), entry);
}

} // namespace

class QuantizeWindowTest : public QObject {
    Q_OBJECT

private slots:
    void aLayersPrecisionChangesTheFiguresAndApplyIsOneStep() {
        WindowFixture window;
        openWithData(window);
        Document& document = window.document();
        window.choose("quantize-method", "Min and max");
        window.clickButton("quantize-measure");
        const double plain = shownDecibels(window);
        QVERIFY(plain > 0 && !document.isModified());
        auto* layers = window.find<LayerErrorTable>();
        QCOMPARE(layers->topLevelItem(0)->text(LayerErrorTable::LayerColumn), "second");
        window.click(layers->viewport(), layers->visualItemRect(layers->topLevelItem(0)).center());
        QVERIFY(Presentation::of(document).coloring()->marks.at(document.current().op).heat > 0.5);
        VERIFY_CONTAINS(window.find<BarPlot>("quantize-histogram")->series().title.toStdString(),
                        "INT8 holds");
        window.screenshot("quantize");

        window.clickButton("quantize-apply");
        QCOMPARE(document.stepsDone(), 1);
        const Model first = document.model();
        window.choose("quantize-precision", "Selected: 16 bits");
        QVERIFY(shownDecibels(window) > plain + 1);
        window.clickButton("quantize-apply");
        QCOMPARE(document.stepsDone(), 1);
        QVERIFY(!document.model().isSameValue(first));
        QCOMPARE(saveToBytes(Recipe{document.openedModel()}.run(document.step(0).script.at(0)).model),
                 saveToBytes(document.model()));

        window.enter("quantize-goal", "45");
        QVERIFY(shownDecibels(window) >= 45);
        window.chooseNextFile(window.scratch().path("q.json"));
        pickFromMore(window, "&Export as ONE's Configuration…");
        VERIFY_CONTAINS(readFile(window.scratch().path("q.json")), "\"second\"");
        window.trigger("undo");
        QVERIFY(!document.isModified());
    }

    void cancellingAndFailingChangeNothing() {
        WindowFixture window;
        openWithData(window);
        auto* measure = window.find<QPushButton>("quantize-measure");
        const auto* state = window.find<QuantizePanel>()->findChild<EmptyState*>();
        QTest::mouseClick(measure, Qt::LeftButton);
        QCOMPARE(measure->text(), "Cancel");
        window.click(measure);
        QCOMPARE(state->message(), "Nothing measured yet");

        window.find<QuantizePanel>()->findChild<DataChooser*>()->setPath({});
        window.click(measure);
        QCOMPARE(state->message(), "The model cannot be quantised like this");
        QVERIFY(!window.find<QPushButton>("quantize-apply")->isEnabled() && !window.document().isModified());

        window.choose("quantize-scheme", "float16");
        window.clickButton("quantize-apply");
        QCOMPARE(window.document().model().operatorCount(), 11U);
        pickFromMore(window, "Back to &Float");
        QCOMPARE(window.document().model().operatorCount(), 5U);
    }
};

QTEST_MAIN(QuantizeWindowTest)
#include "quantize_test.moc"

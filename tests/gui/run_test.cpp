// The Run and Diff panels, in the real window.
#include "core/builder/builder.h"
#include "core/builder/samples.h"
#include "core/formats/npy.h"
#include "tests/gui/menus.h"
#include "tests/gui/window_fixture.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "views/canvas/graph_view.h"
#include "views/diff/diff_list.h"
#include "views/empty_state.h"
#include "views/run/run_panel.h"
#include "views/run/run_values.h"

#include <QComboBox>
#include <QLabel>
#include <QMenu>
#include <QPushButton>

using namespace circlet;
using namespace circlet::test;

namespace {

Model tinyMobileNet() {
    return sampleMobileNet({.width = 0.35, .resolution = 32, .classes = 10});
}

/// NEG, SQRT and RELU6 of an image of two pixels.
Model rootOfNegated() {
    Builder b;
    const TensorId x = b.input("image", TensorType::FLOAT32, {1, 1, 2, 3});
    b.output(b.add(Opcode::RELU6, {b.add(Opcode::SQRT, {b.add(Opcode::NEG, {x})})}));
    return b.finish();
}

std::string labelText(const WindowFixture& window, const char* name) {
    return window.find<QLabel>(name)->text().toStdString();
}

std::string rowText(const QTreeView* list, int row) {
    std::string text;
    for (int column = 0; column < list->model()->columnCount(); ++column) {
        text += list->model()->index(row, column).data().toString().toStdString() + " ";
    }
    return text;
}

/// Opens the menu of one of the Run panel's buttons, and picks the entry that starts so.
} // namespace

class RunTest : public QObject {
    Q_OBJECT

private slots:
    void aRunFillsEveryTensorUntilTheModelChanges() {
        WindowFixture window;
        Document& document = window.open(tinyMobileNet());
        window.press("Ctrl+R");
        const Model model = document.model();
        for (const OpId id : model.operators(0)) {
            QVERIFY(RunValues::of(document).find(model.op(id).output()) != nullptr);
        }
        QTest::keyClick(window.find<QComboBox>("run-overlay"), Qt::Key_Down);
        QCOMPARE(window.workbench().graphView()->overlayId(), "run");
        window.screenshot("run");

        document.apply({"set tensor:0.name other"});
        window.settle();
        QVERIFY(RunValues::of(document).find(model.subgraph(0).outputs[0]) == nullptr);
        QVERIFY(window.workbench().graphView()->overlayId().isEmpty());
        VERIFY_CONTAINS(labelText(window, "run-status"), "has changed");
    }

    void runToHereStopsThere() {
        WindowFixture window;
        Document& document = window.open(rootOfNegated());
        const Model model = document.model();
        window.clickObject(Object::of(model.operators(0)[1]));
        window.press("Ctrl+Shift+R");
        QVERIFY(RunValues::of(document).find(model.op(model.operators(0)[1]).output()) != nullptr);
        QVERIFY(RunValues::of(document).find(model.subgraph(0).outputs[0]) == nullptr);
    }

    void theFirstNanIsSelected() {
        WindowFixture window;
        const Document& document = window.open(rootOfNegated());
        window.trigger("first-nan");
        QVERIFY(document.current().op == document.model().operators(0)[1]);
    }

    void anImageIsResizedAndNormalised() {
        WindowFixture window;
        Document& document = window.open(rootOfNegated());
        window.press("Ctrl+R");
        QImage image(8, 8, QImage::Format_RGB32);
        image.fill(qRgb(255, 0, 255));
        const std::string path = window.scratch().path("picture.png");
        QVERIFY(image.save(QString::fromStdString(path)));
        window.chooseNextFile(path);
        pickEntry(window, menuOf(window.find<RunPanel>(), "Inputs"), "Input 0");
        QCOMPARE(RunValues::of(document).find(document.model().subgraph(0).inputs[0])->toFloats(),
                 (std::vector<float>{1, -1, 1, 1, -1, 1}));
    }

    void recordedOutputsAreComparedAndWrongInputsExplained() {
        WindowFixture window;
        window.open(rootOfNegated());
        window.press("Ctrl+R");
        const auto filled = [](double value) {
            return Array::filled(TensorType::FLOAT32, {1, 1, 2, 3}, value);
        };
        const std::string path = window.scratch().path("case.npz");
        writeNpz(path, {{"input_0", filled(-4)}, {"output_0", filled(2)}});
        window.chooseNextFile(path);
        pickEntry(window, menuOf(window.find<RunPanel>(), "Options"), "Compare with");
        VERIFY_CONTAINS(rowText(window.find<QTreeView>("run-ports"), 1), "matches exactly");

        writeNpz(path, {{"input_0", Array(TensorType::INT32, {5})}});
        window.clickButton("run-now");
        QCOMPARE(window.find<RunPanel>()->findChild<EmptyState*>()->message(), "The run failed");
        window.screenshot("run-failed");
    }

    void aWrongModelLeadsToItsError() {
        WindowFixture window;
        Document& document = window.open(sampleBrokenModel());
        window.press("Ctrl+R");
        document.clearSelection();
        window.clickButton("Show the Operator");
        QVERIFY(document.current().op.valid());
    }

    void aChangedWeightIsTheFirstDivergence() {
        WindowFixture window;
        Document& document = window.open(tinyMobileNet());
        OpId changed = document.model().operators(0)[10];
        while (document.model().opcode(changed) != Opcode::CONV_2D) {
            changed = document.model().next(changed);
        }
        window.trigger("show-changes");
        document.apply({fmt::format("set op:{}.inputs[1].values[5] 40", document.model().indexOf(changed))});
        window.settle();
        QCOMPARE(window.find<DiffList>()->model()->rowCount(), 1);
        VERIFY_CONTAINS(rowText(window.find<DiffList>(), 0), "[5] = 40");
        QCOMPARE(window.workbench().graphView()->overlayId(), "diff");
        window.screenshot("diff");

        document.clearSelection();
        window.trigger("first-divergence");
        QVERIFY(document.current().op == changed);
        window.screenshot("diff-values");
    }

    void aRemovedOperatorLeadsToItsNeighbour() {
        WindowFixture window;
        Document& document = window.open(rootOfNegated());
        document.apply({"bypass op:1"});
        window.trigger("show-changes");
        const DiffList* list = window.find<DiffList>();
        VERIFY_CONTAINS(rowText(list, 0), "removed op:1");
        document.clearSelection();
        window.click(list->viewport(), list->visualRect(list->model()->index(0, 0)).center());
        QCOMPARE(document.model().typeName(document.current().op), std::string("RELU6"));
    }

    void aSpoiledScaleHeadsTheList() {
        REQUIRE_CORPUS();
        WindowFixture window;
        Document& document = window.openFile(corpusPath("networks/unet_int8.circle"));
        const Tensor& output =
            document.model().tensor(document.model().op(document.model().operators(0)[4]).output());
        document.apply({fmt::format("set op:4.outputs[0].scale {}", output.quantization->scale[0] * 16)});
        window.chooseNextFile(corpusPath("networks/unet_float.circle"));
        window.trigger("compare");
        window.trigger("compare-values");
        VERIFY_CONTAINS(rowText(window.find<QTreeView>("diff-values"), 0), "op:4 ");
        window.screenshot("diff-quantised");
    }
};

QTEST_MAIN(RunTest)
#include "run_test.moc"

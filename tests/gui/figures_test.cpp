// The Tensor, Tables and Cost panels.
#include "core/base/input_file.h"
#include "core/builder/builder.h"
#include "core/builder/samples.h"
#include "core/formats/npy.h"
#include "core/model/constants.h"
#include "tests/gui/window_fixture.h"
#include "tests/support/checks.h"
#include "views/canvas/graph_view.h"
#include "views/cost/cost_tree.h"
#include "views/empty_state.h"
#include "views/tensor/heat_map_view.h"
#include "views/tensor/slice_picker.h"
#include "views/tensor/tensor_panel.h"
#include "views/widgets/bar_plot.h"

#include <QAbstractItemModelTester>
#include <QApplication>
#include <QComboBox>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>
#include <QTableView>

#include <numeric>

using namespace circlet;
using namespace circlet::test;

namespace {

/// Two layers that share quantised weights, then an ADD of the numbers 0 to 23.
Model smallModel() {
    Builder builder;
    const TensorId x = builder.input("x", TensorType::FLOAT32, {1, 4});
    const TensorId weights = builder.weights("=w", Array::filled(TensorType::INT8, {4, 4}, 6),
                                             Quantization{.scale = {0.5F}, .zeroPoint = {0}});
    const TensorId first = builder.add(Opcode::FULLY_CONNECTED, {x, weights, TensorId::none()});
    const TensorId second = builder.add(Opcode::FULLY_CONNECTED, {first, weights, TensorId::none()});
    std::vector<float> numbers(24);
    std::iota(numbers.begin(), numbers.end(), 0.0F);
    builder.output(
        builder.add(Opcode::ADD, {second, builder.weights("numbers", Array::of({2, 3, 4}, numbers))}));
    return builder.finish();
}

Object opAt(const Document& document, std::size_t index) {
    return Object::of(document.model().operators(0)[index]);
}

double firstWeight(const Document& document, std::size_t op) {
    return readConstant(document.model(), document.model().op(opAt(document, op).op).input(1)).real(0);
}

QString cellText(const QTableView* table, int row, int column) {
    return table->model()->index(row, column).data().toString();
}

void clickCell(const WindowFixture& window, QTableView* table, int row, int column) {
    window.click(table->viewport(), table->visualRect(table->model()->index(row, column)).center());
}

void choose(const WindowFixture& window, const QString& box, int item) {
    window.find<QComboBox>(box)->setFocus();
    window.press("Home");
    for (int step = 0; step < item; ++step) {
        window.press("Down");
    }
}

} // namespace

class FiguresTest : public QObject {
    Q_OBJECT

private slots:
    void theViewerSlicesAConstant() {
        WindowFixture window;
        Document& document = window.open(smallModel());
        window.press("Ctrl+4");
        auto* table = window.find<QTableView>("tensor-values");
        const QAbstractItemModelTester tester(table->model());
        window.clickObject(opAt(document, 2));
        QCOMPARE(cellText(table, 2, 3), "11");
        VERIFY_CONTAINS(window.find<QLabel>("tensor-statistics")->text().toStdString(), "mean 11.5");
        window.find<SlicePicker>()->findChild<QSpinBox*>()->setFocus();
        window.press("Up");
        QCOMPARE(cellText(table, 2, 3), "23");
        choose(window, "tensor-page", 1);
        auto* heat = window.find<HeatMapView>();
        QCOMPARE(heat->map().cells.front(), 12.0);
        window.click(heat, QPoint(heat->width() - 30, heat->height() - 15));
        QVERIFY(table->isVisible());
        QCOMPARE(table->currentIndex().data().toString(), "23");
        QCOMPARE(window.find<BarPlot>("tensor-channels")->series().describeBar(1), "Channel 1: 12 to 23");
    }

    void aCellEditChangesOnlyThatOperator() {
        WindowFixture window;
        Document& document = window.open(smallModel());
        document.select(opAt(document, 1));
        window.trigger("view-tensor");
        auto* table = window.find<QTableView>("tensor-values");
        window.clickButton("Dequantised");
        QCOMPARE(cellText(table, 0, 0), "3");
        clickCell(window, table, 0, 0);
        window.type("500");
        window.press("Return");
        QTRY_VERIFY(qobject_cast<QLineEdit*>(QApplication::focusWidget()) != nullptr);
        QCOMPARE(qobject_cast<QLineEdit*>(QApplication::focusWidget())->text(), "500");
        QCOMPARE(window.find<QLabel>("tensor-failure")->text(), "with this scale, INT8 holds -64 to 63.5");
        window.press("Ctrl+A");
        window.type("-2.5");
        window.press("Return");
        QTRY_COMPARE(cellText(table, 0, 0), "-2.5");
        QCOMPARE(firstWeight(document, 1), -5.0);
        QCOMPARE(firstWeight(document, 0), 6.0);
        window.chooseNextFile(window.scratch().path("w.npy"));
        window.clickButton("Export as .npy");
        QCOMPARE(readNpy(window.scratch().path("w.npy")).real(0), -2.5);
        window.trigger("undo");
        QCOMPARE(cellText(table, 0, 0), "3");
    }

    void theViewerShowsWhatARunGave() {
        WindowFixture window;
        Document& document = window.open(smallModel());
        document.select(Object::of(document.model().subgraph(0).outputs[0]));
        window.trigger("view-tensor");
        const auto* state = window.find<TensorPanel>()->findChild<EmptyState*>();
        QCOMPARE(state->message(), "This tensor has no values yet");
        window.press("Ctrl+R");
        window.trigger("view-tensor");
        QCOMPARE(state->message(), "");
        const QTableView* table = window.find<QTableView>("tensor-values");
        QVERIFY(std::abs(cellText(table, 1, 0).toDouble() - cellText(table, 0, 0).toDouble() - 4) < 1e-3);
        QVERIFY(!table->model()->index(0, 0).flags().testFlag(Qt::ItemIsEditable));
    }

    void tablesSortFollowTheSelectionAndExport() {
        WindowFixture window;
        Document& document = window.open(smallModel());
        window.press("Ctrl+5");
        auto* table = window.find<QTableView>("object-table");
        const QAbstractItemModelTester tester(table->model());
        const QHeaderView* header = table->horizontalHeader();
        window.click(header->viewport(), QPoint(header->sectionViewportPosition(1) + 20, 8));
        QCOMPARE(cellText(table, 0, 1), "ADD");
        clickCell(window, table, 0, 1);
        QVERIFY(document.current() == opAt(document, 2));
        document.select(opAt(document, 1));
        QCOMPARE(table->selectionModel()->selectedRows().at(0).data().toString(), "op:1");
        choose(window, "table-kind", 1);
        window.chooseNextFile(window.scratch().path("t.csv"));
        window.clickButton("Export as CSV");
        VERIFY_CONTAINS(readFile(window.scratch().path("t.csv")), "tensor:1,INT8,'=w,4×4,constant,16,2,");
    }

    void sortingATableShowsItsFirstRows() {
        WindowFixture window;
        window.open(sampleMobileNet({.quantized = true}));
        window.press("Ctrl+5");
        auto* table = window.find<QTableView>("object-table");
        table->scrollToBottom();
        QVERIFY(table->rowAt(0) > 0);
        const QHeaderView* header = table->horizontalHeader();
        window.click(header->viewport(), QPoint(header->sectionViewportPosition(1) + 20, 8));
        QCOMPARE(table->rowAt(0), 0);
    }

    void costLeadsToThePeakAndColoursTheGraph() {
        WindowFixture window;
        Document& document = window.open(sampleMobileNet({.quantized = true}));
        window.press("Ctrl+6");
        VERIFY_CONTAINS(window.find<QLabel>("cost-totals")->text().toStdString(), "301 M multiply-adds");
        window.clickButton("memory-peak");
        QVERIFY(document.current() == opAt(document, memoryProfile(document.model(), 0).peakStep));
        choose(window, "cost-overlay", 1);
        QCOMPARE(window.workbench().graphView()->overlayId(), "multiply-adds");
        window.screenshot("cost");
        auto* tree = window.find<CostTree>();
        tree->resize(300, tree->height());
        QVERIFY(tree->columnWidth(0) >= 200);
        window.click(tree->viewport(), tree->visualItemRect(tree->topLevelItem(0)).center());
        QVERIFY(!document.selectedOperators().empty());
        window.workbench().graphView()->setOverlay("other", {});
        QCOMPARE(window.find<QComboBox>("cost-overlay")->currentIndex(), 0);
        QCOMPARE(window.workbench().graphView()->overlayId(), "other");
        for (const char* keys : {"Ctrl+4", "Ctrl+5", "Ctrl+6"}) {
            window.press(keys);
        }
        window.press("Ctrl+W");
        QCOMPARE(tree->topLevelItemCount(), 0);
    }
};

QTEST_MAIN(FiguresTest)
#include "figures_test.moc"

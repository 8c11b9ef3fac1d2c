#include "core/builder/builder.h"
#include "tests/gui/window_fixture.h"
#include "tests/support/checks.h"
#include "views/canvas/graph_view.h"
#include "views/diff/diff_list.h"
#include "views/passes/pass_table.h"

#include <QAbstractButton>
#include <QComboBox>
#include <QLabel>
#include <QTabBar>

using namespace circlet;
using namespace circlet::test;

namespace {

/// Two blocks of CONV_2D, MUL and RELU.
Model unfusedModel() {
    Builder b;
    TensorId x = b.input("image", TensorType::FLOAT32, {1, 8, 8, 2});
    for (const double value : {0.25, 0.5}) {
        x = b.add(Opcode::CONV_2D, {x, b.constant(Array::filled(TensorType::FLOAT32, {2, 3, 3, 2}, value)),
                                    b.constant(Array::filled(TensorType::FLOAT32, {2}, value))});
        x = b.add(Opcode::RELU, {b.add(Opcode::MUL, {x, b.scalar(TensorType::FLOAT32, 4)})});
    }
    b.output(x);
    return b.finish();
}

QTreeWidgetItem* rowOf(const WindowFixture& fixture, const QString& pass) {
    return fixture.find<PassTable>()->findItems(pass, Qt::MatchRecursive).at(0);
}

QString summaryIn(const WindowFixture& fixture) {
    return fixture.find<QLabel>("pass-summary")->text();
}

} // namespace

class PassesTest : public QObject {
    Q_OBJECT

private slots:
    void previewsStepsThroughAndAppliesAsOneStep() {
        const WindowFixture& fixture = fixture_;
        Document& document = fixture_.open(unfusedModel());
        fixture.press("Ctrl+9");
        QTRY_COMPARE(summaryIn(fixture), "6 operators before, 2 after, in 2 steps");
        QCOMPARE(rowOf(fixture, "fuse-activations")->text(PassTable::PlacesColumn), "2");
        QVERIFY(rowOf(fixture, "fuse-activations")->text(PassTable::CheckColumn).startsWith("outputs "));
        QVERIFY(!document.isModified());

        fixture.clickButton("Next step");
        QCOMPARE(fixture.find<QComboBox>("pass-step")->currentText(), "2/2  fuse-activations");
        auto* tabs = fixture.find<QTabBar>("pass-tabs");
        fixture.click(tabs, tabs->tabRect(1).center());
        QVERIFY(fixture.find<DiffList>("pass-differences")->model()->rowCount() >= 4);
        QCOMPARE(fixture.workbench().graphView()->overlayId(), "passes");
        fixture.screenshot("passes");

        QVERIFY(!fixture.find<PassTable>()->isVisible());

        fixture.clickButton("apply-passes");
        QCOMPARE(document.model().operatorCount(), 2U);
        QTRY_COMPARE(summaryIn(fixture), "nothing to change");
        QCOMPARE(fixture.workbench().graphView()->overlayId(), "");
        fixture.press("Ctrl+Z");
        QVERIFY(!document.isModified());
    }

    void followsTheTicksAndTheSelection() {
        const WindowFixture& fixture = fixture_;
        Document& document = fixture_.open(unfusedModel());
        fixture.trigger("optimize");
        rowOf(fixture, "fuse-scale-and-shift")->setCheckState(PassTable::NameColumn, Qt::Unchecked);
        QCOMPARE(fixture.find<QComboBox>("pass-preset")->currentIndex(), -1);
        QTRY_COMPARE(summaryIn(fixture), "6 operators before, 4 after, in 1 step");
        const IdList<OpId> ids = document.model().operators(0);
        document.select({Object::of(ids[4]), Object::of(ids[5])});
        fixture.clickButton("Selection only");
        QTRY_COMPARE(summaryIn(fixture), "6 operators before, 5 after, in 1 step");
        fixture.clickButton("apply-passes");
        QVERIFY(document.model().contains(ids[2]) && !document.model().contains(ids[5]));
    }

private:
    WindowFixture fixture_;
};

QTEST_MAIN(PassesTest)
#include "passes_test.moc"

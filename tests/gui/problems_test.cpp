#include "core/builder/builder.h"
#include "core/builder/samples.h"
#include "tests/gui/window_fixture.h"
#include "tests/support/checks.h"
#include "views/empty_state.h"
#include "views/problems/problem_tree.h"
#include "views/problems/problems_panel.h"

#include <QAbstractItemModelTester>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QTreeView>

using namespace circlet;
using namespace circlet::test;

namespace {

class ProblemsFixture : public WindowFixture {
public:
    QTreeView* list() const { return find<QTreeView>("problem-list"); }
    int rows(const QModelIndex& parent = {}) const { return list()->model()->rowCount(parent); }
    QModelIndex cell(int row, int column = 0) const { return list()->model()->index(row, column); }
    void clickCell(int row, int column) const {
        click(list()->viewport(), list()->visualRect(cell(row, column)).center());
    }
    std::string selected() const { return objectName(document().model(), document().current()); }
    std::string label(const QString& name) const { return find<QLabel>(name)->text().toStdString(); }
    QString emptyMessage() const { return find<ProblemsPanel>()->findChild<EmptyState*>()->message(); }

    void edit(const std::string& line) const {
        document().apply({line});
        settle();
    }
};

Model smallMobileNet() {
    return sampleMobileNet({.width = 0.25, .resolution = 32, .classes = 4});
}

} // namespace

class ProblemsTest : public QObject {
    Q_OBJECT

private slots:
    void followsEditsAndUndo() {
        ProblemsFixture window;
        window.open(smallMobileNet());
        QVERIFY(!window.list()->isVisible());
        window.edit("set op:0.stride_w 0");
        QVERIFY(window.list()->isVisible());
        QCOMPARE(window.rows(), 1);
        QCOMPARE(window.cell(0, ProblemTree::FixColumn).data().toString(), "Choose…");
        VERIFY_CONTAINS(window.label("problem-message"), "stride_w of CONV_2D is 0");
        window.press("Ctrl+Z");
        QCOMPARE(window.emptyMessage(), "No problems");
    }

    void goesToEachProblem() {
        ProblemsFixture window;
        window.open(sampleBrokenModel());
        const QAbstractItemModelTester tester(window.list()->model());
        window.clickCell(1, ProblemTree::MessageColumn);
        QCOMPARE(window.selected(), std::string("op:6"));
        VERIFY_CONTAINS(window.label("problem-meaning"), "INT64 is legal");
        VERIFY_CONTAINS(window.label("fix-preview"), "(TRANSPOSE): perm type INT64 → INT32");
        window.screenshot("problems");
        window.press("F8");
        QCOMPARE(window.selected(), std::string("op:7"));
        window.press("F8");
        QCOMPARE(window.selected(), std::string("op:3"));
        window.press("Shift+F8");
        QCOMPARE(window.selected(), std::string("op:7"));
        window.document().select(Object::of(window.document().model().operators(0)[6]));
        QCOMPARE(window.list()->currentIndex().row(), 1);
    }

    void filters() {
        ProblemsFixture window;
        window.open(sampleBrokenModel());
        window.click(window.find<QLineEdit>("problem-filter"));
        window.type("transpose int64");
        QCOMPARE(window.rows(), 1);
        window.clickButton("show-errors");
        QCOMPARE(window.emptyMessage(), "No problem matches the filter");
        window.clickButton("Clear the filter");
        QCOMPARE(window.rows(), 3);
        window.find<QComboBox>("problem-code")->setCurrentText("output-shape");
        QCOMPARE(window.rows(), 1);
        QCOMPARE(window.cell(0, ProblemTree::PlaceColumn).data().toString(), "op:7");
    }

    void fixesInUndoSteps() {
        ProblemsFixture window;
        Document& document = window.open(sampleBrokenModel());
        window.clickCell(0, ProblemTree::FixColumn);
        QCOMPARE(window.rows(), 2);
        window.clickButton("Fix all");
        QCOMPARE(window.emptyMessage(), "No problems");
        QCOMPARE(document.stepsDone(), 2);
        QCOMPARE(document.history()[1].script.at(0), "fix target=luci");
        window.press("Ctrl+Z");
        QCOMPARE(window.rows(), 2);
        window.clickButton("apply-fix-0");
        QCOMPARE(window.rows(), 1);
    }

    void choosesWhatARunShowsToBeHarmless() {
        ProblemsFixture window;
        window.window()->resize(1920, 1080); // A narrow panel leaves the button to the Model menu.
        // ONE's importer has no INT8 MAXIMUM, and running it in float is a choice.
        Builder b;
        const Quantization grid{{0.1F}, {0}};
        const TensorId x = b.input("x", TensorType::INT8, {8}, grid);
        b.output(b.add(Opcode::MAXIMUM, {x, b.input("floor", TensorType::INT8, {8}, grid)}, {},
                       b.tensor("y", TensorType::INT8, {8}, grid)));
        Document& document = window.open(b.finish());
        QCOMPARE(window.rows(), 1);
        window.clickButton("Fix and choose");
        window.screenshot("problems-chosen");
        QCOMPARE(window.emptyMessage(), "No problems");
        QVERIFY(document.history()[0].script.at(0).starts_with("fix choose"));
    }

    void foldsLikeProblemsAndConsequences() {
        ProblemsFixture window;
        Document& document =
            window.open(applyScript(sampleTransformer(200), "cast ops(type:TRANSPOSE).perm INT64").model);
        const QAbstractItemModelTester tester(window.list()->model());
        QCOMPARE(window.rows(), 1);
        QVERIFY(window.rows(window.cell(0)) > 3);
        window.screenshot("problems-alike");
        window.clickCell(0, ProblemTree::FixColumn);
        QCOMPARE(window.emptyMessage(), "No problems");
        QCOMPARE(document.stepsDone(), 1);

        window.open(smallMobileNet());
        window.edit("set op:0.outputs[0].shape 1x9x9x8 keep-shapes");
        QCOMPARE(window.rows(), 1);
        QCOMPARE(window.rows(window.cell(0)), 2);
    }

    void checksWeightsOnRequest() {
        ProblemsFixture window;
        window.open(applyScript(smallMobileNet(), "set op:0.filter.values[0] nan").model);
        window.trigger("check-weights");
        QCOMPARE(window.cell(0, ProblemTree::CodeColumn).data().toString(), "non-finite-weights");
        window.edit("set op:1.fused_activation_function NONE");
        QCOMPARE(window.rows(), 1);
        window.edit("set op:0.filter.values[0] 0");
        QCOMPARE(window.emptyMessage(), "No problems");
    }
};

QTEST_MAIN(ProblemsTest)
#include "problems_test.moc"

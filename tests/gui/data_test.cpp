// Choosing a data set in the real window, and using it to evaluate, run and compare.
#include "core/builder/builder.h"
#include "tests/gui/menus.h"
#include "tests/gui/window_fixture.h"
#include "tests/support/checks.h"
#include "views/data/data_chooser.h"
#include "views/data/evaluate_panel.h"
#include "views/diff/diff_panel.h"
#include "views/empty_state.h"
#include "views/run/run_panel.h"

#include <QComboBox>
#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMenu>
#include <QPushButton>
#include <QSpinBox>

#include <filesystem>

using namespace circlet;
using namespace circlet::test;

namespace {

/// Its classes are red, green and blue.
Model strongestColor() {
    Builder b;
    b.output(b.add(Opcode::MEAN, {b.input("image", TensorType::FLOAT32, {1, 4, 4, 3}), b.integers({1, 2})}));
    return b.finish();
}

/// The last picture lies in the wrong subfolder.
QString writePhotos(const Scratch& scratch) {
    for (const auto& [name, color] : {std::pair("0/red.png", Qt::red),
                                      {"1/green.png", Qt::green},
                                      {"2/blue.png", Qt::blue},
                                      {"2/stray.png", Qt::red}}) {
        const std::filesystem::path path = scratch.path("photos/") + name;
        std::filesystem::create_directories(path.parent_path());
        QImage image(8, 8, QImage::Format_RGB32);
        image.fill(color);
        image.save(QString::fromStdString(path));
    }
    return QString::fromStdString(scratch.path("photos"));
}

std::string labelsIn(const QWidget* widget) {
    QString text;
    for (const QLabel* label : widget->findChildren<QLabel*>()) {
        text += label->isVisible() ? label->text() + ' ' : QString();
    }
    return text.toStdString();
}

void typeInto(const WindowFixture& window, QLineEdit* field, const QString& text) {
    window.click(field);
    field->selectAll();
    QTest::keyClicks(field, text);
    QTest::keyClick(field, Qt::Key_Return);
    window.settle();
}

} // namespace

class DataTest : public QObject {
    Q_OBJECT

private slots:
    void theWorstSampleRunsOnAClick() {
        WindowFixture window;
        Document& document = window.open(strongestColor());
        window.trigger("evaluate");
        const auto* panel = window.find<EvaluatePanel>();
        QCOMPARE(panel->findChild<EmptyState*>()->message(), "Choose a data set");
        window.enter("data-path", writePhotos(window.scratch()));
        VERIFY_CONTAINS(labelsIn(panel), "4 samples with labels");
        window.clickButton("evaluate-now");
        VERIFY_CONTAINS(labelsIn(panel), "Top-1 75.0%");
        auto* worst = window.find<QListWidget>("evaluate-worst");
        QCOMPARE(worst->count(), 1);
        QCOMPARE(worst->item(0)->text(), "2/stray.png\n0, not 2");
        QCOMPARE(worst->item(0)->icon().pixmap(8).toImage().pixelColor(4, 4), QColor(Qt::red));
        window.screenshot("evaluate");

        window.click(worst->viewport(), worst->visualItemRect(worst->item(0)).center());
        const auto* run = window.find<RunPanel>();
        VERIFY_CONTAINS(labelsIn(run), "2/stray.png, labelled 2");
        QCOMPARE(formatValues(run->completeRun()->result->outputs.front()), "[1, -1, -1]");
        QTest::keyClick(window.find<QSpinBox>("run-sample"), Qt::Key_Down);
        window.settle();
        QCOMPARE(formatValues(run->completeRun()->result->outputs.front()), "[-1, -1, 1]");

        document.apply({"insert NEG op:0"});
        window.workbench().showPanel("evaluate");
        window.settle();
        VERIFY_CONTAINS(labelsIn(panel), "has changed");
        window.clickButton("evaluate-now");
        VERIFY_CONTAINS(labelsIn(panel), "Agreement 0.0%");
        VERIFY_CONTAINS(labelsIn(panel), "-6.0 dB");
    }

    void preprocessingIsPreviewedAndAWrongValueStays() {
        WindowFixture window;
        Document& document = window.open(strongestColor());
        window.trigger("evaluate");
        window.enter("data-path", writePhotos(window.scratch()));
        window.clickButton("data-prepare");
        auto* dialog = window.find<DataChooser>()->findChild<QDialog*>();
        QCOMPARE(dialog->findChild<QListWidget*>()->count(), 4);
        VERIFY_CONTAINS(labelsIn(dialog), "values from -1 to 1");
        auto* deviation = dialog->findChild<QLineEdit*>("data-deviation");
        typeInto(window, deviation, "51");
        VERIFY_CONTAINS(labelsIn(dialog), "values from 0 to 5");
        typeInto(window, deviation, "much");
        VERIFY_CONTAINS(labelsIn(dialog), "Deviation: expected one number");
        QCOMPARE(deviation->text(), "much");
        QCOMPARE(DocumentData::of(document).choice().options.deviation, std::vector{51.0F});
        QTest::keyClick(dialog->findChild<QComboBox*>("data-pixels"), Qt::Key_Down);
        window.settle();
        VERIFY_CONTAINS(labelsIn(dialog), "values from 0 to 1");
        QVERIFY(deviation->text().isEmpty());
    }

    void thePanelsOfADocumentShareItsDataSet() {
        WindowFixture window;
        window.open(strongestColor());
        window.press("Ctrl+R");
        const auto* run = window.find<RunPanel>();
        pickEntry(window, menuOf(run, "Inputs"), "A Sample of a Data Set");
        typeInto(window, run->findChild<QLineEdit*>("data-path"), writePhotos(window.scratch()));
        VERIFY_CONTAINS(labelsIn(run), "0/red.png");
        window.trigger("compare-values");
        const auto* diff = window.find<DiffPanel>();
        pickEntry(window, menuOf(diff, "Settings"), "The Samples of a Data Set");
        VERIFY_CONTAINS(labelsIn(diff), "agree exactly (4 samples)");
        QVERIFY(DocumentData::of(window.open(strongestColor())).choice().path.empty());
    }

    void aBadSampleIsNamedAndWorkCanBeCancelled() {
        WindowFixture window;
        window.open(strongestColor());
        window.trigger("evaluate");
        const QString photos = writePhotos(window.scratch());
        window.scratch().write("photos/2/<b>torn.png", "");
        window.enter("data-path", photos);
        auto* panel = window.find<EvaluatePanel>();
        panel->evaluate();
        QCOMPARE(panel->findChild<EmptyState*>()->message(), "Evaluating…");
        Jobs::instance().running().back()->cancel();
        window.settle();
        QCOMPARE(panel->findChild<EmptyState*>()->message(), "How well does the model do?");
        window.clickButton("evaluate-now");
        VERIFY_CONTAINS(labelsIn(panel->findChild<EmptyState*>()), "2/<b>torn.png: it is empty");
    }
};

QTEST_MAIN(DataTest)
#include "data_test.moc"

// The Inputs and Outputs editor and the dialog that joins models, driven with mouse and keys.
#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/builder/samples.h"
#include "core/edit/command.h"
#include "core/formats/model_file.h"
#include "tests/gui/window_fixture.h"
#include "tests/support/checks.h"

#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QTreeView>

using namespace circlet;
using namespace circlet::test;

namespace {

Model network(bool quantized) {
    return sampleMobileNet({.width = 0.35, .resolution = 32, .classes = 10, .quantized = quantized});
}

Model difference() {
    Builder b;
    const TensorId left = b.input("a", TensorType::FLOAT32, {1, 10});
    b.output(b.add(Opcode::SUB, {left, b.input("b", TensorType::FLOAT32, {1, 10})}), "gap");
    return b.finish();
}

void fill(const WindowFixture& ui, const QString& field, const QString& text) {
    ui.click(ui.find<QLineEdit>(field));
    ui.press("Ctrl+A");
    ui.type(text);
}

void clickRow(const WindowFixture& ui, int row) {
    auto* list = ui.find<QTreeView>("ports");
    ui.click(list->viewport(), list->visualRect(list->model()->index(row, 1)).center());
}

std::string shownText(const WindowFixture& ui) {
    QStringList texts;
    for (const QLabel* label : ui.window()->findChildren<QLabel*>()) {
        texts << (label->isVisible() ? label->text() : "");
    }
    return texts.join('\n').toStdString();
}

const Tensor& inputAt(const Document& document, std::size_t position) {
    return document.model().tensor(document.model().subgraph(0).inputs.at(position));
}

} // namespace

class PortsTest : public QObject {
    Q_OBJECT

private slots:
    void aFloatModelTakesPixelsInOneStep() {
        const WindowFixture& ui = *ui_;
        const Document& document = ui_->open(network(false));
        ui.trigger("edit-ports");
        ui.choose("port-type", "UINT8");
        VERIFY_CONTAINS(shownText(ui), "needs a range");
        QVERIFY(!ui.find<QPushButton>("apply-ports")->isEnabled());
        ui.screenshot("ports-refused");
        ui.choose("port-presets", "Pixels to -1 … 1");
        fill(ui, "port-signature-name", "pixels");
        const auto* outcome = ui.find<QLabel>("preview-outcome");
        VERIFY_CONTAINS(outcome->text().toStdString(), "holds 0 to 255");
        QTRY_VERIFY(outcome->height() >= outcome->heightForWidth(outcome->width()));
        ui.screenshot("ports-draft");
        QCOMPARE(document.stepsDone(), 0);
        ui.clickButton("apply-ports");
        QCOMPARE(document.stepsDone(), 1);
        QCOMPARE(joined(document.step(0).script, "\n"),
                 "interface sg:0.inputs[0] signature_name=\"pixels\" type=UINT8 mean=127.5 deviation=127.5");
        QCOMPARE(inputAt(document, 0).type, TensorType::UINT8);
        QCOMPARE(ui.find<QLineEdit>("port-mean")->text(), "127.5");

        ui.clickButton("Compare Values");
        VERIFY_CONTAINS(lowercased(shownText(ui)), "the outputs agree");
        VERIFY_CONTAINS(shownText(ui), "which it normalises by mean 127.5");
        ui.screenshot("ports-compared");
        ui.trigger("undo");
        QCOMPARE(ui.find<QLineEdit>("port-mean")->text(), "0");
    }

    void anIntegerModelLosesItsFloatEndsInOneStep() {
        const Model integer = network(true);
        const Document& document = ui_->open(applyScript(integer, "interface sg:0 type=FLOAT32").model);
        ui_->press("Ctrl+Shift+I");
        ui_->choose("all-port-types", "INT8");
        ui_->screenshot("ports-all");
        ui_->clickButton("apply-ports");
        QCOMPARE(document.stepsDone(), 1);
        QCOMPARE(document.model().operatorCount(), integer.operatorCount());
        QCOMPARE(inputAt(document, 0).type, TensorType::INT8);
    }

    void sizesNamesAndOrderGoTogether() {
        const WindowFixture& ui = *ui_;
        const Document& document = ui_->open(difference());
        ui.trigger("edit-ports");
        fill(ui, "port-mean", "high");
        VERIFY_CONTAINS(shownText(ui), "Expected a number");
        ui.press("Escape");
        QCOMPARE(ui.find<QLineEdit>("port-mean")->text(), "0");
        fill(ui, "port-shape", "3x10");
        clickRow(ui, 1);
        fill(ui, "port-shape", "3x10");
        ui.clickButton("Move Up");
        ui.enter("port-name", "first");
        QCOMPARE(document.stepsDone(), 1);
        QCOMPARE(inputAt(document, 0).name, "first");
        QCOMPARE(inputAt(document, 1).name, "a");
        QCOMPARE(inputAt(document, 1).shape, (Shape{3, 10}));
    }

    void theDialogJoinsTwoModels() {
        const std::string path = ui_->scratch().path("second.circle");
        saveModel(difference(), path);
        const Document& document = ui_->open(network(true));
        ui_->trigger("edit-ports");
        ui_->chooseNextFile(path);
        ui_->clickButton("Join…");
        QVERIFY(!ui_->find<QPushButton>("join-models")->isEnabled());
        ui_->choose("join-source-1", ui_->find<QComboBox>("join-source-1")->itemText(1));
        VERIFY_CONTAINS(shownText(*ui_), "feeds \"b\" through a DEQUANTIZE");
        ui_->clickButton("join-models");
        QCOMPARE(document.stepsDone(), 1);
        QCOMPARE(inputAt(document, 1).name, "a");
        QCOMPARE(document.model().tensor(document.model().subgraph(0).outputs.at(0)).name, "gap");
    }

    void init() { ui_.emplace(); }
    void cleanup() { ui_.reset(); }

private:
    std::optional<WindowFixture> ui_;
};

QTEST_MAIN(PortsTest)
#include "ports_test.moc"

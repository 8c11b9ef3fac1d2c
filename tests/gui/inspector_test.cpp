#include "core/builder/builder.h"
#include "core/builder/samples.h"
#include "core/edit/custom_options.h"
#include "core/formats/model_file.h"
#include "core/model/constants.h"
#include "core/ops/definition.h"
#include "core/verify/verify.h"
#include "tests/gui/menus.h"
#include "tests/gui/window_fixture.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "views/inspector/pages.h"

#include <QApplication>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <QWheelEvent>

using namespace circlet;
using namespace circlet::test;

namespace {

Object selectIn(const WindowFixture& f, const char* reference) {
    f.document().select(resolveObjects(f.document().model(), reference));
    f.settle();
    return f.document().current();
}

TensorId tensorAt(const WindowFixture& f, const char* reference) {
    return resolveObjects(f.document().model(), reference).front().tensor;
}

std::string valuesAt(const WindowFixture& f, const char* reference) {
    return formatValues(readConstant(f.document().model(), tensorAt(f, reference)));
}

QString fieldText(const WindowFixture& f, const char* name) {
    return f.find<QLineEdit>(name)->text();
}

void chooseFromMenu(const WindowFixture& f, const QString& button, const QString& entry) {
    f.clickButton(button);
    pickEntry(f, qobject_cast<QMenu*>(QApplication::activePopupWidget()), entry);
}

/// x + c, then times the same c.
Model sharedConstantModel() {
    Builder b;
    const TensorId c = b.weights("c", Array::of<float>({2}, {1, 2}));
    const TensorId sum = b.add(Opcode::ADD, {b.input("x", TensorType::FLOAT32, {2}), c});
    b.output(b.add(Opcode::MUL, {sum, c}), "y");
    return b.finish();
}

/// One operator for each options table of the schema.
Model everyTableModel() {
    Editor editor;
    editor.addSubgraph();
    for (const schema::Table& table : schema::tables()) {
        if (table.optionsUnion != 0) {
            editor.addOperator(0, {.code = editor.codeFor(Opcode::CUSTOM, "any"), .options = Options(table)});
        }
    }
    return editor.model();
}

QString anotherValue(const inspector::Row& row, const schema::Field& field) {
    if (row.kind == inspector::Row::Kind::Choice) {
        return row.choices.first() == row.value ? row.choices.last() : row.choices.first();
    }
    if (row.kind == inspector::Row::Kind::Flag) {
        return row.value == "true" ? "false" : "true";
    }
    if (field.isVector) {
        const bool named = field.kind == schema::Kind::Enum;
        return named ? "[" + QString::fromStdString(field.enumeration->members[0].name) + "]"
               : field.kind == schema::Kind::Bool ? "[true]"
                                                  : "[7, 9]";
    }
    return field.kind == schema::Kind::String ? "\"text\"" : "7";
}

void makeEveryPage(inspector::Session& session) {
    inspector::modelPage(session);
    for (int subgraph = 0; subgraph < session.model().subgraphCount(); ++subgraph) {
        inspector::subgraphPage(session, subgraph);
        for (const OpId id : session.model().operators(subgraph)) {
            inspector::operatorPage(session, id);
        }
        for (const TensorId id : session.model().tensors(subgraph)) {
            inspector::tensorPage(session, id);
        }
    }
}

} // namespace

class InspectorTest : public QObject {
    Q_OBJECT

private slots:
    void everyFieldOfEveryOptionsTableCanBeSet() {
        Document document(everyTableModel());
        QWidget host;
        inspector::Session session(host);
        session.setDocument(&document);
        int fields = 0;
        for (const OpId id : document.openedModel().operators(0)) {
            const schema::Table& table = *document.model().op(id).options.table();
            for (std::size_t i = 0; i < inspector::optionRows(session, table, {id}).size(); ++i, ++fields) {
                const inspector::Row row = inspector::optionRows(session, table, {id})[i];
                const QString value = anotherValue(row, *table.find(row.key.toStdString()));
                row.commit(value);
                QCOMPARE(inspector::optionRows(session, table, {id})[i].value, value);
            }
        }
        QVERIFY(fields > 200);
    }

    void refusedTextStaysWithItsReasonUntilEscape() {
        WindowFixture f;
        f.open(sampleBrokenModel());
        selectIn(f, "op:0");
        f.clickButton("options.defaults");
        f.enter("options.stride_w", "99999999999");
        QCOMPARE(fieldText(f, "options.stride_w"), "99999999999");
        QVERIFY(f.find<QLabel>("refusal")->isVisible());
        QVERIFY(f.find<QLabel>("refusal")->text().contains("stride_w"));
        QVERIFY(!f.document().isModified());
        f.screenshot("refused");
        f.press("Escape");
        QCOMPARE(fieldText(f, "options.stride_w"), "1");
        QVERIFY(!f.find<QLabel>("refusal")->isVisible());
    }

    void tabCommitsAndMovesOn() {
        WindowFixture f;
        f.open(sampleBrokenModel());
        const OpId op = selectIn(f, "op:0").op;
        f.clickButton("options.defaults");
        f.find<QLineEdit>("options.stride_w")->setFocus(Qt::TabFocusReason);
        f.type("2\t3\t");
        QCOMPARE(f.document().model().op(op).options.integer("stride_w"), 2);
        QCOMPARE(f.document().model().op(op).options.integer("stride_h"), 3);
        QCOMPARE(f.document().model().tensor(tensorAt(f, "op:0.outputs[0]")).shape, Shape({1, 6, 8, 16}));

        f.trigger("shapes-follow");
        f.enter("options.stride_h", "1");
        QCOMPARE(f.document().model().tensor(tensorAt(f, "op:0.outputs[0]")).shape, Shape({1, 6, 8, 16}));
    }

    void typedTextGoesToTheObjectItWasTypedFor() {
        WindowFixture f;
        f.open(sampleBrokenModel());
        const OpId first = selectIn(f, "op:0").op;
        f.clickButton("options.defaults");
        f.find<QLineEdit>("options.stride_w")->setFocus(Qt::TabFocusReason);
        f.type("2");
        const OpId second = selectIn(f, "op:2").op;
        QCOMPARE(f.document().model().op(first).options.integer("stride_w"), 2);
        QCOMPARE(f.document().model().op(second).options.integer("stride_w"), 1);
        QCOMPARE(fieldText(f, "options.stride_w"), "1");
    }

    void theWheelLeavesAnUnfocusedListAlone() {
        WindowFixture f;
        f.open(sampleBrokenModel());
        selectIn(f, "op:0");
        auto* list = f.find<QComboBox>("options.fused_activation_function");
        const auto turn = [list] {
            QWheelEvent wheel({5, 5}, {5, 5}, {}, {0, -120}, {}, {}, Qt::NoScrollPhase, false);
            QCoreApplication::sendEvent(list, &wheel);
        };
        turn();
        QVERIFY(!f.document().isModified());
        list->setFocus();
        turn();
        QVERIFY(f.document().isModified());
    }

    void aSharedConstantChangesForOneReaderOrForAll() {
        WindowFixture f;
        f.open(sharedConstantModel());
        const Object add = selectIn(f, "op:0");
        f.enter("inputs.1.values", "[3, 4]");
        QCOMPARE(valuesAt(f, "op:0.inputs[1]"), "[3, 4]");
        QCOMPARE(valuesAt(f, "op:1.inputs[1]"), "[1, 2]");
        QVERIFY(f.document().current() == add);
        f.press("Ctrl+Z");
        f.choose("inputs.1.all-readers", "all readers");
        f.enter("inputs.1.values", "[5, 6]");
        QCOMPARE(valuesAt(f, "op:1.inputs[1]"), "[5, 6]");
        selectIn(f, "op:1");
        QCOMPARE(f.find<QComboBox>("inputs.1.all-readers")->currentText(), "only this operator");
    }

    void aNewTypeKeepsTheValuesOrTheBytes() {
        WindowFixture f;
        f.open(sharedConstantModel());
        selectIn(f, "tensor:\"c\"");
        f.choose("summary.type", "INT32");
        QCOMPARE(fieldText(f, "summary.values"), "[1, 2]");
        f.press("Ctrl+Z");
        f.choose("summary.type-keeps-bytes", "keep the bytes");
        f.choose("summary.type", "INT32");
        QCOMPARE(fieldText(f, "summary.values"), "[1065353216, 1073741824]");
    }

    void aNewScaleKeepsTheBytesOrTheValues() {
        WindowFixture f;
        f.open(sharedConstantModel()).apply({"set tensor:\"c\".type INT8"});
        selectIn(f, "tensor:\"c\"");
        f.enter("quantization.scale", "0.5");
        QCOMPARE(fieldText(f, "summary.values"), "[1, 2]");
        f.choose("quantization.quantization-keeps-values", "keep the values");
        f.enter("quantization.scale", "0.125");
        QCOMPARE(fieldText(f, "summary.values"), "[4, 8]");
        f.screenshot("tensor");
        f.clickButton("Remove the quantisation");
        QVERIFY(!f.document().model().tensor(tensorAt(f, "tensor:\"c\"")).isQuantized());
    }

    void namesOfAnyBytesSurviveAnEdit() {
        WindowFixture f;
        f.open(sharedConstantModel()).apply({"set tensor:\"x\".name \"<b>a\\n\\xff\""});
        const TensorId input = selectIn(f, "sg:0.inputs[0]").tensor;
        f.press("F2");
        f.press("End");
        f.press("Left");
        f.type(" #2");
        f.press("Return");
        QCOMPARE(f.document().model().tensor(input).name, "<b>a\n\xff #2");
        f.enter("summary.name", "say \"all-readers\" \\");
        QCOMPARE(f.document().model().tensor(input).name, "say \"all-readers\" \\");
        f.enter("summary.shape", "5x2");
        QCOMPARE(f.document().model().tensor(tensorAt(f, "tensor:\"y\"")).shape, Shape({5, 2}));
    }

    void linksLeadToProducersAndReaders() {
        WindowFixture f;
        f.open(sampleBrokenModel());
        const Object producer = selectIn(f, "op:1");
        const Object reader = selectIn(f, "op:2");
        f.click(f.find<QPushButton>("inputs.0"));
        QVERIFY(f.document().current() == producer);
        f.click(f.find<QPushButton>("outputs.0.reader0"));
        QVERIFY(f.document().current() == reader);
        const std::string help = f.find<QLabel>("summary.help")->text().toStdString();
        QVERIFY(help.size() > 10 && definitionOf(Opcode::CONV_2D).help.starts_with(help));
    }

    void reconnectsRemovesAndAddsInputs() {
        WindowFixture f;
        f.open(sampleBrokenModel());
        const OpId op = selectIn(f, "op:2").op;
        chooseFromMenu(f, "More for bias", "Remove This Input");
        QVERIFY(f.document().model().op(op).input(2).isNone());
        f.clickButton("Add a default bias");
        QVERIFY(f.document().model().isConstant(f.document().model().op(op).input(2)));
        chooseFromMenu(f, "More for bias", "Connect To…");
        f.type("entry/bias");
        f.screenshot("picker");
        f.press("Return");
        QVERIFY(f.document().model().op(op).input(2) == tensorAt(f, "op:0.bias"));
    }

    void fixesAProblemInPlace() {
        WindowFixture f;
        f.open(sampleBrokenModel());
        const std::size_t errors = f.document().verification()->counts().errors;
        const Diagnostic problem = f.document().verification()->diagnostics().front();
        f.document().select(problem.place.object());
        f.settle();
        f.screenshot("problem");
        f.click(f.find<QLabel>("summary.problem0")->parentWidget()->findChild<QPushButton*>());
        QCOMPARE(f.document().verification()->counts().errors, errors - 1);
        QCOMPARE(f.document().history().at(0).label, problem.fixes.at(0).title);
    }

    void setsAnOptionOnManyOperators() {
        WindowFixture f;
        f.open(sampleBrokenModel());
        selectIn(f, "ops(type:CONV_2D),op:1");
        QCOMPARE(f.find<QComboBox>("Conv2DOptions.padding")->currentIndex(), -1);
        f.screenshot("many");
        f.choose("Conv2DOptions.fused_activation_function", "RELU6");
        QCOMPARE(resolveObjects(f.document().model(), "ops(fused_activation_function=RELU6)").size(), 3U);
        QCOMPARE(f.document().stepsDone(), 1);
    }

    void editsCustomOptionsAsATree() {
        WindowFixture f;
        f.open(everyTableModel()).apply({"set op:0.custom_options {alpha: 0.5, sizes: [1, 2]}"});
        const OpId op = selectIn(f, "op:0").op;
        f.click(f.find<QLineEdit>("custom.sizes")->parentWidget()->findChild<QAbstractButton*>());
        f.enter("custom.sizes.[1]", "5");
        f.enter("custom.sizes.+", "6");
        f.enter("custom.+", "odd key = true");
        f.screenshot("custom");
        f.clickButton("Remove alpha");
        QCOMPARE(formatOption(*readCustomOptions(f.document().model().op(op))),
                 "{\"odd key\": true, sizes: [1, 5, 6]}");
    }

    void editsTheModelAndTheHistoryReplaysIt() {
        WindowFixture f;
        Document& document = f.open(sharedConstantModel());
        selectIn(f, "sg:0");
        f.enter("summary.name", "body");
        f.press("Ctrl+Return");
        f.enter("file.description", "for tests");
        f.enter("metadata.+", "author = nobody");
        f.enter("signatures.+", "serve");
        f.click(f.find<QLineEdit>("signatures.signature0")->parentWidget()->findChild<QAbstractButton*>());
        f.enter("signatures.signature0.input 0", "picture");
        f.screenshot("model");
        const ModelInfo& info = document.model().info();
        QCOMPARE(document.model().subgraph(0).name, "body");
        QCOMPARE(info.description, "for tests");
        QCOMPARE(info.signatures.at(0).inputs.at(0).alias, "picture");
        QVERIFY(f.find<QLabel>("metadata.metadata0:facts")->text().contains("nobody"));

        Model replayed = document.openedModel();
        for (const HistoryStep& step : document.history()) {
            replayed = applyLines(replayed, step.script).model;
        }
        QVERIFY(equalModels(replayed, document.model()));
    }

    void hasAPageForEveryObjectOfTheCorpus() {
        REQUIRE_CORPUS();
        QWidget host;
        inspector::Session session(host);
        for (int slot = 0; slot < 4; ++slot) {
            for (const char* kind : {"input", "metadata", "signature"}) {
                session.setOn(kind + QString::number(slot), true);
            }
        }
        for (const char* folder : {"mistakes", "unusual", "operators"}) {
            for (const std::string& path : corpusFiles(folder, ".circle")) {
                Document document(loadModel(path), {}, Document::Access::ReadOnly);
                session.setDocument(&document);
                const std::string error = errorOf([&session] { makeEveryPage(session); });
                QVERIFY2(error.empty(), fmt::format("{}: {}", path, error).c_str());
            }
        }
    }
};

QTEST_MAIN(InspectorTest)
#include "inspector_test.moc"

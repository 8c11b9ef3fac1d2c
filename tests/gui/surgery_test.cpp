#include "core/base/input_file.h"
#include "core/builder/builder.h"
#include "core/formats/model_file.h"
#include "core/model/constants.h"
#include "tests/gui/window_fixture.h"
#include "tests/support/checks.h"
#include "views/canvas/graph_view.h"

#include <QAction>
#include <QApplication>
#include <QDir>
#include <QProcess>
#include <QRadioButton>

#include <csignal>

using namespace circlet;
using namespace circlet::test;

namespace {

/// x → RELU → MUL by a constant → TANH → y
Model chain() {
    Builder b;
    const TensorId positive = b.add(Opcode::RELU, {b.input("x", TensorType::FLOAT32, {1, 4})});
    const TensorId scaled =
        b.add(Opcode::MUL, {positive, b.weights("gain", Array::of<float>({4}, {1, 2, 3, 4}))});
    b.output(b.add(Opcode::TANH, {scaled}), "y");
    return b.finish();
}

std::string typesIn(const Document& document) {
    std::string types;
    for (const OpId id : document.model().operators(0)) {
        types += (types.empty() ? "" : " ") + document.model().typeName(id);
    }
    return types;
}

Object objectIn(const Document& document, const char* reference) {
    return resolveObjects(document.model(), reference).at(0);
}

QStringList recoveryFolders() {
    return QDir(qEnvironmentVariable("XDG_STATE_HOME") + "/circlet/recovery")
        .entryList(QDir::Dirs | QDir::NoDotAndDotDot);
}

/// Runs in a process of its own, which `recoversAfterAKill` starts.
void editAndBeKilled(const QString& model, bool withPass) {
    const QByteArray state = qgetenv("XDG_STATE_HOME");
    WindowFixture ui;
    qputenv("XDG_STATE_HOME", state);
    Document& document = ui.openFile(model.toStdString());
    document.apply({"insert ABS op:0"});
    if (withPass) {
        document.applyInBackground({"insert NEG op:1", "optimize default"});
        ui.settle();
    }
    document.apply({"bypass op:0"});
    ui.settle();
    std::raise(SIGKILL);
}

} // namespace

class SurgeryWindowTest : public QObject {
    Q_OBJECT

private slots:
    void theTensorPickerOffersAnExactNameFirst() {
        WindowFixture ui;
        Document& document = ui.open(chain());
        document.apply({"set op:0.name \"in\""});
        document.apply({"set tensor:\"x\".name \"input\""});
        document.select(objectIn(document, "op:2"));
        ui.trigger("reconnect");
        ui.type("in");
        ui.press("Return");
        QVERIFY(objectIn(document, "op:2.inputs[0]") == objectIn(document, "op:0.outputs[0]"));
    }

    void anOutputMovesWhileItsOperatorIsSelected() {
        WindowFixture ui;
        Document& document = ui.open(chain());
        document.select(objectIn(document, "op:0"));
        ui.trigger("mark-output");
        document.select(objectIn(document, "op:0"));
        QVERIFY(!ui.workbench().action("mark-output")->isEnabled());
        ui.trigger("move-earlier");
        QVERIFY(objectIn(document, "sg:0.outputs[0]") == objectIn(document, "op:0.outputs[0]"));
    }

    void extractsBetweenTwoSelectedResults() {
        WindowFixture ui;
        Document& document = ui.open(chain());
        QVERIFY(!ui.workbench().action("extract-from")->isEnabled());
        document.select(resolveObjects(document.model(), "op:0,op:1"));
        ui.trigger("extract-from");
        QCOMPARE(typesIn(ui.document()), "MUL");
    }

    void compareShowsTheEditsWithoutAskingForAFile() {
        WindowFixture ui;
        ui.open(chain()).apply({"replace op:2 LOGISTIC"});
        ui.clickButton("Compare");
        QCOMPARE(ui.workbench().graphView()->overlayId(), "diff");
        ui.workbench().showPanel("history");
        QCOMPARE(ui.workbench().graphView()->overlayId(), "");
    }

    void dragsAnInputToAnotherTensor() {
        WindowFixture ui;
        const Document& document = ui.open(chain());
        const GraphView* view = ui.workbench().graphView();
        ui.clickObject(objectIn(document, "op:2"));
        const QPoint from = test::inputEndOf(*view, objectIn(document, "op:2").op, 0);
        const QPoint to = test::rectOf(*view, objectIn(document, "op:0")).center();
        QTest::mousePress(view->viewport(), Qt::LeftButton, {}, from);
        QTest::mouseMove(view->viewport(), (from + to) / 2);
        QTest::mouseMove(view->viewport(), to);
        QTest::mouseRelease(view->viewport(), Qt::LeftButton, {}, to);
        ui.settle();
        QCOMPARE(objectIn(document, "op:2.inputs[0]"), objectIn(document, "op:0.outputs[0]"));
        QCOMPARE(document.stepsDone(), 1);
    }

    void insertsFromThePaletteDeletesAndUndoesToTheSameBytes() {
        WindowFixture ui;
        const std::string path = ui.scratch().path("m.circle");
        saveModel(chain(), path);
        const std::string original = readFile(path);
        const Document& document = ui.openFile(path);
        ui.clickObject(objectIn(document, "op:0"));
        ui.press("Shift+I");
        ui.type("leaky alpha=0.5");
        ui.screenshot("surgery-palette");
        ui.press("Return");
        QCOMPARE(typesIn(document), "RELU LEAKY_RELU MUL TANH");
        QCOMPARE(document.model().op(document.current().op).options.real("alpha"), 0.5F);
        ui.clickObject(objectIn(document, "op:3"));
        ui.press("Del");
        QCOMPARE(typesIn(document), "RELU LEAKY_RELU MUL");
        ui.press("Ctrl+S");
        QVERIFY(readFile(path) != original);
        ui.press("Ctrl+Z");
        ui.press("Ctrl+Z");
        ui.press("Ctrl+S");
        QVERIFY(readFile(path) == original);
    }

    void pastesIntoAnotherModelAndExportsAScriptThatReplays() {
        WindowFixture ui;
        ui.clickObject(objectIn(ui.open(chain()), "op:1"));
        ui.press("Ctrl+C");
        const Model other = applyScript(chain(), "bypass op:1").model;
        const Document& document = ui.open(other);
        ui.clickObject(objectIn(document, "tensor:\"y\""));
        ui.press("Ctrl+V");
        QCOMPARE(typesIn(document), "RELU TANH MUL");
        QCOMPARE(formatValues(readConstant(document.model(), objectIn(document, "op:2.inputs[1]").tensor)),
                 "[1, 2, 3, 4]");

        ui.chooseNextFile(ui.scratch().path("edits.circlet"));
        ui.trigger("export-script");
        QVERIFY(QDir(qEnvironmentVariable("XDG_CACHE_HOME")).removeRecursively());
        const Document& third = ui.open(other);
        ui.chooseNextFile(ui.scratch().path("edits.circlet"));
        ui.trigger("run-script");
        QVERIFY(equalModels(third.model(), document.model()));
    }

    void promptsTakeAValueAndFailuresSayWhy() {
        WindowFixture ui;
        Document& document = ui.open(chain());
        document.select(objectIn(document, "tensor:\"gain\""));
        QVERIFY(!ui.workbench().action("bypass")->isEnabled());
        ui.trigger("delete");
        VERIFY_CONTAINS(ui.banners(), "Nothing was changed: tensor:");
        ui.trigger("resize");
        ui.type("3x4");
        ui.screenshot("surgery-resize");
        ui.press("Return");
        QCOMPARE(document.model().tensor(objectIn(document, "tensor:\"y\"").tensor).shape, (Shape{3, 4}));
        document.select({objectIn(document, "op:0"), objectIn(document, "op:1")});
        ui.trigger("extract-selection");
        QCOMPARE(typesIn(ui.document()), "RELU MUL");
    }

    void aResizeOffersItsOtherReadings() {
        Builder b;
        const TensorId x = b.input("x", TensorType::FLOAT32, {1, 8, 4});
        b.output(b.add(Opcode::GATHER, {x, b.integers({7})}, {{"axis", 1}}), "last");
        WindowFixture ui;
        Document& document = ui.open(b.finish());
        const auto index = [&] {
            const Model& model = document.model();
            return readConstant(model, model.op(objectIn(document, "op:0").op).input(1)).integer(0);
        };
        ui.trigger("resize");
        ui.type("1x16x4");
        ui.press("Return");
        QCOMPARE(index(), 15);
        ui.screenshot("surgery-assumptions");
        ui.clickButton("dim1=7");
        QCOMPARE(index(), 7);
        ui.clickButton("dim1=14");
        QCOMPARE(index(), 14);
        QCOMPARE(document.history().size(), 1U);
        QVERIFY(
            equalModels(applyLines(document.openedModel(), document.step(0).script).model, document.model()));
        document.apply({"insert ABS tensor:\"last\""});
        ui.settle();
        QVERIFY(!ui.find<QRadioButton>()->isEnabled());
    }

    void recoversAfterAKill_data() {
        QTest::addColumn<int>("pass");
        QTest::addColumn<QString>("types");
        QTest::newRow("script lines") << 0 << "ABS MUL TANH";
        QTest::newRow("a pass") << 1 << "ABS NEG MUL TANH";
    }
    void recoversAfterAKill() {
        QFETCH(const int, pass);
        QFETCH(const QString, types);
        WindowFixture ui;
        const std::string path = ui.scratch().path("m.circle");
        saveModel(chain(), path);
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        environment.insert("TMPDIR", QString::fromStdString(ui.scratch().path()));
        QProcess child;
        child.setProcessEnvironment(environment);
        child.start(QCoreApplication::applicationFilePath(),
                    {"--be-killed", QString::fromStdString(path), QString::number(pass)});
        QVERIFY(child.waitForFinished(120'000));
        QCOMPARE(child.exitStatus(), QProcess::CrashExit);

        emit ui.workbench().started();
        ui.settle();
        VERIFY_CONTAINS(ui.banners(), "m.circle has edits");
        ui.screenshot("surgery-recovery");
        ui.clickButton("Restore");
        QCOMPARE(typesIn(ui.document()), types.toStdString());
        QVERIFY(ui.document().isModified());
        ui.press("Ctrl+S");
        QVERIFY(equalModels(loadModel(path), ui.document().model()));
        ui.press("Ctrl+W");
        QCOMPARE(recoveryFolders(), QStringList());
    }

    void editsOfALivingWindowAreNotOfferedAndGivenUpOnesAreForgotten() {
        WindowFixture ui;
        ui.open(chain()).apply({"bypass op:0"});
        ui.settle();
        QCOMPARE(recoveryFolders().size(), 1);
        emit ui.workbench().started();
        QCOMPARE(ui.banners(), "");
        ui.answerNextQuestion("Discard");
        ui.restart();
        QCOMPARE(recoveryFolders(), QStringList());
    }
};

int main(int count, char** words) {
    const QApplication application(count, words);
    if (const QStringList arguments = QApplication::arguments(); arguments.value(1) == "--be-killed") {
        editAndBeKilled(arguments.value(2), arguments.value(3) == "1");
    }
    SurgeryWindowTest test;
    return QTest::qExec(&test, count, words);
}

#include "surgery_test.moc"

// The everyday questions about a model, and the panels that answer them, at 1366×768.
#include "core/builder/builder.h"
#include "core/builder/samples.h"
#include "core/formats/model_file.h"
#include "core/model/constants.h"
#include "core/verify/verify.h"
#include "tests/gui/window_fixture.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "views/canvas/graph_view.h"
#include "views/inspector/inspector.h"
#include "views/text.h"
#include "views/widgets/bar_plot.h"

#include <QApplication>
#include <QClipboard>
#include <QDir>
#include <QLabel>
#include <QListWidget>
#include <QMenuBar>
#include <QPushButton>
#include <QTabBar>
#include <QTableView>
#include <QTextBrowser>
#include <QTreeView>

using namespace circlet;
using namespace circlet::test;

namespace {

/// The texts that can be read in the inspector without scrolling.
std::string inSight(const WindowFixture& f) {
    QTest::qWait(10);
    QStringList texts;
    for (const QWidget* widget : f.find<Inspector>()->findChildren<QWidget*>()) {
        if (widget->isVisible() && widget->visibleRegion().boundingRect().height() == widget->height()) {
            texts.push_back(widget->property("text").toString());
        }
    }
    return texts.join('\n').toStdString();
}

/// A 2×3 matrix of INT8 with a scale for each row, read by a DEQUANTIZE.
Model twoChannels() {
    Editor editor;
    editor.addSubgraph();
    const TensorId weights =
        addConstant(editor, 0, "w", Array::of<std::int8_t>({2, 3}, {2, 4, 6, 8, 10, 12}));
    editor.changeTensor(weights, [](Tensor& tensor) {
        tensor.quantization = Quantization{.scale = {0.5F, 0.25F}, .zeroPoint = {0, 0}};
    });
    const TensorId real = editor.addTensor(0, {.name = "y", .shape = {2, 3}});
    editor.addOperator(0,
                       {.code = editor.codeFor(Opcode::DEQUANTIZE), .inputs = {weights}, .outputs = {real}});
    editor.changeSubgraph(0, [&](Subgraph& main) { main.outputs = {real}; });
    return editor.model();
}

TensorId firstTensor(const WindowFixture& f) {
    return f.document().model().tensors(0)[0];
}

std::string storedValues(const WindowFixture& f) {
    return formatValues(readConstant(f.document().model(), firstTensor(f)));
}

void pasteAt(const WindowFixture& f, const char* tableName, int row, int column, const QString& text) {
    auto* table = f.find<QTableView>(tableName);
    f.click(table->viewport(), table->visualRect(table->model()->index(row, column)).center());
    QApplication::clipboard()->setText(text);
    f.press("Ctrl+V");
}

std::string savedAs(const WindowFixture& f, const Model& model, const std::string& name) {
    std::string path = f.scratch().path(name);
    QDir().mkpath(QFileInfo(fromPath(path)).path());
    saveModel(model, path);
    return path;
}

} // namespace

class LookUpTest : public QObject {
    Q_OBJECT

private slots:
    void eachQuestionTakesOneAction_data() {
        for (const char* column : {"file", "input", "op", "output", "metadata"}) {
            QTest::addColumn<QString>(column);
        }
        // The numbers are those of TFLite's get_tensor_details.
        QTest::newRow("mobilenet") << "networks/mobilenet_v3_int8.tflite"
                                   << "scale 0.025219176, zero point 11"
                                   << "op:2"
                                   << "scale 0.024921896, zero point -128"
                                   << "full integer quantisation";
        QTest::newRow("ssd") << "published/support_coco_ssd_mobilenet_v1_1.0_quant_2018_06_29.tflite"
                             << "scale 0.0078125, zero point 128\nreal range -1 to 0.9922"
                             << "op:0"
                             << "scale 0.023528477, zero point 0\nreal range 0 to 6"
                             << "mean 127.5, deviation 127.5";
        QTest::newRow("transformer") << "faults/browsing/encoder-a.tflite"
                                     << "then quantised to INT8 with\nscale 0.003919489"
                                     << "op:1"
                                     << "scale 0.0024184394, zero point -128"
                                     << "converted by TensorFlow";
    }

    void anOutputWithoutAStoredShapeShowsTheInferredOne() {
        REQUIRE_CORPUS();
        WindowFixture f;
        f.openFile(corpusPath("faults/runtimes/detection-a.tflite"));
        VERIFY_CONTAINS(inSight(f), "FLOAT32 1×3×4 (inferred)");
    }

    void eachQuestionTakesOneAction() {
        REQUIRE_CORPUS();
        QFETCH(QString, file);
        QFETCH(QString, input);
        QFETCH(QString, op);
        QFETCH(QString, output);
        QFETCH(QString, metadata);
        WindowFixture f;
        const Document& document = f.openFile(corpusPath(file.toStdString()));
        const QString name = QTest::currentDataTag();
        QCOMPARE(document.target(), Target::Tflite);
        QCOMPARE(document.verification()->counts().errors, 0U);
        VERIFY_CONTAINS(inSight(f), input.toStdString());
        VERIFY_CONTAINS(inSight(f), "multiply-adds");
        f.screenshot(name + "-model");

        QVERIFY(!f.find<QPushButton>("summary.metadata")->visibleRegion().isEmpty());
        f.clickButton("summary.metadata");
        VERIFY_CONTAINS(inSight(f), metadata.toStdString());
        f.screenshot(name + "-metadata");

        f.clickObject(resolveObjects(document.model(), op.toStdString()).front());
        VERIFY_CONTAINS(inSight(f), output.toStdString());
        f.screenshot(name + "-operator");
    }

    void runNamesTheTopClasses() {
        REQUIRE_CORPUS();
        WindowFixture f;
        f.openFile(corpusPath("faults/browsing/metadata-a.tflite"));
        f.press("Ctrl+R");
        const QAbstractItemModel* ports = f.find<QTreeView>("run-ports")->model();
        VERIFY_CONTAINS(ports->index(1, 2).data().toString().toStdString(), "pear 0.");
        f.screenshot("classes");
    }

    void scalesAreTabledPlottedAndEdited() {
        WindowFixture f;
        const Document& document = f.open(twoChannels());
        f.clickObject(Object::of(document.model().operators(0)[0]));
        VERIFY_CONTAINS(inSight(f), "scale 0.25 to 0.5, zero point 0\nreal range -64 to 63.5");
        f.clickButton("2 scales along axis 0");
        auto* table = f.find<QTableView>("tensor-scales");
        QCOMPARE(table->model()->index(1, 2).data().toString(), "-32 to 31.75");
        f.click(table->viewport(), table->visualRect(table->model()->index(1, 0)).center());
        f.type("2");
        f.press("Return");
        QTRY_COMPARE(document.stepsDone(), 1);
        QCOMPARE(document.model().tensor(firstTensor(f)).quantization->scale, (std::vector{0.5F, 2.0F}));
        QCOMPARE(f.find<BarPlot>("tensor-scale-plot")->series().bars[1].maximum, 2.0);
        QCOMPARE(storedValues(f), "[2, 4, 6, 8, 10, 12]");

        f.clickButton("Keep the real values");
        pasteAt(f, "tensor-scales", 0, 0, "1\t0\n4\t1\n");
        QCOMPARE(storedValues(f), "[1, 2, 3, 5, 6, 7]");
        pasteAt(f, "tensor-scales", 0, 1, "0.5");
        VERIFY_CONTAINS(f.find<QLabel>("scales-failure")->text().toStdString(), "not a whole number");
        QCOMPARE(document.stepsDone(), 2);
    }

    void valuesArePastedInOneStepOrNotAtAll() {
        WindowFixture f;
        Document& document = f.open(twoChannels());
        document.select(Object::of(firstTensor(f)));
        f.trigger("view-tensor");
        pasteAt(f, "tensor-values", 0, 1, QString(QChar::ByteOrderMark) + "-1\t-2\r\n-3\t-4\r\n");
        QCOMPARE(storedValues(f), "[2, -1, -2, 8, -3, -4]");
        pasteAt(f, "tensor-values", 0, 0, "[[1, 2],\n [3, 4]]");
        QCOMPARE(storedValues(f), "[1, 2, -2, 3, 4, -4]");
        for (const char* refused : {"1 2 3 4", "1 300", "0,5"}) {
            pasteAt(f, "tensor-values", 0, 0, refused);
            VERIFY_CONTAINS(f.find<QLabel>("tensor-failure")->text().toStdString(), "Nothing was pasted");
        }
        QCOMPARE(document.stepsDone(), 2);
        f.clickButton("Dequantised");
        pasteAt(f, "tensor-values", 0, 0, "5");
        QCOMPARE(storedValues(f), "[10, 2, -2, 3, 4, -4]");
    }

    void optionsAtTheirDefaultsAreFolded() {
        Builder b;
        const TensorId x = b.input("x", TensorType::FLOAT32, {1, 8, 8, 1});
        b.output(b.add(Opcode::MAX_POOL_2D, {x}, {{"stride_w", 2}}), "y");
        WindowFixture f;
        f.clickObject(Object::of(f.open(b.finish()).model().operators(0)[0]));
        VERIFY_CONTAINS(inSight(f), "stride_w");
        QVERIFY(inSight(f).find("stride_h") == std::string::npos);
        f.enter("options.stride_w", "1");
        VERIFY_CONTAINS(inSight(f), "stride_w");
        f.clickButton("options.defaults");
        VERIFY_CONTAINS(inSight(f), "stride_h");
    }

    void theTargetIsRememberedForEachFormat() {
        WindowFixture f;
        const std::string tflite = savedAs(f, convertModel(twoChannels(), Format::Tflite), "a.tflite");
        f.openFile(tflite);
        f.choose("target", "onert");
        f.restart();
        QCOMPARE(f.openFile(tflite).target(), Target::Onert);
        QCOMPARE(f.open(twoChannels()).target(), Target::Luci);
    }

    void theGraphKeepsHalfOfASmallScreen() {
        WindowFixture f;
        f.open(twoChannels());
        const QSize before = f.workbench().graphView()->size();
        f.open(sampleBrokenModel());
        QTest::qWait(10);
        QVERIFY(f.find<QTreeView>("problem-list")->isVisible() && f.find<Inspector>()->isVisible());
        const QSize graph = f.workbench().graphView()->viewport()->size();
        QVERIFY(graph.width() * graph.height() >= 1366 * 768 / 2);
        f.screenshot("small-screen");
        f.press("Ctrl+3");
        f.press("Ctrl+3");
        QTRY_COMPARE(f.workbench().graphView()->size(), before);
    }

    void bannersStayInTheirTabAndPass() {
        WindowFixture f;
        Document& first = f.open(twoChannels());
        f.workbench().showError("it failed");
        f.open(twoChannels());
        QCOMPARE(f.banners(), "");
        f.workbench().setCurrentDocument(&first);
        QCOMPARE(f.banners(), "it failed");
        f.workbench().showBanner({"question", Tone::Warning, "reload?", {{"Reload"}}, &first});
        first.apply({"set tensor:0.name \"other\""});
        QCOMPARE(f.banners(), "reload?");
    }

    void tabsOfEqualNameAreToldApart() {
        WindowFixture f;
        f.openFile(savedAs(f, twoChannels(), "old/out/m.circle"));
        f.openFile(savedAs(f, twoChannels(), "new/out/m.circle"));
        const auto* tabs = f.find<QTabBar>("documents");
        QCOMPARE(tabs->tabText(0) + ' ' + tabs->tabText(1), "m.circle (old) m.circle (new)");
        f.press("Ctrl+W");
        QCOMPARE(tabs->tabText(0), "m.circle");
    }

    void aTypedPathIsOpened() {
        WindowFixture f;
        const std::string path = savedAs(f, twoChannels(), "deep/m.circle");
        f.chooseNextFile(" '" + path + "' ");
        f.press("Ctrl+O");
        QCOMPARE(toPath(f.document().path()), path);
    }

    void noMenuRepeatsAMnemonic() {
        const WindowFixture f;
        int letters = 0;
        for (const QMenu* menu : f.window()->findChildren<QMenu*>()) {
            QString seen;
            for (const QAction* action : menu->actions()) {
                const QString letter = action->text().section('&', 1, 1).left(1).toLower();
                QVERIFY2(letter.isEmpty() || !seen.contains(letter), qPrintable(action->text()));
                seen += letter;
            }
            letters += static_cast<int>(seen.size());
        }
        QVERIFY(letters > 40);
    }

    void helpOpensTheManual() {
        const WindowFixture f;
        f.trigger("manual");
        auto* page = f.find<QTextBrowser>();
        VERIFY_CONTAINS(page->toPlainText().toStdString(), "Open your first model");
        const auto* contents = f.window()->findChild<QListWidget*>("manual-contents");
        QCOMPARE(contents->item(contents->currentRow() + 1)->text(), "Walk-throughs");
        page->setSource(QUrl("searching.md"));
        VERIFY_CONTAINS(page->toPlainText().toStdString(), "is:error");
    }
};

QTEST_MAIN(LookUpTest)
#include "look_up_test.moc"

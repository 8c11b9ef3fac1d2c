// Awkward names, paths and locales, in every panel of the real window.
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/builder/samples.h"
#include "core/formats/model_file.h"
#include "tests/gui/window_fixture.h"
#include "tests/support/awkward.h"
#include "tests/support/checks.h"
#include "tests/support/comma_locale.h"
#include "views/canvas/graph_view.h"
#include "views/canvas/parts.h"
#include "views/canvas/tooltips.h"
#include "views/text.h"

#include <QAbstractButton>
#include <QAbstractItemView>
#include <QAction>
#include <QLabel>
#include <QTabBar>
#include <QTextDocument>
#include <QXmlStreamReader>

#include <filesystem>

using namespace circlet;
using namespace circlet::test;

namespace {

/// Collects the places where a name is not shown as the text that it is.
class Audit {
public:
    explicit Audit(const WindowFixture& f) : f_(f) {}

    void look(const QString& moment) {
        moment_ = moment;
        for (const QWidget* widget : f_.window()->findChildren<QWidget*>()) {
            lookAt(*widget);
        }
        const scene::Scene& scene = *f_.workbench().graphView()->parts().scene();
        for (int node = 0; node < scene.nodeCount(); ++node) {
            check("a card's tooltip",
                  canvas::toolTipFor(scene, {.node = node}, f_.document().verification().get()),
                  Qt::AutoText);
        }
        if (f_.window()->width() > 1366 || f_.window()->minimumSizeHint().height() > 768) {
            faults_.insert(moment + ": the window no longer fits the screen");
        }
        f_.screenshot(QString("awkward-%1-%2").arg(QTest::currentDataTag(), moment));
    }

    QString faults() const { return QStringList(faults_.begin(), faults_.end()).join('\n'); }

private:
    void check(const QString& place, const QString& text, Qt::TextFormat format = Qt::PlainText) {
        const bool isMarkup = format == Qt::RichText || (format == Qt::AutoText && Qt::mightBeRichText(text));
        const std::string flat = QString(text).remove('\n').remove('\t').toStdString();
        const bool isSlowToDraw = text.size() > 10'000;
        if (isSlowToDraw || (isMarkup && text.contains(markupMark)) || printable(flat) != flat ||
            text.contains(QChar::ReplacementCharacter)) {
            faults_.insert(QString("%1: %2 shows %3").arg(moment_, place, displayText(elided(flat, 120))));
        }
    }

    void lookAtRows(const QString& place, const QAbstractItemModel& model, const QModelIndex& parent) {
        for (int row = 0; row < model.rowCount(parent); ++row) {
            for (int column = 0; model.index(row, column, parent).isValid(); ++column) {
                check(place, model.index(row, column, parent).data().toString());
                check(place + "'s tooltip", model.index(row, column, parent).data(Qt::ToolTipRole).toString(),
                      Qt::AutoText);
            }
            if (model.hasChildren(model.index(row, 0, parent))) {
                lookAtRows(place, model, model.index(row, 0, parent));
            }
        }
    }

    void lookAt(const QWidget& widget) {
        const QString place = widget.metaObject()->className() + (" " + widget.objectName());
        check(place + "'s tooltip", widget.toolTip(), Qt::AutoText);
        if (const auto* label = qobject_cast<const QLabel*>(&widget)) {
            check(place, label->text(), label->textFormat());
        } else if (const auto* view = qobject_cast<const QAbstractItemView*>(&widget);
                   view != nullptr && view->model() != nullptr) {
            lookAtRows(place, *view->model(), {});
        } else if (!widget.inherits("QLineEdit") || widget.property("text").toString().size() < 100'000) {
            check(place, widget.property("text").toString());
        }
    }

    const WindowFixture& f_;
    QString moment_;
    std::set<QString> faults_;
};

void showEveryPanel(const WindowFixture& f, Audit& audit, const QString& moment) {
    for (const char* panel : {"problems", "tensor", "tables", "cost", "run", "diff", "passes", "history"}) {
        f.workbench().showPanel(panel);
        f.settle();
        audit.look(moment + "-" + panel);
    }
}

} // namespace

class AwkwardTest : public QObject {
    Q_OBJECT

private slots:
    void namesStayTextInEveryPanel_data() { addAwkwardNames(); }
    void namesStayTextInEveryPanel() {
        QFETCH(QByteArray, name);
        WindowFixture f;
        Audit audit(f);
        for (const bool withFaults : {false, true}) {
            const QString moment = withFaults ? "broken" : "whole";
            const std::string path = f.scratch().path(moment.toStdString() + "<b>&File.circle");
            saveModel(modelNamed(name.toStdString(), withFaults), path);
            Document& document = f.openFile(path);
            audit.look(moment + "-model");
            document.apply({"set tensor:2.name " + inQuotes(name.toStdString() + "renamed"),
                            "set op:0.fused_activation_function RELU6"});
            f.settle();
            for (const char* action : {"run", "show-changes", "compare-values"}) {
                f.trigger(action);
            }
            for (const char* object : {"sg:0", "tensor:1", "op:1", "op:0"}) {
                document.reveal(resolveObjects(document.model(), object));
                f.settle();
                audit.look(moment + "-" + object);
            }
            showEveryPanel(f, audit, moment);
            f.press("Ctrl+F");
            f.type("rank=2");
            audit.look(moment + "-search");
            f.press("Escape");

            const QString editable = f.find<QWidget>("summary.name")->property("text").toString();
            QVERIFY(editable.size() > name.size() / 2 && editable.contains("renamed"));

            f.chooseNextFile(f.scratch().path("graph.svg"));
            f.trigger("export-picture");
            QXmlStreamReader svg(QByteArray::fromStdString(readFile(f.scratch().path("graph.svg"))));
            while (!svg.atEnd()) {
                QVERIFY(svg.readNext() != QXmlStreamReader::Invalid && svg.name() != u"b");
            }
            f.chooseNextFile(f.scratch().path("edits.circlet"));
            f.trigger("export-script");
            const Model replayed =
                applyScript(loadModel(path), readFile(f.scratch().path("edits.circlet")), {}).model;
            f.trigger("save");
            QCOMPARE(firstDifference(loadModel(path), asSaved(replayed)).value_or(""), "");
            QCOMPARE(loadModel(path).subgraph(0).name, name.toStdString());
        }
        QVERIFY2(audit.faults().isEmpty(), qPrintable(audit.faults()));
    }

    void aDecimalCommaAndAForeignPathChangeNothing() {
        const CommaLocale german;
        WindowFixture f;
        std::filesystem::create_directory(f.scratch().path(awkwardFolder));
        const std::string path = f.scratch().path(awkwardFolder + std::string("/模型 ä.json"));
        saveModel(
            applyLines(sampleTransformer(1), {"insert LEAKY_RELU op:2.outputs[0] alpha=0.125 name=\"leaky\""})
                .model,
            path);
        f.chooseNextFile(path);
        f.press("Ctrl+O");
        f.clickObject(resolveObjects(f.document().model(), "op:\"leaky\"").front());
        QCOMPARE(f.find<QWidget>("options.alpha")->property("text").toString(), "0.125");
        f.enter("options.alpha", "0.375");
        f.press("Ctrl+S");
        QCOMPARE(resolveObjects(loadModel(path), "ops(alpha=0.375)").size(), 1U);

        // A comma is refused rather than read as 0 or 5.
        f.enter("options.alpha", "0,5");
        QVERIFY(!f.document().isModified());
        f.press("Escape");

        f.chooseNextFile(path + ".svg");
        f.trigger("export-picture");
        QVERIFY(!QString::fromStdString(readFile(path + ".svg"))
                     .contains(QRegularExpression(" (x|y|width|height)=.[0-9]+,")));
        QCOMPARE(f.banners(), "");
    }
};

QTEST_MAIN(AwkwardTest)
#include "awkward_test.moc"

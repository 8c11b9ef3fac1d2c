// Finding one's way: search, the palette, the outline and the keyboard.
#include "core/builder/samples.h"
#include "core/scene/group_finder.h"
#include "core/verify/verify.h"
#include "tests/gui/window_fixture.h"
#include "tests/support/checks.h"
#include "views/canvas/graph_view.h"
#include "views/inspector/inspector.h"
#include "views/outline/outline.h"
#include "views/outline/outline_model.h"
#include "views/search/picker.h"
#include "views/search/search_box.h"
#include "views/widgets/name_delegate.h"

#include <QAbstractItemModelTester>
#include <QApplication>
#include <QClipboard>

using namespace circlet;
using namespace circlet::test;

namespace {

std::string currentName(const WindowFixture& f) {
    return objectName(f.document().model(), f.document().current());
}

void paste(const WindowFixture& f, const std::string& text) {
    QApplication::clipboard()->setText(QString::fromStdString(text));
    f.press("Ctrl+F");
    f.press("Ctrl+V");
}

bool isControl(const QWidget* widget) {
    // Parts of other controls go by the name of the whole.
    for (const char* whole : {"QComboBox", "QAbstractSpinBox", "QLineEdit", "QTabBar", "QAbstractItemView"}) {
        if (widget->parentWidget()->inherits(whole)) {
            return false;
        }
    }
    return widget->inherits("QAbstractButton") || widget->inherits("QLineEdit") ||
           widget->inherits("QComboBox") || widget->inherits("QAbstractItemView") ||
           widget->inherits("QAbstractSpinBox");
}

QStringList namelessControls(const QWidget* window) {
    QStringList nameless;
    for (QWidget* widget : window->findChildren<QWidget*>()) {
        if (widget->isVisible() && isControl(widget) && widget->accessibleName().isEmpty() &&
            (!widget->inherits("QAbstractButton") || widget->property("text").toString().isEmpty())) {
            nameless.push_back(QString("%1 in %2")
                                   .arg(widget->metaObject()->className(),
                                        widget->parentWidget()->metaObject()->className()));
        }
    }
    return nameless;
}

} // namespace

class NavigationTest : public QObject {
    Q_OBJECT

private slots:
    void searchesAsOneTypes() {
        WindowFixture f;
        f.open(sampleBrokenModel());
        const SearchBox* box = f.find<SearchBox>();
        f.press("Ctrl+F");
        f.type("type:CONV_2D");
        QCOMPARE(box->results().count, 3);
        f.press("Down");
        QCOMPARE(currentName(f), "op:2");
        f.screenshot("search");
        f.press("Return");
        QVERIFY(!box->hasFocus());
        f.press("F3");
        QCOMPARE(currentName(f), "op:5");
        f.press("F3");
        QCOMPARE(currentName(f), "op:0");

        f.press("Ctrl+F");
        f.press("Shift+Return");
        QCOMPARE(f.document().selection().size(), 3U);
    }

    void resultsFollowEditsAndABadQuerySaysWhy() {
        WindowFixture f;
        f.open(sampleBrokenModel());
        const SearchBox* box = f.find<SearchBox>();
        f.press("Ctrl+F");
        f.type("stride_w=2");
        QCOMPARE(box->results().footer, "Nothing matches.");
        f.press("Escape");
        f.document().apply({"set op:5.stride_w 2"});
        f.press("F3");
        QCOMPARE(currentName(f), "op:5");
        f.press("Ctrl+F");
        f.type("/(/");
        QCOMPARE(box->results().count, 0);
        QVERIFY2(box->results().footer.contains("/(/"), qPrintable(box->results().footer));
    }

    void aPastedLogSelectsItsOperatorWhateverTheTarget() {
        WindowFixture f;
        f.open(sampleBrokenModel());
        f.choose("target", "none");
        QCOMPARE(f.document().verification()->target(), Target::None);
        f.document().clearSelection();
        paste(f, "$ circle2circle in.circle out.circle\nERROR: Internal Exception. Invalid operator: "
                 "BATCH_TO_SPACE_ND\n");
        QCOMPARE(currentName(f), "op:3");
        f.screenshot("log");

        f.document().clearSelection();
        paste(f, "Invalid operator: SVDF");
        QVERIFY(f.document().selection().empty());
        QVERIFY(f.find<SearchBox>()->results().footer.startsWith("No problem of this model fits"));
    }

    void aPastedTracebackOfTfliteSelectsItsNode() {
        WindowFixture f;
        f.open(sampleMobileNet({.width = 0.25, .resolution = 32, .classes = 4}));
        paste(f,
              "Traceback (most recent call last):\r\n  File \"run.py\", line 3, in <module>\r\n"
              "\x1b[1;31mRuntimeError\x1b[0m: tensorflow/lite/kernels/depthwise_conv.cc:150 x was not true."
              "Node number 1 (DEPTHWISE_CONV_2D) failed to prepare.\r\n");
        QCOMPARE(currentName(f), "op:1");
        VERIFY_CONTAINS(f.find<SearchBox>()->results().footer.toStdString(),
                        "from TFLite is about this, but Circlet sees no error there");
        f.screenshot("tflite-log");
    }

    void goesToAnIndex() {
        WindowFixture f;
        f.open(sampleBrokenModel());
        f.press("Ctrl+G");
        f.type("4");
        f.press("Return");
        QCOMPARE(currentName(f), "op:4");
        f.press("Ctrl+G");
        f.type("4");
        f.press("Down");
        f.press("Return");
        QCOMPARE(currentName(f), "tensor:4");
        f.press("Ctrl+G");
        f.type("-1");
        f.press("Return");
        QVERIFY(f.find<Picker>()->findChild<EntryList*>()->entries().footer.contains("no operator"));
        f.press("Escape");
        QVERIFY(f.window()->findChild<Picker*>() == nullptr);
    }

    void thePaletteReachesEveryAction() {
        WindowFixture f;
        f.open(sampleBrokenModel());
        f.press("Ctrl+Shift+P");
        f.screenshot("palette");
        const Entries& entries = f.find<Picker>()->findChild<EntryList*>()->entries();
        QStringList titles;
        for (int row = 0; row < entries.count; ++row) {
            titles.push_back(entries.at(row).title);
        }
        for (const QAction* action : f.window()->findChildren<QAction*>(Qt::FindDirectChildrenOnly)) {
            QVERIFY2(!action->isVisible() || titles.contains(action->iconText()), qPrintable(action->text()));
        }
        f.type("theme dark");
        f.press("Return");
        QVERIFY(Theme::instance().isDark());
    }

    void noTwoActionsShareAShortcut() {
        const WindowFixture f;
        QHash<QKeySequence, QString> taken;
        for (const QAction* action : f.window()->findChildren<QAction*>()) {
            const bool local =
                action->shortcutContext() != Qt::WindowShortcut && action->parent() != f.window();
            for (const QKeySequence& keys : local ? QList<QKeySequence>() : action->shortcuts()) {
                QVERIFY2(!taken.contains(keys),
                         qPrintable(keys.toString() + ": " + action->text() + ", " + taken[keys]));
                taken[keys] = action->text();
            }
        }
        QVERIFY(taken.size() > 20);
    }

    void everyControlOfEveryPanelHasAName() {
        WindowFixture f;
        QStringList nameless = namelessControls(f.window());
        Document& document = f.open(sampleBrokenModel());
        document.apply({"set op:0.fused_activation_function RELU6"});
        document.select(resolveObjects(document.model(), "op:0"));
        for (const QAction* action : f.window()->findChildren<QAction*>(QRegularExpression("^panel-"))) {
            f.workbench().showPanel(action->objectName().mid(6));
            f.settle();
            f.screenshot(action->objectName());
            nameless += namelessControls(f.window());
        }
        nameless.removeDuplicates();
        QCOMPARE(nameless.join("; "), "");
    }

    void f6GoesRoundThePanels() {
        WindowFixture f;
        f.open(sampleTransformer(10));
        const auto hasFocus = [](const QWidget* part) {
            return part->isAncestorOf(QApplication::focusWidget());
        };
        QVERIFY(hasFocus(f.workbench().graphView()));
        f.press("F6");
        QVERIFY(hasFocus(f.find<Outline>()));
        f.press("F6");
        QVERIFY(hasFocus(f.find<Inspector>()));
        f.press("Shift+F6");
        f.press("Shift+F6");
        QVERIFY(hasFocus(f.workbench().graphView()));
    }

    void theOutlineSharesTheSelectionAndFollowsEdits() {
        WindowFixture f;
        Document& document = f.open(sampleBrokenModel());
        f.press("Ctrl+1");
        auto* outline = f.find<Outline>();
        const auto* tree = static_cast<OutlineModel*>(outline->model());
        const QModelIndex third = tree->indexOf(resolveObjects(document.model(), "op:2").front());
        f.click(outline->viewport(), outline->visualRect(third).center());
        QCOMPARE(currentName(f), "op:2");
        f.press("Down");
        QCOMPARE(currentName(f), "op:3");
        document.apply({"insert TANH op:0.outputs[0]"});
        f.settle();
        QCOMPARE(outline->currentIndex().data(NameDelegate::detailRole).toString(), "TANH");
    }

    void theOutlineListsEveryOperatorOnceInShortBranches_data() {
        QTest::addColumn<int>("grouping");
        QTest::newRow("groups") << static_cast<int>(scene::Grouping::Names);
        QTest::newRow("ranges") << static_cast<int>(scene::Grouping::None);
    }

    void theOutlineListsEveryOperatorOnceInShortBranches() {
        QFETCH(int, grouping);
        const Model model = sampleTransformer(700);
        OutlineModel tree;
        const QAbstractItemModelTester tester(&tree);
        const scene::GroupFinder finder(model);
        tree.setContent(model,
                        {{finder.groups(0, static_cast<scene::Grouping>(grouping)), finder.scopes(0)}});
        for (const OpId id : model.operators(0)) {
            const QModelIndex index = tree.indexOf(Object::of(id));
            QVERIFY(tree.objectsAt(index) == std::vector{Object::of(id)});
            QVERIFY(tree.rowCount(index.parent()) <= 302);
        }
    }
};

QTEST_MAIN(NavigationTest)
#include "navigation_test.moc"

// Tabs that close under their work, files that change under their tabs, and two windows on one file.
#include "app/gui/banners.h"
#include "core/base/input_file.h"
#include "core/builder/builder.h"
#include "core/builder/samples.h"
#include "core/formats/model_file.h"
#include "core/verify/verify.h"
#include "tests/gui/window_fixture.h"
#include "tests/support/checks.h"
#include "views/canvas/graph_view.h"
#include "views/canvas/parts.h"
#include "views/text.h"

#include <QAction>
#include <QThread>

#include <filesystem>
#include <fstream>

using namespace circlet;
using namespace circlet::test;

namespace {

Model smallNetwork() {
    return sampleMobileNet({.width = 0.35, .resolution = 32, .classes = 10});
}

/// Minutes of work, so that a run of it is sure to be under way when its tab closes.
Model slowToRun() {
    Builder b;
    const TensorId square = b.input("x", TensorType::FLOAT32, {1024, 1024});
    TensorId x = square;
    for (int step = 0; step < 4000; ++step) {
        x = b.add(Opcode::BATCH_MATMUL, {x, square});
    }
    b.output(b.add(Opcode::SUM, {x, b.integers({0, 1})}));
    return b.finish();
}

bool isRunning(const QString& title) {
    return std::ranges::any_of(Jobs::instance().running(),
                               [&](const Job* job) { return job->title().contains(title); });
}

/// Also waits for the work that nobody wants any more.
bool allWorkEnds() {
    return Jobs::instance().waitUntilIdle() &&
           std::ranges::all_of(
               QCoreApplication::instance()->findChildren<QThread*>(Qt::FindDirectChildrenOnly),
               [](QThread* thread) { return thread->wait(60'000); });
}

void closeTabAtOnce(const WindowFixture& f) {
    f.workbench().action("close")->trigger();
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
}

} // namespace

class HardUseTest : public QObject {
    Q_OBJECT

private slots:
    void aTabMayCloseAtAnyMomentOfItsLayout() {
        WindowFixture f;
        // Large enough for a draft, and for verification on two threads.
        const Model model = sampleTransformer(6000);
        for (const int milliseconds : {0, 1, 3, 10, 30, 100}) {
            f.workbench().openModel(model, "long");
            QVERIFY(!f.workbench().graphView()->parts().source.isSettled());
            QTest::qWait(milliseconds);
            closeTabAtOnce(f);
            QVERIFY(f.workbench().documents().empty());
        }
        QVERIFY(allWorkEnds());
        f.open(model);
        QVERIFY(f.workbench().graphView()->parts().source.isSettled());
        QCOMPARE(f.banners(), "");
    }

    void closingATabEndsItsWork_data() {
        QTest::addColumn<QString>("action");
        for (const char* action : {"run", "first-nan", "optimize"}) {
            QTest::newRow(action) << action;
        }
    }

    void closingATabEndsItsWork() {
        QFETCH(QString, action);
        WindowFixture f;
        const Document& other = f.open(smallNetwork());
        f.open(slowToRun());
        f.workbench().action(action)->trigger();
        QTRY_VERIFY(!Jobs::instance().running().empty());
        QTest::qWait(action == "optimize" ? 0 : 200);
        QVERIFY(action != "run" || isRunning("Running"));
        closeTabAtOnce(f);
        QVERIFY(allWorkEnds());
        QCOMPARE(&f.document(), &other);
        QCOMPARE(f.banners(), "");
    }

    void editsOvertakeTheWorkOnEarlierOnes() {
        WindowFixture f;
        Document& document = f.open(sampleTransformer(6000));
        for (const char* panel : {"problems", "tables"}) {
            f.workbench().showPanel(panel);
        }
        for (int round = 0; round < 20; ++round) {
            document.apply({fmt::format("insert RELU op:{}.outputs[0]", 7 * round)});
            QTest::qWait(round);
        }
        f.settle();
        QVERIFY(document.isVerified());
        QCOMPARE(document.verification()->diagnostics().size(),
                 verify(document.model()).diagnostics().size());
        QVERIFY(!test::rectOf(*f.workbench().graphView(), Object::of(document.model().operators(0)[1]))
                     .isEmpty());
    }

    void aFileThatIsSpoiltWhileOpenCostsNoEdits_data() {
        QTest::addColumn<int>("size");
        QTest::newRow("emptied") << 0;
        QTest::newRow("truncated") << 5000;
        QTest::newRow("overwritten") << -1;
    }

    void aFileThatIsSpoiltWhileOpenCostsNoEdits() {
        QFETCH(int, size);
        WindowFixture f;
        const std::string path = f.scratch().path("model.circle");
        saveModel(smallNetwork(), path);
        const std::string whole = readFile(path);
        Document& document = f.openFile(path);
        document.apply({"set op:0.fused_activation_function NONE"});
        f.settle();

        std::ofstream(path, std::ios::binary)
            << (size < 0 ? std::string(whole.size(), 'x') : whole.substr(0, size));
        QTRY_VERIFY(f.banners().find("overwritten in place") != std::string::npos);
        document.reveal(resolveObjects(document.model(), "op:63"));
        for (const char* keys : {"Ctrl+4", "Ctrl+5", "Ctrl+6", "Ctrl+9", "Ctrl+R"}) {
            f.press(keys);
        }
        f.chooseNextFile(f.scratch().path("copy.circle"));
        f.press("Ctrl+Shift+S");
        VERIFY_CONTAINS(f.banners(), "Not saved; your edits are still here");
        QVERIFY(!std::filesystem::exists(f.scratch().path("copy.circle")));

        std::ofstream(path, std::ios::binary) << whole;
        f.answerNextQuestion("Replay Them");
        f.press("F5");
        f.press("Ctrl+S");
        const Model wanted = applyLines(smallNetwork(), {"set op:0.fused_activation_function NONE"}).model;
        QCOMPARE(firstDifference(loadModel(path), wanted).value_or(""), "");
    }

    void twoWindowsOnOneFileLoseNeitherEdit() {
        WindowFixture second;
        const std::string path = second.scratch().path("model.circle");
        saveModel(smallNetwork(), path);
        second.openFile(path).apply({"set model.description \"second\""});

        Workbench first;
        first.openFile(fromPath(path));
        second.settle();
        first.document()->apply({"set op:0.fused_activation_function NONE"});
        first.action("save")->trigger();
        second.settle();
        QVERIFY(!first.document()->isModified());

        second.answerNextQuestion("Cancel");
        second.trigger("save");
        QVERIFY(second.lastQuestion().contains("changed on disk"));
        QVERIFY(equalModels(loadModel(path), first.document()->model()));

        QTRY_VERIFY(second.banners().find("changed on disk") != std::string::npos);
        second.clickButton("Reload and Replay My Edits");
        second.trigger("save");
        const Model both = loadModel(path);
        QCOMPARE(both.info().description, "second");
        QCOMPARE(both.op(both.operators(0)[0]).options.integer("fused_activation_function"), 0);
        QTRY_VERIFY(first.banners().texts().join("").contains("changed on disk"));
        // Its weights lie in the file that was replaced twice since.
        QVERIFY(!saveToBytes(first.document()->model()).empty());
    }
};

QTEST_MAIN(HardUseTest)
#include "hard_use_test.moc"

#include "core/layout/engine.h"
#include "tests/layout/drawing_checks.h"
#include "tests/layout/graphs.h"
#include "tests/support/checks.h"
#include "tests/support/scratch.h"

#include <filesystem>
#include <thread>

using namespace circlet;
using namespace circlet::layout;
using namespace circlet::test;
using namespace std::chrono_literals;

namespace {

/// Blocks of five boxes with a shortcut, which may all read one mask.
Graph residualBlocks(int blocks, bool sharesMask = false) {
    GraphMaker maker;
    const int mask = maker.add({});
    int state = maker.add({});
    for (int block = 0; block < blocks; ++block) {
        const int inner = maker.add({maker.add({maker.add({state}, 96, 1)}, 128, 2)}, 96, 3);
        state =
            maker.add({state, maker.add(sharesMask ? std::vector{inner, mask} : std::vector{inner})}, 80, 4);
    }
    return maker.graph;
}

Graph withStubs(Graph graph) {
    chooseStubs(graph);
    return graph;
}

std::string scriptIn(const Scratch& scratch, const std::string& command) {
    std::string path = scratch.write("worker", "#!/bin/sh\n" + command + "\n");
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    return path;
}

} // namespace

class EngineTest : public QObject {
    Q_OBJECT

    Engine engine_;

private slots:
    void drawsNothingAndOneBox() {
        QVERIFY(engine_.layOut({}).boxes.empty());
        const Drawing one = engine_.layOut({.boxes = {{.width = NAN, .height = 1e30F}}});
        QCOMPARE(one.failure, std::string());
        QCOMPARE(one.bounds.width, 1.0);
        QCOMPARE(one.bounds.height, 10'000.0);
    }

    void keepsTheMainPathStraight() {
        const Graph graph = residualBlocks(100);
        const Drawing drawing = engine_.layOut(graph);
        QVERIFY(drawing.segments > 2);
        QCOMPARE(flawOf(drawing, graph.edges), std::string());
        for (std::size_t box = 3; box < drawing.boxes.size(); ++box) {
            QCOMPARE(drawing.boxes[box].center().x, drawing.boxes[2].center().x);
        }
    }

    void drawsAnyGraphWithoutFlaws() {
        for (unsigned seed = 0; seed < 24; ++seed) {
            Graph graph = randomWiring(seed < 4 ? 500 : 2 + 3 * static_cast<int>(seed), 20, seed);
            if (seed % 2 == 1) {
                const int last = countOf(graph.boxes) - 1;
                graph.edges.push_back({last, std::max(0, last - 9), last});
                graph.edges.push_back({last, last, last});
            }
            chooseStubs(graph);
            const Drawing drawing = engine_.layOut(graph, {.horizontal = seed % 3 == 0});
            QCOMPARE(drawing.failure, std::string());
            QCOMPARE(flawOf(drawing, graph.edges), std::string());
        }
    }

    void outlastsGraphvizsCounters() {
        for (int width = 100; width < 700; width += 2) {
            Graph graph = residualBlocks(1);
            graph.boxes.back().width = static_cast<float>(width);
            QCOMPARE(engine_.layOut(graph).failure, std::string());
        }
    }

    void drawsTheEdgeThatClosesACycleBackwards() {
        GraphMaker maker;
        maker.connect(maker.add({maker.add({maker.add({})})}), 0);
        const Drawing drawing = engine_.layOut(withStubs(maker.graph));
        QCOMPARE(flawOf(drawing, maker.graph.edges), std::string());
        QVERIFY(drawing.path(2).back().y < drawing.path(2).front().y);
    }

    void stubsWhatEveryLayerReads() {
        const Graph graph = withStubs(residualBlocks(30, true));
        const auto stubs = std::ranges::count(graph.edges, false, &Edge::drawn);
        QCOMPARE(stubs, 29);
        QVERIFY(
            std::ranges::all_of(graph.edges, [](const Edge& edge) { return edge.drawn || edge.from == 0; }));
        QVERIFY(std::ranges::all_of(withStubs(unlikeBlocks(500)).edges, &Edge::drawn));
    }

    void laysOutRepeatedBlocksOnce() {
        const Engine engine;
        QVERIFY(engine.layOut(residualBlocks(2000)).segments > 50);
        QVERIFY(engine.solvedCount() <= 4);
    }

    void laysOutTheBranchesOfAFanOnce() {
        const Engine engine;
        const Graph graph = withStubs(expertLayers(2, 128));
        QCOMPARE(std::ranges::count(graph.edges, false, &Edge::drawn), 2 * 128);
        const Drawing drawing = engine.layOut(graph);
        QCOMPARE(drawing.failure, std::string());
        QCOMPARE(flawOf(drawing, graph.edges), std::string());
        QVERIFY(engine.solvedCount() <= 8);
    }

    void drawsOneRankOfThousands() {
        GraphMaker maker;
        const int hub = maker.add({});
        std::vector<int> row(2000);
        std::ranges::generate(row, [&] { return maker.add({hub}); });
        maker.add(row);
        const Drawing drawing = engine_.layOut(maker.graph);
        QCOMPARE(drawing.failure, std::string());
        QCOMPARE(drawing.boxes[row.front()].y, drawing.boxes[row.back()].y);
        QVERIFY(drawing.bounds.width >= 2000 * 96);
    }

    void anEditLaysOutOnlyItsSegment() {
        const Engine engine;
        Graph graph = unlikeBlocks(2000);
        QVERIFY(engine.layOut(graph).segments > 10);
        const std::size_t before = engine.solvedCount();
        graph.boxes[300].height += 17;
        engine.layOut(graph);
        QCOMPARE(engine.solvedCount(), before);
        graph.boxes[300].width += 16;
        engine.layOut(graph);
        QCOMPARE(engine.solvedCount(), before + 1);

        const int inserted = countOf(graph.boxes);
        graph.boxes.push_back(graph.boxes[300]);
        graph.edges.push_back({inserted, std::exchange(graph.edges[400].to, inserted), inserted});
        QCOMPARE(flawOf(engine.layOut(graph), graph.edges), std::string());
        QVERIFY(engine.solvedCount() <= before + 4);
    }

    void aDraftFinishesWhatIsInFocus() {
        const Engine engine;
        const Graph graph = unlikeBlocks(3500);
        const int focus = 3300;
        const Drawing draft = engine.layOut(graph, {.draft = true, .focus = focus});
        QVERIFY(draft.draftSegments > 0);
        QCOMPARE(flawOf(draft, graph.edges), std::string());
        const Drawing finished = engine.layOut(graph);
        QCOMPARE(finished.draftSegments, 0);
        for (int box = focus - 5; box < focus + 5; ++box) {
            QCOMPARE(draft.boxes[box].x - draft.boxes[focus].x,
                     finished.boxes[box].x - finished.boxes[focus].x);
        }
    }

    void fallsBackToPlainRows_data() {
        QTest::addColumn<QString>("command");
        QTest::addColumn<QString>("failure");
        QTest::newRow("missing") << ""
                                 << "cannot start";
        QTest::newRow("ends") << "exit 1"
                              << "stopped without an answer";
        QTest::newRow("hangs") << "exec sleep 20"
                               << "took more than 0.2 s";
        QTest::newRow("echoes") << "exec cat >&0"
                                << "malformed";
    }

    void fallsBackToPlainRows() {
        QFETCH(QString, command);
        QFETCH(QString, failure);
        const Scratch scratch;
        const Engine engine(command.isEmpty() ? scratch.path("none")
                                              : scriptIn(scratch, command.toStdString()),
                            command.contains("sleep") ? 200ms : 10s);
        const Graph graph = withStubs(randomWiring(300, 12, 7));
        const Drawing drawing = engine.layOut(graph);
        VERIFY_CONTAINS(drawing.failure, failure.toStdString());
        QCOMPARE(drawing.failedSegments, drawing.segments);
        QCOMPARE(flawOf(drawing, graph.edges), std::string());
    }

    void cancellingStopsAWorkerThatHangs() {
        const Scratch scratch;
        const Engine engine(scriptIn(scratch, "exec sleep 20"), 20s);
        const Progress progress = Progress::cancellable();
        const std::jthread canceller([&] {
            std::this_thread::sleep_for(50ms);
            progress.cancel();
        });
        QVERIFY_THROWS_EXCEPTION(Cancelled, engine.layOut(residualBlocks(2), {}, progress));
        QCOMPARE(engine.solvedCount(), 0U);
    }
};

QTEST_GUILESS_MAIN(EngineTest)
#include "engine_test.moc"

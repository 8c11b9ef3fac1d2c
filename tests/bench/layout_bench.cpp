// Our layout beside whole-graph dot, which gets the same boxes and edges.
#include "core/builder/samples.h"
#include "core/files/open.h"
#include "core/layout/task.h"
#include "core/scene/scene_maker.h"
#include "tests/bench/measure.h"
#include "tests/layout/graphs.h"
#include "tests/support/corpus.h"

#include <benchmark/benchmark.h>
#include <graphviz/gvc.h>

#include <chrono>

namespace {

using namespace circlet;
using layout::Point;
using Polyline = std::vector<Point>;

/// At 5,000 it takes half a minute.
constexpr std::size_t mostBoxesForWholeDot = 3000;

bool piecesCross(Point a, Point b, Point c, Point d) {
    const auto side = [](Point from, Point to, Point point) {
        return (to.x - from.x) * (point.y - from.y) - (to.y - from.y) * (point.x - from.x) > 0;
    };
    return side(a, b, c) != side(a, b, d) && side(c, d, a) != side(c, d, b);
}

bool linesCross(const Polyline& a, const Polyline& b) {
    for (std::size_t i = 1; i < a.size(); ++i) {
        for (std::size_t j = 1; j < b.size(); ++j) {
            if (piecesCross(a[i - 1], a[i], b[j - 1], b[j])) {
                return true;
            }
        }
    }
    return false;
}

/// Pairs of edges that cross and have no box in common.
double crossingsOf(const std::vector<Polyline>& lines, const std::vector<layout::Edge>& edges) {
    std::vector<layout::Rect> bounds;
    for (const Polyline& line : lines) {
        bounds.push_back(layout::Rect::around(line.empty() ? Point() : line.front()));
        for (const Point& point : line) {
            bounds.back() = bounds.back().united(layout::Rect::around(point));
        }
    }
    int crossings = 0;
    for (std::size_t a = 0; a < lines.size(); ++a) {
        for (std::size_t b = 0; b < a; ++b) {
            if (bounds[a].touches(bounds[b]) &&
                std::set{edges[a].from, edges[a].to, edges[b].from, edges[b].to}.size() == 4) {
                crossings += linesCross(lines[a], lines[b]) ? 1 : 0;
            }
        }
    }
    return crossings;
}

void set(void* object, std::string name, std::string value) {
    agsafeset(object, name.data(), value.data(), std::string().data());
}

Polyline splineOf(Agedge_t* edge) {
    constexpr int steps = 8;
    Polyline line;
    const bezier& spline = ED_spl(edge)->list[0];
    const auto at = [&](int i) { return Point{spline.list[i].x, spline.list[i].y}; };
    for (int i = 0; i + 3 < spline.size; i += 3) {
        for (int step = i == 0 ? 0 : 1; step <= steps; ++step) {
            line.push_back(
                layout::Curve{at(i), at(i + 1), at(i + 2), at(i + 3)}.at(static_cast<double>(step) / steps));
        }
    }
    return line;
}

std::vector<Polyline> drawWithDot(const layout::Graph& graph) {
    static GVC_t* const context = gvContext();
    Agraph_t* whole = agopen(nullptr, Agdirected, nullptr);
    set(whole, "nodesep", std::to_string(layout::boxGap / 72.0));
    set(whole, "ranksep", std::to_string(36 / 72.0));
    std::vector<Agnode_t*> nodes;
    for (const layout::Box& box : graph.boxes) {
        nodes.push_back(agnode(whole, nullptr, 1));
        set(nodes.back(), "shape", "box");
        set(nodes.back(), "label", "");
        set(nodes.back(), "fixedsize", "true");
        set(nodes.back(), "width", std::to_string(box.width / 72));
        set(nodes.back(), "height", std::to_string(box.height / 72));
    }
    std::vector<Agedge_t*> edges;
    for (const layout::Edge& edge : graph.edges) {
        edges.push_back(agedge(whole, nodes[edge.from], nodes[edge.to], nullptr, 1));
        set(edges.back(), "dir", "none");
    }
    gvLayout(context, whole, "dot");
    std::vector<Polyline> lines(edges.size());
    std::ranges::transform(edges, lines.begin(), splineOf);
    gvFreeLayout(context, whole);
    agclose(whole);
    return lines;
}

layout::Graph graphOfModel(const Model& model) {
    return scene::graphOf(scene::SceneMaker().sketch({.model = model}));
}

/// With a new engine each time: nothing is remembered, and the workers must start.
layout::Drawing timeLayout(benchmark::State& state, const layout::Graph& graph) {
    layout::Drawing drawing;
    for ([[maybe_unused]] const auto iteration : state) {
        const layout::Engine engine;
        drawing = engine.layOut(graph);
        state.counters["dot_runs"] = static_cast<double>(engine.solvedCount());
    }
    state.counters["boxes"] = static_cast<double>(graph.boxes.size());
    state.counters["segments"] = drawing.segments;
    state.counters["stubs"] =
        static_cast<double>(std::ranges::count(graph.edges, false, &layout::Edge::drawn));
    if (drawing.failedSegments > 0) {
        state.SkipWithError(drawing.failure.c_str());
    }
    return drawing;
}

void besideWholeDot(benchmark::State& state, const std::string& name) {
    if (!test::hasCorpus()) {
        state.SkipWithError("../shared/corpus is absent");
        return;
    }
    const layout::Graph graph = graphOfModel(openModel(test::corpusPath("large/" + name + ".circle")).model);
    const layout::Drawing drawing = timeLayout(state, graph);
    std::vector<Polyline> ours;
    for (std::size_t edge = 0; edge < graph.edges.size(); ++edge) {
        ours.push_back(layout::flattened(drawing.path(edge), false));
    }
    state.counters["crossings"] = crossingsOf(ours, graph.edges);
    if (graph.boxes.size() > mostBoxesForWholeDot) {
        return;
    }
    std::vector<Polyline> theirs;
    state.counters["whole_dot_ms"] = test::millisecondsOf([&] { theirs = drawWithDot(graph); });
    state.counters["whole_dot_crossings"] = crossingsOf(theirs, graph.edges);
}

void generated(benchmark::State& state, layout::Graph (*make)()) {
    layout::Graph graph = make();
    layout::chooseStubs(graph);
    timeLayout(state, graph);
}

void once(benchmark::internal::Benchmark* benchmark) {
    benchmark->Iterations(1)->UseRealTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(besideWholeDot, inception_v3, "inception_v3")->Apply(once);
BENCHMARK_CAPTURE(besideWholeDot, densenet201, "densenet201")->Apply(once);
BENCHMARK_CAPTURE(besideWholeDot, nasnet_mobile, "nasnet_mobile")->Apply(once);
BENCHMARK_CAPTURE(besideWholeDot, efficientnet_b7, "efficientnet_b7")->Apply(once);
BENCHMARK_CAPTURE(besideWholeDot, llama32, "llama32")->Apply(once);
BENCHMARK_CAPTURE(besideWholeDot, llama32_kv, "llama32_kv")->Apply(once);
BENCHMARK_CAPTURE(besideWholeDot, llama80_eager, "llama80_eager")->Apply(once);
BENCHMARK_CAPTURE(generated, unlike_blocks_10k, [] { return test::unlikeBlocks(10'000); })->Apply(once);
BENCHMARK_CAPTURE(generated, random_wiring_3k, [] { return test::randomWiring(3000, 20, 1); })->Apply(once);
BENCHMARK_CAPTURE(generated, experts_512, [] { return test::expertLayers(4, 512); })->Apply(once);
BENCHMARK_CAPTURE(generated, transformer_100k, [] {
    return graphOfModel(sampleTransformer(100'000));
})->Apply(once);

} // namespace

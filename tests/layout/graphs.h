// Generated graphs, for the tests and the benchmark of the layout.
#pragma once

#include "core/layout/buckets.h"
#include "core/layout/graph.h"

#include <random>

namespace circlet::test {

/// Each box has one bundle.
class GraphMaker {
public:
    int add(const std::vector<int>& sources, float width = 96, std::uint32_t kind = 0) {
        const int box = size();
        graph.boxes.push_back({.width = width, .height = 40, .tail = 14, .kind = kind});
        for (const int source : sources) {
            connect(source, box);
        }
        return box;
    }
    void connect(int from, int to) { graph.edges.push_back({.from = from, .to = to, .bundle = from}); }
    int size() const { return layout::countOf(graph.boxes); }

    layout::Graph graph;
};

/// Blocks of parallel branches between joins, like Inception's, of which no two are alike.
inline layout::Graph unlikeBlocks(int boxes, unsigned seed = 1) {
    std::mt19937 random(seed);
    const auto upTo = [&](unsigned most) { return 1 + random() % most; };
    GraphMaker maker;
    int join = maker.add({});
    while (maker.size() < boxes) {
        std::vector<int> ends(1 + upTo(4), join);
        for (int& end : ends) {
            for (auto depth = upTo(5); depth > 0; --depth) {
                const auto kind = static_cast<std::uint32_t>(upTo(8));
                end = maker.add({end}, static_cast<float>(80 + 16 * kind), kind);
            }
        }
        join = maker.add(ends);
    }
    return maker.graph;
}

/// Each box reads up to three of the `reach` before it, so that no cut is narrow.
inline layout::Graph randomWiring(int boxes, int reach, unsigned seed) {
    std::mt19937 random(seed);
    GraphMaker maker;
    while (maker.size() < boxes) {
        std::vector<int> sources(maker.size() == 0 ? 0 : random() % 4);
        for (int& source : sources) {
            source = maker.size() - 1 - static_cast<int>(random() % std::min(reach, maker.size()));
        }
        maker.add(sources, static_cast<float>(41 + random() % 150));
        maker.graph.boxes.back().height = static_cast<float>(26 + random() % 80);
    }
    return maker.graph;
}

/// Layers in which a router weighs many experts, with a shortcut round each.
inline layout::Graph expertLayers(int layers, int experts) {
    GraphMaker maker;
    int state = maker.add({});
    for (int layer = 0; layer < layers; ++layer) {
        const int hub = maker.add({state});
        const int router = maker.add({maker.add({hub})});
        std::vector<int> results(experts);
        for (int& result : results) {
            result = maker.add({maker.add({maker.add({maker.add({hub})}), maker.add({hub})}), router});
        }
        state = maker.add({state, maker.add(results)});
    }
    return maker.graph;
}

} // namespace circlet::test

// A mask that every layer reads would tie the whole graph together, for Graphviz and for the eye alike.
#include "core/layout/buckets.h"
#include "core/layout/ranks.h"

#include <set>

namespace circlet::layout {
namespace {

constexpr int longestDrawnEdge = 64;
constexpr int manyLongEdges = 4;
constexpr int farBelowFirstReader = 16;
constexpr std::size_t manyFarRanks = 3;
constexpr std::size_t hubReaders = 16;
constexpr int routerDepth = 8;

class StubChooser {
public:
    explicit StubChooser(Graph& graph)
        : graph_(graph), ranked_(rankGraph(graph)),
          bundles_(ranked_.bundleCount, countOf(graph.edges), [&](int i) { return ranked_.edges[i].bundle; }),
          arriving_(countOf(graph.boxes), countOf(graph.edges), [&](int i) { return ranked_.edges[i].to; }) {}

    void choose() {
        for (int bundle = 0; bundle < bundles_.count(); ++bundle) {
            const std::span<const int> edges = bundles_[bundle];
            if (edges.empty()) {
                continue;
            }
            const int nearest = *std::ranges::min_element(edges, {}, [&](int edge) { return length(edge); });
            const bool shared = isWidelyShared(edges, length(nearest));
            const bool router = isRouter(edges);
            const int longest = std::min(longestDrawnEdge, shared ? length(nearest) + 2 : longestDrawnEdge);
            for (const int edge : edges) {
                const bool stub = router || length(edge) == 0 || length(edge) > longest;
                graph_.edges[edge].drawn = graph_.edges[edge].drawn && !stub;
            }
        }
    }

private:
    int length(int edge) const { return ranked_.lengthOf(ranked_.edges[edge]); }

    bool isWidelyShared(std::span<const int> edges, int shortest) const {
        int longEdges = 0;
        std::set<int> farRanks;
        for (const int edge : edges) {
            longEdges += length(edge) > longestDrawnEdge ? 1 : 0;
            if (length(edge) > shortest + farBelowFirstReader) {
                farRanks.insert(length(edge));
            }
        }
        return longEdges >= manyLongEdges || farRanks.size() >= manyFarRanks;
    }

    /// A hub that derives from a nearby hub feeds the same branches, and would cross all of that one's edges.
    bool isRouter(std::span<const int> edges) const {
        if (edges.size() < hubReaders) {
            return false;
        }
        std::set<int> level{ranked_.edges[edges.front()].from};
        for (int depth = 0; depth < routerDepth; ++depth) {
            std::set<int> above;
            for (const int box : level) {
                // Past a join of many branches, the hub above belongs to the block before.
                if (arriving_[box].size() >= hubReaders) {
                    continue;
                }
                for (const int edge : arriving_[box]) {
                    if (feedsBranchesBelow(ranked_.edges[edge].bundle, edges)) {
                        return true;
                    }
                    above.insert(ranked_.edges[edge].from);
                }
            }
            level = std::move(above);
        }
        return false;
    }

    bool feedsBranchesBelow(int bundle, std::span<const int> routerEdges) const {
        const std::span<const int> edges = bundles_[bundle];
        return edges.size() >= routerEdges.size() && bundle != ranked_.edges[routerEdges.front()].bundle &&
               std::ranges::all_of(edges, [&](int edge) { return length(edge) <= 2 * farBelowFirstReader; });
    }

    Graph& graph_;
    RankedGraph ranked_;
    Buckets bundles_;
    Buckets arriving_;
};

} // namespace

void chooseStubs(Graph& graph) {
    StubChooser(graph).choose();
}

} // namespace circlet::layout

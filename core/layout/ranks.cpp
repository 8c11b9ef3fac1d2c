#include "core/layout/ranks.h"

#include "core/layout/buckets.h"

#include <limits>
#include <map>

namespace circlet::layout {
namespace {

Buckets edgesByStart(const std::vector<Edge>& edges, int boxCount) {
    return {boxCount, countOf(edges),
            [&](int i) { return edges[i].from == edges[i].to ? -1 : edges[i].from; }};
}

/// Sources first. Where only cycles are left, the earliest remaining box goes next.
std::vector<int> flowOrder(const Graph& graph) {
    const int count = countOf(graph.boxes);
    const Buckets leaving = edgesByStart(graph.edges, count);
    std::vector<int> waitingFor(count);
    for (const Edge& edge : graph.edges) {
        waitingFor[edge.to] += edge.from == edge.to ? 0 : 1;
    }
    std::vector<int> order;
    for (int box = 0; box < count; ++box) {
        if (waitingFor[box] == 0) {
            order.push_back(box);
        }
    }
    int earliest = 0;
    for (int done = 0; done < count; ++done) {
        if (done == countOf(order)) {
            while (waitingFor[earliest] <= 0) {
                ++earliest;
            }
            waitingFor[earliest] = 0;
            order.push_back(earliest);
        }
        for (const int edge : leaving[order[done]]) {
            if (--waitingFor[graph.edges[edge].to] == 0) {
                order.push_back(graph.edges[edge].to);
            }
        }
    }
    return order;
}

void turnBackEdges(RankedGraph& ranked, const std::vector<int>& order) {
    std::vector<int> position(order.size());
    for (int i = 0; i < countOf(order); ++i) {
        position[order[i]] = i;
    }
    for (const Edge& edge : ranked.edges) {
        ranked.bundleCount = std::max(ranked.bundleCount, edge.bundle + 1);
    }
    std::map<std::pair<int, int>, int> turnedBundles;
    for (Edge& edge : ranked.edges) {
        edge.drawn = edge.drawn && edge.from != edge.to;
        if (position[edge.from] > position[edge.to]) {
            std::swap(edge.from, edge.to);
            const auto [entry, isNew] =
                turnedBundles.try_emplace({edge.bundle, edge.from}, ranked.bundleCount);
            ranked.bundleCount += isNew ? 1 : 0;
            edge.bundle = entry->second;
        }
    }
}

void pushBelowSources(RankedGraph& ranked, const std::vector<int>& order, const Buckets& leaving) {
    for (const int box : order) {
        for (const int edge : leaving[box]) {
            int& rank = ranked.ranks[ranked.edges[edge].to];
            rank = std::max(rank, ranked.ranks[box] + 1);
        }
    }
}

/// Sinks hold a box back only if nothing else reads it.
void pullTowardsReaders(RankedGraph& ranked, const std::vector<int>& order, const Buckets& leaving) {
    constexpr int unbounded = std::numeric_limits<int>::max();
    for (int i = countOf(order) - 1; i >= 0; --i) {
        int firstReader = unbounded;
        int firstSink = unbounded;
        for (const int edge : leaving[order[i]]) {
            const int reader = ranked.edges[edge].to;
            int& first = leaving[reader].empty() ? firstSink : firstReader;
            first = std::min(first, ranked.ranks[reader]);
        }
        const int limit = firstReader == unbounded ? firstSink : firstReader;
        if (limit != unbounded) {
            ranked.ranks[order[i]] = limit - 1;
        }
    }
}

} // namespace

RankedGraph rankGraph(const Graph& graph) {
    const std::vector<int> order = flowOrder(graph);
    RankedGraph ranked{.edges = graph.edges, .ranks = std::vector<int>(order.size())};
    turnBackEdges(ranked, order);
    const Buckets leaving = edgesByStart(ranked.edges, countOf(order));
    pushBelowSources(ranked, order, leaving);
    pullTowardsReaders(ranked, order, leaving);
    pushBelowSources(ranked, order, leaving);
    for (const int rank : ranked.ranks) {
        ranked.rankCount = std::max(ranked.rankCount, rank + 1);
    }
    return ranked;
}

} // namespace circlet::layout

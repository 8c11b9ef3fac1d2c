#include "core/layout/cuts.h"

#include "core/base/disjoint_sets.h"
#include "core/layout/buckets.h"

namespace circlet::layout {
namespace {

constexpr int lightestSegment = 40;
constexpr int usualSegment = 200;
constexpr int narrowCut = 8;
/// An edge that passes a rank costs Graphviz this many times less than a box.
constexpr int passesPerBox = 4;

std::uint32_t scrambled(std::uint32_t value) {
    value = (value ^ value >> 16) * 0x45d9f3bU;
    return value ^ value >> 15;
}

/// A cut is named by the rank below it.
class Cutter {
public:
    Cutter(const Graph& graph, const RankedGraph& ranked)
        : graph_(graph), ranked_(ranked), components_(countOf(graph.boxes)),
          boxesOfRank_(ranked.rankCount, countOf(graph.boxes), [&](int box) { return ranked.ranks[box]; }),
          edgesToRank_(ranked.rankCount, countOf(ranked.edges),
                       [&](int i) { return ranked.edges[i].drawn ? ranked.ranks[ranked.edges[i].to] : -1; }) {
        weighRanks();
        countLiveBundles();
    }

    int cutAfter(int start) {
        if (weight(start, ranked_.rankCount) <= usualSegment) {
            return ranked_.rankCount;
        }
        const int usual = bestCut(start, usualSegment);
        for (const int cut : {usual, bestCut(start, heaviestSegment)}) {
            if (live_[cut] <= narrowCut) {
                return cut;
            }
        }
        // Right below a hub, the branches of its fan come apart.
        for (int cut = usual - 1; cut > start; --cut) {
            if (live_[cut] <= narrowCut) {
                return cut;
            }
        }
        const int fan = endOfFan(start);
        return fan > start ? fan : usual;
    }

private:
    void weighRanks() {
        std::vector<std::int64_t> passing(ranked_.rankCount + 1);
        for (const Edge& edge : ranked_.edges) {
            if (edge.drawn) {
                ++passing[ranked_.ranks[edge.from] + 1];
                --passing[ranked_.ranks[edge.to]];
            }
        }
        std::partial_sum(passing.begin(), passing.end(), passing.begin());
        weightAbove_.push_back(0);
        for (int rank = 0; rank < ranked_.rankCount; ++rank) {
            weightAbove_.push_back(weightAbove_.back() + passing[rank] +
                                   std::int64_t{passesPerBox} * countOf(boxesOfRank_[rank]));
        }
    }

    void countLiveBundles() {
        std::vector<int> lastRank(ranked_.bundleCount, -1);
        live_.resize(ranked_.rankCount + 1);
        for (const Edge& edge : ranked_.edges) {
            int& last = lastRank[edge.bundle];
            if (edge.drawn && ranked_.ranks[edge.to] > last) {
                ++live_[std::max(last, ranked_.ranks[edge.from]) + 1];
                last = ranked_.ranks[edge.to];
                --live_[last + 1];
            }
        }
        std::partial_sum(live_.begin(), live_.end(), live_.begin());
    }

    std::int64_t weight(int start, int end) const {
        return (weightAbove_[end] - weightAbove_[start]) / passesPerBox;
    }

    std::uint32_t fingerprint(int cut) const {
        std::uint32_t print = 0;
        for (int rank = std::max(0, cut - 4); rank < cut; ++rank) {
            for (const int box : boxesOfRank_[rank]) {
                print += scrambled(graph_.boxes[box].kind);
            }
            print = scrambled(print + 1);
        }
        return print;
    }

    /// The narrowest cut that leaves a segment of a fair weight.
    int bestCut(int start, int heaviest) const {
        int best = start + 1;
        for (int cut = start + 2; cut <= ranked_.rankCount && weight(start, cut) <= heaviest; ++cut) {
            if (weight(start, best) < lightestSegment || live_[cut] < live_[best] ||
                (live_[cut] == live_[best] && fingerprint(cut) < fingerprint(best))) {
                best = cut;
            }
        }
        return best;
    }

    /// How far the boxes below `start` stay in separate branches, if that is far enough to be worth it.
    int endOfFan(int start) {
        int end = start;
        int largest = 1;
        for (int rank = start; rank < ranked_.rankCount && largest <= heaviestSegment; ++rank) {
            for (const int box : boxesOfRank_[rank]) {
                components_.detach(box);
            }
            for (const int index : edgesToRank_[rank]) {
                const Edge& edge = ranked_.edges[index];
                if (ranked_.ranks[edge.from] >= start) {
                    largest = std::max(largest, components_.unite(edge.from, edge.to));
                }
            }
            const int boxes = countOf(boxesOfRank_.between(start, rank + 1));
            if (largest <= heaviestSegment && 4 * largest <= boxes && boxes > heaviestSegment) {
                end = rank + 1;
            }
            if (live_[rank + 1] <= narrowCut) {
                break;
            }
        }
        return end;
    }

    const Graph& graph_;
    const RankedGraph& ranked_;
    DisjointSets components_;
    Buckets boxesOfRank_;
    Buckets edgesToRank_;
    std::vector<std::int64_t> weightAbove_;
    std::vector<int> live_;
};

} // namespace

std::vector<int> chooseCuts(const Graph& graph, const RankedGraph& ranked) {
    Cutter cutter(graph, ranked);
    std::vector<int> cuts;
    for (int start = 0; start < ranked.rankCount; start = cuts.back()) {
        cuts.push_back(cutter.cutAfter(start));
    }
    return cuts;
}

} // namespace circlet::layout

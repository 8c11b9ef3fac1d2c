#include "core/layout/segments.h"

#include "core/layout/cuts.h"

#include <cmath>
#include <map>
#include <unordered_map>

namespace circlet::layout {
namespace {

/// So many bundles that are bound for one box share a port.
constexpr int crowdedJoin = 16;

class Segmenter {
public:
    Segmenter(const Graph& graph, const RankedGraph& ranked)
        : graph_(graph), ranked_(ranked), bundles_(ranked.bundleCount), nodeOfBox_(graph.boxes.size()),
          boxesOfRank_(ranked.rankCount, countOf(graph.boxes), [&](int box) { return ranked.ranks[box]; }),
          arriving_(countOf(graph.boxes), countOf(ranked.edges),
                    [&](int i) { return ranked.edges[i].drawn ? ranked.edges[i].to : -1; }) {
        for (const Edge& edge : ranked.edges) {
            if (edge.drawn) {
                Bundle& bundle = bundles_[edge.bundle];
                bundle.source = edge.from;
                bundle.onlyReader = bundle.lastRank < 0 ? edge.to : -1;
                bundle.lastRank = std::max(bundle.lastRank, ranked.ranks[edge.to]);
            }
        }
        leaving_ =
            Buckets(countOf(graph.boxes), countOf(bundles_), [&](int i) { return bundles_[i].source; });
    }

    /// To be called from the top down.
    Segment next(int start, int end) {
        Segment segment;
        linkOfEnds_.clear();
        addEntries(segment, end);
        addBoxes(segment, start, end);
        for (const int box : segment.boxes) {
            for (const int edge : arriving_[box]) {
                const int from = bundles_[ranked_.edges[edge].bundle].node;
                segment.arrivals.push_back({edge, linkBetween(segment.task, from, nodeOfBox_[box])});
            }
        }
        std::erase_if(live_, [&](int bundle) { return bundles_[bundle].lastRank < end; });
        for (const int bundle : live_) {
            const int port = segment.task.firstOutPort() + segment.task.outPorts++;
            segment.departures.push_back({bundle, linkBetween(segment.task, bundles_[bundle].node, port)});
        }
        return segment;
    }

private:
    struct Bundle {
        int source = -1;
        int onlyReader = -1;
        int lastRank = -1;
        /// Where it starts in the segment at hand: its source, or a port.
        int node = 0;
    };

    void addEntries(Segment& segment, int end) {
        struct Join {
            int bundles = 0;
            int port = -1;
        };
        std::map<int, Join> joins;
        for (const int index : live_) {
            if (const Bundle& bundle = bundles_[index]; bundle.onlyReader >= 0 && bundle.lastRank < end) {
                ++joins[bundle.onlyReader].bundles;
            }
        }
        for (const int index : live_) {
            Bundle& bundle = bundles_[index];
            Join& join = joins[bundle.onlyReader];
            if (join.bundles < crowdedJoin || join.port < 0) {
                join.port = segment.task.inPorts++;
            }
            bundle.node = join.port;
            segment.entries.push_back({index, bundle.node});
        }
    }

    void addBoxes(Segment& segment, int start, int end) {
        const std::span<const int> boxes = boxesOfRank_.between(start, end);
        segment.boxes.assign(boxes.begin(), boxes.end());
        std::ranges::sort(segment.boxes);
        for (const int box : segment.boxes) {
            nodeOfBox_[box] = segment.task.firstOutPort();
            if (graph_.boxes[box].ordered) {
                segment.task.orderedNodes.push_back(nodeOfBox_[box]);
            }
            segment.task.widths.push_back(2 * static_cast<int>(std::ceil(graph_.boxes[box].width / 2)));
            segment.task.ranks.push_back(ranked_.ranks[box] - start);
            for (const int bundle : leaving_[box]) {
                bundles_[bundle].node = nodeOfBox_[box];
                live_.push_back(bundle);
            }
        }
    }

    int linkBetween(Task& task, int from, int to) {
        const auto [entry, added] =
            linkOfEnds_.try_emplace(std::int64_t{from} << 32 | to, countOf(task.links));
        if (added) {
            task.links.push_back({from, to});
        }
        return entry->second;
    }

    const Graph& graph_;
    const RankedGraph& ranked_;
    std::vector<Bundle> bundles_;
    std::vector<int> nodeOfBox_;
    Buckets boxesOfRank_;
    Buckets arriving_;
    Buckets leaving_;
    std::vector<int> live_;
    std::unordered_map<std::int64_t, int> linkOfEnds_;
};

} // namespace

std::vector<Segment> cutIntoSegments(const Graph& graph, const RankedGraph& ranked) {
    Segmenter segmenter(graph, ranked);
    std::vector<Segment> segments;
    int start = 0;
    for (const int end : chooseCuts(graph, ranked)) {
        segments.push_back(segmenter.next(start, end));
        start = end;
    }
    return segments;
}

} // namespace circlet::layout

#include "core/layout/stack.h"

#include <cmath>

namespace circlet::layout {
namespace {

/// How far a segment may stray from the axis for the sake of a straight join.
constexpr double mostDrift = 240;

} // namespace

Stack::Stack(int boxCount, const RankedGraph& ranked) : ranked_(ranked), trails_(ranked.bundleCount) {
    grid_.rows.resize(boxCount);
    grid_.xs.resize(boxCount);
    grid_.lanes.resize(ranked.edges.size());
}

std::vector<int> Stack::portOrder(const Segment& segment) const {
    std::vector<int> xs(segment.task.inPorts);
    for (const Segment::Entry& entry : segment.entries) {
        xs[entry.port] = trails_[entry.bundle].x;
    }
    std::vector<int> order(xs.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int port) { return xs[port]; });
    return order;
}

/// Always lining the ports up would make repeated blocks drift sideways without end.
int Stack::offsetFor(const Segment& segment, const Placement& placement) const {
    const Placement::Span span = placement.spanFor(segment.task);
    double in = (span.left + span.right) / 2.0;
    double above = 0;
    if (!segment.entries.empty()) {
        in = 0;
        for (const Segment::Entry& entry : segment.entries) {
            in += placement.xs[entry.port];
            above += trails_[entry.bundle].x;
        }
        in /= countOf(segment.entries);
        above /= countOf(segment.entries);
    }
    double out = in;
    if (segment.task.outPorts > 0) {
        out = std::accumulate(placement.xs.begin() + segment.task.firstOutPort(), placement.xs.end(), 0.0) /
              segment.task.outPorts;
    }
    const double centred = -(in + out) / 2;
    const double aligned = above - in;
    return static_cast<int>(std::lround(std::abs(aligned - centred) <= mostDrift ? aligned : centred));
}

void Stack::add(const Segment& segment, Placement placement) {
    const Task& task = segment.task;
    placement.shift(offsetFor(segment, placement));
    for (int i = 0; i < task.boxCount(); ++i) {
        grid_.rows[segment.boxes[i]] = grid_.rowCount + placement.rows[task.inPorts + i];
        grid_.xs[segment.boxes[i]] = placement.xs[task.inPorts + i];
    }
    for (const Segment::Arrival& arrival : segment.arrivals) {
        std::vector<int>& lanes = grid_.lanes[arrival.edge];
        lanes = trails_[ranked_.edges[arrival.edge].bundle].lanes;
        lanes.insert(lanes.end(), placement.lanes[arrival.link].begin(), placement.lanes[arrival.link].end());
    }
    for (const Segment::Departure& departure : segment.departures) {
        Trail& trail = trails_[departure.bundle];
        const std::vector<int>& lanes = placement.lanes[departure.link];
        trail.lanes.insert(trail.lanes.end(), lanes.begin(), lanes.end());
        // The ports themselves are not drawn: what counts is where the bundle leaves the last row.
        const int source = task.links[departure.link].from;
        if (!lanes.empty() || task.isBox(source)) {
            trail.x = lanes.empty() ? placement.xs[source] : lanes.back();
        }
    }
    grid_.rowCount += placement.rowCount;
}

} // namespace circlet::layout

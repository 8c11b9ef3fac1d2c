// To dot, a long edge costs the same wherever it lies between its ends, so it often takes two bends where
// one would do. Lanes are moved, never past a neighbour, until they line up with an end.
#include "core/layout/task.h"

#include <algorithm>
#include <limits>

namespace circlet::layout {
namespace {

/// Between lanes, and between a lane and a box, whose labels reach a little beyond it.
constexpr int laneGap = 12;
constexpr int boxClearance = 10;
constexpr int rounds = 3;

class Straightener {
public:
    Straightener(const Task& task, Placement& placement)
        : task_(task), placement_(placement), rows_(placement.rowCount), arrivals_(task.nodeCount()) {
        for (int node = task.inPorts; node < task.firstOutPort(); ++node) {
            rows_[placement.rows[node]].push_back(
                {&placement.xs[node], task.widthOf(node) / 2 + boxClearance});
        }
        for (int link = 0; link < countOf(task.links); ++link) {
            ++arrivals_[task.links[link].to];
            int row = placement.rows[task.links[link].from];
            for (int& x : placement.lanes[link]) {
                rows_[++row].push_back({&x, 0});
            }
        }
        for (std::vector<Occupant>& row : rows_) {
            std::ranges::stable_sort(row, {}, [](const Occupant& occupant) { return *occupant.x; });
        }
    }

    void straighten(int link) {
        std::vector<int>& lane = placement_.lanes[link];
        const auto [from, to] = task_.links[link];
        const Placement::Span room = roomFor(link);
        if (lane.empty() || room.left > room.right) {
            return;
        }
        // A bend belongs where edges part or meet, so the lane keeps to the end that has only this one.
        const int end = arrivals_[to] == 1 && task_.isBox(to) ? to : from;
        const int x = std::clamp(placement_.xs[end], room.left, room.right);
        std::ranges::fill(lane, x);
        if (!task_.isBox(to)) {
            placement_.xs[to] = x;
        }
    }

private:
    struct Occupant {
        const int* x = nullptr;
        int reach = 0;
    };

    /// What is free in all the rows that the link passes.
    Placement::Span roomFor(int link) const {
        Placement::Span room{std::numeric_limits<int>::min(), std::numeric_limits<int>::max()};
        int index = placement_.rows[task_.links[link].from];
        for (const int& x : placement_.lanes[link]) {
            const std::vector<Occupant>& row = rows_[++index];
            const auto self = std::ranges::find(row, &x, &Occupant::x);
            if (self != row.begin()) {
                room.left = std::max(room.left, *self[-1].x + self[-1].reach + laneGap);
            }
            if (self + 1 != row.end()) {
                room.right = std::min(room.right, *self[1].x - self[1].reach - laneGap);
            }
        }
        return room;
    }

    const Task& task_;
    Placement& placement_;
    std::vector<std::vector<Occupant>> rows_;
    std::vector<int> arrivals_;
};

} // namespace

void straightenLanes(const Task& task, Placement& placement) {
    Straightener straightener(task, placement);
    for (int round = 0; round < rounds; ++round) {
        for (int link = 0; link < countOf(task.links); ++link) {
            straightener.straighten(link);
        }
    }
}

} // namespace circlet::layout

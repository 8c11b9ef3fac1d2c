// The layout that stands in for Graphviz's, in a draft or after a failure.
#include "core/layout/task.h"

#include <algorithm>

namespace circlet::layout {
namespace {

/// A box, a port or a lane in a row.
struct RowItem {
    int* x = nullptr;
    int width = 0;
    /// The mean position of what it hangs from.
    double pull = 0;
};

void packRow(std::vector<RowItem> items) {
    std::ranges::stable_sort(items, {}, &RowItem::pull);
    int width = -boxGap;
    for (const RowItem& item : items) {
        width += item.width + boxGap;
    }
    int left = -width / 2;
    for (const RowItem& item : items) {
        *item.x = left + item.width / 2;
        left += item.width + boxGap;
    }
}

class PlainPlacer {
public:
    explicit PlainPlacer(const Task& task)
        : task_(task),
          arriving_(task.nodeCount(), countOf(task.links), [&](int i) { return task.links[i].to; }) {
        placement_.rows = task.nodeRanks();
        placement_.rowCount = task.ranks.empty() ? 0 : std::ranges::max(task.ranks) + 1;
        placement_.xs.resize(task.nodeCount());
        placement_.lanes.resize(task.links.size());
    }

    Placement place() {
        const Buckets nodesOfRow(placement_.rowCount + 2, task_.nodeCount(),
                                 [&](int node) { return placement_.rows[node] + 1; });
        for (int i = 0; i < countOf(task_.portOrder); ++i) {
            placement_.xs[task_.portOrder[i]] = i;
        }
        for (int row = -1; row <= placement_.rowCount; ++row) {
            std::vector<RowItem> items;
            for (const int node : nodesOfRow[row + 1]) {
                items.push_back({&placement_.xs[node], task_.widthOf(node), pullOn(node)});
            }
            addLanes(row, items);
            packRow(std::move(items));
        }
        return std::move(placement_);
    }

private:
    int lowestPoint(int link) const {
        const std::vector<int>& lane = placement_.lanes[link];
        return lane.empty() ? placement_.xs[task_.links[link].from] : lane.back();
    }

    double pullOn(int node) const {
        double sum = 0;
        for (const int link : arriving_[node]) {
            sum += lowestPoint(link);
        }
        return arriving_[node].empty() ? placement_.xs[node] : sum / countOf(arriving_[node]);
    }

    void addLanes(int row, std::vector<RowItem>& items) {
        for (int link = 0; link < countOf(task_.links); ++link) {
            if (placement_.rows[task_.links[link].from] < row &&
                row < placement_.rows[task_.links[link].to]) {
                const int above = lowestPoint(link);
                items.push_back({&placement_.lanes[link].emplace_back(), 0, static_cast<double>(above)});
            }
        }
    }

    const Task& task_;
    Buckets arriving_;
    Placement placement_;
};

} // namespace

Placement placePlainly(const Task& task) {
    return PlainPlacer(task).place();
}

} // namespace circlet::layout

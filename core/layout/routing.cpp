#include "core/layout/routing.h"

#include "core/layout/buckets.h"

#include <cmath>

namespace circlet::layout {
namespace {

constexpr double narrowestGap = 22;
constexpr double widestGap = 120;
constexpr double gapPerShift = 0.14;
/// Straight, for the arrowhead.
constexpr double approach = 6;
constexpr double inletSpacing = 16;
constexpr double cornerRoom = 12;

class Router {
public:
    Router(const Graph& graph, const RankedGraph& ranked, const Placement& grid)
        : graph_(graph), edges_(ranked.edges), grid_(grid), outlets_(ranked.bundleCount),
          inlets_(ranked.edges.size()), rows_(grid.rowCount) {}

    Drawing draw() {
        placeOutlets();
        placeInlets();
        measureRows();
        stackRows();
        drawing_.boxes.reserve(graph_.boxes.size());
        drawing_.points.reserve(4 * edges_.size());
        for (int box = 0; box < countOf(graph_.boxes); ++box) {
            const Box& size = graph_.boxes[box];
            drawing_.boxes.push_back(
                {grid_.xs[box] - size.width / 2.0, rows_[grid_.rows[box]].top, size.width, size.height});
        }
        for (int edge = 0; edge < countOf(edges_); ++edge) {
            if (edges_[edge].drawn) {
                addPath(edge);
            }
            drawing_.pathStarts.push_back(static_cast<std::uint32_t>(drawing_.points.size()));
        }
        return std::move(drawing_);
    }

private:
    struct Outlet {
        int box = -1;
        double sumOfHeadings = 0;
        int edges = 0;
        double x = 0;
    };
    struct Row {
        double headroom = 0;
        double height = 0;
        /// The most that an edge moves sideways in the gap below.
        double shift = 0;
        double top = 0;

        double entry() const { return top - headroom - approach; }
        double exit() const { return top + height; }
    };

    /// A box's bundles share its width evenly, in the order of where they head.
    void placeOutlets() {
        for (int i = 0; i < countOf(edges_); ++i) {
            if (const Edge& edge = edges_[i]; edge.drawn) {
                Outlet& outlet = outlets_[edge.bundle];
                outlet.box = edge.from;
                outlet.sumOfHeadings += grid_.lanes[i].empty() ? grid_.xs[edge.to] : grid_.lanes[i].front();
                ++outlet.edges;
            }
        }
        const Buckets ofBox(countOf(graph_.boxes), countOf(outlets_), [&](int i) { return outlets_[i].box; });
        std::vector<int> bundles;
        for (int box = 0; box < ofBox.count(); ++box) {
            bundles.assign(ofBox[box].begin(), ofBox[box].end());
            std::ranges::sort(bundles, {}, [&](int i) {
                return std::pair(outlets_[i].sumOfHeadings / outlets_[i].edges, i);
            });
            for (int i = 0; i < countOf(bundles); ++i) {
                const double share = (i + 0.5) / countOf(bundles) - 0.5;
                outlets_[bundles[i]].x = grid_.xs[box] + std::round(share * graph_.boxes[box].width);
            }
        }
    }

    double comesFrom(int edge) const {
        return grid_.lanes[edge].empty() ? outlets_[edges_[edge].bundle].x : grid_.lanes[edge].back();
    }

    void placeInlets() {
        const Buckets arriving(countOf(graph_.boxes), countOf(edges_),
                               [&](int i) { return edges_[i].drawn ? edges_[i].to : -1; });
        std::vector<int> edges;
        for (int box = 0; box < arriving.count(); ++box) {
            edges.assign(arriving[box].begin(), arriving[box].end());
            if (!graph_.boxes[box].ordered) {
                std::ranges::sort(edges, {}, [&](int edge) { return std::pair(comesFrom(edge), edge); });
            }
            spreadInlets(box, edges);
        }
    }

    /// Each edge lands as near as it can to where it comes from, without meeting its neighbours.
    void spreadInlets(int box, const std::vector<int>& edges) {
        const double center = grid_.xs[box];
        const int count = countOf(edges);
        if (count == 1) {
            const double above = comesFrom(edges.front());
            inlets_[edges.front()] = std::abs(above - center) <= cornerRoom ? above : center;
            return;
        }
        const double reach =
            std::min(std::max(graph_.boxes[box].width / 2.0 - cornerRoom, 2.0), 12.0 * count);
        const double spacing = std::min(inletSpacing, 2 * reach / std::max(1, count - 1));
        double leftmost = center - reach;
        for (int i = 0; i < count; ++i) {
            const double rightmost = center + reach - spacing * (count - 1 - i);
            inlets_[edges[i]] = std::max(leftmost, std::min(comesFrom(edges[i]), rightmost));
            leftmost = inlets_[edges[i]] + spacing;
        }
    }

    /// Calls `step(row, from, to)` for each gap that the edge crosses, with the row above it.
    template <class Step>
    void forEachGap(int edge, Step step) const {
        int row = grid_.rows[edges_[edge].from];
        double x = outlets_[edges_[edge].bundle].x;
        for (const int lane : grid_.lanes[edge]) {
            step(row++, x, lane);
            x = lane;
        }
        step(row, x, inlets_[edge]);
    }

    void measureRows() {
        for (int i = 0; i < countOf(graph_.boxes); ++i) {
            const Box& box = graph_.boxes[i];
            Row& row = rows_[grid_.rows[i]];
            row.headroom = std::max<double>(row.headroom, box.headroom);
            row.height = std::max<double>(row.height, box.height + box.tail + box.footroom);
        }
        for (int edge = 0; edge < countOf(edges_); ++edge) {
            if (edges_[edge].drawn) {
                forEachGap(edge, [&](int row, double from, double to) {
                    rows_[row].shift = std::max(rows_[row].shift, std::abs(to - from));
                });
            }
        }
    }

    void stackRows() {
        double y = 0;
        for (Row& row : rows_) {
            row.top = y + row.headroom;
            y = row.exit() + std::round(std::min(widestGap, narrowestGap + gapPerShift * row.shift));
        }
    }

    void addPath(int edge) {
        std::vector<Point>& points = drawing_.points;
        points.push_back({outlets_[edges_[edge].bundle].x, drawing_.boxes[edges_[edge].from].bottom()});
        forEachGap(edge, [&](int row, double from, double to) {
            if (from != to) {
                if (points.back().y != rows_[row].exit()) {
                    points.push_back({from, rows_[row].exit()});
                }
                points.push_back({to, rows_[row + 1].entry()});
            }
        });
        points.push_back({inlets_[edge], drawing_.boxes[edges_[edge].to].y});
        if (edges_[edge].from != graph_.edges[edge].from) {
            std::reverse(points.begin() + drawing_.pathStarts.back(), points.end());
        }
    }

    const Graph& graph_;
    const std::vector<Edge>& edges_;
    const Placement& grid_;
    std::vector<Outlet> outlets_;
    std::vector<double> inlets_;
    std::vector<Row> rows_;
    Drawing drawing_;
};

} // namespace

Drawing route(const Graph& graph, const RankedGraph& ranked, const Placement& grid) {
    return Router(graph, ranked, grid).draw();
}

} // namespace circlet::layout

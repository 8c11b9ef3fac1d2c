// What goes into a layout, and what comes out.
#pragma once

#include "core/layout/geometry.h"

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace circlet::layout {

struct Box {
    float width = 0;
    float height = 0;
    /// The length for which edges run straight after leaving the box: room for their labels.
    float tail = 0;
    /// Room to keep free before the box and after its tail, along the flow.
    float headroom = 0;
    float footroom = 0;
    /// Any number that is the same for like boxes. It keeps cuts where they are when the graph is edited.
    std::uint32_t kind = 0;
    /// Its edges arrive from left to right, or from the top down, in the order in which they are listed.
    bool ordered = false;

    bool operator==(const Box&) const = default;
};

struct Edge {
    int from = 0;
    int to = 0;
    /// A small number, from 0. The edges of a bundle leave one box at one point, as those of a tensor do.
    int bundle = 0;
    /// An edge that is not drawn only keeps its ends in order.
    bool drawn = true;

    bool operator==(const Edge&) const = default;
};

/// It may have cycles.
struct Graph {
    std::vector<Box> boxes;
    std::vector<Edge> edges;
};

/// Clears `drawn` on loops, and on the edges that would be too long or too many to follow by eye.
void chooseStubs(Graph& graph);

struct Drawing {
    bool horizontal = false;
    std::vector<Rect> boxes;
    Rect bounds;
    /// The paths, one after the other.
    std::vector<Point> points;
    std::vector<std::uint32_t> pathStarts{0};

    int segments = 0;
    /// Segments that a draft has left in plain rows.
    int draftSegments = 0;
    /// Segments that are in plain rows because Graphviz failed, and the first reason.
    int failedSegments = 0;
    std::string failure;

    /// From the edge's start to its end; empty if it is not drawn. See `curveBetween`.
    std::span<const Point> path(std::size_t edge) const {
        return std::span(points).subspan(pathStarts[edge], pathStarts[edge + 1] - pathStarts[edge]);
    }
};

/// A cubic Bézier curve.
struct Curve {
    Point start;
    Point control1;
    Point control2;
    Point end;

    Point at(double t) const;
    bool isStraight() const { return start.x == end.x || start.y == end.y; }
};

/// What joins two neighbours in a path: an S that leaves and arrives along the flow.
Curve curveBetween(Point from, Point to, bool horizontal);
/// The path as a chain of short straight lines.
std::vector<Point> flattened(std::span<const Point> path, bool horizontal);

} // namespace circlet::layout

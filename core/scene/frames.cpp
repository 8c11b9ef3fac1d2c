#include "core/scene/scene.h"

#include <algorithm>

namespace circlet::scene {
namespace {

constexpr double tabHeight = 20;

void cover(std::optional<Rect>& bounds, const Rect& rect) {
    bounds = bounds ? bounds->united(rect) : rect;
}

/// With the labels of its edges.
Rect extentOf(const Scene& scene, const Geometry& geometry, int node) {
    Rect rect = geometry.drawing.boxes[node];
    (scene.settings.horizontal ? rect.width : rect.height) += scene.card(node).box.tail;
    return rect;
}

/// By group: what its own nodes and edges cover.
std::vector<std::optional<Rect>> contentsOf(const Scene& scene, const Geometry& geometry) {
    const Structure& structure = *scene.structure;
    std::vector<std::optional<Rect>> contents(structure.open.size());
    for (int node = 0; node < scene.nodeCount(); ++node) {
        if (const int parent = scene.node(node).parent; parent >= 0) {
            cover(contents[parent], extentOf(scene, geometry, node));
        }
    }
    for (int link = 0; link < countOf(structure.edges); ++link) {
        if (const int group = structure.commonGroup(scene.link(link).from, scene.link(link).to); group >= 0) {
            for (const Point& point : geometry.drawing.path(link)) {
                cover(contents[group], Rect::around(point));
            }
        }
    }
    return contents;
}

/// Graphviz knows nothing of groups, so it may set other cards between the members.
void patchIfMixed(Frame& frame, const Rect& content, const Scene& scene, const Geometry& geometry) {
    bool mixed = false;
    for (const SpatialIndex::Entry& entry : geometry.nodes.query(content)) {
        const Node& node = scene.node(entry.item);
        if (node.isTerminal()) {
            continue;
        }
        if (!scene.structure->groups->holds(frame.group, scene.model.indexOf(node.op))) {
            mixed = true;
        } else {
            frame.patches.push_back(extentOf(scene, geometry, entry.item).grown(metrics::frameMargin / 2));
        }
    }
    if (mixed) {
        frame.tab.x = frame.patches.front().x;
    } else {
        frame.patches.clear();
    }
}

} // namespace

std::vector<Frame> framesAround(const Scene& scene, const Geometry& geometry, const TextMeasure& measure) {
    std::vector<std::optional<Rect>> contents = contentsOf(scene, geometry);
    std::vector<Frame> frames;
    for (int index = countOf(contents) - 1; index >= 0; --index) {
        const std::optional<Rect> content = contents[index];
        if (!content) {
            continue;
        }
        const Group& group = scene.group(index);
        Rect bounds = content->grown(metrics::frameMargin);
        bounds = bounds.united(Rect::around({bounds.x, content->y - metrics::frameHeadroom}));
        const double width =
            measure.widthOf(group.title, TextStyle::Row) + metrics::signWidth + 2 * metrics::padding;
        Frame frame{
            index, bounds, {bounds.x - metrics::frameMargin / 2, bounds.y - tabHeight / 2, width, tabHeight}};
        patchIfMixed(frame, *content, scene, geometry);
        if (group.parent >= 0) {
            cover(contents[group.parent], bounds);
        }
        frames.push_back(std::move(frame));
    }
    std::ranges::reverse(frames);
    return frames;
}

} // namespace circlet::scene

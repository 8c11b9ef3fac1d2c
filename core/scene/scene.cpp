#include "core/scene/scene.h"

#include <fmt/format.h>

#include <algorithm>

namespace circlet::scene {
namespace {

int terminalOf(const Structure& structure, TensorId tensor) {
    for (const auto* nodes : {&structure.inputNodes, &structure.outputNodes}) {
        if (const auto found = nodes->find(tensor); found != nodes->end()) {
            return found->second;
        }
    }
    return -1;
}

std::optional<Rect> rectOfTensor(const Scene& scene, int node, TensorId tensor) {
    for (const int link : scene.structure->leaving[node]) {
        if (scene.link(link).tensor == tensor && !scene.link(link).stub) {
            if (scene.labelOf(link) != nullptr) {
                return scene.labelRect(link);
            }
            const std::span<const Point> path = scene.pathOf(link);
            return Rect::around(layout::curveBetween(path[0], path[1], scene.settings.horizontal).at(0.5), 3);
        }
    }
    const std::vector<Row>& rows = scene.card(node).rows;
    const auto row = std::ranges::find(rows, tensor, &Row::tensor);
    if (row == rows.end()) {
        return std::nullopt;
    }
    return scene.valueRect(node, static_cast<int>(row - rows.begin()));
}

} // namespace

OpId homeOf(const Model& model, const Object& object) {
    if (object.kind != Object::Kind::Tensor) {
        return model.contains(object.op) ? object.op : OpId();
    }
    OpId home = model.producer(object.tensor);
    if (!home.valid()) {
        for (const Use& use : model.consumers(object.tensor)) {
            home = home.valid() ? std::min(home, use.op) : use.op;
        }
    }
    return home;
}

Rect Scene::rowRect(int node, int row) const {
    const Rect& rect = rectOf(node);
    const double top = metrics::headerHeight + metrics::rowMargin + double{metrics::rowHeight} * row;
    return {rect.x, rect.y + top, rect.width, metrics::rowHeight};
}

Rect Scene::valueRect(int node, int row) const {
    const Rect rect = rowRect(node, row);
    return {rect.center().x + 4, rect.y, rect.width / 2 - 4, rect.height};
}

std::span<const Point> Scene::pathOf(int link) const {
    return structure->links[link].stub ? std::span<const Point>() : geometry->drawing.path(link);
}

bool Scene::runsBackward(int link) const {
    const std::span<const Point> path = pathOf(link);
    return !path.empty() &&
           (settings.horizontal ? path.back().x < path.front().x : path.back().y < path.front().y);
}

const Card::Label* Scene::labelOf(int link) const {
    const Link& ends = structure->links[link];
    if (!ends.labelled || runsBackward(link)) {
        return nullptr;
    }
    const std::vector<Card::Label>& labels = card(ends.from).labels;
    const auto found = std::ranges::find(labels, ends.tensor, &Card::Label::tensor);
    return found == labels.end() ? nullptr : &*found;
}

Rect Scene::labelRect(int link) const {
    const Point start = pathOf(link).front();
    const Card::Label& label = *labelOf(link);
    return {start.x + metrics::labelGap, start.y + (settings.horizontal ? -metrics::labelHeight - 1 : 2),
            label.width, label.height()};
}

int Scene::nodeOf(const Object& object) const {
    const int terminal = object.kind == Object::Kind::Tensor ? terminalOf(*structure, object.tensor) : -1;
    return terminal >= 0 ? terminal : structure->nodeOf(homeOf(model, object));
}

std::vector<int> Scene::nodesHolding(const Object& object) const {
    if (const int index = nodeOf(object); index >= 0) {
        return {index};
    }
    const std::span<const int> nodes = callersOf(exists(model, object) ? subgraphOf(model, object) : -1);
    return {nodes.begin(), nodes.end()};
}

SpatialIndex Scene::indexOf(std::span<const int> nodes) const {
    std::vector<SpatialIndex::Entry> entries;
    entries.reserve(nodes.size());
    for (const int index : nodes) {
        entries.push_back({rectOf(index), index});
    }
    return {std::move(entries), settings.horizontal};
}

bool Scene::hides(const Object& object) const {
    const int index = nodeOf(object);
    if (index < 0) {
        const OpId home = homeOf(model, object);
        return home.valid() && model.subgraphOf(home) == settings.subgraph;
    }
    if (node(index).kind == Node::Kind::Group) {
        return object.kind != Object::Kind::Tensor || !rectOfTensor(*this, index, object.tensor);
    }
    return node(index).tensors.size() > 1;
}

std::optional<Rect> Scene::rectOf(const Object& object) const {
    const int index = nodeOf(object);
    if (index < 0 || hides(object)) {
        return std::nullopt;
    }
    if (object.kind == Object::Kind::Operator || node(index).isTerminal()) {
        return rectOf(index);
    }
    return rectOfTensor(*this, index, object.tensor);
}

std::vector<Handle> Scene::handlesOf(int node) const {
    std::vector<Handle> handles;
    if (structure->nodes[node].kind != Node::Kind::Operator) {
        return handles;
    }
    for (const int arriving : structure->arriving[node]) {
        if (!link(arriving).stub) {
            handles.push_back({pathOf(arriving).back(), link(arriving).slot});
        }
    }
    for (int row = 0; row < countOf(card(node).rows); ++row) {
        if (const int slot = card(node).rows[row].slot; slot >= 0) {
            handles.push_back({{rectOf(node).x, rowRect(node, row).center().y}, slot});
        }
    }
    return handles;
}

std::vector<Object> Scene::objectsOf(int node) const {
    const Node& shown = structure->nodes[node];
    if (shown.kind == Node::Kind::Group) {
        return objectsOfGroup(shown.group);
    }
    std::vector<Object> objects;
    for (const TensorId tensor : shown.tensors) {
        if (model.contains(tensor)) {
            objects.push_back(Object::of(tensor));
        }
    }
    return shown.isTerminal() ? objects : std::vector{Object::of(shown.op)};
}

std::vector<Object> Scene::objectsOfGroup(int group) const {
    const auto ops = model.operators(settings.subgraph);
    std::vector<Object> objects;
    for (const int index : structure->groups->membersOf(group)) {
        objects.push_back(Object::of(ops[index]));
    }
    return objects;
}

std::string layoutWarning(const Scene& scene) {
    const layout::Drawing& drawing = scene.geometry->drawing;
    if (drawing.failedSegments == 0) {
        return {};
    }
    return fmt::format("{} is drawn in plain rows: {}.",
                       drawing.failedSegments == drawing.segments ? "The graph" : "Part of the graph",
                       drawing.failure);
}

} // namespace circlet::scene

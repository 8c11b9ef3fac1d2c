#include "views/canvas/hits.h"

namespace circlet::canvas {
namespace {

GraphHit hitInCard(const scene::Scene& scene, const scene::Pick& pick) {
    using Kind = GraphHit::Kind;
    const scene::Node& node = scene.node(pick.node);
    if (node.isTerminal()) {
        return {.kind = Kind::Tensor, .tensor = node.tensors.front()};
    }
    if (node.kind == scene::Node::Kind::Group) {
        return {.kind = Kind::Group};
    }
    const scene::Row* row = pick.row < 0 ? nullptr : &scene.card(pick.node).rows[pick.row];
    if (row != nullptr && pick.onValue && row->tensor.valid()) {
        return {Kind::Tensor, row->slot < 0 ? OpId() : node.op, row->tensor, row->slot};
    }
    return {.kind = Kind::Operator, .op = node.op};
}

} // namespace

GraphHit hitOf(const scene::Scene& scene, const scene::Pick& pick) {
    if (pick.node >= 0) {
        return hitInCard(scene, pick);
    }
    if (pick.link < 0) {
        return {.kind = pick.toggledGroup >= 0 ? GraphHit::Kind::Group : GraphHit::Kind::Nothing};
    }
    const scene::Link& link = scene.link(pick.link);
    if (scene.node(link.to).kind != scene::Node::Kind::Operator) {
        return {.kind = GraphHit::Kind::Tensor, .tensor = link.tensor};
    }
    return {GraphHit::Kind::Tensor, link.reader, link.tensor, link.slot};
}

std::vector<Object> objectsOf(const scene::Scene& scene, const scene::Pick& pick) {
    if (pick.link >= 0) {
        return {Object::of(scene.link(pick.link).tensor)};
    }
    if (pick.onValue && scene.card(pick.node).rows[pick.row].tensor.valid()) {
        return {Object::of(scene.card(pick.node).rows[pick.row].tensor)};
    }
    if (pick.node >= 0) {
        return scene.objectsOf(pick.node);
    }
    return pick.toggledGroup >= 0 ? scene.objectsOfGroup(pick.toggledGroup) : std::vector<Object>();
}

const scene::Row* linkRowOf(const scene::Scene& scene, const scene::Pick& pick) {
    const scene::Row* row = pick.onValue ? &scene.card(pick.node).rows[pick.row] : nullptr;
    return row != nullptr && row->isLink() ? row : nullptr;
}

} // namespace circlet::canvas

#include "views/canvas/navigator.h"

#include "core/base/error.h"
#include "core/scene/reach.h"
#include "core/verify/verify.h"
#include "views/document.h"

#include <algorithm>

namespace circlet::canvas {
namespace {

using scene::Node;
using scene::Scene;

constexpr double readableZoom = 0.72;
/// In pixels, before the first row.
constexpr double startMargin = 36;

/// The middle of the side that edges arrive at.
Point frontOf(const Rect& rect, bool horizontal) {
    return horizontal ? Point{rect.x, rect.center().y} : Point{rect.center().x, rect.y};
}

/// Its frame, or its card if it is closed.
std::optional<Rect> rectOfGroup(const Scene& scene, const std::string& key) {
    const std::vector<scene::Group>& groups = scene.structure->groups->all;
    const auto group = std::ranges::find(groups, key, &scene::Group::key);
    if (group == groups.end()) {
        return std::nullopt;
    }
    const std::vector<scene::Frame>& frames = scene.geometry->frames;
    const auto frame = std::ranges::find(frames, group - groups.begin(), &scene::Frame::group);
    if (frame != frames.end()) {
        return frame->bounds;
    }
    const int first = scene.structure->groups->order[group->begin];
    return scene.rectOf(scene.structure->nodeOf(scene.model.operators(scene.settings.subgraph)[first]));
}

Object objectFor(const Node& node) {
    return node.isTerminal() ? Object::of(node.tensors.front()) : Object::of(node.op);
}

/// The input that lies first along the flow, or else the first node.
Rect startOf(const Scene& scene) {
    const auto along = [&](const Rect& rect) { return scene.settings.horizontal ? rect.x : rect.y; };
    int first = 0;
    for (int node = 1; node < scene.nodeCount(); ++node) {
        const auto key = [&](int i) {
            return std::pair(scene.node(i).kind != Node::Kind::Input || scene.structure->leaving[i].empty(),
                             along(scene.rectOf(i)));
        };
        first = key(node) < key(first) ? node : first;
    }
    return scene.rectOf(first);
}

} // namespace

OpId callerOf(const Model& model, int subgraph) {
    for (int other = 0; other < model.subgraphCount() && subgraph > 0; ++other) {
        for (const OpId id : model.operators(other)) {
            if (other != subgraph && std::ranges::count(calledSubgraphs(model.op(id)), subgraph) > 0) {
                return id;
            }
        }
    }
    return {};
}

Navigator::Navigator(Document& document, SceneSource& source, Camera& camera)
    : document_(document), source_(source), camera_(camera) {
    connect(&source, &SceneSource::sceneChanged, this, &Navigator::follow);
    connect(&document, &Document::revealRequested, this, &Navigator::reveal);
    connect(&document, &Document::verified, this, &Navigator::showFirstError);
    connect(&document, &Document::modelChanged, this, &Navigator::release);
    connect(&document, &Document::selectionChanged, this, &Navigator::release);
    connect(&camera, &Camera::steered, this, &Navigator::release);
    connect(&camera, &Camera::moved, this, &Navigator::noteFocus);
    connect(&camera, &Camera::resized, this, [this] {
        if (resting_ && !goal_) {
            goal_ = resting_;
            approachGoal();
        }
    });
}

void Navigator::release() {
    resting_.reset();
    awaitsFirstError_ = false;
}

void Navigator::noteFocus() {
    if (const Scene* scene = source_.scene().get(); scene != nullptr && !goal_) {
        if (const int node = scene::centralNode(*scene, camera_.visible()); node >= 0) {
            source_.setFocus(objectFor(scene->node(node)));
        }
    }
}

void Navigator::showFirstError() {
    if (!std::exchange(awaitsFirstError_, false)) {
        return;
    }
    for (const Diagnostic& diagnostic : document_.verification()->diagnostics()) {
        const Object object = diagnostic.place.object();
        if (diagnostic.severity == Severity::Error && (object.op.valid() || object.tensor.valid())) {
            document_.reveal(object);
            return;
        }
    }
}

void Navigator::reveal(const Object& object) {
    if (!object.op.valid() && !object.tensor.valid()) {
        return;
    }
    goal_ = object;
    uncovering_ = false;
    source_.setFocus(object);
    if (exists(document_.model(), object)) {
        document_.setSubgraph(subgraphOf(document_.model(), object));
    }
    approachGoal();
}

void Navigator::goToStart() {
    goal_ = Object();
    approachGoal();
}

void Navigator::goToEnd() {
    if (const Scene* scene = source_.scene().get(); scene != nullptr && scene->nodeCount() > 0) {
        release();
        camera_.centerOn(scene->rectOf(scene->nodeCount() - 1).center(), std::max(camera_.zoom(), 1.0));
    }
}

void Navigator::restoreShot(const Camera::Shot& shot) {
    release();
    goal_.reset();
    if (source_.isCurrent()) {
        camera_.setShot(shot);
    } else {
        shot_ = shot;
    }
}

void Navigator::follow(const ScenePointer& previous) {
    const Scene& scene = *source_.scene();
    camera_.setBounds(scene.geometry->bounds);
    const int subgraph = scene.settings.subgraph;
    const bool elsewhere = previous && previous->settings.subgraph != subgraph;
    if (elsewhere) {
        shotOfSubgraph_[previous->settings.subgraph] = camera_.shot();
    }
    if (shot_) {
        camera_.setShot(*std::exchange(shot_, std::nullopt));
    } else if (elsewhere && shotOfSubgraph_.contains(subgraph)) {
        camera_.setShot(shotOfSubgraph_[subgraph]);
    } else if (elsewhere || !std::exchange(hasShown_, true) || (previous && previous->nodeCount() == 0)) {
        showStart();
    } else if (!previous) {
        camera_.setShot(camera_.shot());
    } else if (!keepPin()) {
        keepInPlace(*previous);
        goal_ = goal_ ? goal_ : resting_;
    }
    approachGoal();
}

bool Navigator::keepPin() {
    const std::optional<Pin> pin = std::exchange(pin_, std::nullopt);
    const Scene& scene = *source_.scene();
    const std::optional<Rect> rect = pin ? rectOfGroup(scene, pin->key) : std::nullopt;
    if (!pin || !rect) {
        return false;
    }
    const Point front = frontOf(*rect, scene.settings.horizontal);
    camera_.place(front, pin->position, camera_.zoom());
    if (!camera_.visible().contains(front)) {
        camera_.centerOn(front, camera_.zoom());
    }
    return true;
}

/// By the selected node if it is in sight, else by the one in the middle, else by any that is left.
void Navigator::keepInPlace(const Scene& previous) {
    const Scene& scene = *source_.scene();
    const Rect area = camera_.visible();
    std::vector<int> anchors{previous.nodeOf(document_.current()), scene::centralNode(previous, area)};
    for (const auto& entry : previous.geometry->nodes.query(area, area.width * area.height / 100)) {
        anchors.push_back(entry.item);
    }
    for (const int anchor : anchors) {
        const int heir = anchor < 0 ? -1 : scene.nodeOf(objectFor(previous.node(anchor)));
        if (heir >= 0 && previous.rectOf(anchor).touches(area)) {
            const QPointF position = camera_.toScreen(frontOf(previous.rectOf(anchor), false));
            camera_.place(frontOf(scene.rectOf(heir), false), position, camera_.zoom());
            return;
        }
    }
    camera_.setShot(camera_.shot());
}

void Navigator::approachGoal() {
    if (!goal_ || !source_.isCurrent()) {
        return;
    }
    const Scene& scene = *source_.scene();
    const Object goal = *goal_;
    if (scene.hides(goal) && !std::exchange(uncovering_, true)) {
        source_.uncover(goal);
        return;
    }
    goal_.reset();
    resting_ = goal;
    const int node = scene.nodeOf(goal);
    if (goal == Object()) {
        showStart();
    }
    if (node < 0) {
        return;
    }
    const Rect rect = scene.rectOf(goal).value_or(scene.rectOf(node));
    const double zoom = camera_.zoom() < readableZoom ? 1 : camera_.zoom();
    if (zoom == camera_.zoom() && camera_.visible().contains(rect.grown(8))) {
        return;
    }
    const Rect& all = scene.geometry->bounds;
    camera_.centerOn(camera_.zoomToFit(all) >= zoom ? all.center() : rect.center(), zoom);
}

void Navigator::showStart() {
    const Scene& scene = *source_.scene();
    const Rect& all = scene.geometry->bounds;
    if (const double zoom = camera_.zoomToFit(all); zoom >= readableZoom || scene.nodeCount() == 0) {
        camera_.centerOn(all.center(), std::min(zoom, 1.0));
        return;
    }
    const bool horizontal = scene.settings.horizontal;
    const QPointF middle = QRectF({}, camera_.size()).center();
    camera_.place(frontOf(startOf(scene), horizontal),
                  horizontal ? QPointF(startMargin, middle.y()) : QPointF(middle.x(), startMargin), 1);
}

int Navigator::currentNode() const {
    return source_.scene() ? source_.scene()->nodeOf(document_.current()) : -1;
}

void Navigator::selectNode(int node) {
    const ScenePointer scene = source_.scene();
    document_.select(scene->objectsOf(node));
    camera_.ensureVisible(scene->rectOf(node));
}

void Navigator::step(scene::Step step) {
    const Scene* scene = source_.scene().get();
    if (scene == nullptr) {
        return;
    }
    const int node = currentNode();
    const Object current = document_.current();
    int next = node < 0 ? scene::centralNode(*scene, camera_.visible()) : scene::stepFrom(*scene, node, step);
    if (node >= 0 && current.kind == Object::Kind::Tensor && !scene->node(node).isTerminal()) {
        next = node;
        for (const int link : scene->structure->leaving[node]) {
            if (step == scene::Step::Downstream && scene->link(link).tensor == current.tensor) {
                next = scene->link(link).to;
                break;
            }
        }
    }
    if (next >= 0) {
        selectNode(next);
    }
}

std::vector<Object> Navigator::destinationsOf(int node, int row) const {
    const Scene& scene = *source_.scene();
    const scene::Row& shown = scene.card(node).rows[row];
    if (shown.kind == scene::Row::Kind::Call) {
        return {Object::ofSubgraph(shown.subgraph)};
    }
    if (shown.kind == scene::Row::Kind::StubIn) {
        const OpId producer = scene.model.producer(shown.tensor);
        return {producer.valid() ? Object::of(producer) : Object::of(shown.tensor)};
    }
    std::vector<Object> readers;
    for (const int index : scene.structure->leaving[node]) {
        if (const scene::Link& link = scene.link(index);
            shown.isLink() && link.stub && link.tensor == shown.tensor) {
            readers.push_back(link.reader.valid() ? Object::of(link.reader) : Object::of(link.tensor));
        }
    }
    return readers;
}

bool Navigator::enter(int node) {
    const Scene& scene = *source_.scene();
    if (scene.node(node).kind == Node::Kind::Group) {
        const int group = scene.node(node).group;
        // What comes first in it, so that the keys go on from there.
        const bool startsWithGroup = group + 1 < scene::countOf(scene.structure->groups->all) &&
                                     scene.group(group + 1).begin == scene.group(group).begin;
        document_.select(startsWithGroup ? scene.objectsOfGroup(group + 1)
                                         : std::vector{Object::of(scene.node(node).op)});
        toggleGroup(group);
        return true;
    }
    const std::vector<scene::Row>& rows = scene.card(node).rows;
    auto call = std::ranges::find(rows, "body", &scene::Row::label);
    call = call != rows.end() ? call : std::ranges::find(rows, scene::Row::Kind::Call, &scene::Row::kind);
    if (call == rows.end() || call->kind != scene::Row::Kind::Call) {
        return false;
    }
    document_.select(Object::ofSubgraph(call->subgraph));
    return true;
}

void Navigator::toggleGroup(int group) {
    release();
    const Scene& scene = *source_.scene();
    const std::string& key = scene.group(group).key;
    if (const std::optional<Rect> rect = rectOfGroup(scene, key)) {
        pin_ = {key, camera_.toScreen(frontOf(*rect, scene.settings.horizontal))};
    }
    std::set<std::string> open = scene.settings.openGroups;
    if (std::erase_if(
            open, [&](const std::string& each) { return each == key || each.starts_with(key + "/"); }) == 0) {
        open.insert(key);
    }
    source_.setOpenGroups(std::move(open));
}

void Navigator::leave() {
    const Scene* scene = source_.scene().get();
    if (scene == nullptr) {
        return;
    }
    const int node = currentNode() >= 0 ? currentNode() : scene::centralNode(*scene, camera_.visible());
    if (node >= 0 && scene->node(node).parent >= 0) {
        toggleGroup(scene->node(node).parent);
    } else if (const OpId caller = callerOf(document_.model(), document_.subgraph()); caller.valid()) {
        document_.reveal(Object::of(caller));
    }
}

void Navigator::setAllGroupsOpen(bool open) {
    std::set<std::string> keys;
    if (open && source_.scene()) {
        for (const scene::Group& group : source_.scene()->structure->groups->all) {
            keys.insert(group.key);
        }
    }
    source_.setOpenGroups(std::move(keys));
    if (!open) {
        goToStart();
    }
}

void Navigator::showNeighbourhood(bool on) {
    release();
    if (!on) {
        source_.setOnly({});
        reveal(document_.current());
        return;
    }
    std::vector<OpId> near = scene::neighbourhood(document_.model(), document_.selection());
    if (near.empty()) {
        fail("Select an operator or a tensor to see its neighbourhood.");
    }
    source_.setOnly(std::move(near));
    goToStart();
}

} // namespace circlet::canvas

#include "core/scene/scene_maker.h"

#include "core/base/async_if_large.h"
#include "core/model/change_set.h"
#include "core/scene/group_finder.h"
#include "core/scene/landmarks.h"

#include <algorithm>

namespace circlet::scene {
namespace {

constexpr int cardsBetweenChecks = 4096;
/// From so many cards on, a draft shows an edit at once and leaves the moving of the others for later.
constexpr int slowToRestack = 20'000;
/// Around an edge, for its label and arrowhead.
constexpr double edgeSlack = 8;

std::vector<std::vector<int>> callersIn(const Scene& scene) {
    const Model& model = scene.model;
    const int shown = scene.settings.subgraph;
    if (model.subgraphCount() < 2 || !model.hasSubgraph(shown)) {
        return {};
    }
    // By subgraph: its operators that call, each with a subgraph that it calls.
    std::vector<std::vector<std::pair<OpId, int>>> calls(model.subgraphCount());
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const OpId id : model.operators(subgraph)) {
            for (const std::int64_t called : calledSubgraphs(model.op(id))) {
                if (model.hasSubgraph(called) && called != shown) {
                    calls[subgraph].emplace_back(id, static_cast<int>(called));
                }
            }
        }
    }
    std::vector<std::vector<int>> callers(calls.size());
    std::set<std::pair<int, int>> known;
    for (const auto& [id, first] : calls[shown]) {
        const int node = scene.structure->nodeOf(id);
        for (std::vector<int> waiting{first}; node >= 0 && !waiting.empty();) {
            const int subgraph = waiting.back();
            waiting.pop_back();
            if (known.emplace(subgraph, node).second) {
                callers[subgraph].push_back(node);
                for (const auto& call : calls[subgraph]) {
                    waiting.push_back(call.second);
                }
            }
        }
    }
    return callers;
}

void openAround(int group, const Groups& groups, Settings& settings) {
    for (; group >= 0; group = groups.all[group].parent) {
        settings.openGroups.insert(groups.all[group].key);
    }
}

bool groupAlike(const Settings& a, const Settings& b) {
    return a.subgraph == b.subgraph && a.grouping == b.grouping && a.only.empty() == b.only.empty();
}

/// Whether nodes, links and groups stay as they are.
bool keepsStructure(const Scene& previous, const Model& model, const ChangeSet& changes) {
    const auto keepsKind = [&](OpId id) {
        const Operator& before = previous.model.op(id);
        return before.code == model.op(id).code && before.origins == model.op(id).origins;
    };
    const auto keepsScope = [&](TensorId id) {
        return previous.model.tensor(id).name == model.tensor(id).name;
    };
    return !changes.structure && !changes.info && changes.subgraphs.empty() &&
           changes.codes.changed.empty() && std::ranges::all_of(changes.operators.changed, keepsKind) &&
           std::ranges::all_of(changes.tensors.changed, keepsScope);
}

std::set<int> nodesTouched(const Scene& scene, const ChangeSet& changes) {
    const Structure& structure = *scene.structure;
    std::set<int> nodes;
    for (const OpId id : changes.operators.changed) {
        nodes.insert(structure.nodeOf(id));
    }
    for (const TensorId id : changes.tensors.changed) {
        for (const auto* terminals : {&structure.inputNodes, &structure.outputNodes}) {
            nodes.insert(terminals->contains(id) ? terminals->at(id) : -1);
        }
        for (const OpId producer : scene.model.producers(id)) {
            nodes.insert(structure.nodeOf(producer));
        }
        for (const Use& use : scene.model.consumers(id)) {
            nodes.insert(structure.nodeOf(use.op));
        }
    }
    nodes.erase(-1);
    return nodes;
}

/// Keys change when an edit breaks a run of like blocks, so what was open is found again by its operators.
void reopen(const Scene& previous, const Groups& groups, Order& order) {
    const Structure& before = *previous.structure;
    order.settings.openGroups.clear();
    if (groups.all.empty()) {
        return;
    }
    const auto ops = order.model.operators(order.settings.subgraph);
    for (int index = 0; index < countOf(ops); ++index) {
        const int node = before.nodeOf(ops[index]);
        int group = groups.innermost[index];
        if (node >= 0 && before.nodes[node].kind == Node::Kind::Group) {
            // Only the groups that have become much larger than the closed one.
            const Group& closed = previous.group(before.nodes[node].group);
            while (group >= 0 &&
                   (before.nodes[node].parent < 0 || groups.all[group].size() < 2 * closed.size())) {
                group = groups.all[group].parent;
            }
        }
        if (node >= 0 && group >= 0 && !order.settings.openGroups.contains(groups.all[group].key)) {
            openAround(group, groups, order.settings);
        }
    }
}

SpatialIndex indexNodes(const layout::Drawing& drawing) {
    std::vector<SpatialIndex::Entry> entries;
    entries.reserve(drawing.boxes.size());
    for (int node = 0; node < countOf(drawing.boxes); ++node) {
        entries.push_back({drawing.boxes[node], node});
    }
    return {std::move(entries), drawing.horizontal};
}

SpatialIndex indexLinks(const Scene& scene, const layout::Drawing& drawing) {
    std::vector<SpatialIndex::Entry> entries;
    entries.reserve(scene.structure->edges.size());
    for (int link = 0; link < countOf(scene.structure->edges); ++link) {
        if (const std::span<const Point> path = drawing.path(link); !path.empty()) {
            Rect bounds = Rect::around(path.front());
            for (const Point& point : path) {
                bounds = bounds.united(Rect::around(point));
            }
            entries.push_back({bounds.grown(edgeSlack), link});
        }
    }
    return {std::move(entries), drawing.horizontal};
}

} // namespace

layout::Graph graphOf(const Scene& scene) {
    layout::Graph graph{.edges = scene.structure->edges};
    graph.boxes.reserve(scene.cards.size());
    for (const auto& card : scene.cards) {
        graph.boxes.push_back(card->box);
    }
    return graph;
}

SceneMaker::SceneMaker(const TextMeasure& measure, std::shared_ptr<const layout::Engine> engine)
    : measure_(measure), engine_(std::move(engine)) {}

SceneMaker::Folds SceneMaker::foldsFor(const Order& order) {
    const auto finder = order.finder ? order.finder : std::make_shared<const GroupFinder>(order.model);
    const Settings& settings = order.settings;
    const auto groups =
        finder->groups(settings.subgraph, settings.only.empty() ? settings.grouping : Grouping::None);
    return {groups,
            groups->all.empty() && settings.only.empty() ? finder->bestGroups(settings.subgraph) : groups};
}

Scene SceneMaker::make(const Order& order, const Progress& progress) const {
    return placed(sketch(order, foldsFor(order), progress), order, progress);
}

Scene SceneMaker::update(const Scene& previous, const Order& order, const Progress& progress) const {
    if (!groupAlike(previous.settings, order.settings)) {
        return make(order, progress);
    }
    const ChangeSet changes = changesBetween(previous.model, order.model);
    if (!keepsStructure(previous, order.model, changes)) {
        const Folds folds = foldsFor(order);
        Order adjusted = order;
        if (folds.groups->all != previous.structure->groups->all) {
            reopen(previous, *folds.groups, adjusted);
        }
        return placed(sketch(adjusted, folds, progress), order, progress);
    }
    if (previous.settings != order.settings || (order.uncover && previous.hides(*order.uncover))) {
        return placed(sketch(order, {previous.structure->groups, previous.structure->landmarks}, progress),
                      order, progress);
    }
    Scene scene = previous;
    scene.model = order.model;
    scene.callers = callersIn(scene);
    if (!changes.tensors.changed.empty()) {
        scene.precision = std::make_shared<const Precision>(precisionOf(scene.model));
    }
    for (const int node : nodesTouched(scene, changes)) {
        scene.cards[node] = cardOf(scene, node);
        scene.resized = scene.resized || scene.card(node).box != previous.card(node).box;
    }
    const bool moves = order.draft ? scene.resized && scene.nodeCount() < slowToRestack : scene.isDraft();
    return moves ? placed(std::move(scene), order, progress) : scene;
}

Scene SceneMaker::sketch(const Order& order) const {
    return sketch(order, foldsFor(order), {});
}

Scene SceneMaker::sketch(const Order& order, const Folds& folds, const Progress& progress) const {
    Scene scene{.model = order.model, .settings = order.settings};
    auto precision = asyncIfLarge(order.model.operatorCount(), [&] {
        return std::make_shared<const Precision>(precisionOf(order.model));
    });
    const OpId home = order.uncover ? homeOf(order.model, *order.uncover) : OpId();
    if (home.valid() && order.model.subgraphOf(home) == order.settings.subgraph) {
        openAround(folds.groups->innermost[order.model.indexOf(home)], *folds.groups, scene.settings);
    }
    Structure structure = structureOf(scene.model, scene.settings, folds.groups);
    structure.landmarks = folds.landmarks;
    scene.structure = std::make_shared<const Structure>(std::move(structure));
    scene.precision = precision.get();
    scene.callers = callersIn(scene);
    const int count = countOf(scene.structure->nodes);
    scene.cards.resize(count);
    const auto writeCards = [&](int begin, int end) {
        for (int node = begin; node < end; ++node) {
            if (node % cardsBetweenChecks == 0) {
                progress.checkCancelled();
            }
            scene.cards[node] = cardOf(scene, node);
        }
    };
    auto secondHalf = asyncIfLarge(count, [&] { writeCards(count / 2, count); });
    writeCards(0, count / 2);
    secondHalf.get();
    return scene;
}

std::shared_ptr<const Card> SceneMaker::cardOf(const Scene& scene, int node) const {
    Card card = describeNode(scene.model, scene.settings, *scene.structure, node);
    measureCard(card, *scene.structure, node, measure_, scene.settings.horizontal);
    return std::make_shared<const Card>(std::move(card));
}

Scene SceneMaker::placed(Scene scene, const Order& order, const Progress& progress) const {
    const layout::Request request{.horizontal = scene.settings.horizontal,
                                  .draft = order.draft,
                                  .focus = std::max(0, scene.nodeOf(order.focus))};
    Geometry geometry{.drawing = engine_->layOut(graphOf(scene), request, progress)};
    geometry.nodes = indexNodes(geometry.drawing);
    geometry.links = indexLinks(scene, geometry.drawing);
    geometry.frames = framesAround(scene, geometry, measure_);
    geometry.landmarks = landmarksOf(scene, geometry.drawing);
    geometry.bounds = geometry.drawing.bounds;
    for (const Frame& frame : geometry.frames) {
        geometry.bounds = geometry.bounds.united(frame.bounds).united(frame.tab);
    }
    scene.geometry = std::make_shared<const Geometry>(std::move(geometry));
    scene.resized = false;
    return scene;
}

} // namespace circlet::scene

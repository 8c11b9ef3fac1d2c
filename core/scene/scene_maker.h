#pragma once

#include "core/layout/engine.h"
#include "core/scene/scene.h"

namespace circlet::scene {

class GroupFinder;

struct Order {
    Model model;
    Settings settings;
    /// The groups around this are opened.
    std::optional<Object> uncover;
    /// A draft is quick, and is finished only around `focus`: see `layout::Request`.
    bool draft = false;
    Object focus;
    /// Of `model`, if others use its groups too.
    std::shared_ptr<const GroupFinder> finder;
};

/// It remembers what Graphviz has laid out. It may be used from several threads, and throws only `Cancelled`.
class SceneMaker {
public:
    explicit SceneMaker(const TextMeasure& measure = {},
                        std::shared_ptr<const layout::Engine> engine = std::make_shared<layout::Engine>());

    Scene make(const Order& order, const Progress& progress = {}) const;
    /// The same scene, at less cost, for a model that is `previous.model` or was edited from it. If an edit
    /// changes the groups, those are opened that hold what could be seen before.
    Scene update(const Scene& previous, const Order& order, const Progress& progress = {}) const;

    /// Nodes, links and cards, with no geometry.
    Scene sketch(const Order& order) const;
    const layout::Engine& engine() const { return *engine_; }

private:
    /// See `Structure`.
    struct Folds {
        std::shared_ptr<const Groups> groups;
        std::shared_ptr<const Groups> landmarks;
    };

    static Folds foldsFor(const Order& order);
    Scene sketch(const Order& order, const Folds& folds, const Progress& progress) const;
    std::shared_ptr<const Card> cardOf(const Scene& scene, int node) const;
    Scene placed(Scene scene, const Order& order, const Progress& progress) const;

    TextMeasure measure_;
    std::shared_ptr<const layout::Engine> engine_;
};

/// What the layout is given.
layout::Graph graphOf(const Scene& scene);

} // namespace circlet::scene

#pragma once

#include "core/scene/card.h"
#include "core/scene/precision.h"
#include "core/scene/spatial_index.h"

namespace circlet::scene {

/// An open group.
struct Frame {
    int group = 0;
    Rect bounds;
    /// Its title, which closes it.
    Rect tab;
    /// If other cards lie within the bounds, only these are tinted: one around each member.
    std::vector<Rect> patches;

    bool operator==(const Frame&) const = default;
};

/// Where a group of `Structure::landmarks` lies.
struct Landmark {
    /// Nothing if it is closed, or within a closed one.
    std::optional<Rect> bounds;
    /// The first group after those within it.
    int next = 0;
    /// Those within it hold most of its operators.
    bool isMadeOfParts = false;
};

/// Where an input of an operator can be picked up: at an arrowhead, or beside a row.
struct Handle {
    Point at;
    int slot = 0;
};

struct Geometry {
    /// Its boxes are the nodes, and its edges the first links.
    layout::Drawing drawing;
    /// Outer ones first.
    std::vector<Frame> frames;
    std::vector<Landmark> landmarks;
    Rect bounds;
    SpatialIndex nodes;
    SpatialIndex links;
};

/// A subgraph, ready to paint. Immutable, so any thread may read it; `SceneMaker` makes them.
struct Scene {
    Model model;
    /// With the groups that are really open.
    Settings settings;
    std::shared_ptr<const Structure> structure;
    std::vector<std::shared_ptr<const Card>> cards;
    std::shared_ptr<const Geometry> geometry;
    std::shared_ptr<const Precision> precision;
    /// By subgraph: the nodes that call it, directly or through others. Empty if the model has only one.
    std::vector<std::vector<int>> callers;
    /// In a draft: some cards have changed their size, and still have their old boxes.
    bool resized = false;

    bool isDraft() const { return resized || geometry->drawing.draftSegments > 0; }
    int nodeCount() const { return countOf(cards); }
    const Node& node(int index) const { return structure->nodes[index]; }
    const Link& link(int index) const { return structure->links[index]; }
    const Group& group(int index) const { return structure->groups->all[index]; }
    const Card& card(int node) const { return *cards[node]; }
    const Rect& rectOf(int node) const { return geometry->drawing.boxes[node]; }
    Rect rowRect(int node, int row) const;
    Rect valueRect(int node, int row) const;
    /// Empty for a stub.
    std::span<const Point> pathOf(int link) const;
    /// Whether its edge runs against the flow, closing a cycle.
    bool runsBackward(int link) const;
    /// Null if the link carries none.
    const Card::Label* labelOf(int link) const;
    /// For a link that has a label.
    Rect labelRect(int link) const;

    /// The node that shows the object, or a closed group that holds it. For a tensor: its own node, else
    /// its producer's, else its first reader's. -1 if there is none.
    int nodeOf(const Object& object) const;
    std::span<const int> callersOf(int subgraph) const {
        return subgraph >= 0 && subgraph < countOf(callers) ? callers[subgraph] : std::span<const int>();
    }
    /// Its node, or for an object of another subgraph the callers of that. Takes any object.
    std::vector<int> nodesHolding(const Object& object) const;
    /// Of the cards of these nodes.
    SpatialIndex indexOf(std::span<const int> nodes) const;
    /// Whether a closed group or `Settings::only` hides an object of this subgraph.
    bool hides(const Object& object) const;
    /// What a click on it selects: the card of an operator; a tensor's node, label, edge or row.
    std::optional<Rect> rectOf(const Object& object) const;
    /// Only an operator has any.
    std::vector<Handle> handlesOf(int node) const;
    /// An operator, the operators of a group, or tensors.
    std::vector<Object> objectsOf(int node) const;
    std::vector<Object> objectsOfGroup(int group) const;
};

/// The frames of the open groups, around the drawing's boxes. `geometry` has its drawing and index.
std::vector<Frame> framesAround(const Scene& scene, const Geometry& geometry, const TextMeasure& measure);

/// The operator by which an object is placed: itself, or a tensor's producer or first reader.
OpId homeOf(const Model& model, const Object& object);

/// Empty unless Graphviz failed: one sentence that says so.
std::string layoutWarning(const Scene& scene);

} // namespace circlet::scene

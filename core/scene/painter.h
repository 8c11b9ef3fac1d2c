// The one routine that paints a scene, on screen and in every export.
#pragma once

#include "core/scene/coloring.h"
#include "core/scene/scene.h"
#include "core/scene/surface.h"

namespace circlet::scene {

/// Below the first of these zooms a card shows only its title, in large letters, and groups are named beside
/// the graph. Below the second there are no curves or round corners.
inline constexpr double leastZoomForText = 0.5;
inline constexpr double leastZoomForShapes = 0.2;

struct NodeLook {
    bool selected = false;
    bool hovered = false;
    bool faded = false;
    /// In place of the family's colour.
    std::optional<Rgb> tint;
    /// If it is among `Looks::beacons`: the colour of its mark.
    std::optional<Rgb> beacon;
};

enum class LinkLook : std::uint8_t { Plain, Faded, Upstream, Downstream, Hovered, Selected };

/// How things stand out. It is asked only about what is in sight.
class Looks {
public:
    virtual ~Looks() = default;

    virtual NodeLook ofNode(int /*node*/, const Palette& /*palette*/) const { return {}; }
    virtual LinkLook ofLink(int /*link*/) const { return LinkLook::Plain; }
    /// `printable`.
    virtual std::string badgeOf(int /*node*/) const { return {}; }
    virtual bool isSelected(TensorId /*tensor*/) const { return false; }

    // The nodes that are marked at every zoom.
    std::map<int, Severity> problems;
    SpatialIndex beacons;
    SpatialIndex selection;
    /// The node that shows handles on its inputs, or -1.
    int handled = -1;
    std::optional<Legend> legend;
};

struct View {
    /// In the scene's coordinates.
    Rect area;
    /// Pixels to a point, which decides the detail.
    double zoom = 1;
};

/// Paints no background. The cost follows what can be seen, not the size of the scene.
void paintScene(const Scene& scene, const View& view, const Palette& palette, const Looks& looks,
                Surface& surface);

/// For a card that is too small to have a header.
Rgb speckColor(const Scene& scene, int node, const NodeLook& look, const Palette& palette);

} // namespace circlet::scene

// The one routine that paints a scene, on screen and in every export.
#pragma once

#include "core/scene/scene.h"
#include "core/scene/surface.h"

namespace circlet::scene {

/// Below these zooms there is no text, and then there are no curves, arrowheads or round corners.
inline constexpr double leastZoomForText = 0.4;
inline constexpr double leastZoomForShapes = 0.2;

struct NodeLook {
    bool selected = false;
    bool hovered = false;
    bool faded = false;
    /// In place of the family's colour.
    std::optional<Rgb> tint;
};

enum class LinkLook : std::uint8_t { Plain, Faded, Upstream, Downstream, Hovered, Selected };

/// How things stand out. It is asked only about what is in sight.
class Looks {
public:
    virtual ~Looks() = default;

    virtual NodeLook ofNode(int /*node*/) const { return {}; }
    virtual LinkLook ofLink(int /*link*/) const { return LinkLook::Plain; }
    /// `printable`.
    virtual std::string badgeOf(int /*node*/) const { return {}; }
    virtual bool isSelected(TensorId /*tensor*/) const { return false; }

    /// By node. These are marked at every zoom.
    std::map<int, Severity> problems;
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

/// The whole of a scene, with a margin.
Rect pageOf(const Scene& scene);

} // namespace circlet::scene

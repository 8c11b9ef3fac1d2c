#pragma once

#include "core/scene/painter.h"

namespace circlet::scene {

/// The whole of a scene in a small rectangle. Length and width shrink each as far as it must, or a long graph
/// would be a line.
class Overview {
public:
    Overview(const Scene& scene, const Rect& room);

    Rect toMap(const Rect& rect) const;
    Point toScene(Point point) const;
    /// On a surface in the coordinates of `room`. The cost follows its size, not the scene's.
    void paint(const Palette& palette, const Looks& looks, Surface& surface) const;

private:
    Point toMap(Point point) const;

    const Scene& scene_;
    Point center_;
    Point scale_;
};

} // namespace circlet::scene

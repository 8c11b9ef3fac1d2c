#pragma once

#include "views/canvas/emphasis.h"
#include "views/canvas/qt_surface.h"
#include "views/canvas/trail.h"

namespace circlet::canvas {

class Canvas;
class Legend;

/// What the widgets of one graph view share.
struct Parts {
    explicit Parts(Document& shown)
        : document(shown), source(shown, fonts.measure()), navigator(shown, source, camera),
          trail(shown, navigator, camera) {}

    /// Null before the first.
    const scene::Scene* scene() const { return source.scene().get(); }
    // These bring the emphasis up to date, and repaint.
    void showSelection();
    void showProblems();
    void showOverlay();

    Document& document;
    SceneFonts fonts;
    Camera camera;
    SceneSource source;
    Navigator navigator;
    Trail trail;
    Emphasis emphasis;
    std::shared_ptr<const GraphOverlay> overlay;
    Canvas* canvas = nullptr;
    Legend* legend = nullptr;
};

} // namespace circlet::canvas

#pragma once

#include "views/canvas/emphasis.h"
#include "views/canvas/qt_surface.h"
#include "views/canvas/trail.h"
#include "views/presentation.h"

namespace circlet::canvas {

class Canvas;
class Legend;
class Minimap;

/// What the widgets of one graph view share.
struct Parts {
    explicit Parts(Document& shown)
        : document(shown), presentation(Presentation::of(shown)), source(shown, fonts.measure()),
          navigator(shown, source, camera), trail(shown, navigator, camera) {}

    /// Null before the first.
    const scene::Scene* scene() const { return source.scene().get(); }
    // These bring the emphasis up to date, and repaint.
    void showSelection();
    void showProblems();
    void showColoring();
    /// Colours by element type, and brings what computes in float into sight.
    void showFloatParts();

    Document& document;
    Presentation& presentation;
    SceneFonts fonts;
    Camera camera;
    SceneSource source;
    Navigator navigator;
    Trail trail;
    Emphasis emphasis;
    Canvas* canvas = nullptr;
    Legend* legend = nullptr;
    Minimap* minimap = nullptr;
};

} // namespace circlet::canvas

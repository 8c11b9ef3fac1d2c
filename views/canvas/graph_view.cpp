#include "views/canvas/graph_view.h"

#include "core/reports/colorings.h"
#include "views/canvas/canvas.h"
#include "views/canvas/legend.h"
#include "views/canvas/minimap.h"
#include "views/canvas/parts.h"
#include "views/canvas/path_bar.h"
#include "views/canvas/preferences.h"
#include "views/document.h"
#include "views/object_text.h"
#include "views/widgets/controls.h"

#include <QBoxLayout>

namespace circlet {

GraphView::GraphView(Document& document, QWidget* parent)
    : QWidget(parent), parts_(std::make_unique<canvas::Parts>(document)) {
    auto* surface = new canvas::Canvas(*parts_, this);
    parts_->canvas = surface;
    parts_->legend = new canvas::Legend(surface);
    parts_->minimap = new canvas::Minimap(*parts_, surface);
    QBoxLayout* column = columnLayout(this);
    column->addWidget(new canvas::PathBar(*parts_, this));
    column->addWidget(surface, 1);
    setFocusProxy(surface);

    connect(surface, &canvas::Canvas::contextMenuRequested, this, &GraphView::contextMenuRequested);
    connect(surface, &canvas::Canvas::reconnectRequested, this, &GraphView::reconnectRequested);
    connect(&parts_->source, &canvas::SceneSource::settled, this, &GraphView::settled);
    connect(parts_->legend, &canvas::Legend::closeRequested, &parts_->presentation,
            &Presentation::clearColoring);
    connect(parts_->legend, &canvas::Legend::classChosen, this, [this](int kind) {
        const auto& marks = parts_->presentation.coloring()->marks;
        parts_->document.revealOperatorsIf(
            [&](OpId id) { return marks.contains(id) && marks.at(id).kind == kind; });
    });
    connect(&parts_->presentation, &Presentation::coloringChanged, this, [this] {
        parts_->showColoring();
        emit overlayChanged();
    });

    const auto showScene = [this] {
        parts_->emphasis = canvas::Emphasis(parts_->source.scene());
        parts_->showSelection();
        parts_->showProblems();
        parts_->showColoring();
    };
    connect(&parts_->source, &canvas::SceneSource::sceneChanged, this, showScene);
    connect(&document, &Document::selectionChanged, this, [this] { parts_->showSelection(); });
    connect(&document, &Document::verified, this, [this] { parts_->showProblems(); });
    connect(&canvas::Preferences::instance(), &canvas::Preferences::changed, this, [this] {
        parts_->showSelection();
        parts_->minimap->refresh();
    });
}

GraphView::~GraphView() {
    // The children point at the parts, so they must go first.
    while (auto* child = findChild<QWidget*>(QString(), Qt::FindDirectChildrenOnly)) {
        delete child;
    }
}

Document& GraphView::document() const {
    return parts_->document;
}

QWidget* GraphView::viewport() const {
    return parts_->canvas;
}

void GraphView::reveal(const Object& object) {
    parts_->navigator.reveal(object);
}

GraphHit GraphView::hitAt(QPoint position) const {
    return parts_->canvas->hitAt(position);
}

void GraphView::setOverlay(const QString& id, scene::Coloring overlay) {
    overlay.heatCoversCalls = true;
    parts_->presentation.showColoring(id, std::make_shared<const scene::Coloring>(std::move(overlay)));
}

void GraphView::clearOverlay(const QString& id) {
    if (overlayId() == id) {
        parts_->presentation.clearColoring();
    }
}

QString GraphView::overlayId() const {
    return parts_->presentation.coloringId();
}

void canvas::Parts::showSelection() {
    if (scene() != nullptr) {
        emphasis.setSelection(document.selection(), preferences().upstream, preferences().downstream);
        const bool rewires = !document.isReadOnly() && document.selection().size() == 1;
        emphasis.handled = rewires ? scene()->structure->nodeOf(document.current().op) : -1;
        canvas->setAccessibleDescription(objectTitle(document.model(), document.current()));
        canvas->update();
        minimap->redraw();
    }
}

void canvas::Parts::showProblems() {
    if (scene() != nullptr) {
        emphasis.setVerification(document.verification().get());
        canvas->update();
        minimap->redraw();
    }
}

void canvas::Parts::showColoring() {
    if (scene() != nullptr) {
        emphasis.setColoring(presentation.coloring());
        legend->show(emphasis.legend);
        canvas->update();
        minimap->redraw();
    }
}

void canvas::Parts::showFloatParts() {
    presentation.colorBy(*findColoring("type"));
    const scene::Precision& precision = *scene()->precision;
    std::optional<Rect> bounds;
    for (const OpId id : precision.floats) {
        for (const int node : scene()->nodesHolding(Object::of(id))) {
            bounds = bounds.value_or(scene()->rectOf(node)).united(scene()->rectOf(node));
        }
    }
    // With room for the legend and for what lies around them.
    constexpr double surroundings = 120;
    camera.fit(bounds ? bounds->grown(surroundings) : scene()->geometry->bounds);
}

} // namespace circlet

#include "views/canvas/graph_view.h"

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
    auto* minimap = new canvas::Minimap(*parts_, surface);
    QBoxLayout* column = columnLayout(this);
    column->addWidget(new canvas::PathBar(*parts_, this));
    column->addWidget(surface, 1);
    setFocusProxy(surface);

    connect(surface, &canvas::Canvas::contextMenuRequested, this, &GraphView::contextMenuRequested);
    connect(surface, &canvas::Canvas::reconnectRequested, this, &GraphView::reconnectRequested);
    connect(&parts_->source, &canvas::SceneSource::settled, this, &GraphView::settled);
    const auto clear = [this] { clearOverlay(overlayId()); };
    connect(parts_->legend, &canvas::Legend::closeRequested, this, clear);
    connect(&document, &Document::modelReset, this, clear);

    const auto showScene = [this] {
        parts_->emphasis.setScene(parts_->source.scene());
        parts_->showSelection();
        parts_->showProblems();
        parts_->showOverlay();
    };
    connect(&parts_->source, &canvas::SceneSource::sceneChanged, this, showScene);
    connect(&document, &Document::selectionChanged, this, [this] { parts_->showSelection(); });
    connect(&document, &Document::verified, this, [this] { parts_->showProblems(); });
    connect(&canvas::Preferences::instance(), &canvas::Preferences::changed, this, [this, minimap] {
        parts_->showSelection();
        minimap->refresh();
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

bool GraphView::isSettled() const {
    return parts_->source.isSettled();
}

void GraphView::reveal(const Object& object) {
    parts_->navigator.reveal(object);
}

double GraphView::zoom() const {
    return parts_->camera.zoom();
}

QRect GraphView::rectOf(const Object& object) const {
    const std::optional<scene::Rect> rect =
        parts_->scene() == nullptr ? std::nullopt : parts_->scene()->rectOf(object);
    return rect ? parts_->camera.toScreen(*rect).toAlignedRect() : QRect();
}

std::optional<QPoint> GraphView::inputEndOf(OpId op, int slot) const {
    const std::optional<scene::Point> end =
        parts_->scene() == nullptr ? std::nullopt : parts_->scene()->inputEnd(op, slot);
    return end ? std::optional(parts_->camera.toScreen(*end).toPoint()) : std::nullopt;
}

GraphHit GraphView::hitAt(QPoint position) const {
    return parts_->canvas->hitAt(position);
}

void GraphView::setOverlay(GraphOverlay overlay) {
    parts_->overlay = std::make_shared<const GraphOverlay>(std::move(overlay));
    parts_->showOverlay();
    emit overlayChanged();
}

void GraphView::clearOverlay(const QString& id) {
    if (parts_->overlay && parts_->overlay->id == id) {
        parts_->overlay.reset();
        parts_->showOverlay();
        emit overlayChanged();
    }
}

QString GraphView::overlayId() const {
    return parts_->overlay ? parts_->overlay->id : QString();
}

void canvas::Parts::showSelection() {
    if (scene() != nullptr) {
        emphasis.setSelection(document.selection(), preferences().upstream, preferences().downstream);
        canvas->setAccessibleDescription(objectTitle(document.model(), document.current()));
        canvas->update();
    }
}

void canvas::Parts::showProblems() {
    if (scene() != nullptr) {
        emphasis.setProblems(document.verification().get());
        canvas->update();
    }
}

void canvas::Parts::showOverlay() {
    if (scene() != nullptr) {
        emphasis.setOverlay(overlay);
        legend->show(overlay.get(), emphasis.hottest());
        canvas->update();
    }
}

} // namespace circlet

#include "views/canvas/canvas.h"

#include "core/scene/names.h"
#include "views/canvas/hits.h"
#include "views/canvas/parts.h"
#include "views/canvas/preferences.h"
#include "views/canvas/tooltips.h"
#include "views/document.h"
#include "views/text.h"
#include "views/theme.h"

#include <QApplication>
#include <QKeyEvent>
#include <QMenu>
#include <QPainter>
#include <QToolTip>

#include <cmath>

namespace circlet::canvas {
namespace {

/// For one notch of a wheel, which Qt counts as 120.
constexpr double zoomPerNotch = 1.2;
constexpr double pixelsPerNotch = 100;
constexpr double pixelsPerKey = 80;
/// A drag this near to a side of the canvas scrolls it.
constexpr int scrollZone = 24;
constexpr std::size_t mostDestinationsListed = 40;

/// Adds the objects to the selection, or takes them out if the last of them is in it.
std::vector<Object> toggled(std::vector<Object> selection, const std::vector<Object>& objects) {
    const std::set<Object> these(objects.begin(), objects.end());
    const bool wereIn = !objects.empty() && std::ranges::count(selection, objects.back()) > 0;
    std::erase_if(selection, [&](const Object& object) { return these.contains(object); });
    if (!wereIn) {
        selection.insert(selection.end(), objects.begin(), objects.end());
    }
    return selection;
}

} // namespace

Canvas::Canvas(Parts& parts, QWidget* parent) : QWidget(parent), parts_(parts) {
    setObjectName("canvas");
    setAccessibleName(tr("Graph"));
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMinimumSize(160, 100);
    connect(&parts.camera, &Camera::moved, this, qOverload<>(&QWidget::update));
    edgeScroll_.setInterval(16);
    connect(&edgeScroll_, &QTimer::timeout, this, &Canvas::scrollAtEdge);
}

scene::Pick Canvas::pickAt(QPointF position) const {
    const scene::Scene* scene = parts_.scene();
    return scene == nullptr ? scene::Pick()
                            : scene::pickAt(*scene, parts_.camera.toScene(position), parts_.camera.zoom());
}

std::optional<GraphHit> Canvas::handleAt(QPointF position) const {
    const int node = parts_.emphasis.handled;
    const int slot = node < 0 ? -1
                              : scene::handleAt(*parts_.scene(), node, parts_.camera.toScene(position),
                                                parts_.camera.zoom());
    if (slot < 0) {
        return std::nullopt;
    }
    const OpId op = parts_.scene()->node(node).op;
    return GraphHit{GraphHit::Kind::InputEnd, op, parts_.scene()->model.op(op).input(slot), slot};
}

GraphHit Canvas::hitAt(QPointF position) const {
    return parts_.scene() == nullptr ? GraphHit()
                                     : handleAt(position).value_or(hitOf(*parts_.scene(), pickAt(position)));
}

std::vector<Object> Canvas::objectsAt(const scene::Pick& pick) const {
    return parts_.scene() == nullptr ? std::vector<Object>() : objectsOf(*parts_.scene(), pick);
}

TensorId Canvas::sourceAt(QPointF position) const {
    const GraphHit hit = hitAt(position);
    return hit.kind == GraphHit::Kind::Operator ? parts_.scene()->model.op(hit.op).output() : hit.tensor;
}

bool Canvas::event(QEvent* event) {
    if (event->type() == QEvent::ToolTip && parts_.scene() != nullptr) {
        const auto* help = static_cast<QHelpEvent*>(event);
        const QString text =
            handleAt(help->pos())
                ? tr("Drag to another tensor or operator to reconnect this input")
                : toolTipFor(*parts_.scene(), pickAt(help->pos()), parts_.document.verification().get());
        QToolTip::showText(help->globalPos(), text, this, QRect(help->pos(), QSize()).adjusted(-8, -8, 8, 8));
        return true;
    }
    if (event->type() == QEvent::NativeGesture) {
        const auto* gesture = static_cast<QNativeGestureEvent*>(event);
        if (gesture->gestureType() == Qt::ZoomNativeGesture) {
            parts_.camera.zoomAt(gesture->position(), 1 + gesture->value());
            return true;
        }
    }
    return QWidget::event(event);
}

void Canvas::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(rect(), theme::color(Color::Canvas));
    const scene::Scene* scene = parts_.scene();
    if (scene == nullptr) {
        return;
    }
    if (scene->nodeCount() == 0) {
        painter.setPen(theme::color(Color::MutedText));
        painter.drawText(rect(), Qt::AlignCenter, tr("There are no operators, inputs or outputs to draw."));
        return;
    }
    {
        const Camera& camera = parts_.camera;
        QtSurface surface(painter, camera.shot().origin, camera.zoom(), parts_.fonts);
        scene::paintScene(*scene, {camera.visible(), camera.zoom()}, currentPalette(), parts_.emphasis,
                          surface);
    }
    if (drag_ && drag_->moving) {
        paintDrag(painter, *drag_);
    }
}

void Canvas::paintDrag(QPainter& painter, const Drag& drag) const {
    const QPointF start = parts_.camera.toScreen(drag.start);
    QColor accent = theme::color(Color::Accent);
    if (drag.kind == Drag::Kind::Band) {
        painter.setPen(accent);
        accent.setAlphaF(0.1F);
        painter.setBrush(accent);
        painter.drawRect(QRectF(start, drag.at).normalized());
    } else if (drag.kind == Drag::Kind::Wire) {
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(
            QPen(accent, 2, sourceAt(drag.at).valid() ? Qt::SolidLine : Qt::DashLine, Qt::RoundCap));
        painter.drawLine(start, drag.at);
        painter.setPen(Qt::NoPen);
        painter.setBrush(accent);
        painter.drawEllipse(drag.at, 4, 4);
    }
}

void Canvas::resizeEvent(QResizeEvent* /*event*/) {
    parts_.camera.resize(size());
}

void Canvas::mousePressEvent(QMouseEvent* event) {
    parts_.navigator.release();
    if (event->button() == Qt::BackButton) {
        parts_.trail.goBack();
    } else if (event->button() == Qt::ForwardButton) {
        parts_.trail.goForward();
    } else if (event->button() == Qt::LeftButton || event->button() == Qt::MiddleButton) {
        const QPointF at = event->position();
        Drag drag{.pressedAt = at, .at = at, .start = parts_.camera.toScene(at), .hit = hitAt(at)};
        const bool left = event->button() == Qt::LeftButton;
        if (left && event->modifiers().testAnyFlags(Qt::ShiftModifier | Qt::ControlModifier)) {
            drag.kind = Drag::Kind::Band;
        } else if (left && drag.hit.kind == GraphHit::Kind::InputEnd) {
            drag.kind = Drag::Kind::Wire;
        }
        drag_ = drag;
    }
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
    const QPointF at = event->position();
    if (!drag_) {
        hover(pickAt(at), handleAt(at).has_value());
        return;
    }
    Drag& drag = *drag_;
    drag.moving =
        drag.moving || (at - drag.pressedAt).manhattanLength() >= QApplication::startDragDistance() / 2.0;
    if (!drag.moving) {
        return;
    }
    const QPointF before = std::exchange(drag.at, at);
    if (drag.kind == Drag::Kind::Pan) {
        setCursor(Qt::ClosedHandCursor);
        parts_.camera.pan(at - before);
        return;
    }
    parts_.emphasis.setHover(drag.kind == Drag::Kind::Wire ? pickAt(at) : scene::Pick());
    if (!edgeScroll_.isActive()) {
        edgeScroll_.start();
    }
    update();
}

void Canvas::scrollAtEdge() {
    const QRectF inner = rect().adjusted(scrollZone, scrollZone, -scrollZone, -scrollZone);
    if (const QPointF at = drag_ ? drag_->at : inner.center(); !inner.contains(at)) {
        const QPointF nearest(std::clamp(at.x(), inner.left(), inner.right()),
                              std::clamp(at.y(), inner.top(), inner.bottom()));
        parts_.camera.pan((nearest - at) / 2);
    }
}

void Canvas::endDrag() {
    drag_.reset();
    edgeScroll_.stop();
    unsetCursor();
    update();
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
    if (!drag_ || parts_.scene() == nullptr) {
        endDrag();
        return;
    }
    Drag drag = *drag_;
    drag.at = event->position();
    endDrag();
    if (!drag.moving) {
        if (event->button() == Qt::LeftButton && drag.kind != Drag::Kind::Wire) {
            click(*event);
        }
    } else if (drag.kind == Drag::Kind::Band) {
        selectBand(drag, event->modifiers().testFlag(Qt::ControlModifier));
    } else if (drag.kind == Drag::Kind::Wire && parts_.source.isCurrent()) {
        const TensorId source = sourceAt(drag.at);
        const bool onItself =
            hitAt(drag.at).kind == GraphHit::Kind::Operator && hitAt(drag.at).op == drag.hit.op;
        if (source.valid() && source != drag.hit.tensor && !onItself) {
            emit reconnectRequested(drag.hit.op, drag.hit.slot, source);
        }
    }
}

void Canvas::click(const QMouseEvent& event) {
    const scene::Pick pick = pickAt(event.position());
    clickActed_ = false;
    if (event.modifiers().testAnyFlags(Qt::ShiftModifier | Qt::ControlModifier)) {
        parts_.document.select(toggled(parts_.document.selection(), objectsAt(pick)));
    } else if (pick.toggledGroup >= 0) {
        clickActed_ = true;
        parts_.navigator.toggleGroup(pick.toggledGroup);
    } else if (linkRowOf(*parts_.scene(), pick) != nullptr) {
        clickActed_ = true;
        follow(parts_.navigator.destinationsOf(pick.node, pick.row), event.globalPosition().toPoint());
    } else {
        parts_.document.select(objectsAt(pick));
    }
}

void Canvas::follow(const std::vector<Object>& destinations, QPoint globalPosition) {
    if (destinations.size() == 1) {
        parts_.document.reveal(destinations);
        return;
    }
    const Model& model = parts_.scene()->model;
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    for (const Object& object :
         std::span(destinations).first(std::min(destinations.size(), mostDestinationsListed))) {
        const std::string title = object.op.valid() ? scene::operatorTitle(model, object.op) + "  " +
                                                          scene::tellingName(model.name(object.op))
                                                    : tr("Output").toStdString();
        menu->addAction(withoutMnemonics(displayText(title)) + '\t' +
                            displayText(circlet::objectName(model, object)),
                        this, [this, object] { parts_.document.reveal(object); });
    }
    menu->addSeparator();
    menu->addAction(tr("Select All %1").arg(destinations.size()), this,
                    [this, destinations] { parts_.document.select(destinations); });
    menu->popup(globalPosition);
}

void Canvas::selectBand(const Drag& drag, bool adding) {
    const scene::Scene& scene = *parts_.scene();
    std::set<int> nodes;
    const Rect band = Rect::around(drag.start).united(Rect::around(parts_.camera.toScene(drag.at)));
    for (const auto& entry : scene.geometry->nodes.query(band)) {
        nodes.insert(entry.item);
    }
    std::vector<Object> selection = adding ? parts_.document.selection() : std::vector<Object>();
    const std::set<Object> kept(selection.begin(), selection.end());
    for (const int node : nodes) {
        std::ranges::copy_if(scene.objectsOf(node), std::back_inserter(selection),
                             [&](const Object& object) { return !kept.contains(object); });
    }
    parts_.document.select(std::move(selection));
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event) {
    const scene::Pick pick = pickAt(event->position());
    if (event->button() != Qt::LeftButton) {
        mousePressEvent(event);
    } else if (!clickActed_ && pick.node >= 0) {
        parts_.navigator.enter(pick.node);
    }
}

void Canvas::hover(const scene::Pick& pick, bool onHandle) {
    const bool acts = pick.toggledGroup >= 0 ||
                      (pick.onValue && (linkRowOf(*parts_.scene(), pick) != nullptr ||
                                        parts_.scene()->card(pick.node).rows[pick.row].tensor.valid()));
    setCursor(onHandle ? Qt::CrossCursor : acts ? Qt::PointingHandCursor : Qt::ArrowCursor);
    if (pick != parts_.emphasis.hover()) {
        parts_.emphasis.setHover(pick);
        update();
    }
}

void Canvas::leaveEvent(QEvent* /*event*/) {
    hover({});
}

void Canvas::wheelEvent(QWheelEvent* event) {
    const QPointF notches = QPointF(event->angleDelta()) / 120;
    const bool sideways = event->modifiers().testFlag(Qt::ShiftModifier);
    if (preferences().wheelZooms != event->modifiers().testFlag(Qt::ControlModifier) && !sideways) {
        parts_.camera.zoomAt(event->position(), std::pow(zoomPerNotch, notches.y()));
    } else {
        const bool touchpad = event->phase() != Qt::NoScrollPhase && !event->pixelDelta().isNull();
        const QPointF pixels = touchpad ? QPointF(event->pixelDelta()) : notches * pixelsPerNotch;
        // A plain wheel runs along the flow.
        const bool turned = sideways != (preferences().horizontal && !touchpad);
        parts_.camera.pan(turned ? QPointF(pixels.y(), pixels.x()) : pixels);
    }
    hover(pickAt(event->position()));
}

bool Canvas::moveByKey(const QKeyEvent& event) {
    const bool horizontal = preferences().horizontal;
    const int key = event.key();
    if (key == Qt::Key_PageUp || key == Qt::Key_PageDown) {
        const double share = key == Qt::Key_PageUp ? 0.85 : -0.85;
        parts_.camera.pan(horizontal ? QPointF(share * width(), 0) : QPointF(0, share * height()));
        return true;
    }
    if (key < Qt::Key_Left || key > Qt::Key_Down) {
        return false;
    }
    const bool upOrDown = key == Qt::Key_Up || key == Qt::Key_Down;
    const bool onward = key == Qt::Key_Down || key == Qt::Key_Right;
    if (event.modifiers().testFlag(Qt::ControlModifier)) {
        const double pixels = onward ? -pixelsPerKey : pixelsPerKey;
        parts_.camera.pan(upOrDown ? QPointF(0, pixels) : QPointF(pixels, 0));
    } else if (upOrDown != horizontal) {
        parts_.navigator.step(onward ? scene::Step::Downstream : scene::Step::Upstream);
    } else {
        parts_.navigator.step(onward ? scene::Step::After : scene::Step::Before);
    }
    return true;
}

void Canvas::keyPressEvent(QKeyEvent* event) {
    if (event->key() != Qt::Key_Escape) {
        event->setAccepted(!event->modifiers().testFlag(Qt::AltModifier) && moveByKey(*event));
    } else if (drag_) {
        endDrag();
    } else if (!parts_.source.only().empty()) {
        parts_.navigator.showNeighbourhood(false);
    } else {
        parts_.document.clearSelection();
    }
}

void Canvas::contextMenuEvent(QContextMenuEvent* event) {
    if (parts_.scene() == nullptr) {
        return;
    }
    endDrag();
    if (event->reason() == QContextMenuEvent::Keyboard) {
        const std::optional<Rect> shown = parts_.scene()->rectOf(parts_.document.current());
        const QPoint at = shown ? parts_.camera.toScreen(shown->center()).toPoint() : rect().center();
        const bool inSight = shown && rect().contains(at);
        emit contextMenuRequested(mapToGlobal(inSight ? at : rect().center()),
                                  inSight ? hitAt(at) : GraphHit());
        return;
    }
    const GraphHit hit = hitAt(event->pos());
    const std::vector<Object> objects = objectsAt(pickAt(event->pos()));
    if (objects.size() != 1 || std::ranges::count(parts_.document.selection(), objects.front()) == 0) {
        parts_.document.select(objects);
    }
    emit contextMenuRequested(event->globalPos(), hit);
}

} // namespace circlet::canvas

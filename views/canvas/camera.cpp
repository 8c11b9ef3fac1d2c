#include "views/canvas/camera.h"

#include <cmath>

namespace circlet::canvas {
namespace {

constexpr double closestZoom = 4;
/// Any scene may be zoomed out this far, and a larger one until it fits.
constexpr double farZoom = 0.1;
constexpr double closestFit = 1.25;
/// In pixels: around what is fitted or brought into sight, and of the scene that stays in sight.
constexpr double viewMargin = 28;
constexpr double leastInSight = 80;

/// The start of a window of `length` that shows the span, as near to `start` as can be.
double startShowing(double start, double length, double spanStart, double spanEnd) {
    return std::min(std::max(start, spanEnd - length), spanStart);
}

} // namespace

Rect Camera::visible() const {
    return {shot_.origin.x, shot_.origin.y, size_.width() / zoom(), size_.height() / zoom()};
}

Point Camera::toScene(QPointF position) const {
    return {shot_.origin.x + position.x() / zoom(), shot_.origin.y + position.y() / zoom()};
}

QPointF Camera::toScreen(Point point) const {
    return {(point.x - shot_.origin.x) * zoom(), (point.y - shot_.origin.y) * zoom()};
}

QRectF Camera::toScreen(const Rect& rect) const {
    return {toScreen(Point{rect.x, rect.y}), QSizeF(rect.width, rect.height) * zoom()};
}

double Camera::zoomToFit(const Rect& rect) const {
    const auto along = [](double pixels, double points) {
        return std::max(1.0, pixels - 2 * viewMargin) / std::max(1.0, points);
    };
    return std::min({closestFit, along(size_.width(), rect.width), along(size_.height(), rect.height)});
}

double Camera::allowedZoom(double zoom) const {
    return std::clamp(zoom, std::min(farZoom, zoomToFit(bounds_)), closestZoom);
}

void Camera::resize(QSizeF size) {
    size_ = size;
    setShot(shot_);
    emit resized();
}

void Camera::setShot(Shot shot) {
    shot.zoom = allowedZoom(shot.zoom);
    const auto kept = [&](double origin, double pixels, double start, double end) {
        const double least = std::min(leastInSight, pixels / 2) / shot.zoom;
        return std::clamp(origin, start + least - pixels / shot.zoom, std::max(end, start + 1) - least);
    };
    shot.origin = {kept(shot.origin.x, size_.width(), bounds_.x, bounds_.right()),
                   kept(shot.origin.y, size_.height(), bounds_.y, bounds_.bottom())};
    shot_ = shot;
    emit moved();
}

void Camera::place(Point point, QPointF position, double zoom) {
    zoom = allowedZoom(zoom);
    setShot({{point.x - position.x() / zoom, point.y - position.y() / zoom}, zoom});
}

void Camera::centerOn(Point point, double zoom) {
    place(point, QRectF({}, size_).center(), zoom);
}

void Camera::ensureVisible(const Rect& rect) {
    const Rect wanted = rect.grown(2 * viewMargin / zoom());
    const Rect now = visible();
    setShot({{startShowing(now.x, now.width, wanted.x, wanted.right()),
              startShowing(now.y, now.height, wanted.y, wanted.bottom())},
             zoom()});
}

void Camera::pan(QPointF pixels) {
    emit steered();
    place(shot_.origin, pixels, zoom());
}

void Camera::zoomAt(QPointF position, double factor) {
    emit steered();
    place(toScene(position), position, zoom() * factor);
}

void Camera::zoomBy(double factor) {
    zoomAt(QRectF({}, size_).center(), factor);
}

void Camera::jumpTo(Point point) {
    emit steered();
    centerOn(point, zoom());
}

void Camera::fit(const Rect& rect) {
    emit steered();
    centerOn(rect.center(), zoomToFit(rect));
}

} // namespace circlet::canvas

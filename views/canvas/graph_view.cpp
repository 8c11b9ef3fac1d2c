#include "views/canvas/graph_view.h"

namespace circlet {

struct canvas::Parts {
    Document& document;
    QWidget* viewport;
};

GraphView::GraphView(Document& document, QWidget* parent)
    : QWidget(parent), parts_(new canvas::Parts{document, this}) {}
GraphView::~GraphView() = default;
Document& GraphView::document() const {
    return parts_->document;
}
QWidget* GraphView::viewport() const {
    return parts_->viewport;
}
bool GraphView::isSettled() const {
    return true;
}
void GraphView::reveal(const Object&) {}
double GraphView::zoom() const {
    return 1;
}
QRect GraphView::rectOf(const Object&) const {
    return {};
}
std::optional<QPoint> GraphView::inputEndOf(OpId, int) const {
    return {};
}
GraphHit GraphView::hitAt(QPoint) const {
    return {};
}
void GraphView::setOverlay(GraphOverlay) {}
void GraphView::clearOverlay(const QString&) {}
QString GraphView::overlayId() const {
    return {};
}

} // namespace circlet

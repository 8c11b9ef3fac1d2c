#include "views/widgets/document_panel.h"

namespace circlet {

void DocumentPanel::setDocument(Document* document) {
    connections_ = std::make_unique<QObject>();
    document_ = document;
    forget();
    if (document != nullptr) {
        connect(document, &Document::modelReset, connections_.get(), [this] { forget(); });
        connect(document, &Document::modelChanged, connections_.get(), [this] { invalidate(); });
        attach(*document, connections_.get());
    }
    invalidate();
}

void DocumentPanel::invalidate() {
    stale_ = true;
    refreshIfDue();
}

void DocumentPanel::refreshIfDue() {
    if (stale_ && document_ != nullptr && isWanted()) {
        stale_ = false;
        refresh();
    }
}

void DocumentPanel::showEvent(QShowEvent* event) {
    QWidget::showEvent(event);
    refreshIfDue();
}

} // namespace circlet

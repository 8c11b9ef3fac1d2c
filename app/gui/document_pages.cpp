#include "app/gui/document_pages.h"

#include "views/document.h"

namespace circlet {

DocumentPages::DocumentPages(Workbench& workbench, MakePage makePage)
    : workbench_(workbench), makePage_(std::move(makePage)) {
    addWidget(new QWidget);
    connect(&workbench, &Workbench::currentDocumentChanged, this, [this] {
        if (isVisible()) {
            currentPage();
        }
    });
    connect(&workbench, &Workbench::documentClosing, this, [this](const Document* document) {
        if (const auto closed = pages_.extract(document)) {
            setCurrentIndex(0);
            delete closed.mapped();
        }
    });
}

QWidget* DocumentPages::currentPage() {
    if (workbench_.graphView() == nullptr) {
        setCurrentIndex(0);
        return nullptr;
    }
    QWidget*& page = pages_[workbench_.document()];
    if (page == nullptr) {
        page = makePage_(*workbench_.graphView());
        addWidget(page);
    }
    setCurrentWidget(page);
    setFocusProxy(page);
    return page;
}

void DocumentPages::showEvent(QShowEvent* event) {
    QStackedWidget::showEvent(event);
    currentPage();
}

} // namespace circlet

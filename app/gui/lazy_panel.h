#pragma once

#include "app/gui/workbench.h"

#include <QStackedWidget>

namespace circlet {

/// The content of a panel that is made when it is first needed. Styling hidden panels would double the time
/// of a launch.
template <class Content>
class LazyPanel : public QStackedWidget {
public:
    using SetUp = std::function<void(Content* panel)>;

    explicit LazyPanel(SetUp setUp) : setUp_(std::move(setUp)) {}

    /// Null until it has been needed.
    Content* made() const { return panel_; }

    Content& panel() {
        if (panel_ == nullptr) {
            panel_ = new Content;
            setUp_(panel_);
            addWidget(panel_);
            setFocusProxy(panel_->focusProxy());
        }
        return *panel_;
    }

protected:
    void showEvent(QShowEvent* event) override {
        QStackedWidget::showEvent(event);
        panel();
    }

private:
    SetUp setUp_;
    Content* panel_ = nullptr;
};

/// Adds a lazy panel whose `setDocument` follows the current tab. `setUp` makes its other connections.
template <class Content>
LazyPanel<Content>* addLazyPanel(Workbench& workbench, const PanelSpec& spec,
                                 const typename LazyPanel<Content>::SetUp& setUp = {}) {
    auto* lazy = new LazyPanel<Content>([&workbench, setUp](Content* panel) {
        QObject::connect(&workbench, &Workbench::currentDocumentChanged, panel, &Content::setDocument);
        panel->setDocument(workbench.document());
        if (setUp) {
            setUp(panel);
        }
    });
    workbench.addPanel(spec, lazy);
    return lazy;
}

} // namespace circlet

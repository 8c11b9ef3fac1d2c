#include "app/gui/panel_dock.h"

#include "views/text.h"
#include "views/widgets/controls.h"

#include <QBoxLayout>
#include <QCloseEvent>
#include <QFrame>
#include <QStackedWidget>
#include <QTabBar>
#include <QToolButton>

namespace circlet {
namespace {

/// The dock's size is the person's choice, whatever its panels would like.
class PanelPages : public QStackedWidget {
public:
    explicit PanelPages(QSize preferredSize) : preferredSize_(preferredSize) {}

    QSize sizeHint() const override { return preferredSize_; }
    QSize minimumSizeHint() const override { return {180, 90}; }
    bool hasHeightForWidth() const override { return false; }

private:
    QSize preferredSize_;
};

} // namespace

PanelDock::PanelDock(const QString& name, QSize preferredSize, QWidget* parent)
    : QDockWidget(parent), tabs_(new QTabBar), pages_(new PanelPages(preferredSize)) {
    setObjectName(name);
    tabs_->setAccessibleName(tr("Panels"));
    tabs_->setExpanding(false);
    tabs_->setFocusPolicy(Qt::TabFocus);
    tabs_->setContextMenuPolicy(Qt::CustomContextMenu);
    QToolButton* hide = iconButton("close", tr("Hide these panels"));

    QFrame* titleBar = frameWithRole("strip");

    QBoxLayout* row = rowLayout(titleBar, {0, 0, 4, 0});
    row->addWidget(tabs_);
    row->addStretch();
    row->addWidget(hide);
    setTitleBarWidget(titleBar);
    theme::setRole(pages_, "panel");
    setWidget(pages_);

    connect(hide, &QToolButton::clicked, this, &PanelDock::hideRequested);
    connect(tabs_, &QTabBar::currentChanged, this, [this](int index) {
        pages_->setCurrentIndex(index);
        setWindowTitle(tabs_->tabText(index));
    });
    connect(tabs_, &QWidget::customContextMenuRequested, this, [this](const QPoint& position) {
        const int index = tabs_->tabAt(position);
        emit tabMenuRequested(index < 0 ? current() : pages_->widget(index), tabs_->mapToGlobal(position));
    });
}

void PanelDock::addTab(QWidget* content, const QString& title, int rank) {
    int index = 0;
    while (index < tabs_->count() && tabs_->tabData(index).toInt() < rank) {
        ++index;
    }
    pages_->insertWidget(index, content);
    tabs_->insertTab(index, withoutMnemonics(title));
    tabs_->setTabData(index, rank);
    // A hidden tab bar does not tell its layout that it has grown.
    tabs_->updateGeometry();
}

void PanelDock::removeTab(QWidget* content) {
    const int index = pages_->indexOf(content);
    if (index >= 0) {
        pages_->removeWidget(content);
        tabs_->removeTab(index);
        content->hide();
    }
}

void PanelDock::setTabTitle(QWidget* content, const QString& title) {
    tabs_->setTabText(pages_->indexOf(content), withoutMnemonics(title));
    tabs_->updateGeometry();
}

void PanelDock::setCurrent(QWidget* content) {
    tabs_->setCurrentIndex(pages_->indexOf(content));
}

QWidget* PanelDock::current() const {
    return pages_->currentWidget();
}

bool PanelDock::holds(QWidget* content) const {
    return pages_->indexOf(content) >= 0;
}

bool PanelDock::isEmpty() const {
    return pages_->count() == 0;
}

void PanelDock::closeEvent(QCloseEvent* event) {
    if (event->spontaneous()) {
        emit hideRequested();
    }
    QDockWidget::closeEvent(event);
}

} // namespace circlet

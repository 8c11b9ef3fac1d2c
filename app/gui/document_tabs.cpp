#include "app/gui/document_tabs.h"

#include "views/canvas/graph_view.h"
#include "views/document.h"
#include "views/text.h"
#include "views/widgets/controls.h"

#include <QBoxLayout>
#include <QMouseEvent>
#include <QStackedWidget>
#include <QTabBar>

namespace circlet {

DocumentTabs::DocumentTabs(QWidget* banners, QWidget* startScreen, QWidget* parent)
    : QWidget(parent), strip_(frameWithRole("strip")), tabBar_(new QTabBar), pages_(new QStackedWidget) {
    tabBar_->setObjectName("documents");
    tabBar_->setAccessibleName(tr("Open models"));
    tabBar_->setTabsClosable(true);
    tabBar_->setMovable(true);
    tabBar_->setExpanding(false);
    tabBar_->setFocusPolicy(Qt::TabFocus);
    tabBar_->installEventFilter(this);
    QBoxLayout* row = rowLayout(strip_);
    row->addWidget(tabBar_);
    row->addStretch();
    strip_->hide();
    pages_->addWidget(startScreen);
    setFocusProxy(startScreen);

    QBoxLayout* column = columnLayout(this);
    column->addWidget(strip_);
    column->addWidget(banners);
    column->addWidget(pages_, 1);

    connect(tabBar_, &QTabBar::currentChanged, this, &DocumentTabs::followTabBar);
    connect(tabBar_, &QTabBar::tabCloseRequested, this,
            [this](int index) { emit closeRequested(tabs_[index].document); });
    connect(tabBar_, &QTabBar::tabMoved, this, [this](int from, int to) {
        const Tab tab = tabs_[from];
        tabs_.erase(tabs_.begin() + from);
        tabs_.insert(tabs_.begin() + to, tab);
    });
}

DocumentTabs::~DocumentTabs() {
    for (const Tab& tab : tabs_) {
        delete tab.view;
        delete tab.document;
    }
}

void DocumentTabs::add(Document* document) {
    document->setParent(this);
    auto* view = new GraphView(*document);
    pages_->addWidget(view);
    tabs_.push_back({document, view});
    connect(document, &Document::stateChanged, this, &DocumentTabs::updateTabs);
    emit added(document);
    tabBar_->addTab({});
    updateTabs();
    setCurrent(document);
    view->setFocus();
}

void DocumentTabs::remove(Document* document) {
    const int index = indexOf(document);
    if (index < 0) {
        return;
    }
    GraphView* view = tabs_[index].view;
    tabs_.erase(tabs_.begin() + index);
    tabBar_->removeTab(index);
    updateTabs();
    followTabBar();
    pages_->removeWidget(view);
    document->disconnect(this);
    // Later, since either may be the caller; and the document must outlive its view.
    view->deleteLater();
    connect(view, &QObject::destroyed, document, &QObject::deleteLater);
}

std::vector<Document*> DocumentTabs::documents() const {
    std::vector<Document*> documents(tabs_.size());
    std::ranges::transform(tabs_, documents.begin(), &Tab::document);
    return documents;
}

int DocumentTabs::indexOf(const Document* document) const {
    const auto found = std::ranges::find(tabs_, document, &Tab::document);
    return found == tabs_.end() ? -1 : static_cast<int>(found - tabs_.begin());
}

GraphView* DocumentTabs::viewOf(const Document* document) const {
    const int index = indexOf(document);
    return index < 0 ? nullptr : tabs_[index].view;
}

void DocumentTabs::setCurrent(Document* document) {
    tabBar_->setCurrentIndex(indexOf(document));
}

void DocumentTabs::step(int by) {
    if (const int count = tabBar_->count(); count > 0) {
        tabBar_->setCurrentIndex((tabBar_->currentIndex() + by + count) % count);
    }
}

QString DocumentTabs::distinctionOf(const Document& document) const {
    std::vector<Document*> namesakes = documents();
    std::erase_if(namesakes, [&](const Document* other) { return other->title() != document.title(); });
    if (namesakes.size() < 2) {
        return {};
    }
    const auto folderOf = [](const Document* each, int up) {
        return each->path().section('/', -2 - up, -2 - up);
    };
    for (int up = 0; up < document.path().count('/') - 1; ++up) {
        const QString folder = folderOf(&document, up);
        if (std::ranges::count_if(
                namesakes, [&](const Document* other) { return folderOf(other, up) == folder; }) == 1) {
            return displayText(toPath(folder));
        }
    }
    return QString::number(std::ranges::find(namesakes, &document) - namesakes.begin() + 1);
}

void DocumentTabs::updateTabs() {
    for (int index = 0; index < std::ssize(tabs_); ++index) {
        const Document& document = *tabs_[index].document;
        QString name = fontMetrics().elidedText(document.title(), Qt::ElideMiddle, 260);
        if (const QString distinction = distinctionOf(document); !distinction.isEmpty()) {
            name += " (" + fontMetrics().elidedText(distinction, Qt::ElideMiddle, 140) + ')';
        }
        tabBar_->setTabText(index, withoutMnemonics(name) + (document.isModified() ? " •" : ""));
        tabBar_->setTabToolTip(index, plainToolTip(document.path()));
        tabBar_->setAccessibleTabName(index, document.isModified() ? tr("%1, modified").arg(name) : name);
    }
}

void DocumentTabs::followTabBar() {
    const int index = tabBar_->currentIndex();
    Document* document = index < 0 ? nullptr : tabs_[index].document;
    if (document == current_) {
        return;
    }
    current_ = document;
    strip_->setVisible(document != nullptr);
    pages_->setCurrentWidget(document == nullptr ? pages_->widget(0) : tabs_[index].view);
    setFocusProxy(pages_->currentWidget());
    emit currentChanged(document);
}

bool DocumentTabs::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() == QEvent::MouseButtonRelease) {
        const auto* click = static_cast<QMouseEvent*>(event);
        const int index = tabBar_->tabAt(click->position().toPoint());
        if (click->button() == Qt::MiddleButton && index >= 0) {
            emit closeRequested(tabs_[index].document);
            return true;
        }
    }
    return QWidget::eventFilter(watched, event);
}

} // namespace circlet

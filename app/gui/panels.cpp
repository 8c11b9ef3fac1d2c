#include "app/gui/panels.h"

#include "app/gui/panel_dock.h"
#include "app/gui/settings.h"

#include <QApplication>
#include <QLayout>
#include <QMainWindow>
#include <QMenu>
#include <QSettings>

namespace circlet {
namespace {

struct DockDefaults {
    const char* name;
    const char* moveText;
    Qt::DockWidgetArea area;
    QSize size;
};

constexpr std::array<DockDefaults, 4> dockDefaults{
    {{"left", QT_TR_NOOP("Move to the Left"), Qt::LeftDockWidgetArea, {248, 300}},
     {"right", QT_TR_NOOP("Move to the Right"), Qt::RightDockWidgetArea, {360, 300}},
     {"bottom", QT_TR_NOOP("Move to the Bottom"), Qt::BottomDockWidgetArea, {600, 216}},
     {"corner", nullptr, Qt::RightDockWidgetArea, {360, 300}}}};
enum SideIndex : std::uint8_t { Left, Right, Bottom, Corner };

/// Under this height, Problems opens in the corner.
constexpr int lowWindow = 850;
constexpr int cornerWidth = 430;

std::size_t sideOf(Qt::DockWidgetArea area) {
    const auto* found = std::ranges::find(dockDefaults, area, &DockDefaults::area);
    return std::min<std::size_t>(static_cast<std::size_t>(found - dockDefaults.begin()), Bottom);
}

QStringList standingPanels() {
    return {"outline", "inspector"};
}

void focusInside(QWidget* content) {
    if (content->focusProxy() != nullptr || content->focusPolicy() != Qt::NoFocus) {
        content->setFocus(Qt::ShortcutFocusReason);
        return;
    }
    for (QWidget* child : content->findChildren<QWidget*>()) {
        if ((child->focusPolicy() & Qt::TabFocus) != 0 && child->isVisible() && child->isEnabled()) {
            child->setFocus(Qt::TabFocusReason);
            return;
        }
    }
}

} // namespace

Panels::Panels(QMainWindow& window, QMenu& menu) : QObject(&window), window_(window), menu_(menu) {
    window.setDockOptions({});
    window.setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
    for (std::size_t i = 0; i < sides_.size(); ++i) {
        auto* dock = new PanelDock(dockDefaults[i].name, dockDefaults[i].size, &window);
        sides_[i].dock = dock;
        window.addDockWidget(dockDefaults[i].area, dock);
        dock->hide();
        connect(dock, &PanelDock::tabMenuRequested, this, &Panels::showTabMenu);
        connect(dock, &PanelDock::hideRequested, this, [this, i] {
            sides_[i].wanted = false;
            updateDocks();
        });
    }
}

void Panels::add(const PanelSpec& spec, QWidget* content) {
    const std::size_t side = sideOf(spec.area);
    content->setParent(sides_[side].dock);
    content->hide();
    if (content->accessibleName().isEmpty()) {
        content->setAccessibleName(spec.title);
    }
    QAction* action = menu_.addAction(spec.title, this, [this, id = spec.id] { toggle(id); });
    action->setObjectName("panel-" + spec.id);
    action->setShortcut(spec.shortcut);
    action->setEnabled(available_);
    panels_.push_back({spec, spec.title, content, action, side, static_cast<int>(panels_.size())});
}

Panels::Panel* Panels::find(const QString& id) {
    const auto found =
        std::ranges::find_if(panels_, [&id](const Panel& panel) { return panel.spec.id == id; });
    return found == panels_.end() ? nullptr : &*found;
}

bool Panels::hasTab(const Panel& panel) const {
    return sides_[panel.side].dock->holds(panel.content);
}

void Panels::addTab(Panel& panel) {
    if (!hasTab(panel)) {
        if (panel.spec.id == "problems" && panel.side >= Bottom) {
            panel.side = window_.height() < lowWindow && !panel.wasMoved ? Corner : Bottom;
        }
        sides_[panel.side].dock->addTab(panel.content, panel.title, panel.rank);
    }
}

void Panels::show(const QString& id) {
    if (Panel* panel = find(id)) {
        addTab(*panel);
        sides_[panel->side].dock->setCurrent(panel->content);
        sides_[panel->side].wanted = true;
        updateDocks();
    }
}

void Panels::showAll(const QStringList& ids) {
    for (const QString& id : ids) {
        show(id);
    }
    updateDocks();
}

void Panels::offer(const QString& id) {
    Panel* panel = find(id);
    // A panel that has a tab in a hidden dock was put away by the person, and stays away.
    if (panel == nullptr || hasTab(*panel)) {
        return;
    }
    addTab(*panel);
    if (!sides_[panel->side].wanted && !panel->spec.quiet) {
        show(id);
    }
}

void Panels::close(const Panel& panel) {
    Side& side = sides_[panel.side];
    side.dock->removeTab(panel.content);
    side.wanted = side.wanted && !side.dock->isEmpty();
    updateDocks();
}

void Panels::toggle(const QString& id) {
    const Panel& panel = *find(id);
    if (panel.content->isVisible() && panel.content->isAncestorOf(QApplication::focusWidget())) {
        sides_[panel.side].wanted = false;
        updateDocks();
        window_.centralWidget()->setFocus();
    } else {
        show(id);
        focusInside(panel.content);
    }
}

void Panels::move(Panel& panel, std::size_t side) {
    close(panel);
    panel.side = side;
}

void Panels::setTitle(const QString& id, const QString& title) {
    if (Panel* panel = find(id)) {
        panel->title = title;
        sides_[panel->side].dock->setTabTitle(panel->content, title);
    }
}

void Panels::showTabMenu(QWidget* content, const QPoint& position) {
    Panel& panel = *std::ranges::find(panels_, content, &Panel::content);
    QMenu menu(&window_);
    for (std::size_t side = 0; side < Corner; ++side) {
        if (side != panel.side) {
            menu.addAction(tr(dockDefaults[side].moveText), this, [this, &panel, side] {
                move(panel, side);
                panel.wasMoved = true;
                show(panel.spec.id);
            });
        }
    }
    menu.addSeparator();
    menu.addAction(tr("Close %1").arg(panel.spec.title), this, [this, &panel] { close(panel); });
    menu.exec(position);
}

void Panels::setAvailable(bool available) {
    available_ = available;
    for (const Panel& panel : panels_) {
        panel.action->setEnabled(available);
    }
    updateDocks();
}

void Panels::updateDocks() {
    const bool cornerChanges = std::exchange(cornerShows_, sides_[Corner].wanted) != sides_[Corner].wanted;
    if (cornerChanges && cornerShows_) {
        leftMadeWay_ = sides_[Left].dock->current() == find("outline")->content &&
                       std::exchange(sides_[Left].wanted, false);
        rightWidth_ =
            sides_[Right].dock->isVisible() ? sides_[Right].dock->width() : dockDefaults[Right].size.width();
    } else if (cornerChanges) {
        sides_[Left].wanted = std::exchange(leftMadeWay_, false) || sides_[Left].wanted;
    }
    for (const Side& side : sides_) {
        side.dock->setVisible(available_ && side.wanted);
    }
    if (cornerChanges) {
        followCorner();
    }
}

void Panels::followCorner() {
    const QList<QDockWidget*> column{sides_[Right].dock, sides_[Corner].dock};
    const int width = cornerShows_ ? std::max(rightWidth_, cornerWidth) : rightWidth_;
    window_.resizeDocks(column, {width, width}, Qt::Horizontal);
    window_.resizeDocks(column, {window_.height() / 2, window_.height() * 9 / 20}, Qt::Vertical);
}

void Panels::cycleFocus(QWidget* graph, int step) {
    QList<QWidget*> stops{graph};
    qsizetype at = 0;
    for (const Side& side : sides_) {
        if (side.dock->isVisible()) {
            at = side.dock->isAncestorOf(QApplication::focusWidget()) ? stops.size() : at;
            stops.push_back(side.dock->current());
        }
    }
    QWidget* next = stops[(at + step + stops.size()) % stops.size()];
    next->activateWindow();
    focusInside(next);
}

void Panels::resetLayout() {
    for (Panel& panel : panels_) {
        move(panel, sideOf(panel.spec.area));
        panel.wasMoved = false;
    }
    for (std::size_t i = 0; i < sides_.size(); ++i) {
        const DockDefaults& defaults = dockDefaults[i];
        const bool across = defaults.area != Qt::BottomDockWidgetArea;
        sides_[i].dock->setFloating(false);
        window_.addDockWidget(defaults.area, sides_[i].dock);
        window_.resizeDocks({sides_[i].dock}, {across ? defaults.size.width() : defaults.size.height()},
                            across ? Qt::Horizontal : Qt::Vertical);
    }
    showAll(standingPanels());
}

void Panels::restoreLayout() {
    QSettings stored;
    stored.beginGroup("window");
    if (!window_.restoreState(stored.value("docks").toByteArray(), settings::version)) {
        showAll(standingPanels());
        return;
    }
    window_.addDockWidget(dockDefaults[Corner].area, sides_[Corner].dock);
    for (std::size_t side = 0; side < Corner; ++side) {
        for (const QString& id : stored.value(dockDefaults[side].name).toStringList()) {
            if (Panel* panel = find(id)) {
                move(*panel, side);
            }
        }
    }
    showAll(stored.value("shown").toStringList());
}

void Panels::saveLayout() {
    // The corner borrows its room, and the next start finds the layout as it was without it.
    sides_[Corner].wanted = false;
    updateDocks();
    window_.layout()->activate();
    std::array<QStringList, 3> placed;
    QStringList shown;
    for (const Panel& panel : panels_) {
        const Side& side = sides_[panel.side];
        const std::size_t home = std::min<std::size_t>(panel.side, Bottom);
        placed[home].push_back(panel.spec.id);
        // The others come back when they have something to say about the next model.
        const bool stays = standingPanels().contains(panel.spec.id) || home != sideOf(panel.spec.area);
        if (side.wanted && hasTab(panel) && stays) {
            shown.insert(side.dock->current() == panel.content ? shown.size() : 0, panel.spec.id);
        }
    }
    // A panel that has widened its dock gives the room back when it is covered.
    for (const Panel& panel : panels_) {
        if (standingPanels().contains(panel.spec.id) && hasTab(panel)) {
            sides_[panel.side].dock->setCurrent(panel.content);
        }
    }
    QSettings stored;
    stored.beginGroup("window");
    stored.setValue("docks", window_.saveState(settings::version));
    stored.setValue("shown", shown);
    for (std::size_t side = 0; side < Corner; ++side) {
        stored.setValue(dockDefaults[side].name, placed[side]);
    }
}

} // namespace circlet

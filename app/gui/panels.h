#pragma once

#include "app/gui/workbench.h"

#include <array>
#include <deque>

namespace circlet {

class PanelDock;

/// Which panel is in which of the window's docks, and which of them show. On a low window a bottom dock would
/// leave little of the graph, so there Problems opens in a corner under the right dock, and the outline makes
/// way.
class Panels : public QObject {
    Q_OBJECT

public:
    /// Each panel gets an entry in `menu`.
    Panels(QMainWindow& window, QMenu& menu);

    void add(const PanelSpec& spec, QWidget* content);
    void show(const QString& id);
    void offer(const QString& id);
    void setTitle(const QString& id, const QString& title);
    /// No dock shows on the start screen.
    void setAvailable(bool available);
    /// Moves the focus to the next or the previous of the graph and the docks.
    void cycleFocus(QWidget* graph, int step);

    /// Call these two once all panels have been added.
    void resetLayout();
    void restoreLayout();
    void saveLayout();

private:
    struct Panel {
        PanelSpec spec;
        QString title;
        QWidget* content = nullptr;
        QAction* action = nullptr;
        std::size_t side = 0;
        int rank = 0;
        /// The person has chosen its side.
        bool wasMoved = false;
    };
    struct Side {
        PanelDock* dock = nullptr;
        bool wanted = false;
    };

    Panel* find(const QString& id);
    bool hasTab(const Panel& panel) const;
    void addTab(Panel& panel);
    void showAll(const QStringList& ids);
    void close(const Panel& panel);
    void toggle(const QString& id);
    void move(Panel& panel, std::size_t side);
    void showTabMenu(QWidget* content, const QPoint& position);
    void updateDocks();
    void followCorner();

    QMainWindow& window_;
    QMenu& menu_;
    std::deque<Panel> panels_;
    std::array<Side, 4> sides_;
    bool cornerShows_ = false;
    bool leftMadeWay_ = false;
    /// That of the right dock before the corner widened it.
    int rightWidth_ = 0;
    bool available_ = false;
};

} // namespace circlet

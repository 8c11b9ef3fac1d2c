#pragma once

#include <QDockWidget>

class QStackedWidget;
class QTabBar;

namespace circlet {

/// A dock that holds panels, with their tabs for its title bar.
class PanelDock : public QDockWidget {
    Q_OBJECT

public:
    PanelDock(const QString& name, QSize preferredSize, QWidget* parent);

    /// Tabs are kept in the order of `rank`.
    void addTab(QWidget* content, const QString& title, int rank);
    /// The content stays a hidden child of the dock.
    void removeTab(QWidget* content);
    void setTabTitle(QWidget* content, const QString& title);
    void setCurrent(QWidget* content);
    QWidget* current() const;
    bool holds(QWidget* content) const;
    bool isEmpty() const;

signals:
    /// The person asks for the dock to go away.
    void hideRequested();
    void tabMenuRequested(QWidget* content, const QPoint& globalPosition);

protected:
    void closeEvent(QCloseEvent* event) override;

private:
    QTabBar* tabs_;
    QStackedWidget* pages_;
};

} // namespace circlet

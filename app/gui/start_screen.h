#pragma once

#include <QFrame>

class QBoxLayout;

namespace circlet {

/// What the window shows while no model is open.
class StartScreen : public QFrame {
    Q_OBJECT

public:
    explicit StartScreen(QWidget* parent = nullptr);

signals:
    /// By the id of an action.
    void actionChosen(const QString& id);
    void fileChosen(const QString& path);

protected:
    void showEvent(QShowEvent* event) override;

private:
    QBoxLayout* makeHeading();
    QBoxLayout* makeOpenRow();
    QWidget* makeTile(const QString& action, const QIcon& icon, const QString& title, const QString& text);
    void listRecentFiles();

    QWidget* recent_ = nullptr;
    QBoxLayout* column_;
};

} // namespace circlet

#pragma once

#include <QStackedWidget>

class QLabel;
class QPushButton;

namespace circlet {

/// Shows a panel's content or, while there is none, says what would fill it.
class EmptyState : public QStackedWidget {
    Q_OBJECT

public:
    /// Takes `content`, and starts out showing it. `icon` is a name for `theme::icon`.
    EmptyState(QWidget* content, const QString& icon, QWidget* parent = nullptr);

    /// Both are plain text. With a `button` text, there is a button that emits `triggered`.
    void showMessage(const QString& title, const QString& hint = {}, const QString& button = {});
    void showContent();
    /// The title that is shown; empty while the content is.
    QString message() const;

signals:
    void triggered();

private:
    QLabel* title_;
    QLabel* hint_;
    QPushButton* button_;
};

} // namespace circlet

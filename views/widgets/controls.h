// Small widgets that many views need.
#pragma once

#include "views/theme.h"

#include <QWidget>

class QBoxLayout;
class QFrame;
class QToolButton;

namespace circlet {

/// An icon that follows the theme and the screen's scale, as a pixmap in a label does not.
class IconView : public QWidget {
public:
    explicit IconView(QIcon icon = {}, int side = 16, QWidget* parent = nullptr);

    void setIcon(const QIcon& icon);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QIcon icon_;
};

QIcon toneIcon(Tone tone);
/// The role of a QFrame that is filled with the tone's colour.
const char* toneRole(Tone tone);

/// A button with only an icon. `name` is its tooltip and its accessible name.
QToolButton* iconButton(const QString& icon, const QString& name, QWidget* parent = nullptr);
/// `role` is one of those of `theme::setRole`.
QFrame* frameWithRole(const char* role, QWidget* parent = nullptr);

/// Without a parent, they are for nesting.
QBoxLayout* rowLayout(QWidget* parent, const QMargins& margins = {}, int spacing = 0);
QBoxLayout* columnLayout(QWidget* parent, const QMargins& margins = {}, int spacing = 0);

/// A panel's row of controls, with `padding` above and below. `wide` is the one that takes the room that is
/// left; a null among the controls is a gap that does so.
QFrame* controlBar(int padding, std::initializer_list<QWidget*> controls, const QWidget* wide = nullptr);

} // namespace circlet

#pragma once

#include <QString>

#include <functional>

class QMenu;
class QPushButton;

namespace circlet {

/// A button whose menu is filled afresh each time it opens.
QPushButton* menuButton(const QString& text, const std::function<void(QMenu& menu)>& fill);

} // namespace circlet

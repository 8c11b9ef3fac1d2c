#include "views/widgets/menu_button.h"

#include <QMenu>
#include <QPushButton>

namespace circlet {

QPushButton* menuButton(const QString& text, const std::function<void(QMenu& menu)>& fill) {
    auto* button = new QPushButton(text);
    auto* menu = new QMenu(button);
    button->setMenu(menu);
    QObject::connect(menu, &QMenu::aboutToShow, menu, [menu, fill] {
        qDeleteAll(menu->findChildren<QMenu*>(Qt::FindDirectChildrenOnly));
        menu->clear();
        fill(*menu);
    });
    return button;
}

} // namespace circlet

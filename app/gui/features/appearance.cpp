#include "app/gui/settings.h"
#include "app/gui/workbench.h"

#include <QActionGroup>
#include <QMenu>

namespace circlet {
namespace {

void installAppearance(Workbench& workbench) {
    QMenu* menu = workbench.menu(Menu::View)->addMenu(QObject::tr("&Theme"));
    auto* group = new QActionGroup(menu);
    const std::initializer_list<std::pair<QString, QString>> themes{
        {"system", QObject::tr("As the &Desktop")},
        {"light", QObject::tr("&Light")},
        {"dark", QObject::tr("Dar&k")}};
    for (const auto& [name, text] : themes) {
        QAction* action = menu->addAction(text, [chosen = name] {
            settings::setThemeName(chosen);
            Theme::instance().apply(settings::themeMode(chosen));
        });
        action->setObjectName("theme-" + name);
        action->setCheckable(true);
        action->setChecked(name == settings::themeName());
        group->addAction(action);
    }
}

const Feature appearanceFeature(Feature::Appearance, installAppearance);

} // namespace
} // namespace circlet

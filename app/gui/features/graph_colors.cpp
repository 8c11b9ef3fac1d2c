// View › Colour By, and the key to the colours.
#include "app/gui/workbench.h"
#include "core/reports/colorings.h"
#include "views/canvas/color_key.h"
#include "views/canvas/graph_view.h"
#include "views/canvas/parts.h"
#include "views/document.h"
#include "views/text.h"

#include <QLineEdit>
#include <QMainWindow>
#include <QMenu>

namespace circlet {
namespace {

class ColorActions : public QObject {
public:
    explicit ColorActions(Workbench& workbench)
        : QObject(workbench.window()), workbench_(workbench),
          menu_(workbench.menu(Menu::View)->addMenu(tr("Colour B&y"))) {
        add("usual-colors", tr("Usual Colours"), {}, &Presentation::clearColoring);
        menu_->addSeparator();
        for (const ColoringKind& kind : coloringKinds()) {
            const QString name = displayText(kind.name);
            add("color-by-" + name, displayText(kind.title), name,
                [&kind](Presentation& presentation) { presentation.colorBy(kind); });
        }
        workbench.addAction({"show-float-parts", tr("Show the Float &Parts"), Menu::View}, [&workbench] {
            if (workbench.graphView()->parts().scene() != nullptr) {
                workbench.graphView()->parts().showFloatParts();
            }
        });
        connect(&workbench, &Workbench::currentDocumentChanged, this, &ColorActions::showState);
        connect(&workbench, &Workbench::documentOpened, this, &ColorActions::follow);
        showState();
    }

private:
    void add(const QString& id, const QString& text, const QString& coloringId,
             const std::function<void(Presentation&)>& choose) {
        QAction* action = workbench_.addAction({.id = id, .text = text, .submenu = menu_}, [this, choose] {
            choose(Presentation::of(*workbench_.document()));
        });
        action->setCheckable(true);
        action->setData(coloringId);
    }

    void follow(Document* document) {
        Presentation& presentation = Presentation::of(*document);
        connect(&presentation, &Presentation::coloringChanged, this, &ColorActions::showState);
        const auto* search = workbench_.window()->findChild<QLineEdit*>("search");
        connect(search, &QLineEdit::textChanged, &presentation, &Presentation::setQuery);
        presentation.setQuery(search->text());
    }

    void showState() {
        Document* document = workbench_.document();
        const QString shown = document == nullptr ? QString() : Presentation::of(*document).coloringId();
        for (QAction* action : menu_->actions()) {
            action->setChecked(action->data().toString() == shown);
        }
    }

    Workbench& workbench_;
    QMenu* menu_;
};

void installGraphColors(Workbench& workbench) {
    new ColorActions(workbench);
}

void installColorKey(Workbench& workbench) {
    const auto show = [&workbench] {
        auto* key = workbench.window()->findChild<canvas::ColorKey*>();
        key = key != nullptr ? key : new canvas::ColorKey(workbench.window());
        key->show();
        key->raise();
    };
    workbench.addAction(
        {"colour-key", QObject::tr("&Colour Key"), Menu::Help, {}, "palette", ActionSpec::Needs::Nothing},
        show);
}

const Feature graphColorsFeature(Feature::Graph + 3, installGraphColors);
const Feature colorKeyFeature(Feature::Help - 3, installColorKey);

} // namespace
} // namespace circlet

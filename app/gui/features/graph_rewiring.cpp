// Reconnects the input whose handle was dragged, and says so with a way back: a drag is easily a slip.
#include "app/gui/surgery/edit_actions.h"
#include "core/scene/names.h"
#include "views/canvas/graph_view.h"
#include "views/text.h"

#include <QUndoStack>

namespace circlet::surgery {
namespace {

const char* const rewiredBanner = "rewired";

class Rewiring : public QObject {
public:
    Rewiring(Workbench& workbench, Document& document)
        : QObject(&document), workbench_(workbench), document_(document) {
        connect(workbench.graphViewOf(&document), &GraphView::reconnectRequested, this, &Rewiring::reconnect);
        connect(&document, &Document::modelChanged, this, &Rewiring::announce);
    }

private:
    void reconnect(OpId op, int slot, TensorId tensor) {
        asked_ = {{op, slot}, tensor};
        runEdit(workbench_, document_,
                fmt::format("connect {} {}", inputName(document_.model(), {op, slot}),
                            argumentOf(document_, {tensor})));
    }

    /// After any other change the banner goes, since its button would undo something else.
    void announce() {
        if (std::exchange(announced_, false)) {
            workbench_.closeBanner(rewiredBanner);
        }
        const Model& model = document_.model();
        const auto [input, tensor] = std::exchange(asked_, {});
        if (!model.contains(input.op) || model.op(input.op).input(input.slot) != tensor) {
            return;
        }
        const std::string text = fmt::format(
            "Input {} of {} {} now reads {} {}.", input.slot, scene::operatorTitle(model, input.op),
            circlet::objectName(model, Object::of(input.op)), circlet::objectName(model, Object::of(tensor)),
            scene::tellingName(scene::publicName(model, tensor)));
        announced_ = true;
        workbench_.showBanner({.id = rewiredBanner,
                               .text = displayText(text),
                               .buttons = {{Text::tr("Undo"), [this] { document_.undoStack()->undo(); }}},
                               .document = &document_});
    }

    Workbench& workbench_;
    Document& document_;
    std::pair<Use, TensorId> asked_;
    bool announced_ = false;
};

void installRewiring(Workbench& workbench) {
    QObject::connect(&workbench, &Workbench::documentOpened, &workbench,
                     [&workbench](Document* document) { new Rewiring(workbench, *document); });
}

const Feature rewiringFeature(Feature::Graph + 4, installRewiring);

} // namespace
} // namespace circlet::surgery

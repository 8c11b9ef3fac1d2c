// The actions that move about the graph, fold it and select in it.
#include "app/gui/workbench.h"
#include "views/canvas/graph_view.h"
#include "views/canvas/parts.h"
#include "views/document.h"
#include "views/text.h"

#include <QActionGroup>
#include <QApplication>
#include <QClipboard>
#include <QMainWindow>
#include <QMenu>

namespace circlet {
namespace {

using canvas::Parts;

void fitSelection(Parts& parts) {
    std::optional<scene::Rect> bounds;
    for (const Object& object : parts.document.selection()) {
        if (const int node = parts.scene()->nodeOf(object); node >= 0) {
            bounds = bounds.value_or(parts.scene()->rectOf(node)).united(parts.scene()->rectOf(node));
        }
    }
    parts.camera.fit(bounds.value_or(parts.scene()->geometry->bounds));
}

void selectAllShown(Parts& parts) {
    std::vector<Object> objects;
    for (int node = 0; node < parts.scene()->nodeCount(); ++node) {
        if (!parts.scene()->node(node).isTerminal()) {
            std::ranges::copy(parts.scene()->objectsOf(node), std::back_inserter(objects));
        }
    }
    parts.document.select(std::move(objects));
}

/// Whole, however little of them the cards show.
void copyNames(Parts& parts) {
    const Model& model = parts.document.model();
    QStringList names;
    for (const Object& object : parts.document.selection()) {
        if (object.op.valid() || object.tensor.valid()) {
            names.push_back(
                wholeText(object.op.valid() ? model.name(object.op) : model.tensor(object.tensor).name));
        }
    }
    if (!names.isEmpty()) {
        QApplication::clipboard()->setText(names.join('\n'));
    }
}

void enterCurrent(Parts& parts) {
    if (const int node = parts.navigator.currentNode(); node >= 0) {
        parts.navigator.enter(node);
    }
}

class GraphActions : public QObject {
public:
    explicit GraphActions(Workbench& workbench) : QObject(workbench.window()), workbench_(workbench) {
        addZoomActions();
        addTravelActions();
        addGroupActions();
        addOnCanvas({"select-all", tr("Select &All Operators"), Menu::Edit, QKeySequence("Ctrl+A")},
                    selectAllShown);
        copyNames_ = addOnCanvas({"copy-names", tr("Copy &Name"), Menu::Edit, QKeySequence("Ctrl+Shift+C")},
                                 copyNames);
        connect(&workbench, &Workbench::contextMenuOpening, this, &GraphActions::fillContextMenu);
        connect(&workbench, &Workbench::currentDocumentChanged, this, &GraphActions::showState);
        connect(&workbench, &Workbench::documentOpened, this, [this](const Document* document) {
            const Parts& parts = workbench_.graphViewOf(document)->parts();
            connect(&parts.trail, &canvas::Trail::changed, this, &GraphActions::showState);
            connect(&parts.source, &canvas::SceneSource::sceneChanged, this, &GraphActions::showState);
        });
        showState();
    }

private:
    /// The action does nothing until there is a scene.
    QAction* add(const ActionSpec& spec, const std::function<void(Parts&)>& run) {
        return workbench_.addAction(spec, [this, run] {
            if (const GraphView* view = workbench_.graphView();
                view != nullptr && view->parts().scene() != nullptr) {
                run(view->parts());
            }
        });
    }

    QAction* addOnCanvas(ActionSpec spec, const std::function<void(Parts&)>& run) {
        spec.onCanvas = true;
        return add(spec, run);
    }

    void addZoomActions() {
        QAction* in = addOnCanvas({"zoom-in", tr("Zoom &In"), Menu::View, {}, "zoom-in"},
                                  [](Parts& p) { p.camera.zoomIn(); });
        in->setShortcuts({QKeySequence("Shift+Up"), QKeySequence("Ctrl++"), QKeySequence("Ctrl+=")});
        QAction* out = addOnCanvas({"zoom-out", tr("&Zoom Out"), Menu::View, {}, "zoom-out"},
                                   [](Parts& p) { p.camera.zoomOut(); });
        out->setShortcuts({QKeySequence("Shift+Down"), QKeySequence("Ctrl+-")});
        add({"actual-size", tr("&Actual Size"), Menu::View, QKeySequence("Ctrl+0")},
            [](Parts& p) { p.camera.resetZoom(); });
        fit_ = addOnCanvas({"fit", tr("&Fit the Graph"), Menu::View, QKeySequence("Space"), "fit"},
                           [](Parts& p) { p.camera.fitAll(); });
        addOnCanvas({"fit-selection", tr("Fit the Se&lection"), Menu::View, QKeySequence("Shift+Space")},
                    fitSelection);
        neighbourhood_ =
            addOnCanvas({"neighbourhood", tr("Only the Neigh&bourhood"), Menu::View, QKeySequence("N")},
                        [this](Parts& p) {
                            showState();
                            p.navigator.showNeighbourhood(p.source.only().empty());
                        });
        neighbourhood_->setCheckable(true);
    }

    void addTravelActions() {
        using Needs = ActionSpec::Needs;
        back_ = add({"back", tr("&Back"), Menu::Go, QKeySequence("Alt+Left"), "back", Needs::Nothing},
                    [](Parts& p) { p.trail.goBack(); });
        forward_ =
            add({"forward", tr("For&ward"), Menu::Go, QKeySequence("Alt+Right"), "forward", Needs::Nothing},
                [](Parts& p) { p.trail.goForward(); });
        addOnCanvas({"go-to-inputs", tr("&Inputs"), Menu::Go, QKeySequence("Home"), "input"},
                    [](Parts& p) { p.navigator.goToStart(); });
        addOnCanvas({"go-to-outputs", tr("&Outputs"), Menu::Go, QKeySequence("End"), "output"},
                    [](Parts& p) { p.navigator.goToEnd(); });
        enter_ = addOnCanvas({"enter", tr("Open the G&roup or Body"), Menu::Go}, enterCurrent);
        enter_->setShortcuts({QKeySequence("Return"), QKeySequence("Enter")});
        leave_ = addOnCanvas({"leave", tr("C&lose the Group or Body"), Menu::Go, QKeySequence("Alt+Up")},
                             [](Parts& p) { p.navigator.leave(); });
    }

    void addGroupActions() {
        groupsMenu_ = workbench_.menu(Menu::View)->addMenu(tr("&Groups"));
        groupings_ = new QActionGroup(this);
        // In the order of `scene::Grouping`.
        for (const ActionSpec& spec :
             {ActionSpec{"group-none", tr("&No Groups"), Menu::View},
              ActionSpec{"group-automatic", tr("Group &Large Graphs"), Menu::View},
              ActionSpec{"group-names", tr("Group by Name &Scope"), Menu::View},
              ActionSpec{"group-blocks", tr("Group Repeated &Blocks"), Menu::View}}) {
            const auto grouping = static_cast<scene::Grouping>(groupings_->actions().size());
            QAction* action =
                addToGroups(spec, [grouping](Parts& p) { p.presentation.setGrouping(grouping); });
            groupings_->addAction(action)->setCheckable(true);
        }
        groupsMenu_->addSeparator();
        addToGroups({"open-all-groups", tr("&Open All Groups"), Menu::View, QKeySequence("Ctrl+Shift+Down")},
                    [](Parts& p) { p.navigator.setAllGroupsOpen(true); });
        addToGroups({"close-all-groups", tr("&Close All Groups"), Menu::View, QKeySequence("Ctrl+Shift+Up")},
                    [](Parts& p) { p.navigator.setAllGroupsOpen(false); });
    }

    QAction* addToGroups(ActionSpec spec, const std::function<void(Parts&)>& run) {
        spec.submenu = groupsMenu_;
        return addOnCanvas(std::move(spec), run);
    }

    void showState() {
        const Parts* parts = workbench_.graphView() == nullptr ? nullptr : &workbench_.graphView()->parts();
        back_->setEnabled(parts != nullptr && parts->trail.canGoBack());
        forward_->setEnabled(parts != nullptr && parts->trail.canGoForward());
        neighbourhood_->setChecked(parts != nullptr && !parts->source.only().empty());
        const scene::Grouping grouping =
            parts == nullptr ? scene::Grouping::Automatic : parts->presentation.grouping();
        groupings_->actions().at(static_cast<int>(grouping))->setChecked(true);
    }

    void fillContextMenu(QMenu* menu) const {
        const Parts& parts = workbench_.graphView()->parts();
        const int node = parts.navigator.currentNode();
        if (node < 0) {
            menu->addAction(fit_);
            menu->addMenu(groupsMenu_);
            return;
        }
        const std::vector<scene::Row>& rows = parts.scene()->card(node).rows;
        if (parts.scene()->node(node).group >= 0 ||
            std::ranges::count(rows, scene::Row::Kind::Call, &scene::Row::kind) > 0) {
            menu->addAction(enter_);
        }
        if (parts.scene()->node(node).parent >= 0) {
            menu->addAction(leave_);
        }
        menu->addActions({copyNames_, workbench_.action("highlight-upstream"),
                          workbench_.action("highlight-downstream"), neighbourhood_});
    }

    Workbench& workbench_;
    QMenu* groupsMenu_ = nullptr;
    QActionGroup* groupings_ = nullptr;
    QAction* fit_ = nullptr;
    QAction* neighbourhood_ = nullptr;
    QAction* back_ = nullptr;
    QAction* forward_ = nullptr;
    QAction* enter_ = nullptr;
    QAction* leave_ = nullptr;
    QAction* copyNames_ = nullptr;
};

void installGraph(Workbench& workbench) {
    new GraphActions(workbench);
}

const Feature graphFeature(Feature::Graph, installGraph);

} // namespace
} // namespace circlet

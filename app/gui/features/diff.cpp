#include "app/gui/document_pages.h"
#include "views/diff/diff_panel.h"
#include "views/document.h"

#include <QMenu>

namespace circlet {
namespace {

const char* const diffPanelId = "diff";

DiffPanel* makeDiffPanel(Workbench& workbench, GraphView& graph) {
    auto* panel = new DiffPanel(graph, [&workbench](const QString& title, const QString& filter) {
        return workbench.askOpenPath(title, filter);
    });
    QObject::connect(panel, &DiffPanel::noted, &workbench, &Workbench::showStatus);
    return panel;
}

/// An edited model has its own file to differ from; any other needs a second one.
void showDifferences(Workbench& workbench) {
    const Document& document = *workbench.document();
    if (document.model().isSameValue(document.openedModel())) {
        workbench.trigger("compare");
    } else {
        workbench.showPanel(diffPanelId);
    }
}

void installDiff(Workbench& workbench) {
    auto* pages = new DocumentPages(
        workbench, [&workbench](GraphView& graph) { return makeDiffPanel(workbench, graph); });
    workbench.addPanel(
        {diffPanelId, QObject::tr("Compare"), Qt::BottomDockWidgetArea, QKeySequence("Ctrl+8")}, pages);
    const auto add = [&workbench, pages](const ActionSpec& spec, void (DiffPanel::*act)()) {
        workbench.addAction(spec, [&workbench, pages, act] {
            workbench.showPanel(diffPanelId);
            (static_cast<DiffPanel*>(pages->currentPage())->*act)();
        });
    };
    QMenu* menu = workbench.menu(Menu::Model)->addMenu(theme::icon("compare"), QObject::tr("&Compare"));
    workbench.addAction({.id = "show-diff",
                         .text = QObject::tr("&Compare"),
                         .icon = "compare",
                         .inToolBar = true,
                         .submenu = menu},
                        [&workbench] { showDifferences(workbench); });
    add({.id = "compare", .text = QObject::tr("Compare &with Another File…"), .submenu = menu},
        &DiffPanel::compareWithFile);
    add({.id = "show-changes", .text = QObject::tr("Changes Since the File Was &Opened"), .submenu = menu},
        &DiffPanel::compareWithOpened);
    add({.id = "compare-values", .text = QObject::tr("Compare &Values"), .submenu = menu},
        &DiffPanel::compareValues);
    add({.id = "first-divergence", .text = QObject::tr("First &Divergence"), .menu = Menu::Go},
        &DiffPanel::goToFirstDivergence);
}

const Feature diffFeature(Feature::Diff, installDiff);

} // namespace
} // namespace circlet

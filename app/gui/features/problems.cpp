#include "app/gui/workbench.h"
#include "views/problems/problems_panel.h"

#include <QAction>
#include <QLocale>

namespace circlet {
namespace {

const char* const problemsId = "problems";

/// Warnings alone do not open the panel: the graph gets the room.
void announceProblems(Workbench& workbench) {
    const Document* document = workbench.document();
    const bool isKnown = document != nullptr && document->verification() != nullptr;
    const ProblemCounts counts = isKnown ? document->verification()->counts() : ProblemCounts();
    const qulonglong count = counts.errors + counts.warnings;
    workbench.setPanelTitle(
        problemsId, count == 0 ? QObject::tr("Problems")
                               : QObject::tr("Problems (%1)").arg(QLocale(QLocale::English).toString(count)));
    if (counts.errors > 0) {
        workbench.offerPanel(problemsId);
    }
}

void addProblemActions(Workbench& workbench, ProblemsPanel* panel) {
    const auto add = [&workbench](const ActionSpec& spec, const std::function<void()>& run) {
        workbench.addAction(spec, [&workbench, run] {
            workbench.showPanel(problemsId);
            run();
        });
    };
    add({"next-problem", QObject::tr("Next &Problem"), Menu::Go, QKeySequence("F8")},
        [panel] { panel->step(true); });
    add({"previous-problem", QObject::tr("Pre&vious Problem"), Menu::Go, QKeySequence("Shift+F8")},
        [panel] { panel->step(false); });
    add({"fix-all", QObject::tr("&Fix All Safely"), Menu::Model, {}, "fix"}, [panel] { panel->fixAll(); });
    add({"fix-choose", QObject::tr("Fix and C&hoose"), Menu::Model, {}, "fix"},
        [panel] { panel->fixAndChoose(); });
    add({"check-weights", QObject::tr("Check &Weights"), Menu::Model}, [panel] { panel->checkWeights(); });
}

/// The action belongs to a feature of its own, and takes the problem as its data.
void addExtraction(Workbench& workbench, ProblemsPanel* panel, const QString& id, const QString& text) {
    panel->addRowAction(text, [&workbench, id](std::size_t problem) {
        if (QAction* action = workbench.action(id)) {
            action->setData(static_cast<qulonglong>(problem));
            action->trigger();
        }
    });
}

void installProblems(Workbench& workbench) {
    auto* panel = workbench.addDocumentPanel<ProblemsPanel>(
        {problemsId, QObject::tr("Problems"), Qt::BottomDockWidgetArea, QKeySequence("Ctrl+3")});
    addProblemActions(workbench, panel);
    addExtraction(workbench, panel, "extract-problem", QObject::tr("Save the Smallest Model That Shows It…"));
    addExtraction(workbench, panel, "extract-problem-stripped", QObject::tr("Save It Without Weights…"));
    const auto announce = [&workbench] { announceProblems(workbench); };
    QObject::connect(panel, &ProblemsPanel::noted, &workbench, &Workbench::showStatus);
    QObject::connect(&workbench, &Workbench::currentDocumentChanged, panel, announce);
    QObject::connect(&workbench, &Workbench::documentOpened, panel, [panel, announce](Document* document) {
        QObject::connect(document, &Document::verified, panel, announce);
    });
}

const Feature problemsFeature(Feature::Problems, installProblems);

} // namespace
} // namespace circlet

// Opens a part of a model in a tab of its own, or saves the smallest one that shows a problem.
#include "app/gui/surgery/prompts.h"
#include "app/gui/surgery/recovery_keeper.h"
#include "core/base/text.h"
#include "core/edit/extract.h"
#include "core/formats/model_file.h"
#include "core/verify/minimal_model.h"
#include "core/verify/verify.h"
#include "views/text.h"

#include <QAction>
#include <QFileInfo>

namespace circlet::surgery {
namespace {

/// The new tab takes the history along, so that its script begins at the whole model's file.
void openPart(Workbench& workbench, const Document& document, Job& job, const std::string& arguments) {
    const QString title = Text::tr("Part of %1").arg(QFileInfo(document.title()).completeBaseName());
    const auto work = [lineage = document.lineage(), arguments](const Progress& progress) mutable {
        const EditResult part =
            applyScript(lineage.model(), "extract " + arguments, {.source = "", .progress = progress});
        lineage.steps.push_back({printable(part.label), part.model, part.script});
        return lineage;
    };
    job.start(Text::tr("Extracting"), work, [&workbench, title](const Lineage& lineage) {
        workbench.openModel(lineage.model(), title)->findChild<RecoveryKeeper*>()->setOrigin(lineage);
    });
}

/// Of the selected tensors, those that are computed from another one are the ends and the rest the starts.
std::string betweenSelected(const Document& document) {
    const std::vector<TensorId> selected = selectedResults(document);
    const std::unordered_set<TensorId> downstream = tensorsComputedFrom(document.model(), selected);
    std::vector<TensorId> from;
    std::vector<TensorId> to;
    for (const TensorId id : selected) {
        (downstream.contains(id) ? to : from).push_back(id);
    }
    return "from " + argumentOf(document, from) + (to.empty() ? "" : " to " + argumentOf(document, to));
}

/// The one that the action's data gives by its place in the list, or else the first at the selection, or
/// else the first of all.
const Diagnostic& chosenProblem(const Document& document, QAction& action) {
    const std::vector<Diagnostic>& problems = document.verification()->diagnostics();
    const QVariant given = action.data();
    action.setData({});
    if (given.isValid() && given.toULongLong() < problems.size()) {
        return problems[given.toULongLong()];
    }
    const auto found = std::ranges::find(problems, document.current(),
                                         [](const Diagnostic& each) { return each.place.object(); });
    return found != problems.end() ? *found : problems.front();
}

void saveSmallest(Workbench& workbench, Document& document, Job& job, const Diagnostic& chosen,
                  bool withWeights) {
    const auto reduce = [model = document.model(), problem = chosen, target = document.target(),
                         withWeights](const Progress& progress) {
        return smallestModelShowing(model, problem, target, withWeights, progress);
    };
    const QString code = displayText(chosen.code);
    const QString ending = document.model().format() == Format::Circle ? ".circle" : ".tflite";
    const QString path = workbench.askSavePath(Text::tr("Save the Smallest Model That Shows %1").arg(code),
                                               code + ending, Text::tr("Models (*%1)").arg(ending));
    const auto work = [reduce, path](const Progress& progress) {
        const Model smallest = reduce(progress);
        saveModel(smallest, toPath(path), {.progress = progress});
        return counted(static_cast<std::int64_t>(smallest.operatorCount()), "operator");
    };
    const auto done = [&workbench, path, code](const std::string& size) {
        workbench.showBanner(
            {.id = "extract",
             .tone = Tone::Success,
             .text = Text::tr("Saved a model of %1 that shows %2.").arg(displayText(size), code),
             .buttons = {{Text::tr("Open It"), [&workbench, path] { workbench.openFile(path); }}}});
    };
    if (!path.isEmpty()) {
        job.start(Text::tr("Finding the smallest model"), work, done);
    }
}

void addProblemAction(EditActions& actions, Job& job, const QString& id, const QString& text,
                      bool withWeights) {
    const auto hasProblems = [](const Document& document) {
        return document.isVerified() && !document.verification()->diagnostics().empty();
    };
    actions.add({.id = id, .text = text}, hasProblems,
                [&job, id, withWeights](Workbench& workbench, Document& document) {
                    saveSmallest(workbench, document, job, chosenProblem(document, *workbench.action(id)),
                                 withWeights);
                });
}

bool hasTensors(const Document& document) {
    return std::ranges::any_of(document.selection(), [&document](const Object& object) {
        return object.op.valid()
                   ? std::ranges::any_of(document.model().op(object.op).outputs, &TensorId::valid)
                   : object.tensor.valid();
    });
}

void installExtraction(Workbench& workbench) {
    auto& actions = *new EditActions(workbench, Text::tr("E&xtract"));
    auto* job = new Job(&actions);
    actions.add({.id = "extract-selection", .text = Text::tr("Extract the &Selected Operators")},
                hasOperators, [job](Workbench& bench, Document& document) {
                    openPart(bench, document, *job, argumentOf(document, document.selectedOperators()));
                });
    actions.add({.id = "extract-up-to", .text = Text::tr("Extract Everything &up to Here")}, hasTensors,
                [job](Workbench& bench, Document& document) {
                    openPart(bench, document, *job, "to " + argumentOf(document, selectedResults(document)));
                });
    actions.add({.id = "extract-from", .text = Text::tr("Extract &from Here On, or Between the Selected")},
                hasTensors, [job](Workbench& bench, Document& document) {
                    openPart(bench, document, *job, betweenSelected(document));
                });
    addProblemAction(actions, *job, "extract-problem",
                     Text::tr("Save the Smallest Model That Shows the &Problem…"), true);
    addProblemAction(actions, *job, "extract-problem-stripped",
                     Text::tr("Save the Smallest Model &Without Weights…"), false);
}

const Feature extractionFeature(Feature::Surgery + 3, installExtraction);

} // namespace
} // namespace circlet::surgery

// Exports the history as an edit script, runs one, and takes a single line of one.
#include "app/gui/surgery/folders.h"
#include "app/gui/surgery/prompts.h"
#include "core/base/atomic_file.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/edit/call.h"
#include "core/recipes/script_files.h"
#include "views/text.h"

#include <QFileInfo>
#include <QPointer>

namespace circlet::surgery {
namespace {

QString scriptFilter() {
    return Text::tr("Edit scripts (*.circlet);;All files (*)");
}

/// Clips and recovered files are ours and will not stay, so the script gets copies of them.
void writeScript(const std::vector<HistoryStep>& steps, const QString& path) {
    std::vector<std::string> lines;
    std::vector<std::string> ownFiles;
    for (const HistoryStep& step : steps) {
        lines.insert(lines.end(), step.script.begin(), step.script.end());
        std::ranges::copy_if(step.files, std::back_inserter(ownFiles), [](const std::string& file) {
            return file.starts_with(toPath(clipFolder())) || file.starts_with(toPath(recoveryFolder()));
        });
    }
    const QFileInfo file(path);
    writeFile(toPath(path), scriptText(bundleFiles(lines, ownFiles, toPath(file.absolutePath()),
                                                   toPath(file.completeBaseName() + ".files"))));
}

void exportSteps(Workbench& workbench, Job& job, const QString& title,
                 const std::vector<HistoryStep>& steps) {
    const QString path = workbench.askSavePath(
        Text::tr("Export Edit Script"), QFileInfo(title).completeBaseName() + ".circlet", scriptFilter());
    const QString summary = Text::tr("Exported %1").arg(displayText(counted(std::ssize(steps), "edit")));
    if (!path.isEmpty()) {
        job.start(
            Text::tr("Exporting the script"), [steps, path](const Progress&) { writeScript(steps, path); },
            [&workbench, summary] { workbench.showStatus(summary); });
    }
}

void exportHistory(Workbench& workbench, Document& document, Job& job) {
    std::vector<HistoryStep> steps = document.history();
    steps.resize(static_cast<std::size_t>(document.stepsDone()));
    const auto gap = std::find_if(steps.rbegin(), steps.rend(),
                                  [](const HistoryStep& step) { return step.script.empty(); });
    if (gap == steps.rend()) {
        exportSteps(workbench, job, document.title(), steps);
        return;
    }
    Banner banner{.id = "script",
                  .tone = Tone::Warning,
                  .text = Text::tr("\"%1\" is not an edit that a script can repeat.").arg(gap->label),
                  .document = &document};
    if (const std::vector<HistoryStep> later(gap.base(), steps.end()); !later.empty()) {
        banner.buttons = {
            {Text::tr("Export the Edits After It…"), [&workbench, &job, later, title = document.title()] {
                 exportSteps(workbench, job, title, later);
             }}};
    }
    workbench.showBanner(banner);
}

void replayScript(Workbench& workbench, Document& document, Job& job) {
    const QFileInfo file(workbench.askOpenPath(Text::tr("Run Edit Script"), scriptFilter()));
    if (file.filePath().isEmpty()) {
        return;
    }
    const auto work = [model = document.model(), follow = document.shapesFollow(),
                       file](const Progress& progress) {
        return applyScript(model, readFile(toPath(file.filePath())),
                           {follow, toPath(file.fileName()), toPath(file.absolutePath()), progress});
    };
    const auto done = [&workbench, open = QPointer(&document), base = document.model(),
                       name = displayText(toPath(file.fileName()))](const EditResult& result) {
        if (open.isNull() || !open->model().isSameValue(base)) {
            workbench.showError(Text::tr("The model changed while %1 ran, so it was not applied.").arg(name));
            return;
        }
        open->push(
            {Text::tr("Run %1").arg(name), result.model, result.script, result.files, result.assumptions});
        workbench.showStatus(result.changes.empty() ? Text::tr("%1 changes nothing").arg(name)
                                                    : Text::tr("Made %1").arg(displayText(
                                                          counted(std::ssize(result.script), "edit"))));
    };
    job.start(Text::tr("Running the script"), work, done);
}

void typeCommand(Workbench& workbench, Document& document) {
    std::vector<std::string> names;
    for (const EditCommand& command : editCommands()) {
        names.emplace_back(command.name);
    }
    promptForEdit(workbench, document, Text::tr("A line of an edit script, such as: set op:12.stride_w 2"),
                  displayText(joined(names, "  ")), [](const std::string& typed) { return typed; });
}

void installScripts(Workbench& workbench) {
    constexpr auto editable = ActionSpec::Needs::EditableModel;
    auto& actions = *new EditActions(workbench);
    auto* exporting = new Job(&actions);
    auto* running = new Job(&actions);
    const auto isEdited = [](const Document& document) {
        return !document.model().isSameValue(document.openedModel());
    };
    actions.add({.id = "edit-command",
                 .text = Text::tr("Edit Co&mmand…"),
                 .menu = Menu::Edit,
                 .shortcut = QKeySequence("Ctrl+E"),
                 .icon = "code",
                 .needs = editable},
                always, typeCommand, false);
    actions.add(
        {.id = "run-script", .text = Text::tr("Run Edit &Script…"), .menu = Menu::Edit, .needs = editable},
        always, [running](Workbench& bench, Document& document) { replayScript(bench, document, *running); },
        false);
    actions.add(
        {.id = "export-script", .text = Text::tr("Edit &Script…"), .menu = Menu::Export}, isEdited,
        [exporting](Workbench& bench, Document& document) { exportHistory(bench, document, *exporting); },
        false);
}

const Feature scriptsFeature(Feature::Surgery + 4, installScripts);

} // namespace
} // namespace circlet::surgery

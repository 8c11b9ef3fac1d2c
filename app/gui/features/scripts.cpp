// Exports the history as an edit script, runs one, and takes a single line of one.
#include "app/gui/surgery/folders.h"
#include "app/gui/surgery/prompts.h"
#include "core/base/atomic_file.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/recipes/line.h"
#include "views/text.h"

#include <QFileInfo>

namespace circlet::surgery {
namespace {

QString scriptFilter() {
    return Text::tr("Edit scripts (*.circlet);;All files (*)");
}

/// Clips and recovered files are ours and will not stay, so the script gets copies of them.
void writeScript(HistoryStep all, const QFileInfo& file) {
    std::erase_if(all.files, [](const std::string& path) {
        return !path.starts_with(toPath(clipFolder())) && !path.starts_with(toPath(recoveryFolder()));
    });
    writeFile(toPath(file.filePath()),
              scriptText(bundleFiles(all.script, all.files, toPath(file.absolutePath()),
                                     toPath(file.completeBaseName() + ".files"))));
}

void exportHistory(Workbench& workbench, Document& document) {
    workbench.exportFile(Text::tr("Export Edit Script"),
                         QFileInfo(document.title()).completeBaseName() + ".circlet", scriptFilter(),
                         [all = document.lineage().whole()](const std::string& path) {
                             writeScript(all, QFileInfo(fromPath(path)));
                         });
}

void runScript(Workbench& workbench, Document& document) {
    if (const QString path = workbench.askOpenPath(Text::tr("Run Edit Script"), scriptFilter());
        !path.isEmpty()) {
        runEdit(workbench, document, readFile(toPath(path)), path);
    }
}

void typeCommand(Workbench& workbench, Document& document) {
    std::vector<std::string> names;
    for (const RecipeLine* line : RecipeLine::all()) {
        names.emplace_back(line->command.name);
    }
    for (const EditCommand& command : editCommands()) {
        names.emplace_back(command.name);
    }
    promptForEdit(workbench, document, Text::tr("A line of an edit script, such as: set op:12.stride_w 2"),
                  displayText(joined(names, "  ")), [](const std::string& typed) { return typed; });
}

void installScripts(Workbench& workbench) {
    auto& actions = *new EditActions(workbench);
    const auto isEdited = [](const Document& document) {
        return !document.model().isSameValue(document.origin().start.model) ||
               !document.origin().start.script.empty();
    };
    actions.add({.id = "edit-command",
                 .text = Text::tr("Edit Co&mmand…"),
                 .menu = Menu::Edit,
                 .shortcut = QKeySequence("Ctrl+E"),
                 .icon = "code"},
                always, typeCommand, false);
    actions.add({.id = "run-script", .text = Text::tr("Run Edit &Script…"), .menu = Menu::Edit}, always,
                runScript, false);
    actions.add({.id = "export-script", .text = Text::tr("Edit &Script…"), .menu = Menu::Export}, isEdited,
                exportHistory, false);
}

const Feature scriptsFeature(Feature::Surgery + 4, installScripts);

} // namespace
} // namespace circlet::surgery

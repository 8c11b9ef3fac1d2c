// Cut, copy, paste and delete. A copy is a model of its own in a file, and the clipboard holds that file's
// name, so weights of any size pass between tabs and between windows.
#include "app/gui/surgery/edit_actions.h"
#include "app/gui/surgery/folders.h"
#include "core/base/text.h"
#include "core/edit/extract.h"
#include "core/formats/model_file.h"
#include "views/text.h"

#include <QApplication>
#include <QClipboard>
#include <QDateTime>
#include <QDir>
#include <QMimeData>
#include <QPointer>
#include <QUuid>

namespace circlet::surgery {
namespace {

constexpr const char* clipType = "application/x-circlet-clip-1";

void removeOldClips() {
    constexpr int daysKept = 14;
    for (const QFileInfo& clip : QDir(clipFolder()).entryInfoList(QDir::Files)) {
        if (clip.lastModified().daysTo(QDateTime::currentDateTime()) > daysKept) {
            QFile::remove(clip.filePath());
        }
    }
}

void writeClip(const Model& model, const std::vector<OpId>& operators, const QString& path,
               const Progress& progress) {
    QDir().mkpath(clipFolder());
    removeOldClips();
    saveModel(extractPart(model, exactPartOf(model, operators)), toPath(path), {.progress = progress});
}

void deleteSelection(Workbench& workbench, Document& document) {
    // An edge that is selected along with operators goes or stays as they decide.
    const std::string objects = hasOperators(document) ? argumentOf(document, document.selectedOperators())
                                                       : objectNames(document.model(), document.selection());
    runEdit(workbench, document, "delete " + objects);
}

void copySelection(Workbench& workbench, Document& document, Job& job, bool cuts) {
    const Model model = document.model();
    const std::vector<OpId> operators = document.selectedOperators();
    const QString name = QUuid::createUuid().toString(QUuid::Id128) +
                         (model.format() == Format::Circle ? ".circle" : ".tflite");
    const auto work = [=, objects = document.selection(),
                       path = QDir(clipFolder()).filePath(name)](const Progress& progress) {
        if (!operators.empty()) {
            writeClip(model, operators, path, progress);
        }
        return referenceTo(model, objects);
    };
    const auto done = [=, &workbench, open = QPointer(&document)](const std::string& references) {
        auto* data = new QMimeData;
        data->setText(QString::fromStdString(references));
        if (!operators.empty()) {
            data->setData(clipType, name.toUtf8());
            workbench.showStatus((cuts ? Text::tr("Cut %1") : Text::tr("Copied %1"))
                                     .arg(displayText(counted(std::ssize(operators), "operator"))));
        }
        QApplication::clipboard()->setMimeData(data);
        if (cuts && !open.isNull() && open->model().isSameValue(model)) {
            runEdit(workbench, *open, "delete " + argumentOf(*open, operators));
        }
    };
    job.start(Text::tr("Copying"), work, done);
}

void pasteClip(Workbench& workbench, Document& document) {
    const QMimeData* data = QApplication::clipboard()->mimeData();
    if (data == nullptr || !data->hasFormat(clipType)) {
        workbench.showStatus(Text::tr("The clipboard holds no operators."));
        return;
    }
    const QString path =
        QDir(clipFolder()).filePath(QFileInfo(QString::fromUtf8(data->data(clipType))).fileName());
    const std::vector<TensorId> inputs = selectedTensors(document);
    const std::string place =
        inputs.empty() ? fmt::format("sg:{}", document.subgraph()) : argumentOf(document, inputs);
    runEdit(workbench, document, fmt::format("paste {} {}", inQuotes(toPath(path)), place));
}

ActionSpec clipboardSpec(const QString& id, const QString& text, const char* keys, const QString& icon = {}) {
    return {.id = id,
            .text = text,
            .menu = Menu::Edit,
            .shortcut = QKeySequence(keys),
            .icon = icon,
            .onCanvas = true};
}

void installClipboard(Workbench& workbench) {
    const auto hasSelection = [](const Document& document) { return !document.selection().empty(); };
    auto& actions = *new EditActions(workbench);
    auto* job = new Job(&actions);
    actions.add(clipboardSpec("cut", Text::tr("Cu&t"), "Ctrl+X", "cut"), hasOperators,
                [job](Workbench& bench, Document& document) { copySelection(bench, document, *job, true); });
    actions.add(clipboardSpec("copy", Text::tr("&Copy"), "Ctrl+C", "copy"), hasSelection,
                [job](Workbench& bench, Document& document) { copySelection(bench, document, *job, false); });
    actions.add(clipboardSpec("paste", Text::tr("&Paste"), "Ctrl+V"), always, pasteClip);
    actions.add(clipboardSpec("delete", Text::tr("&Delete"), "Del", "delete"), hasSelection, deleteSelection);
}

const Feature clipboardFeature(Feature::Surgery, installClipboard);

} // namespace
} // namespace circlet::surgery

// A model opens against the target that was last chosen for its format, or else against the tool that reads
// it.
#include "app/gui/workbench.h"
#include "core/files/checked_save.h"
#include "core/targets/profile.h"
#include "views/document.h"
#include "views/text.h"

#include <QSettings>

namespace circlet {
namespace {

QString targetKey(Format format) {
    return format == Format::Tflite ? "target/tflite" : "target/circle";
}

constexpr const char* profilesKey = "target/profiles";
constexpr int rememberedProfiles = 8;

void remember(const Document& document) {
    QSettings settings;
    const QString address = fromPath(addressOf(document.target()));
    settings.setValue(targetKey(document.model().format()), address);
    if (!recordOf(document.target()).path.empty()) {
        QStringList paths = settings.value(profilesKey).toStringList();
        paths.removeAll(address);
        paths.prepend(address);
        settings.setValue(profilesKey, QStringList(paths.mid(0, rememberedProfiles)));
    }
}

/// One that cannot be read any more leaves the list. If a model was to open against it, that gets a banner.
void restoreProfiles() {
    QSettings settings;
    QStringList readable;
    const QStringList paths = settings.value(profilesKey).toStringList();
    for (auto path = paths.rbegin(); path != paths.rend(); ++path) {
        try {
            loadProfile(toPath(*path));
            readable.prepend(*path);
        } catch (const Error&) {
            continue;
        }
    }
    if (readable != paths) {
        settings.setValue(profilesKey, readable);
    }
}

void chooseTarget(Workbench& workbench, Document* document) {
    const Format format = document->model().format();
    const QString stored = QSettings().value(targetKey(format)).toString();
    Target target = readerOf(format);
    try {
        target = stored.isEmpty() ? target : findTarget(toPath(stored));
    } catch (const Error& error) {
        QSettings().remove(targetKey(format));
        workbench.showBanner(
            {.id = "target",
             .tone = Tone::Warning,
             .text = QObject::tr("The target is now %1, because the last one cannot be read: %2")
                         .arg(displayText(nameOf(target)), displayText(error.what())),
             .document = document});
    }
    document->setTarget(target);
    QObject::connect(document, &Document::targetChanged, document, [document] { remember(*document); });
}

void askForProfile(Workbench& workbench) {
    const QString path = workbench.askOpenPath(QObject::tr("Load Device Profile"),
                                               QObject::tr("Device profiles (*.profile);;All files (*)"));
    if (!path.isEmpty() && workbench.document() != nullptr) {
        workbench.document()->setTarget(loadProfile(toPath(path)));
    }
}

void installTargetChoice(Workbench& workbench) {
    restoreProfiles();
    QObject::connect(&workbench, &Workbench::documentOpened, &workbench,
                     [&workbench](Document* document) { chooseTarget(workbench, document); });
    workbench.addAction(
        {.id = "load-profile", .text = QObject::tr("Load Device Profile…"), .menu = Menu::File},
        [&workbench] { askForProfile(workbench); });
}

const Feature targetChoiceFeature(Feature::Files + 1, installTargetChoice);

} // namespace
} // namespace circlet

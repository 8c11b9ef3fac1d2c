// A model opens against the target that was last chosen for its format, or else against the tool that reads
// it.
#include "app/gui/workbench.h"
#include "views/document.h"

#include <QSettings>

namespace circlet {
namespace {

QString targetKey(Format format) {
    return format == Format::Tflite ? "target/tflite" : "target/circle";
}

void chooseTarget(Document* document) {
    const Format format = document->model().format();
    const std::string stored = QSettings().value(targetKey(format)).toString().toStdString();
    document->setTarget(
        targetNamed(stored).value_or(format == Format::Tflite ? Target::Tflite : Target::Luci));
    QObject::connect(document, &Document::targetChanged, document, [document] {
        QSettings().setValue(targetKey(document->model().format()),
                             QString::fromStdString(nameOf(document->target())));
    });
}

void installTargetChoice(Workbench& workbench) {
    QObject::connect(&workbench, &Workbench::documentOpened, &workbench, chooseTarget);
}

const Feature targetChoiceFeature(Feature::Files + 1, installTargetChoice);

} // namespace
} // namespace circlet

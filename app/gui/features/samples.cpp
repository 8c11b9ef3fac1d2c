#include "core/builder/samples.h"

#include "app/gui/workbench.h"
#include "views/job.h"

#include <QMainWindow>
#include <QMenu>

namespace circlet {
namespace {

void addSample(Workbench& workbench, QMenu& menu, const QString& id, const QString& title, Model (*make)()) {
    auto* job = new Job(workbench.window());
    QAction* action = menu.addAction(title, job, [&workbench, job, title, make] {
        job->start(
            QObject::tr("Making the sample"), [make](const Progress& /*progress*/) { return make(); },
            [&workbench, title](const Model& model) { workbench.openModel(model, title); });
    });
    action->setObjectName(id);
}

void installSamples(Workbench& workbench) {
    QMenu* menu = workbench.menu(Menu::Help)->addMenu(QObject::tr("Open a &Sample"));
    addSample(workbench, *menu, "sample-mobilenet", "MobileNetV2", [] { return sampleMobileNet(); });
    addSample(workbench, *menu, "sample-broken", QObject::tr("Broken decoder"), sampleBrokenModel);
}

const Feature samplesFeature(Feature::Help - 1, installSamples);

} // namespace
} // namespace circlet

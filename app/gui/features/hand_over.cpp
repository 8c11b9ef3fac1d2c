// Firmware, packages with test vectors, and stripping the provenance. Each runs its line of a recipe.
#include "app/gui/surgery/edit_actions.h"
#include "core/base/text.h"
#include "core/files/firmware.h"
#include "views/text.h"

#include <QFileInfo>

namespace circlet::surgery {
namespace {

QString stemOf(const Document& document) {
    return QFileInfo(document.title()).completeBaseName();
}

void exportFirmware(Workbench& workbench, Document& document) {
    const QString path =
        workbench.askSavePath(Text::tr("Export for Firmware"),
                              QString::fromStdString(symbolFrom(stemOf(document).toStdString())) + ".cc",
                              Text::tr("C++ source (*.cc *.cpp);;C source (*.c)"));
    if (!path.isEmpty()) {
        runEdit(workbench, document, fmt::format("firmware {} force", inQuotes(toPath(path))));
    }
}

void exportPackage(Workbench& workbench, Document& document, const std::string& vectors) {
    const QString path =
        workbench.askSavePath(Text::tr("Export a Package with Test Vectors"), stemOf(document) + ".zip",
                              Text::tr("nnpackage zip (*.zip *.nnpkg);;nnpackage folder (*.nnpackage)"));
    if (!path.isEmpty()) {
        runEdit(workbench, document, fmt::format("pack {} {} force", inQuotes(toPath(path)), vectors));
    }
}

void exportPackageFromInputs(Workbench& workbench, Document& document) {
    const QString inputs = workbench.askOpenPath(Text::tr("Inputs of the Test"),
                                                 Text::tr("Arrays (*.npz *.npy *.h5);;All files (*)"));
    if (!inputs.isEmpty()) {
        exportPackage(workbench, document, "inputs=" + inQuotes(toPath(inputs)));
    }
}

void installHandOver(Workbench& workbench) {
    auto& actions = *new EditActions(workbench);
    actions.add({.id = "export-firmware", .text = Text::tr("C Array for Firmware…"), .menu = Menu::Export},
                always, exportFirmware, false);
    actions.add(
        {.id = "export-package", .text = Text::tr("Package with Random Test Vectors…"), .menu = Menu::Export},
        always, [](Workbench& window, Document& document) { exportPackage(window, document, "seed=0"); },
        false);
    actions.add({.id = "export-package-inputs",
                 .text = Text::tr("Package with Test Vectors from a File…"),
                 .menu = Menu::Export},
                always, exportPackageFromInputs, false);
    actions.add(
        {.id = "strip-provenance", .text = Text::tr("Strip Provenance")}, always,
        [](Workbench& window, Document& document) {
            const bool strips = !document.apply({"strip-provenance"}).changes.empty();
            window.showStatus(strips ? Text::tr("Stripped the provenance")
                                     : Text::tr("This model holds no provenance"));
        },
        false);
}

const Feature handOverFeature(Feature::Passes + 4, installHandOver);

} // namespace
} // namespace circlet::surgery

#include "views/run/run_menus.h"

#include "core/base/text.h"
#include "views/object_text.h"
#include "views/text.h"

#include <QFileInfo>
#include <QMenu>

namespace circlet {
namespace {

constexpr std::size_t mostMenuEntries = 100;

QString arrayFilter() {
    return QObject::tr("Arrays (*.npz *.npy *.h5 *.hdf5);;Raw data (*)");
}

QString menuName(const std::string& name) {
    return withoutMnemonics(displayText(elided(name, 40)));
}

void startAt(RunRequest& request, const std::string& signature, int subgraph) {
    request.signature = signature;
    request.subgraph = subgraph;
    request.clearInputs(request.usesData);
    request.recordedOutputs.clear();
}

} // namespace

void RunMenus::addChoice(QMenu& menu, const QString& text, bool isChosen, const Change& change) const {
    QAction* action = menu.addAction(text, [menus = *this, change] {
        change(menus.request);
        menus.changed();
    });
    action->setCheckable(true);
    action->setChecked(isChosen);
}

void RunMenus::addFileChoice(QMenu& menu, const QString& text, const std::string& chosen,
                             const QString& filter, const PathChange& change) const {
    const QString name =
        chosen.empty() ? QString() : " (" + menuName(toPath(QFileInfo(fromPath(chosen)).fileName())) + ')';
    QAction* action = menu.addAction(text + "…" + name, [menus = *this, text, filter, change] {
        if (const QString path = menus.askPath(text, filter); !path.isEmpty()) {
            change(menus.request, toPath(path));
            menus.changed();
        }
    });
    action->setCheckable(true);
    action->setChecked(!chosen.empty());
}

void RunMenus::fillInputs(QMenu& menu, const Model& model) const {
    addChoice(menu, QObject::tr("Random Values"),
              !request.usesData && request.allInputs.empty() && request.inputFiles.empty(),
              [](RunRequest& each) { each.clearInputs(false); });
    addChoice(menu, QObject::tr("A Sample of a Data Set"), request.usesData,
              [](RunRequest& each) { each.clearInputs(true); });
    addFileChoice(menu, QObject::tr("All from One File"), request.allInputs, arrayFilter(),
                  [](RunRequest& each, const std::string& path) {
                      each.clearInputs(false);
                      each.allInputs = path;
                  });
    menu.addSeparator();
    std::vector<std::string> names;
    try {
        names = request.entryOf(model).inputNames;
    } catch (const Error& error) {
        menu.addAction(menuName(error.what()))->setEnabled(false);
    }
    const QString filter =
        QObject::tr("Arrays and images (*.npy *.npz *.h5 *.png *.jpg *.jpeg *.bmp *.ppm);;Raw data (*)");
    for (std::size_t index = 0; index < std::min(names.size(), mostMenuEntries); ++index) {
        addFileChoice(menu,
                      QObject::tr("Input %1, %2, from a File or Image")
                          .arg(QString::number(index), menuName(names[index])),
                      request.inputFiles.contains(index) ? request.fileOf(index) : std::string(), filter,
                      [index](RunRequest& each, const std::string& path) {
                          each.usesData = false;
                          each.inputFiles[index] = path;
                      });
    }
    fillImageSettings(*menu.addMenu(QObject::tr("Images")));
}

void RunMenus::fillImageSettings(QMenu& menu) const {
    const auto addRange = [&](const QString& text, std::optional<PixelRange> range) {
        addChoice(menu, text, request.pixelRange == range,
                  [range](RunRequest& each) { each.pixelRange = range; });
    };
    addRange(QObject::tr("As the Model Says, or Else from −1 to 1"), std::nullopt);
    addRange(QObject::tr("From −1 to 1"), PixelRange::MinusOneToOne);
    addRange(QObject::tr("From 0 to 1"), PixelRange::ZeroToOne);
    addRange(QObject::tr("From 0 to 255"), PixelRange::ZeroTo255);
    addRange(QObject::tr("By ImageNet's Mean and Deviation"), PixelRange::ImageNet);
    menu.addSeparator();
    addChoice(menu, QObject::tr("Stretch to Fit"), !request.cropsImages,
              [](RunRequest& each) { each.cropsImages = false; });
    addChoice(menu, QObject::tr("Crop to Fit"), request.cropsImages,
              [](RunRequest& each) { each.cropsImages = true; });
}

void RunMenus::fillEntries(QMenu& menu, const Model& model) const {
    for (const Signature& signature : model.info().signatures) {
        if (!signature.key.empty()) {
            addChoice(menu, QObject::tr("Signature %1").arg(menuName(signature.key)),
                      request.signature == signature.key,
                      [key = signature.key](RunRequest& each) { startAt(each, key, 0); });
        }
    }
    for (int index = 0; index < std::min<int>(model.subgraphCount(), mostMenuEntries); ++index) {
        addChoice(menu, withoutMnemonics(subgraphTitle(model, index)),
                  request.signature.empty() && request.subgraph == index,
                  [index](RunRequest& each) { startAt(each, {}, index); });
    }
}

void RunMenus::fillOptions(QMenu& menu, const Model& model) const {
    fillEntries(*menu.addMenu(QObject::tr("Start At")), model);
    addChoice(menu, QObject::tr("Reference Kernels Only"), request.referenceKernels,
              [](RunRequest& each) { each.referenceKernels = !each.referenceKernels; });
    menu.addSeparator();
    addFileChoice(menu, QObject::tr("Compare with Recorded Outputs"), request.recordedOutputs, arrayFilter(),
                  [](RunRequest& each, const std::string& path) { each.recordedOutputs = path; });
    if (!request.recordedOutputs.empty()) {
        addChoice(menu, QObject::tr("Stop Comparing"), false,
                  [](RunRequest& each) { each.recordedOutputs.clear(); });
    }
}

} // namespace circlet

// Pictures of the graph or the selection, as files and on the clipboard.
#include "app/gui/workbench.h"
#include "core/base/error.h"
#include "core/scene/svg.h"
#include "views/canvas/graph_view.h"
#include "views/canvas/parts.h"
#include "views/canvas/picture.h"
#include "views/document.h"
#include "views/text.h"

#include <QApplication>
#include <QClipboard>
#include <QFileInfo>
#include <QMainWindow>
#include <QMenu>
#include <QMimeData>
#include <QPointer>

namespace circlet {
namespace {

class PictureExport : public QObject {
public:
    explicit PictureExport(Workbench& workbench) : QObject(workbench.window()), workbench_(workbench) {}

    void save(bool onlySelection) {
        const canvas::Parts& parts = workbench_.graphView()->parts();
        const scene::Order order = orderFor(parts, onlySelection);
        const QString path = workbench_.askSavePath(
            tr("Export a Picture"), QFileInfo(parts.document.title()).completeBaseName() + ".svg",
            tr("Pictures (*.svg *.png *.pdf)"));
        if (path.isEmpty()) {
            return;
        }
        withPicture(parts, order, [this, path](const canvas::Picture& picture) {
            job_.start(
                tr("Exporting"),
                [picture, path](const Progress& progress) {
                    canvas::writePicture(picture, toPath(path), progress);
                },
                [this, path] { workbench_.showStatus(tr("Exported %1").arg(QFileInfo(path).fileName())); });
        });
    }

    /// The selection if it is several operators, and otherwise all.
    void copy() {
        const canvas::Parts& parts = workbench_.graphView()->parts();
        const auto render = [this](const canvas::Picture& picture) {
            const auto work = [picture](const Progress& /*progress*/) {
                return std::pair(canvas::imageOf(picture),
                                 scene::svgOf(*picture.scene, picture.palette, picture.looks));
            };
            job_.start(tr("Copying"), work, [this](const std::pair<QImage, std::string>& forms) {
                auto* data = new QMimeData;
                data->setImageData(forms.first);
                data->setData("image/svg+xml", QByteArray::fromStdString(forms.second));
                QApplication::clipboard()->setMimeData(data);
                workbench_.showStatus(tr("Copied the picture"));
            });
        };
        withPicture(parts, orderFor(parts, parts.document.selectedOperators().size() > 1), render);
    }

private:
    static scene::Order orderFor(const canvas::Parts& parts, bool onlySelection) {
        scene::Order order{parts.document.model(), parts.source.wantedSettings()};
        if (onlySelection) {
            order.settings.only = parts.document.selectedOperators();
            std::ranges::sort(order.settings.only);
            if (order.settings.only.empty()) {
                fail("Select the operators to export.");
            }
        }
        return order;
    }

    /// Lays the order out, and gives it the colours and the problems that the canvas shows.
    void withPicture(const canvas::Parts& parts, const scene::Order& order,
                     const std::function<void(const canvas::Picture&)>& use) {
        const auto work = [maker = parts.source.maker(), order](const Progress& progress) {
            return std::make_shared<const scene::Scene>(maker.make(order, progress));
        };
        const auto dress = [use, coloring = parts.presentation.coloring(),
                            verification = parts.document.verification(),
                            document = QPointer(&parts.document)](const canvas::ScenePointer& scene) {
            canvas::Emphasis looks(scene);
            // The colouring's own functions may lean on the document.
            looks.setColoring(document ? coloring : nullptr);
            looks.setVerification(verification.get());
            use({scene, canvas::StillLooks(*scene, looks, canvas::currentPalette()),
                 canvas::currentPalette()});
        };
        job_.start(tr("Laying out the picture"), work, dress);
    }

    Workbench& workbench_;
    Job job_;
};

void installGraphExport(Workbench& workbench) {
    auto* exporter = new PictureExport(workbench);
    workbench.addAction({"export-picture", QObject::tr("&Graph as a Picture…"), Menu::Export,
                         QKeySequence("Ctrl+Shift+E"), "image"},
                        [exporter] { exporter->save(false); });
    workbench.addAction({"export-selection-picture", QObject::tr("Se&lection as a Picture…"), Menu::Export},
                        [exporter] { exporter->save(true); });
    QAction* copy = workbench.addAction(
        {"copy-picture", QObject::tr("Copy as a &Picture"), Menu::Edit, QKeySequence("Ctrl+Alt+C")},
        [exporter] { exporter->copy(); });
    QObject::connect(&workbench, &Workbench::contextMenuOpening, copy, [&workbench, copy](QMenu* menu) {
        if (workbench.document()->selection().size() != 1) {
            menu->addAction(copy);
        }
    });
}

const Feature graphExportFeature(Feature::Graph + 2, installGraphExport);

} // namespace
} // namespace circlet

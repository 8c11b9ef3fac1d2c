#include "app/gui/files.h"

#include "app/gui/document_file.h"
#include "app/gui/questions.h"
#include "app/gui/settings.h"
#include "app/gui/surgery/edit_actions.h"
#include "app/gui/workbench.h"
#include "core/base/text.h"
#include "core/files/open.h"
#include "core/recipes/test_vectors.h"
#include "views/canvas/shared_engine.h"
#include "views/document.h"
#include "views/text.h"

#include <QDir>
#include <QFileDialog>
#include <QMainWindow>
#include <QMenu>

namespace circlet {
namespace {

DocumentFile& fileOf(const Document& document) {
    return *document.findChild<DocumentFile*>();
}

} // namespace

Files::Files(Workbench& window) : QObject(window.window()), window_(window) {
    addActions();
    connect(&job_, &Job::cancelled, this, [this] {
        waiting_.clear();
        showFailures();
    });
    connect(&window, &Workbench::documentOpened, this,
            [this](Document* document) { new DocumentFile(window_, *document); });
}

void Files::addActions() {
    using Needs = ActionSpec::Needs;
    window_.addAction({"open", tr("&Open…"), Menu::File, QKeySequence("Ctrl+O"), "open", Needs::Nothing},
                      [this] {
                          open(window_.askOpenPath(tr("Open a Model"),
                                                   tr("Models (*.circle *.tflite *.zip *.nnpkg *.json *.pt2 "
                                                      "*.onnx);;All files (*)")));
                      });
    window_.addAction({"open-folder", tr("Open nnpackage &Folder…"), Menu::File, {}, {}, Needs::Nothing},
                      [this] { openFolder(); });
    QMenu* menu = window_.menu(Menu::File);
    QMenu* recent = menu->addMenu(tr("Open &Recent"));
    connect(recent, &QMenu::aboutToShow, this, [this, recent] { listRecentFiles(*recent); });
    QMenu* package = menu->addMenu(tr("Open from This &Package"));
    connect(&window_, &Workbench::currentDocumentChanged, this,
            [this, package] { listPackageModels(*package); });
    menu->addSeparator();
    window_.addAction({"save", tr("&Save"), Menu::File, QKeySequence("Ctrl+S"), "save"},
                      [this] { currentFile().save(); });
    window_.addAction({"save-as", tr("Save &As…"), Menu::File, QKeySequence("Ctrl+Shift+S")},
                      [this] { currentFile().saveAs(); });
    window_.addAction({"reload", tr("Re&load"), Menu::File, QKeySequence("F5"), "reload"},
                      [this] { currentFile().askToReload(); });
    menu->addMenu(window_.menu(Menu::Export));
}

DocumentFile& Files::currentFile() const {
    return fileOf(*window_.document());
}

void Files::listRecentFiles(QMenu& menu) {
    menu.clear();
    const QStringList paths = settings::recentFiles();
    for (const QString& path : paths) {
        const QString text = menu.fontMetrics().elidedText(displayText(toPath(path)), Qt::ElideMiddle, 520);
        menu.addAction(withoutMnemonics(text), this, [this, path] { open(path); });
    }
    menu.addSeparator();
    menu.addAction(tr("Clear the List"), &settings::clearRecentFiles)->setEnabled(!paths.isEmpty());
}

void Files::listPackageModels(QMenu& menu) {
    for (QAction* old : menu.actions()) {
        menu.removeAction(old);
        old->deleteLater();
    }
    const Document* document = window_.document();
    const FileFacts* facts = document == nullptr ? nullptr : fileFacts(document->model());
    const bool several = facts != nullptr && facts->packageModels.size() > 1;
    menu.menuAction()->setVisible(several);
    for (std::size_t i = 0; several && i < facts->packageModels.size(); ++i) {
        const std::string& name = facts->packageModels[i];
        menu.addAction(withoutMnemonics(displayText(name)), this,
                       [this, path = fromPath(facts->path), name] { open(path, name); });
    }
}

void Files::openFolder() {
    open(QFileDialog::getExistingDirectory(window_.window(), tr("Open an nnpackage Folder"),
                                           settings::lastFolder()));
}

void Files::open(const QString& path, const std::string& packageModel) {
    if (path.isEmpty()) {
        return;
    }
    waiting_.push_back({QDir::cleanPath(QFileInfo(path).absoluteFilePath()), packageModel});
    if (!job_.running()) {
        openNext();
    }
}

Document* Files::findOpen(const Request& request) const {
    for (Document* document : window_.documents()) {
        const FileFacts* facts = fileFacts(document->model());
        const bool sameModel = request.packageModel.empty()
                                   ? facts == nullptr || facts->packageIndex == 0
                                   : packageModelOf(document->model()) == request.packageModel;
        if (sameModel && !document->path().isEmpty() && QFileInfo::exists(request.path) &&
            QFileInfo(document->path()) == QFileInfo(request.path)) {
            return document;
        }
    }
    return nullptr;
}

void Files::openNext() {
    while (!waiting_.empty() && findOpen(waiting_.front()) != nullptr) {
        window_.setCurrentDocument(findOpen(waiting_.front()));
        waiting_.pop_front();
    }
    if (waiting_.empty()) {
        showFailures();
        return;
    }
    const Request request = waiting_.front();
    waiting_.pop_front();
    // Graphviz loads while the file is read.
    const std::shared_ptr<const layout::Engine> engine = canvas::sharedEngine();
    engine->prepare();
    job_.start(
        tr("Opening %1").arg(fileTitle(request.path)),
        [request](const Progress& progress) {
            const std::string path = toPath(request.path);
            OpenedModel opened = circlet::openModel(path, {.packageModel = request.packageModel,
                                                           .prefersWhole = true,
                                                           .progress = progress,
                                                           .forViewing = true});
            const bool isPackage =
                opened.kind == FileKind::PackageFolder || opened.kind == FileKind::PackageZip;
            // The vectors of a package are for the whole of it.
            return std::pair(std::move(opened),
                             isPackage && request.packageModel.empty() && hasTestVectors(path));
        },
        [this, request, engine](const std::pair<OpenedModel, bool>& outcome) {
            const auto& [opened, hasVectors] = outcome;
            opened.joinedModels.empty() ? show(request, opened) : showWhole(request.path, opened);
            if (hasVectors) {
                offerTest(request.path);
            }
            openNext();
        },
        [this, request](const QString& message) {
            failures_.emplace_back(request.path, message);
            openNext();
        });
}

/// Only at the end, so that they come up in the tab that stays in front.
void Files::showFailures() {
    for (const auto& [path, message] : std::exchange(failures_, {})) {
        window_.showBanner({.id = "open " + path, .tone = Tone::Error, .text = message});
    }
}

void Files::show(const Request& request, const OpenedModel& opened) {
    auto* document = new Document(opened.model);
    document->setFile(request.path, documentTitle(request.path, opened.model));
    window_.closeBanner("open " + request.path);
    window_.addDocument(document);
    fileOf(*document).noteOpened(opened);
    settings::addRecentFile(request.path);
    settings::setLastFolder(QFileInfo(request.path).absolutePath());
    if (request.packageModel.empty()) {
        offerOtherModels(*document);
    }
}

void Files::showWhole(const QString& path, const OpenedModel& opened) {
    window_.closeBanner("open " + path);
    Document* document = window_.openModel(opened.model, fileTitle(path));
    settings::addRecentFile(path);
    settings::setLastFolder(QFileInfo(path).absolutePath());
    const auto openEach = [this, path, names = opened.joinedModels] {
        for (const std::string& name : names) {
            open(path, name);
        }
    };
    window_.showBanner({.id = "package",
                        .text = tr("These are the package's %1 models, joined. To save an edit into the "
                                   "package, open its model.")
                                    .arg(opened.joinedModels.size()),
                        .buttons = {{tr("Open Each"), openEach}},
                        .document = document});
}

void Files::offerTest(const QString& path) {
    Document* document = window_.document();
    const auto check = [this, document, path] {
        surgery::runEdit(window_, *document, "expect " + inQuotes(toPath(path)));
    };
    window_.showBanner({.id = "vectors",
                        .text = tr("This package holds test vectors."),
                        .buttons = {{tr("Run the Test"), check}},
                        .document = document});
}

void Files::offerOtherModels(Document& document) {
    const FileFacts* facts = fileFacts(document.model());
    if (facts == nullptr || facts->packageModels.size() < 2) {
        return;
    }
    const auto openAll = [this, path = document.path(), names = facts->packageModels] {
        for (const std::string& name : names) {
            open(path, name);
        }
    };
    window_.showBanner({.id = "package",
                        .text = tr("This package holds %1 models. File › Open from This Package lists them.")
                                    .arg(facts->packageModels.size()),
                        .buttons = {{tr("Open All"), openAll}},
                        .document = &document});
}

void Files::settle(Document& document, const std::function<void()>& then) {
    DocumentFile& file = fileOf(document);
    if (file.isSaving()) {
        file.afterSaving([this, &document, then] { settle(document, then); });
        return;
    }
    if (!document.isModified()) {
        then();
        return;
    }
    window_.setCurrentDocument(&document);
    const auto answer = ask(window_.window(), tr("Save the changes to %1?").arg(document.title()),
                            tr("They will be lost otherwise."), {tr("&Save"), tr("&Discard")});
    if (answer == 0) {
        file.save(then);
    } else if (answer == 1) {
        then();
    }
}

void Files::close(Document& document) {
    commitTyping();
    settle(document, [this, &document] { window_.removeDocument(&document); });
}

bool Files::settleAll(const std::function<void()>& again) {
    commitTyping();
    for (Document* document : window_.documents()) {
        if (document->isModified() || fileOf(*document).isSaving()) {
            settle(*document, [this, document, again] {
                window_.removeDocument(document);
                again();
            });
            return false;
        }
    }
    return true;
}

} // namespace circlet

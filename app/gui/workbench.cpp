#include "app/gui/workbench.h"

#include "app/gui/banners.h"
#include "app/gui/document_tabs.h"
#include "app/gui/files.h"
#include "app/gui/mnemonics.h"
#include "app/gui/panels.h"
#include "app/gui/settings.h"
#include "app/gui/start_screen.h"
#include "app/gui/status_bar.h"
#include "app/gui/tool_bar.h"
#include "views/canvas/graph_view.h"
#include "views/document.h"
#include "views/text.h"

#include <QDropEvent>
#include <QMainWindow>
#include <QMenuBar>
#include <QMimeData>
#include <QScreen>
#include <QSettings>

#include <map>

namespace circlet {
namespace {

constexpr auto geometryKey = "window/geometry";

std::multimap<int, Feature::Install>& registeredFeatures() {
    static std::multimap<int, Feature::Install> features;
    return features;
}

} // namespace

Feature::Feature(int order, Install install) {
    registeredFeatures().emplace(order, install);
}

Workbench::Workbench()
    : window_(std::make_unique<QMainWindow>()), banners_(new Banners), statusBar_(new StatusBar) {
    window_->setWindowIcon(QIcon(":/icons/circlet.svg"));
    window_->setMinimumSize(720, 440);
    window_->setAcceptDrops(true);
    window_->setContextMenuPolicy(Qt::PreventContextMenu);
    window_->setStatusBar(statusBar_);
    makeMenus();
    makeCenter();
    panels_ = new Panels(*window_, *panelMenu_);
    installFeatures();
    followCurrentDocument();

    connect(statusBar_, &StatusBar::verdictClicked, this, [this] { showPanel("problems"); });
    connect(&Jobs::instance(), &Jobs::failed, this,
            [this](const QString& title, const QString& message) { showError(title + ": " + message); });
    if (!window_->restoreGeometry(QSettings().value(geometryKey).toByteArray())) {
        const QSize wanted(1440, 900);
        const QSize size = wanted.boundedTo(window_->screen()->availableSize() * 0.94);
        window_->resize(size);
        window_->setWindowState(size == wanted ? Qt::WindowNoState : Qt::WindowMaximized);
    }
    panels_->restoreLayout();
    window_->installEventFilter(this);
    tabs_->setFocus();
}

Workbench::~Workbench() {
    window_->removeEventFilter(this);
    window_->hide();
    // The views let go of the documents first.
    while (Document* open = document()) {
        tabs_->remove(open);
    }
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
}

void Workbench::makeMenus() {
    const std::initializer_list<std::pair<Menu, QString>> titles{
        {Menu::File, tr("&File")}, {Menu::Edit, tr("&Edit")},   {Menu::View, tr("&View")},
        {Menu::Go, tr("&Go")},     {Menu::Model, tr("&Model")}, {Menu::Help, tr("&Help")}};
    for (const auto& [which, title] : titles) {
        menus_[static_cast<std::size_t>(which)].menu = window_->menuBar()->addMenu(title);
    }
    menus_[static_cast<std::size_t>(Menu::Export)].menu = new QMenu(tr("&Export"), window_.get());
    panelMenu_ = menu(Menu::View)->addMenu(tr("&Panels"));
}

void Workbench::makeCenter() {
    auto* start = new StartScreen;
    connect(start, &StartScreen::fileChosen, this, &Workbench::openFile);
    connect(start, &StartScreen::actionChosen, this, &Workbench::trigger);
    tabs_ = new DocumentTabs(banners_, start);
    tabs_->setMinimumWidth(340);
    window_->setCentralWidget(tabs_);
    connect(tabs_, &DocumentTabs::added, this, &Workbench::adopt);
    connect(tabs_, &DocumentTabs::currentChanged, this, &Workbench::followCurrentDocument);
    connect(tabs_, &DocumentTabs::closeRequested, this,
            [this](Document* document) { files_->close(*document); });
}

void Workbench::installFeatures() {
    files_ = new Files(*this);
    for (const auto& [order, install] : registeredFeatures()) {
        ++group_;
        install(*this);
    }
    ++group_;
    addWindowActions();
    for (const QAction* title : window_->menuBar()->actions()) {
        makeMnemonicsUnique(*title->menu());
    }
    QList<QAction*> buttons;
    for (const Command& command : commands_) {
        if (command.spec.inToolBar) {
            buttons.push_back(command.action);
        }
    }
    window_->addToolBar(makeToolBar(*this, buttons));
}

void Workbench::addWindowActions() {
    using Needs = ActionSpec::Needs;
    addAction({"close", tr("&Close"), Menu::File, QKeySequence("Ctrl+W")},
              [this] { files_->close(*document()); });
    addAction({"quit", tr("&Quit"), Menu::File, QKeySequence("Ctrl+Q"), {}, Needs::Nothing},
              [this] { window_->close(); });
    addAction({"next-tab", tr("Next Tab"), Menu::Go, QKeySequence("Ctrl+Tab")}, [this] { tabs_->step(1); });
    addAction({"previous-tab", tr("Previous Tab"), Menu::Go, QKeySequence("Ctrl+Shift+Tab")},
              [this] { tabs_->step(-1); });
    addAction({"next-panel", tr("Next Panel"), Menu::Go, QKeySequence("F6")},
              [this] { panels_->cycleFocus(tabs_, 1); });
    addAction({"previous-panel", tr("Previous Panel"), Menu::Go, QKeySequence("Shift+F6")},
              [this] { panels_->cycleFocus(tabs_, -1); });
    panelMenu_->addSeparator();
    panelMenu_->addAction(tr("Reset Layout"), panels_, &Panels::resetLayout)->setObjectName("reset-layout");
}

Document* Workbench::document() const {
    return tabs_->current();
}

GraphView* Workbench::graphView() const {
    return tabs_->viewOf(document());
}

std::vector<Document*> Workbench::documents() const {
    return tabs_->documents();
}

GraphView* Workbench::graphViewOf(const Document* document) const {
    return tabs_->viewOf(document);
}

void Workbench::setCurrentDocument(Document* document) {
    tabs_->setCurrent(document);
}

void Workbench::openFile(const QString& path) {
    files_->open(path);
}

Document* Workbench::openModel(const Model& model, const QString& title) {
    auto* document = new Document(model, title);
    addDocument(document);
    return document;
}

void Workbench::addDocument(Document* document) {
    tabs_->add(document);
}

void Workbench::removeDocument(Document* document) {
    emit documentClosing(document);
    banners_->removeAllOf(document);
    tabs_->remove(document);
}

void Workbench::adopt(Document* document) {
    GraphView* view = graphViewOf(document);
    for (const Command& command : commands_) {
        if (command.spec.onCanvas) {
            view->addAction(command.action);
        }
    }
    connect(view, &GraphView::contextMenuRequested, this, [this](const QPoint& position) {
        QMenu menu(window_.get());
        emit contextMenuOpening(&menu);
        menu.exec(position);
    });
    connect(document, &Document::stateChanged, this, &Workbench::updateTitle);
    connect(document, &Document::reported, this, [this, document](const QString& text, bool isWarning) {
        showBanner({"edit", isWarning ? Tone::Warning : Tone::Success, text, {}, document});
    });
    connect(document, &Document::modelChanged, this,
            [this, document] { banners_->removePassingOf(document); });
    emit documentOpened(document);
}

void Workbench::followCurrentDocument() {
    for (const Command& command : commands_) {
        updateEnabled(command);
    }
    banners_->setCurrentDocument(document());
    statusBar_->setDocument(document());
    updateTitle();
    emit currentDocumentChanged(document());
    panels_->setAvailable(document() != nullptr);
    if (document() == nullptr) {
        tabs_->setFocus();
    }
}

void Workbench::updateTitle() {
    const Document* current = document();
    if (current == nullptr) {
        window_->setWindowModified(false);
        window_->setWindowTitle("Circlet");
        return;
    }
    window_->setWindowTitle(QString(current->title()).replace("[*]", "[*][*]") + "[*] – Circlet");
    window_->setWindowModified(current->isModified());
}

QAction* Workbench::addAction(const ActionSpec& spec, std::function<void()> run) {
    auto* added = new QAction(theme::icon(spec.icon), spec.text, window_.get());
    added->setObjectName(spec.id);
    added->setShortcut(spec.shortcut);
    added->setShortcutContext(spec.onCanvas ? Qt::WidgetWithChildrenShortcut : Qt::WindowShortcut);
    if (run) {
        connect(added, &QAction::triggered, this, [this, run = std::move(run)] { runGuarded(run); });
    }
    (spec.submenu != nullptr ? spec.submenu : menu(spec.menu))->addAction(added);
    commands_.push_back({spec, added});
    updateEnabled(commands_.back());
    return added;
}

void Workbench::updateEnabled(const Command& command) const {
    if (command.spec.needs == ActionSpec::Needs::Model) {
        command.action->setEnabled(document() != nullptr);
    }
}

void Workbench::runGuarded(const std::function<void()>& run) {
    try {
        run();
    } catch (const std::exception& error) {
        showError(displayLines(error.what()));
    }
}

QMenu* Workbench::menu(Menu which) {
    MenuState& state = menus_[static_cast<std::size_t>(which)];
    if (std::exchange(state.group, group_) != group_ && !state.menu->actions().isEmpty()) {
        state.menu->addSeparator();
    }
    return state.menu;
}

QAction* Workbench::action(const QString& id) const {
    return window_->findChild<QAction*>(id);
}

void Workbench::trigger(const QString& id) const {
    if (QAction* chosen = action(id)) {
        chosen->trigger();
    }
}

void Workbench::addPanel(const PanelSpec& spec, QWidget* content) {
    panels_->add(spec, content);
}

void Workbench::showPanel(const QString& id) {
    panels_->show(id);
}

void Workbench::offerPanel(const QString& id) {
    panels_->offer(id);
}

void Workbench::setPanelTitle(const QString& id, const QString& title) {
    panels_->setTitle(id, title);
}

void Workbench::showStatus(const QString& text) {
    statusBar_->showNote(text);
}

void Workbench::showBanner(Banner banner) {
    banners_->add(std::move(banner));
}

void Workbench::closeBanner(const QString& id) {
    banners_->remove(id);
}

bool Workbench::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() == QEvent::Close && !mayClose()) {
        event->ignore();
        return true;
    }
    return handleDrag(event) || QObject::eventFilter(watched, event);
}

bool Workbench::mayClose() {
    if (!files_->settleAll(
            [this] { QMetaObject::invokeMethod(window_.get(), "close", Qt::QueuedConnection); })) {
        return false;
    }
    QSettings().setValue(geometryKey, window_->saveGeometry());
    panels_->saveLayout();
    for (Document* open : documents()) {
        removeDocument(open);
    }
    return true;
}

bool Workbench::handleDrag(QEvent* event) {
    if (event->type() != QEvent::DragEnter && event->type() != QEvent::Drop) {
        return false;
    }
    auto* drop = static_cast<QDropEvent*>(event);
    for (const QUrl& url : drop->mimeData()->urls()) {
        if (url.isLocalFile()) {
            // Never a move, after which the file manager would delete the model.
            drop->setDropAction(Qt::CopyAction);
            drop->accept();
            if (event->type() == QEvent::Drop) {
                openFile(url.toLocalFile());
            }
        }
    }
    return true;
}

} // namespace circlet

// The main window, and what features add to it. A feature is one file in app/gui/features:
//
//     void installCost(Workbench& workbench) { ... }
//     const Feature costFeature(Feature::Cost, installCost);
#pragma once

#include "views/theme.h"

#include <QKeySequence>
#include <QObject>

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

class QAction;
class QMainWindow;
class QMenu;

namespace circlet {

class Banners;
class Document;
class DocumentTabs;
class Files;
class GraphView;
class Model;
class Panels;
class StatusBar;

enum class Menu : std::uint8_t { File, Export, Edit, View, Go, Model, Help };

struct ActionSpec {
    /// What an action needs to be enabled. With `Nothing`, its feature enables and disables it.
    enum class Needs : std::uint8_t { Nothing, Model };

    /// The action's object name, such as "run".
    QString id;
    QString text;
    Menu menu = Menu::Model;
    QKeySequence shortcut;
    /// A name for `theme::icon`.
    QString icon;
    Needs needs = Needs::Model;
    /// Also a button, with its text, at the right of the toolbar.
    bool inToolBar = false;
    /// The shortcut works only while the graph has the focus: for keys that fields and lists use too.
    bool onCanvas = false;
    /// Takes the action in the place of `menu`.
    QMenu* submenu = nullptr;
};

struct PanelSpec {
    /// Stored in the settings, such as "problems".
    QString id;
    QString title;
    Qt::DockWidgetArea area = Qt::BottomDockWidgetArea;
    /// Shows the panel and gives it the focus.
    QKeySequence shortcut;
    /// Offering it gives it a tab, but never opens its dock.
    bool quiet = false;
};

/// A strip above the graph. Any of its buttons closes it.
struct Banner {
    struct Button {
        QString text;
        std::function<void()> action;
    };

    /// A banner replaces the one with the same id.
    QString id;
    Tone tone = Tone::Info;
    /// Plain text.
    QString text;
    std::vector<Button> buttons;
    /// If set, the banner shows only with this document's tab, and goes when it does.
    Document* document = nullptr;
};

/// The window, with every registered feature installed in it.
class Workbench : public QObject {
    Q_OBJECT

public:
    Workbench();
    ~Workbench() override;

    /// The parent for dialogs, and for objects that live as long as the window.
    QMainWindow* window() const { return window_.get(); }
    /// Those of the current tab; null on the start screen.
    Document* document() const;
    GraphView* graphView() const;
    std::vector<Document*> documents() const;
    GraphView* graphViewOf(const Document* document) const;
    void setCurrentDocument(Document* document);

    /// In the background, into a new tab.
    void openFile(const QString& path);
    /// A new tab for a model that has no file yet.
    Document* openModel(const Model& model, const QString& title);
    /// Takes the document.
    void addDocument(Document* document);
    /// Without asking.
    void removeDocument(Document* document);

    /// Adds an action to its menu, and so to the command palette. A menu keeps each feature's actions
    /// together. An `Error` thrown by `run` is shown in a banner.
    QAction* addAction(const ActionSpec& spec, std::function<void()> run);
    /// For submenus and separators. The palette finds whatever is in the menus.
    QMenu* menu(Menu which);
    /// By its id; null if there is none.
    QAction* action(const QString& id) const;
    /// Triggers that action, if there is one.
    void trigger(const QString& id) const;

    /// Docks `content`, which it takes. The panel stays hidden until it is shown, here or from the View
    /// menu. A hidden panel should do no work: see `isVisible` and `showEvent`.
    void addPanel(const PanelSpec& spec, QWidget* content);
    /// The same for a new panel, whose `setDocument` follows the current tab.
    template <class Panel>
    Panel* addDocumentPanel(const PanelSpec& spec) {
        auto* panel = new Panel;
        addPanel(spec, panel);
        connect(this, &Workbench::currentDocumentChanged, panel, &Panel::setDocument);
        return panel;
    }
    /// Brings the panel to the front, because the person asked for it. The focus stays where it is.
    void showPanel(const QString& id);
    /// The panel has something to say: gives it a tab, without covering another panel.
    void offerPanel(const QString& id);
    /// "Problems (3)"
    void setPanelTitle(const QString& id, const QString& title);

    /// Plain text in the status bar, for a few seconds.
    void showStatus(const QString& text);
    void showBanner(Banner banner);
    void closeBanner(const QString& id);
    Banners& banners() const { return *banners_; }
    void showError(const QString& text) { showBanner({.id = "error", .tone = Tone::Error, .text = text}); }

    /// File dialogs that start in the folder last used. Empty if the person cancels.
    QString askOpenPath(const QString& title, const QString& filter);
    QString askSavePath(const QString& title, const QString& suggestedName, const QString& filter);
    using Write = std::function<void(const std::string& path)>;
    /// Asks for a path, and calls `write` with it on another thread.
    void exportFile(const QString& title, const QString& suggestedName, const QString& filter,
                    const Write& write);

signals:
    /// Another tab is in front; null for the start screen. Comes before a closed document is destroyed.
    void currentDocumentChanged(circlet::Document* document);
    /// Its graph view exists by now.
    void documentOpened(circlet::Document* document);
    /// The person has saved or given up its edits, and it is about to be destroyed.
    void documentClosing(circlet::Document* document);
    /// The canvas's context menu is about to open on the current selection: add to it.
    void contextMenuOpening(QMenu* menu);
    /// The window is on the screen, for a person: not in tests or for a screenshot.
    void started();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    struct MenuState {
        QMenu* menu = nullptr;
        /// The group that added to it last.
        int group = 0;
    };
    struct Command {
        ActionSpec spec;
        QAction* action = nullptr;
    };

    void makeMenus();
    void makeCenter();
    void installFeatures();
    void addWindowActions();
    void adopt(Document* document);
    void followCurrentDocument();
    void updateTitle();
    void updateEnabled(const Command& command) const;
    void runGuarded(const std::function<void()>& run);
    bool handleDrag(QEvent* event);
    bool mayClose();

    std::unique_ptr<QMainWindow> window_;
    Banners* banners_;
    StatusBar* statusBar_;
    DocumentTabs* tabs_ = nullptr;
    Panels* panels_ = nullptr;
    Files* files_ = nullptr;
    QMenu* panelMenu_ = nullptr;
    std::array<MenuState, static_cast<std::size_t>(Menu::Help) + 1> menus_;
    std::vector<Command> commands_;
    /// Entries of different groups get a separator between them.
    int group_ = 0;
};

/// Registers a feature, when defined at namespace scope.
class Feature {
public:
    /// Features are installed in this order, which is that of their menu entries and panel tabs.
    enum Order : std::uint8_t {
        Files = 0,
        Undo = 10,
        Search = 15,
        Graph = 20,
        Surgery = 25,
        Outline = 30,
        Inspector = 35,
        Problems = 40,
        TensorViewer = 45,
        Tables = 50,
        Cost = 55,
        Run = 60,
        Diff = 65,
        Passes = 70,
        Lowering = 75,
        History = 80,
        Recovery = 85,
        Appearance = 90,
        Help = 95,
    };
    using Install = void (*)(Workbench&);

    /// Give each feature a number of its own: `Feature::Graph + 1` follows `Feature::Graph`.
    Feature(int order, Install install);
};

} // namespace circlet

// What a feature sees of the main window. A feature is one file in app/gui/features:
//
//     void installCost(Workbench& workbench) { ... }
//     const Feature costFeature(Feature::Cost, installCost);
#pragma once

#include "views/theme.h"

#include <QKeySequence>
#include <QObject>

#include <cstdint>
#include <functional>
#include <vector>

class QAction;
class QMainWindow;
class QMenu;

namespace circlet {

class Document;
class GraphView;
class Model;

enum class Menu : std::uint8_t { File, Export, Edit, View, Go, Model, Help };

struct ActionSpec {
    /// What an action needs to be enabled. With `Nothing`, its feature enables and disables it.
    enum class Needs : std::uint8_t { Nothing, Model, EditableModel };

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

class Workbench : public QObject {
    Q_OBJECT

public:
    using QObject::QObject;

    /// The parent for dialogs, and for objects that live as long as the window.
    virtual QMainWindow* window() const = 0;
    /// Those of the current tab; null on the start screen.
    virtual Document* document() const = 0;
    virtual GraphView* graphView() const = 0;
    virtual std::vector<Document*> documents() const = 0;
    virtual GraphView* graphViewOf(const Document* document) const = 0;
    virtual void setCurrentDocument(Document* document) = 0;

    /// In the background, into a new tab.
    virtual void openFile(const QString& path) = 0;
    /// A new tab for a model that has no file yet.
    virtual Document* openModel(const Model& model, const QString& title) = 0;

    /// Adds an action to its menu, and so to the command palette. A menu keeps each feature's actions
    /// together. An `Error` thrown by `run` is shown in a banner.
    virtual QAction* addAction(const ActionSpec& spec, std::function<void()> run) = 0;
    /// For submenus and separators. The palette finds whatever is in the menus.
    virtual QMenu* menu(Menu which) = 0;
    /// By its id; null if there is none.
    virtual QAction* action(const QString& id) const = 0;

    /// Docks `content`, which it takes. The panel stays hidden until it is shown, here or from the View
    /// menu. A hidden panel should do no work: see `isVisible` and `showEvent`.
    virtual void addPanel(const PanelSpec& spec, QWidget* content) = 0;
    /// Brings the panel to the front, because the person asked for it. The focus stays where it is.
    virtual void showPanel(const QString& id) = 0;
    /// The panel has something to say: gives it a tab, without covering another panel.
    virtual void offerPanel(const QString& id) = 0;
    /// "Problems (3)"
    virtual void setPanelTitle(const QString& id, const QString& title) = 0;

    /// Plain text in the status bar, for a few seconds.
    virtual void showStatus(const QString& text) = 0;
    virtual void showBanner(Banner banner) = 0;
    virtual void closeBanner(const QString& id) = 0;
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

    static std::vector<Install> all();
};

} // namespace circlet

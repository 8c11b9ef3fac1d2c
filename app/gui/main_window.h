#pragma once

#include "app/gui/workbench.h"

#include <array>
#include <memory>

class QToolBar;

namespace circlet {

class Banners;
class DocumentTabs;
class Files;
class Panels;
class StatusBar;

/// The window, with every registered feature installed in it.
class MainWindow : public Workbench {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    QMainWindow* window() const override { return window_.get(); }
    Document* document() const override;
    GraphView* graphView() const override;
    std::vector<Document*> documents() const override;
    GraphView* graphViewOf(const Document* document) const override;
    void setCurrentDocument(Document* document) override;
    void openFile(const QString& path) override;
    Document* openModel(const Model& model, const QString& title) override;
    QAction* addAction(const ActionSpec& spec, std::function<void()> run) override;
    QMenu* menu(Menu which) override;
    QAction* action(const QString& id) const override;
    void addPanel(const PanelSpec& spec, QWidget* content) override;
    void showPanel(const QString& id) override;
    void offerPanel(const QString& id) override;
    void setPanelTitle(const QString& id, const QString& title) override;
    void showStatus(const QString& text) override;
    void showBanner(Banner banner) override;
    void closeBanner(const QString& id) override;

    /// Takes the document.
    void addDocument(Document* document);
    /// Without asking.
    void removeDocument(Document* document);
    Banners& banners() const { return *banners_; }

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

} // namespace circlet

#pragma once

#include <QWidget>

#include <vector>

class QStackedWidget;
class QTabBar;

namespace circlet {

class Document;
class GraphView;

/// The middle of the window: a tab and a graph for each open document, which it owns.
class DocumentTabs : public QWidget {
    Q_OBJECT

public:
    /// `banners` goes under the tabs, and `startScreen` shows while there are none.
    DocumentTabs(QWidget* banners, QWidget* startScreen, QWidget* parent = nullptr);
    ~DocumentTabs() override;

    void add(Document* document);
    void remove(Document* document);
    std::vector<Document*> documents() const;
    GraphView* viewOf(const Document* document) const;
    Document* current() const { return current_; }
    void setCurrent(Document* document);
    /// To the next tab or the previous one, going round.
    void step(int by);

signals:
    /// Before it becomes current.
    void added(circlet::Document* document);
    void currentChanged(circlet::Document* document);
    void closeRequested(circlet::Document* document);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    struct Tab {
        Document* document = nullptr;
        GraphView* view = nullptr;
    };

    int indexOf(const Document* document) const;
    /// What tells it from other tabs of its name; empty if there are none.
    QString distinctionOf(const Document& document) const;
    void updateTabs();
    void followTabBar();

    QWidget* strip_;
    QTabBar* tabBar_;
    QStackedWidget* pages_;
    std::vector<Tab> tabs_;
    Document* current_ = nullptr;
};

} // namespace circlet

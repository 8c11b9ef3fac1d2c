#pragma once

#include "core/model/object.h"

#include <QHash>
#include <QWidget>

class QBoxLayout;
class QLabel;
class QPushButton;
class QScrollArea;

namespace circlet {

class Document;
class IconView;

namespace inspector {
struct Page;
class SectionView;
class Session;
} // namespace inspector

/// Shows and edits what is selected, or else the model. Every change is a line of the edit script.
class Inspector : public QWidget {
    Q_OBJECT

public:
    explicit Inspector(QWidget* parent = nullptr);

    void setDocument(Document* document);
    /// Starts editing the name, if what is shown has one.
    void editName();

signals:
    /// By the id of one of the window's actions.
    void actionRequested(const QString& id);
    void failed(const QString& message);

protected:
    void showEvent(QShowEvent* event) override;

private:
    QWidget* makeHeader();
    void refresh();
    /// Only the model's page shows the file and the subgraph, and only a single object's its problems.
    void refreshIfAtMost(std::size_t selected);
    void showHeader(const inspector::Page& page);
    void showSections(inspector::Page page, bool replace);
    void goToSection(const QString& id);
    void commitTyping();

    inspector::Session* session_;
    IconView* icon_;
    QLabel* title_;
    QPushButton* reference_;
    QScrollArea* scroll_;
    QBoxLayout* sections_;
    QHash<QString, inspector::SectionView*> views_;
    /// The selection that the page is about; nothing when it is about another document.
    std::optional<std::vector<Object>> shown_;
    bool refreshing_ = false;
};

} // namespace circlet

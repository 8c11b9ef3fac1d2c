#pragma once

#include "views/ports/draft.h"
#include "views/widgets/document_panel.h"

class QComboBox;
class QPushButton;
class QToolButton;

namespace circlet {
class EmptyState;
class RowList;
} // namespace circlet

namespace circlet::ports {

class EditPreview;
class PortForm;

/// The Inputs and Outputs editor. What is entered gathers in a draft, which is applied as one step.
class PortsPanel : public DocumentPanel {
    Q_OBJECT

public:
    explicit PortsPanel(QWidget* parent = nullptr);

signals:
    /// By the id of one of the window's actions.
    void actionRequested(const QString& id);

protected:
    void forget() override;
    void attach(Document& document, QObject* context) override;
    void refresh() override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    QWidget* makeBar();
    QWidget* makeFooter();
    void followSelection();
    void setAllTypes(const QString& type);
    void move(int step);
    void showRow();
    void showDraft();
    void apply();

    Draft draft_;
    int subgraph_ = 0;
    std::size_t row_ = 0;
    RowList* list_;
    PortForm* form_;
    EditPreview* preview_;
    EmptyState* empty_ = nullptr;
    QComboBox* allTypes_ = nullptr;
    QToolButton* up_ = nullptr;
    QToolButton* down_ = nullptr;
    QPushButton* compare_ = nullptr;
    QPushButton* revert_ = nullptr;
    QPushButton* apply_ = nullptr;
};

} // namespace circlet::ports

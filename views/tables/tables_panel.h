#pragma once

#include "core/reports/tables.h"
#include "views/widgets/document_panel.h"

class QComboBox;
class QLabel;

namespace circlet {

class CopyingTable;
class EmptyState;
class ObjectRows;

/// Every operator or every tensor of the model, sortable and linked to the selection.
class TablesPanel : public DocumentPanel {
    Q_OBJECT

public:
    TablesPanel();

protected:
    void forget() override;
    void attach(Document& document, QObject* context) override;
    void refresh() override;
    void showEvent(QShowEvent* event) override;

private:
    QWidget* makeBar();
    void showTable(std::shared_ptr<const ObjectTable> table);
    void fitColumns();
    void followSelection();
    void leadSelection();

    ObjectRows* rows_;
    CopyingTable* view_;
    EmptyState* state_;
    QComboBox* kind_;
    QLabel* count_;
    bool linking_ = false;
    Job tableJob_;
};

} // namespace circlet

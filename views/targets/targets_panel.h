#pragma once

#include "views/widgets/document_panel.h"

namespace circlet {

class CopyingTable;
class ElidedLabel;
class EmptyState;
class TargetRows;
class TargetTable;

/// The model's kinds of operator against all targets. A cell selects the operators that it counts.
class TargetsPanel : public DocumentPanel {
    Q_OBJECT

public:
    TargetsPanel();

protected:
    void forget() override;
    void attach(Document& document, QObject* context) override;
    void refresh() override;

private:
    QWidget* makeBar();
    void showTable(std::shared_ptr<const TargetTable> table);
    void explain(const QModelIndex& index);
    void select(const QModelIndex& index);

    TargetRows* rows_;
    CopyingTable* view_;
    EmptyState* state_;
    ElidedLabel* reason_;
    Job tableJob_;
};

} // namespace circlet

#pragma once

#include "views/widgets/document_panel.h"

class QLabel;

namespace circlet {

class ArenaView;
class EmptyState;
class RowList;
struct ArenaPlan;

/// The arena that the model needs, the operators at its peak, and the two edits that help.
class MemoryPanel : public DocumentPanel {
    Q_OBJECT

public:
    explicit MemoryPanel(QWidget* parent = nullptr);

protected:
    void forget() override;
    void attach(Document& document, QObject* context) override;
    void refresh() override;

private:
    QWidget* makeBar();
    void showPlan(std::shared_ptr<const ArenaPlan> plan);
    void showLimit();

    std::shared_ptr<const ArenaPlan> plan_;
    ArenaView* arena_;
    RowList* peak_;
    QLabel* figures_;
    QLabel* notes_;
    QWidget* bar_ = nullptr;
    EmptyState* state_ = nullptr;
    Job job_;
};

} // namespace circlet

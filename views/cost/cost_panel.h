#pragma once

#include "core/reports/cost_report.h"
#include "views/widgets/document_panel.h"

class QComboBox;
class QLabel;
class QPushButton;

namespace circlet {

class BarPlot;
class CostTree;
class EmptyState;

/// What the current subgraph costs: by group and operator, as colour on the graph, and in live memory.
class CostPanel : public DocumentPanel {
    Q_OBJECT

public:
    explicit CostPanel(QWidget* parent = nullptr);

protected:
    void forget() override;
    void attach(Document& document, QObject* context) override;
    void refresh() override;

private:
    QWidget* makeBar();
    void showReport(std::shared_ptr<const CostReport> report);
    void colorBy(int item);
    void showColoring();
    void markSelection();
    void revealStep(std::size_t step);

    std::shared_ptr<const CostReport> report_;
    CostTree* tree_;
    BarPlot* memory_;
    EmptyState* state_ = nullptr;
    QLabel* totals_;
    QComboBox* measure_;
    QPushButton* peak_;
    Job job_;
};

} // namespace circlet

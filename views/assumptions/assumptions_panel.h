#pragma once

#include "views/widgets/document_panel.h"

class QScrollArea;

namespace circlet {

class EmptyState;
class RowList;

/// What the latest resize took for granted, with the other readings to choose from. A choice revises that
/// undo step.
class AssumptionsPanel : public DocumentPanel {
    Q_OBJECT

public:
    explicit AssumptionsPanel(QWidget* parent = nullptr);

protected:
    void forget() override;
    void attach(Document& document, QObject* context) override;
    void refresh() override;

private:
    void showReadings(const QString& failure = {});
    void choose(std::size_t reading);

    RowList* list_;
    QScrollArea* readings_;
    EmptyState* empty_;
    HistoryStep step_;
    bool isLastStep_ = false;
    std::size_t row_ = 0;
};

} // namespace circlet

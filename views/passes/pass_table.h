#pragma once

#include "core/passes/passes.h"

#include <QTreeWidget>

namespace circlet {

/// Every pass with a tick box, and what the last preview says about it.
class PassTable : public QTreeWidget {
    Q_OBJECT

public:
    enum Column : std::uint8_t { NameColumn, PlacesColumn, OperatorsColumn, CheckColumn };

    explicit PassTable(QWidget* parent = nullptr);

    std::vector<const Pass*> chosen() const;
    void choose(const std::vector<const Pass*>& passes);
    /// Null on the row of a group.
    const Pass* currentPass() const;
    void showSummaries(const std::vector<PassSummary>& summaries);

signals:
    /// Only when the person ticks a box.
    void choiceChanged();

private:
    std::vector<std::pair<const Pass*, QTreeWidgetItem*>> rows_;
    bool isFilling_ = false;
};

} // namespace circlet

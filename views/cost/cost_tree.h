#pragma once

#include "core/reports/cost_report.h"

#include <QTreeWidget>

#include <set>

namespace circlet {

/// Groups and operators with their costs, the dearest first. A group's rows are made when it opens.
class CostTree : public QTreeWidget {
    Q_OBJECT

public:
    explicit CostTree(QWidget* parent = nullptr);

    /// Groups that were open stay so. Null clears it.
    void setReport(std::shared_ptr<const CostReport> report);

signals:
    void picked(const std::vector<circlet::OpId>& operators);

protected:
    void updateGeometries() override;

private:
    void rebuild();
    void fill(QTreeWidgetItem* parent, int group);
    QTreeWidgetItem* makeRow(const CostReport::Part& part) const;
    void open(QTreeWidgetItem* row);
    void pick(const QTreeWidgetItem* row);
    const std::string& keyOf(const QTreeWidgetItem* row) const;

    std::shared_ptr<const CostReport> report_;
    /// The last that the rows were sorted by.
    const CostMeasure* measure_ = costMeasures.data();
    std::set<std::string> openKeys_;
};

} // namespace circlet

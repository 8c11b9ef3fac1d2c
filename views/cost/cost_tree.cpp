#include "views/cost/cost_tree.h"

#include "views/cost/measures.h"
#include "views/object_text.h"
#include "views/theme.h"

#include <QHeaderView>
#include <QScrollBar>

namespace circlet {
namespace {

constexpr int costGroupRole = Qt::UserRole;
constexpr int costBeginRole = Qt::UserRole + 1;
constexpr int costEndRole = Qt::UserRole + 2;

void fillCostColumns(QTreeWidgetItem& row, const OperatorCost& cost, const OperatorCost& total) {
    for (int column = 1; column <= std::ssize(costMeasures); ++column) {
        const CostMeasure& measure = costMeasures[column - 1];
        const std::int64_t amount = cost.*measure.amount;
        const double share =
            static_cast<double>(amount) / std::max(static_cast<double>(total.*measure.amount), 1.0);
        row.setText(column, amount == 0 ? "–" : measure.describe(amount));
        row.setToolTip(column, QObject::tr("%1, %2% of the subgraph")
                                   .arg(displayText(formatCount(amount)))
                                   .arg(100 * share, 0, 'f', 1));
        row.setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
    }
}

} // namespace

CostTree::CostTree(QWidget* parent) : QTreeWidget(parent) {
    setAccessibleName(tr("Cost by group and operator"));
    setFrameShape(QFrame::NoFrame);
    setUniformRowHeights(true);
    setColumnCount(1 + std::ssize(costMeasures));
    headerItem()->setText(0, tr("Part"));
    for (int column = 1; column < columnCount(); ++column) {
        headerItem()->setText(column, costMeasures[column - 1].heading);
        headerItem()->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
        header()->setSectionResizeMode(column, QHeaderView::ResizeToContents);
    }
    header()->setResizeContentsPrecision(0);
    header()->setStretchLastSection(false);
    header()->setSectionResizeMode(0, QHeaderView::Stretch);
    header()->setSectionsClickable(true);
    header()->setSortIndicatorShown(true);
    header()->setSortIndicator(1, Qt::DescendingOrder);
    connect(header(), &QHeaderView::sortIndicatorChanged, this, &CostTree::rebuild);
    connect(this, &QTreeWidget::itemExpanded, this, &CostTree::open);
    connect(this, &QTreeWidget::itemCollapsed, this,
            [this](QTreeWidgetItem* row) { openKeys_.erase(keyOf(row)); });
    connect(this, &QTreeWidget::itemSelectionChanged, this, [this] { pick(selectedItems().value(0)); });
}

void CostTree::setReport(std::shared_ptr<const CostReport> report) {
    report_ = std::move(report);
    if (!report_) {
        openKeys_.clear();
    }
    rebuild();
}

void CostTree::rebuild() {
    const int scrolled = verticalScrollBar()->value();
    clear();
    if (report_) {
        fill(invisibleRootItem(), -1);
        executeDelayedItemsLayout();
        verticalScrollBar()->setValue(scrolled);
    }
}

void CostTree::fill(QTreeWidgetItem* parent, int group) {
    constexpr std::size_t mostRows = 1000;
    std::vector<CostReport::Part> parts = report_->partsOf(group);
    const int column = header()->sortIndicatorSection();
    const int sign = header()->sortIndicatorOrder() == Qt::DescendingOrder ? -1 : 1;
    std::ranges::stable_sort(parts, {}, [&](const CostReport::Part& part) {
        return sign * (column < 1 ? part.begin : part.cost.*costMeasures[column - 1].amount);
    });
    OperatorCost rest;
    for (std::size_t index = 0; index < parts.size(); ++index) {
        if (index >= mostRows) {
            rest += parts[index].cost;
            continue;
        }
        QTreeWidgetItem* row = makeRow(parts[index]);
        parent->addChild(row);
        if (parts[index].group >= 0 && openKeys_.contains(keyOf(row))) {
            open(row);
            row->setExpanded(true);
        }
    }
    if (parts.size() > mostRows) {
        auto* row = new QTreeWidgetItem(parent, {tr("%1 more").arg(parts.size() - mostRows)});
        row->setFlags(Qt::ItemIsEnabled);
        fillCostColumns(*row, rest, report_->total);
    }
}

QTreeWidgetItem* CostTree::makeRow(const CostReport::Part& part) const {
    auto* row = new QTreeWidgetItem;
    const Model& model = report_->model;
    if (part.group >= 0) {
        row->setText(0, QString::fromStdString(report_->groups.all[part.group].title));
        row->setToolTip(0, displayText(counted(part.end - part.begin, "operator")));
        row->setIcon(0, theme::icon("group"));
        row->setChildIndicatorPolicy(QTreeWidgetItem::ShowIndicator);
    } else {
        const Object op = Object::of(model.operators(report_->subgraph)[part.begin]);
        row->setText(0, QString("%1  op:%2").arg(objectTitle(model, op), QString::number(part.begin)));
        row->setToolTip(0, plainToolTip(displayText(elided(model.name(op.op), 400))));
        row->setIcon(0, objectIcon(model, op));
    }
    row->setData(0, costGroupRole, part.group);
    row->setData(0, costBeginRole, part.begin);
    row->setData(0, costEndRole, part.end);
    fillCostColumns(*row, part.cost, report_->total);
    return row;
}

const std::string& CostTree::keyOf(const QTreeWidgetItem* row) const {
    return report_->groups.all[row->data(0, costGroupRole).toInt()].key;
}

void CostTree::open(QTreeWidgetItem* row) {
    openKeys_.insert(keyOf(row));
    if (row->childCount() == 0) {
        fill(row, row->data(0, costGroupRole).toInt());
    }
}

void CostTree::pick(const QTreeWidgetItem* row) {
    if (row == nullptr || !report_) {
        return;
    }
    const auto ids = report_->model.operators(report_->subgraph);
    std::vector<Object> operators;
    // From the end, so that the first is the current one.
    for (int index = row->data(0, costEndRole).toInt(); index-- > row->data(0, costBeginRole).toInt();) {
        operators.push_back(Object::of(ids[index]));
    }
    emit picked(operators);
}

} // namespace circlet

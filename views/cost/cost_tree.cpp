#include "views/cost/cost_tree.h"

#include "core/base/text.h"
#include "core/scene/card.h"
#include "core/scene/names.h"
#include "views/text.h"
#include "views/theme.h"
#include "views/widgets/name_delegate.h"

#include <QHeaderView>
#include <QScrollBar>

namespace circlet {
namespace {

constexpr int costGroupRole = Qt::UserRole;
constexpr int costBeginRole = Qt::UserRole + 1;
constexpr int costEndRole = Qt::UserRole + 2;
constexpr int shareColumn = 1 + static_cast<int>(costMeasures.size());

void fillCostColumns(QTreeWidgetItem& row, const OperatorCost& cost, const OperatorCost& total,
                     const CostMeasure& sorted) {
    for (int column = 1; column <= shareColumn; ++column) {
        const CostMeasure& measure = column == shareColumn ? sorted : costMeasures[column - 1];
        const std::int64_t amount = cost.*measure.amount;
        const QString share = displayText(measure.share(cost, total));
        row.setText(column, amount == 0             ? "–"
                            : column == shareColumn ? share
                                                    : displayText(measure.describe(amount)));
        row.setToolTip(
            column,
            plainToolTip(QObject::tr("%1, %2 of the subgraph").arg(displayText(formatCount(amount)), share)));
        row.setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
    }
}

} // namespace

CostTree::CostTree(QWidget* parent) : QTreeWidget(parent) {
    setAccessibleName(tr("Cost by group and operator"));
    setFrameShape(QFrame::NoFrame);
    setUniformRowHeights(true);
    setItemDelegateForColumn(0, new NameDelegate(this));
    setColumnCount(shareColumn + 1);
    headerItem()->setText(0, tr("Part"));
    headerItem()->setToolTip(shareColumn, tr("Of the subgraph, in the column that the rows are sorted by"));
    for (int column = 1; column < columnCount(); ++column) {
        headerItem()->setText(column, column == shareColumn ? tr("Share") : costMeasures[column - 1].heading);
        headerItem()->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
        header()->setSectionResizeMode(column, QHeaderView::ResizeToContents);
    }
    header()->moveSection(shareColumn, 1);
    header()->setResizeContentsPrecision(0);
    header()->setStretchLastSection(false);
    header()->setSectionResizeMode(0, QHeaderView::Fixed);
    header()->setSectionsClickable(true);
    header()->setSortIndicatorShown(true);
    header()->setSortIndicator(1, Qt::DescendingOrder);
    connect(header(), &QHeaderView::sortIndicatorChanged, this, &CostTree::rebuild);
    connect(&Theme::instance(), &Theme::changed, this, &CostTree::rebuild);
    connect(this, &QTreeWidget::itemExpanded, this, &CostTree::open);
    connect(this, &QTreeWidget::itemCollapsed, this,
            [this](QTreeWidgetItem* row) { openKeys_.erase(keyOf(row)); });
    connect(this, &QTreeWidget::itemSelectionChanged, this, [this] { pick(selectedItems().value(0)); });
}

/// The names take what the figures leave, but a narrow panel scrolls rather than hide them.
void CostTree::updateGeometries() {
    constexpr int leastForNames = 220;
    const int figures = header()->length() - columnWidth(0);
    setColumnWidth(0, std::max(leastForNames, viewport()->width() - figures));
    QTreeWidget::updateGeometries();
}

void CostTree::setReport(std::shared_ptr<const CostReport> report) {
    report_ = std::move(report);
    if (!report_) {
        openKeys_.clear();
    }
    rebuild();
}

void CostTree::rebuild() {
    if (const int column = header()->sortIndicatorSection(); column > 0 && column < shareColumn) {
        measure_ = &costMeasures[column - 1];
    }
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
        return sign * (column < 1 ? part.begin : part.cost.*measure_->amount);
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
        fillCostColumns(*row, rest, report_->total, *measure_);
    }
}

QTreeWidgetItem* CostTree::makeRow(const CostReport::Part& part) const {
    auto* row = new QTreeWidgetItem;
    const Model& model = report_->model;
    const IdList<OpId> all = model.operators(report_->subgraph);
    std::vector<OpId> operators;
    for (int place = part.begin; place < part.end; ++place) {
        operators.push_back(all[report_->groups.order[place]]);
    }
    if (part.group >= 0) {
        row->setText(0, QString::fromStdString(report_->groups.all[part.group].title));
        row->setData(0, NameDelegate::detailRole, displayText(counted(std::ssize(operators), "operator")));
        row->setChildIndicatorPolicy(QTreeWidgetItem::ShowIndicator);
    } else {
        const OpId id = operators.front();
        const std::string name = report_->scopes.layerName(model, id);
        const std::string type = scene::operatorTitle(model, id);
        row->setText(0, displayText(name.empty() ? type : name));
        row->setData(0, NameDelegate::detailRole,
                     displayText(fmt::format("{}op:{}", name.empty() ? "" : type + "  ", model.indexOf(id))));
        row->setToolTip(0, plainToolTip(displayText(elided(model.name(id), 400))));
    }
    row->setIcon(0,
                 swatchIcon(theme::familyColor(nameOf(scene::familyOf(model, operators))), part.group >= 0));
    row->setData(0, costGroupRole, part.group);
    row->setData(0, costBeginRole, part.begin);
    row->setData(0, costEndRole, part.end);
    fillCostColumns(*row, part.cost, report_->total, *measure_);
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
    std::vector<OpId> operators;
    // From the end, so that the first is the current one.
    for (int place = row->data(0, costEndRole).toInt(); place-- > row->data(0, costBeginRole).toInt();) {
        operators.push_back(ids[report_->groups.order[place]]);
    }
    emit picked(operators);
}

} // namespace circlet

#include "views/passes/pass_table.h"

#include "core/base/text.h"
#include "views/text.h"
#include "views/widgets/controls.h"

#include <QHeaderView>
#include <QScopedValueRollback>

#include <algorithm>

namespace circlet {
namespace {

QString signedCount(std::int64_t count) {
    const QString sign = count < 0 ? "−" : "+";
    return count == 0 ? "0" : sign + displayText(formatCount(std::abs(count)));
}

void fillPassRow(QTreeWidgetItem& row, const Pass& pass, const PassSummary* summary) {
    const bool found = summary != nullptr && !summary->check.empty();
    row.setText(PassTable::PlacesColumn,
                summary != nullptr ? displayText(formatCount(static_cast<std::int64_t>(summary->places)))
                                   : QString());
    row.setText(PassTable::OperatorsColumn, found ? signedCount(summary->operatorChange) : QString());
    row.setText(PassTable::CheckColumn, displayText(found ? std::string_view(summary->check) : pass.help));
    row.setToolTip(PassTable::CheckColumn, plainToolTip(row.text(PassTable::CheckColumn)));
    const Tone tone = found && summary->rolledBack ? Tone::Warning
                      : found && summary->compared ? Tone::Success
                                                   : Tone::Info;
    row.setIcon(PassTable::CheckColumn, found ? toneIcon(tone) : QIcon());
    row.setFont(PassTable::NameColumn, theme::font(found ? Font::Strong : Font::Body));
    row.setForeground(PassTable::CheckColumn, found ? QBrush() : QBrush(theme::color(Color::MutedText)));
}

} // namespace

PassTable::PassTable(QWidget* parent) : QTreeWidget(parent) {
    setObjectName("pass-table");
    setAccessibleName(tr("Passes"));
    setHeaderLabels({tr("Pass"), tr("Places"), tr("Operators"), tr("Check")});
    setUniformRowHeights(true);
    setAllColumnsShowFocus(true);
    setIndentation(16);
    header()->setSectionResizeMode(NameColumn, QHeaderView::ResizeToContents);
    for (const Column column : {PlacesColumn, OperatorsColumn}) {
        header()->resizeSection(column, fontMetrics().horizontalAdvance(headerItem()->text(column) + "0000"));
        headerItem()->setData(column, Qt::TextAlignmentRole,
                              QVariant::fromValue(Qt::AlignRight | Qt::AlignVCenter));
    }
    header()->setSectionResizeMode(CheckColumn, QHeaderView::Stretch);
    QTreeWidgetItem* group = nullptr;
    for (const Pass* pass : allPasses()) {
        if (rows_.empty() || rows_.back().first->group != pass->group) {
            group = new QTreeWidgetItem(this, {displayText(nameOf(pass->group))});
            group->setFlags(group->flags() | Qt::ItemIsAutoTristate);
        }
        auto* row = new QTreeWidgetItem(group, {displayText(pass->name)});
        row->setCheckState(NameColumn, Qt::Unchecked);
        row->setToolTip(NameColumn, plainToolTip(displayText(pass->help)));
        for (const Column column : {PlacesColumn, OperatorsColumn}) {
            row->setData(column, Qt::TextAlignmentRole,
                         QVariant::fromValue(Qt::AlignRight | Qt::AlignVCenter));
        }
        rows_.emplace_back(pass, row);
    }
    expandAll();
    showSummaries({});
    connect(this, &QTreeWidget::itemChanged, this, [this] {
        if (!isFilling_) {
            emit choiceChanged();
        }
    });
}

std::vector<const Pass*> PassTable::chosen() const {
    std::vector<const Pass*> passes;
    for (const auto& [pass, row] : rows_) {
        if (row->checkState(NameColumn) == Qt::Checked) {
            passes.push_back(pass);
        }
    }
    return passes;
}

void PassTable::choose(const std::vector<const Pass*>& passes) {
    const QScopedValueRollback filling(isFilling_, true);
    for (const auto& [pass, row] : rows_) {
        row->setCheckState(NameColumn, std::ranges::count(passes, pass) > 0 ? Qt::Checked : Qt::Unchecked);
    }
}

const Pass* PassTable::currentPass() const {
    const auto found = std::ranges::find(rows_, currentItem(), &decltype(rows_)::value_type::second);
    return found != rows_.end() ? found->first : nullptr;
}

void PassTable::showSummaries(const std::vector<PassSummary>& summaries) {
    const QScopedValueRollback filling(isFilling_, true);
    for (const auto& [pass, row] : rows_) {
        const auto summary = std::ranges::find(summaries, pass, &PassSummary::pass);
        fillPassRow(*row, *pass, summary != summaries.end() ? &*summary : nullptr);
    }
}

} // namespace circlet

#include "views/problems/problem_tree.h"

#include "core/base/text.h"
#include "core/verify/groups.h"
#include "views/object_text.h"
#include "views/text.h"
#include "views/widgets/controls.h"

#include <QFontMetrics>

namespace circlet {

void ProblemTree::setProblems(Verification verification, std::vector<Diagnostic> extra,
                              const ProblemFilter& filter) {
    beginResetModel();
    verification_ = std::move(verification);
    extra_ = std::move(extra);
    problems_.clear();
    rows_.assign(1, {});
    for (const std::vector<Diagnostic>* list : {&verification_.diagnostics(), &std::as_const(extra_)}) {
        const std::size_t offset = problems_.size();
        for (const Diagnostic& diagnostic : *list) {
            problems_.push_back(&diagnostic);
        }
        addGroups(*list, offset, filter);
    }
    endResetModel();
}

bool ProblemTree::passes(const Diagnostic& diagnostic, const ProblemFilter& filter) const {
    if (!filter.severities[static_cast<std::size_t>(diagnostic.severity)] ||
        (!filter.code.empty() && diagnostic.code != filter.code)) {
        return false;
    }
    if (filter.text.empty()) {
        return true;
    }
    std::string text = diagnostic.message + ' ' + diagnostic.code + ' ' +
                       describePlace(verification_.model(), diagnostic.place);
    for (const Diagnostic& consequence : diagnostic.consequences) {
        text.append(" ").append(consequence.message);
    }
    text = lowercased(text);
    return std::ranges::all_of(split(filter.text, ' '), [&](std::string_view word) {
        return text.find(lowercased(word)) != std::string::npos;
    });
}

void ProblemTree::addGroups(const std::vector<Diagnostic>& diagnostics, std::size_t offset,
                            const ProblemFilter& filter) {
    for (std::vector<std::size_t> group : groupAlike(verification_.model(), diagnostics)) {
        std::erase_if(group, [&](std::size_t member) { return !passes(diagnostics[member], filter); });
        for (std::size_t& member : group) {
            member += offset;
        }
        const std::size_t parent = group.size() > 1 ? addRow(0, *problems_[group.front()], group) : 0;
        for (const std::size_t member : group) {
            const std::size_t row = addRow(parent, *problems_[member], {member});
            for (const Diagnostic& consequence : problems_[member]->consequences) {
                addRow(row, consequence, {});
            }
        }
    }
}

std::size_t ProblemTree::addRow(std::size_t parent, const Diagnostic& diagnostic,
                                std::vector<std::size_t> members) {
    const auto position = static_cast<int>(rows_[parent].children.size());
    rows_[parent].children.push_back(rows_.size());
    rows_.push_back({&diagnostic, std::move(members), parent, position});
    return rows_.size() - 1;
}

const ProblemTree::Row* ProblemTree::rowAt(const QModelIndex& index) const {
    return index.isValid() ? &rows_[index.internalId()] : nullptr;
}

QModelIndex ProblemTree::indexOf(std::size_t row) const {
    return row == 0 ? QModelIndex() : createIndex(rows_[row].position, 0, row);
}

QModelIndex ProblemTree::find(const std::function<bool(const Diagnostic&)>& test) const {
    const auto found = std::ranges::find_if(
        rows_, [&](const Row& row) { return row.members.size() == 1 && test(*row.diagnostic); });
    return indexOf(found == rows_.end() ? 0 : static_cast<std::size_t>(found - rows_.begin()));
}

QModelIndex ProblemTree::step(const QModelIndex& from, bool forward) const {
    std::size_t row = from.isValid() ? from.internalId() : 0;
    for (std::size_t tried = 0; tried < rows_.size(); ++tried) {
        row = (row + (forward ? 1 : rows_.size() - 1)) % rows_.size();
        if (rows_[row].members.size() == 1) {
            return indexOf(row);
        }
    }
    return {};
}

QModelIndex ProblemTree::index(int row, int column, const QModelIndex& parent) const {
    if (!hasIndex(row, column, parent)) {
        return {};
    }
    return createIndex(row, column, rows_[parent.internalId()].children[static_cast<std::size_t>(row)]);
}

QModelIndex ProblemTree::parent(const QModelIndex& child) const {
    return indexOf(rows_[child.internalId()].parent);
}

int ProblemTree::rowCount(const QModelIndex& parent) const {
    return parent.column() > 0 ? 0 : static_cast<int>(rows_[parent.internalId()].children.size());
}

QString ProblemTree::textOf(const Row& row, int column) const {
    const Diagnostic& diagnostic = *row.diagnostic;
    const auto count = static_cast<std::int64_t>(row.members.size());
    if (column == MessageColumn) {
        return displayText(diagnostic.message);
    }
    if (column == PlaceColumn) {
        return displayText(count > 1 ? counted(count, "place")
                                     : circlet::objectName(verification_.model(), diagnostic.place.object()));
    }
    if (column == CodeColumn) {
        return displayText(diagnostic.code);
    }
    if (diagnostic.fixes.empty()) {
        return {};
    }
    if (!diagnostic.fixes.front().safe) {
        return tr("Choose…");
    }
    return count > 1 ? tr("Fix %1").arg(displayText(formatCount(count))) : tr("Fix");
}

QVariant ProblemTree::data(const QModelIndex& index, int role) const {
    const Row* row = rowAt(index);
    if (row == nullptr) {
        return {};
    }
    const Diagnostic& diagnostic = *row->diagnostic;
    const int column = index.column();
    if (role == Qt::DisplayRole) {
        return textOf(*row, column);
    }
    if (role == Qt::SizeHintRole && column != MessageColumn) {
        constexpr int gap = 20;
        return QSize(QFontMetrics(theme::font()).horizontalAdvance(textOf(*row, column)) + gap, 0);
    }
    if (role == Qt::DecorationRole && column == MessageColumn) {
        return row->members.empty() ? theme::icon("forward", Color::MutedText)
                                    : toneIcon(toneOf(diagnostic.severity));
    }
    if (role == Qt::ForegroundRole && (column != MessageColumn || row->members.empty())) {
        return theme::color(column == FixColumn ? Color::Accent : Color::MutedText);
    }
    if (role == Qt::ToolTipRole) {
        const bool isFix = column == FixColumn && !diagnostic.fixes.empty();
        return plainToolTip(displayText(isFix ? diagnostic.fixes.front().title : diagnostic.message));
    }
    if (role == Qt::AccessibleDescriptionRole) {
        return row->members.empty() ? tr("consequence") : displayText(nameOf(diagnostic.severity));
    }
    return {};
}

} // namespace circlet

#include "views/diff/diff_list.h"

#include "core/base/text.h"
#include "core/scene/names.h"
#include "views/object_text.h"
#include "views/text.h"

#include <array>

namespace circlet {
namespace {

constexpr std::size_t mostNeighboursSearched = 200;

enum DiffColumn : std::uint8_t { KindColumn, OperatorColumn, NameColumn, FieldColumn, BeforeColumn };

Color colorOf(OperatorDifference::Kind kind) {
    constexpr std::array colors{Color::Added, Color::Removed, Color::Changed};
    return colors.at(static_cast<std::size_t>(kind));
}

/// The counterpart of the nearest paired operator after `start` or, failing that, before it.
OpId nearestCounterpart(const Model& model, OpId start, const std::unordered_map<OpId, OpId>& counterparts) {
    for (const bool downstream : {true, false}) {
        std::vector<OpId> waiting{start};
        for (std::size_t next = 0; next < std::min(waiting.size(), mostNeighboursSearched); ++next) {
            if (const auto paired = counterparts.find(waiting[next]); paired != counterparts.end()) {
                return paired->second;
            }
            const Operator& op = model.op(waiting[next]);
            for (const TensorId tensor : downstream ? op.outputs : op.inputs) {
                if (downstream) {
                    std::ranges::transform(model.consumers(tensor), std::back_inserter(waiting), &Use::op);
                } else {
                    std::ranges::copy(model.producers(tensor), std::back_inserter(waiting));
                }
            }
        }
    }
    return {};
}

} // namespace

std::shared_ptr<const Comparison> Comparison::of(const Model& before, const Model& after,
                                                 const Progress& progress) {
    auto comparison = std::make_shared<Comparison>();
    comparison->before = before;
    comparison->after = after;
    comparison->diff = diffModels(before, after, progress);
    for (const auto& [inBefore, inAfter] : comparison->diff.match.operators) {
        comparison->originOf_[inAfter] = inBefore;
    }
    return comparison;
}

OpId Comparison::placeOf(const OperatorDifference& difference, Side side) const {
    if (side == Side::After) {
        return difference.inB.valid() ? difference.inB
                                      : nearestCounterpart(before, difference.inA, diff.match.operators);
    }
    return difference.inA.valid() ? difference.inA : nearestCounterpart(after, difference.inB, originOf_);
}

scene::Coloring Comparison::overlay(Side side) const {
    using Kind = OperatorDifference::Kind;
    scene::Coloring marked{.title = DiffList::tr("Differences").toStdString()};
    const Kind absent = side == Side::After ? Kind::Removed : Kind::Added;
    std::unordered_map<OpId, int> absentNear;
    for (const OperatorDifference& each : diff.operators) {
        if (each.kind == absent) {
            ++absentNear[placeOf(each, side)];
        } else {
            marked.marks[placeOf(each, side)] = {.kind = static_cast<int>(each.kind),
                                                 .badge = std::string(nameOf(each.kind))};
        }
    }
    absentNear.erase(OpId());
    for (const auto& [neighbour, count] : absentNear) {
        marked.marks[neighbour] = {.kind = static_cast<int>(absent),
                                   .badge = fmt::format("{} {} here", count, nameOf(absent))};
    }
    // The theme names its colours as the kinds are named.
    for (const Kind kind : {Kind::Added, Kind::Removed, Kind::Changed}) {
        const std::string name(nameOf(kind));
        marked.classes.push_back(
            {kind == absent ? "beside " + name + " ones" : name, scene::Hue::named(name)});
    }
    return marked;
}

DiffList::DiffList(QWidget* parent)
    : RowList(tr("Differences"),
              {{tr("Change"), 8},
               {tr("Operator"), 17},
               {tr("Name")},
               {tr("Field"), 22},
               {tr("Before")},
               {tr("After")}},
              parent) {
    connect(this, &RowList::rowChosen, this, [this](int row) {
        if (const OperatorDifference* difference = rows_[static_cast<std::size_t>(row)].difference) {
            emit placeChosen(comparison_->placeOf(*difference, Comparison::Side::Before),
                             comparison_->placeOf(*difference, Comparison::Side::After));
        }
    });
    // Queued, since the rows must outlive the event that opens one.
    connect(this, &RowList::rowOpened, this, &DiffList::toggleFold, Qt::QueuedConnection);
}

void DiffList::setComparison(const std::shared_ptr<const Comparison>& comparison) {
    clearRows();
    comparison_ = comparison;
    edits_ = comparison ? comparison->diff.folded() : std::vector<FoldedEntry>();
    std::ranges::stable_partition(edits_, [](const FoldedEntry& edit) { return !edit.entry.inModel; });
    unfolded_.assign(edits_.size(), false);
    listRows();
}

void DiffList::addRows(DiffEntry entry, std::size_t edit, bool isConsequence) {
    if (entry.inModel) {
        rows_.push_back({nullptr, &comparison_->diff.model[entry.index], edit, isConsequence});
        return;
    }
    const OperatorDifference& difference = comparison_->diff.operators[entry.index];
    if (difference.changes.empty()) {
        rows_.push_back({&difference, nullptr, edit, isConsequence});
    }
    for (const FieldChange& change : difference.changes) {
        rows_.push_back({&difference, &change, edit, isConsequence});
    }
}

void DiffList::listRows() {
    clearRows();
    rows_.clear();
    for (std::size_t edit = 0; edit < edits_.size(); ++edit) {
        const std::vector<DiffEntry>& consequences = edits_[edit].consequences;
        addRows(edits_[edit].entry, edit, false);
        if (!consequences.empty()) {
            rows_.push_back({.edit = edit});
        }
        for (std::size_t index = 0; unfolded_[edit] && index < consequences.size(); ++index) {
            addRows(consequences[index], edit, true);
        }
    }
    setRows(static_cast<int>(rows_.size()), [this](int row, int column) { return cellAt(row, column); });
}

void DiffList::toggleFold(int row) {
    if (const auto index = static_cast<std::size_t>(row); index < rows_.size() && rows_[index].isFold()) {
        unfolded_[rows_[index].edit].flip();
        listRows();
        setCurrentRow(row);
    }
}

RowList::Cell DiffList::cellAt(int row, int column) const {
    const Row& shown = rows_[static_cast<std::size_t>(row)];
    const auto [difference, change, edit, isConsequence] = shown;
    if (shown.isFold()) {
        const QString text = (unfolded_[edit] ? "▾ " : "▸ ") +
                             displayText(counted(std::ssize(edits_[edit].consequences), "consequence"));
        return column == OperatorColumn ? Cell{text, row, Color::MutedText} : Cell();
    }
    if (column == KindColumn && isConsequence) {
        return {tr("follows"), {}, Color::MutedText};
    }
    if (column >= FieldColumn) {
        return change == nullptr
                   ? Cell()
                   : Cell{displayText(column == FieldColumn
                                          ? change->field
                                          : (column == BeforeColumn ? change->before : change->after))};
    }
    const auto kind = difference != nullptr ? difference->kind : OperatorDifference::Kind::Changed;
    if (column == KindColumn) {
        return {displayText(nameOf(kind)), {}, colorOf(kind)};
    }
    if (difference == nullptr) {
        return {column == OperatorColumn ? tr("model") : QString(), row};
    }
    const bool isGone = kind == OperatorDifference::Kind::Removed;
    const Model& model = isGone ? comparison_->before : comparison_->after;
    const OpId id = isGone ? difference->inA : difference->inB;
    if (column == OperatorColumn) {
        return {operatorLabel(model, id), row};
    }
    return {displayText(scene::tellingName(model.name(id), 28)), {}, Color::MutedText};
}

} // namespace circlet

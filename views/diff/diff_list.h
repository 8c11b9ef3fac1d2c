// The differences between two models, as a list and on the graph. For any before and after.
#pragma once

#include "core/analysis/diff.h"
#include "core/scene/coloring.h"
#include "views/widgets/row_list.h"

namespace circlet {

struct Comparison {
    Model before;
    Model after;
    ModelDiff diff;

    /// Call it in a job.
    static std::shared_ptr<const Comparison> of(const Model& before, const Model& after,
                                                const Progress& progress = {});

    enum class Side : std::uint8_t { Before, After };
    /// The operator in that model or, if it has none such, the nearest that both have. May be none.
    OpId placeOf(const OperatorDifference& difference, Side side) const;
    /// For a graph that shows that side. The neighbour of an operator that it lacks carries a badge.
    scene::Coloring overlay(Side side) const;

private:
    std::unordered_map<OpId, OpId> originOf_;
};

/// One row for each added or removed operator, and for each changed field. The consequences of an edit are
/// folded into a row under it, which opens with Enter or a double click.
class DiffList : public RowList {
    Q_OBJECT

public:
    explicit DiffList(QWidget* parent = nullptr);

    /// Null empties it.
    void setComparison(const std::shared_ptr<const Comparison>& comparison);

signals:
    /// `Comparison::placeOf` the chosen row, on both sides.
    void placeChosen(circlet::OpId before, circlet::OpId after);

private:
    struct Row {
        /// Null for a change to the model as a whole.
        const OperatorDifference* difference = nullptr;
        const FieldChange* change = nullptr;
        /// Its position in `edits_`.
        std::size_t edit = 0;
        bool isConsequence = false;

        bool isFold() const { return difference == nullptr && change == nullptr; }
    };

    void addRows(DiffEntry entry, std::size_t edit, bool isConsequence);
    void listRows();
    void toggleFold(int row);
    Cell cellAt(int row, int column) const;

    std::shared_ptr<const Comparison> comparison_;
    std::vector<FoldedEntry> edits_;
    std::vector<bool> unfolded_;
    std::vector<Row> rows_;
};

} // namespace circlet

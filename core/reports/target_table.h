// The kinds of operator in one model against targets: who takes what.
#pragma once

#include "core/verify/verify.h"

namespace circlet {

class TargetTable {
public:
    struct Cell {
        /// The operators of the row that have an error, and those that have only warnings.
        std::vector<OpId> refused;
        std::vector<OpId> warned;
        /// The target has no such operator at all.
        bool lacks = false;
        /// The first error, or else the first warning.
        std::string reason;
    };
    struct Row {
        /// "CONV_2D", or a custom code; `printable`.
        std::string type;
        std::vector<OpId> operators;
        /// One for each column.
        std::vector<Cell> cells;

        /// "yes", "no", "2 refused" or "1 warning".
        std::string text(std::size_t column) const;
    };
    struct Column {
        Target target = Target::None;
        /// Of the whole model, with what concerns no operator.
        ProblemCounts counts;
        std::string status;

        /// "yes", "3 errors" or "1 warning".
        std::string text() const;
    };

    /// It has no columns yet.
    explicit TargetTable(const Model& model);
    /// With a column for each target.
    TargetTable(const Model& model, std::span<const Target> targets, const Progress& progress = {});
    /// Of the same model.
    void addColumn(const Verification& verification);

    /// By name.
    const std::vector<Row>& rows() const { return rows_; }
    const std::vector<Column>& columns() const { return columns_; }
    /// The headings, the whole model, and then the rows.
    std::vector<std::vector<std::string>> texts() const;
    std::string csv() const;

private:
    std::vector<Row> rows_;
    std::vector<Column> columns_;
};

/// All but `Target::None`.
std::vector<Target> realTargets();

} // namespace circlet

#pragma once

#include "core/verify/verify.h"

#include <QAbstractItemModel>

namespace circlet {

struct ProblemFilter {
    /// By `Severity`.
    std::array<bool, 3> severities{true, true, true};
    /// Empty for all.
    std::string code;
    /// Every word must occur in the message, the code or the place.
    std::string text;
};

/// The rows of the Problems panel. Like problems share a row, and each has its consequences under it.
class ProblemTree : public QAbstractItemModel {
    Q_OBJECT

public:
    enum Column : std::uint8_t { MessageColumn, PlaceColumn, CodeColumn, FixColumn, ColumnCount };

    struct Row {
        /// For a row of like problems, the first of them.
        const Diagnostic* diagnostic = nullptr;
        /// What it stands for, as indices into `problems()`. Empty for a consequence.
        std::vector<std::size_t> members;
        std::size_t parent = 0;
        int position = 0;
        std::vector<std::size_t> children;
    };

    using QAbstractItemModel::QAbstractItemModel;

    /// `extra` come after the verification's own diagnostics.
    void setProblems(Verification verification, std::vector<Diagnostic> extra, const ProblemFilter& filter);
    const Verification& verification() const { return verification_; }
    const std::vector<const Diagnostic*>& problems() const { return problems_; }
    /// Null for an invalid index.
    const Row* rowAt(const QModelIndex& index) const;

    /// The first row of a single problem for which `test` holds.
    QModelIndex find(const std::function<bool(const Diagnostic&)>& test) const;
    /// The single problem after or before `from`, going round at the ends.
    QModelIndex step(const QModelIndex& from, bool forward) const;

    QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& /*parent*/ = {}) const override { return ColumnCount; }
    QVariant data(const QModelIndex& index, int role) const override;

private:
    bool passes(const Diagnostic& diagnostic, const ProblemFilter& filter) const;
    void addGroups(const std::vector<Diagnostic>& diagnostics, std::size_t offset,
                   const ProblemFilter& filter);
    std::size_t addRow(std::size_t parent, const Diagnostic& diagnostic, std::vector<std::size_t> members);
    QModelIndex indexOf(std::size_t row) const;
    QString textOf(const Row& row, int column) const;

    Verification verification_;
    std::vector<Diagnostic> extra_;
    std::vector<const Diagnostic*> problems_;
    /// In reading order, after an invisible root.
    std::vector<Row> rows_{1};
};

} // namespace circlet

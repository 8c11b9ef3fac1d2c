#pragma once

#include "core/analysis/statistics.h"

#include <QAbstractTableModel>

#include <unordered_map>

namespace circlet {

/// A slice of a tensor as a table. It reads only the parts that are looked at.
class ValueGrid : public QAbstractTableModel {
    Q_OBJECT

public:
    /// Qt's headers keep a record for each row and column, so a longer axis is shown in part.
    static constexpr std::int64_t longestSide = 1'000'000;

    struct Content {
        TensorValues values;
        Slice slice{.rows = 0, .columns = 0};
        std::int64_t firstRow = 0;
        std::int64_t firstColumn = 0;
        bool dequantized = false;
        bool editable = false;
    };

    using QAbstractTableModel::QAbstractTableModel;

    /// The view keeps its place if the slice is as large as before.
    void setContent(Content content);
    std::int64_t elementAt(const QModelIndex& cell) const;
    /// The stored value that typed text stands for, as a script writes it. Throws an `Error` that says why
    /// not.
    std::string storedText(const QModelIndex& cell, const QString& typed) const;

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& cell, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    Qt::ItemFlags flags(const QModelIndex& cell) const override;
    bool setData(const QModelIndex& cell, const QVariant& value, int role) override;

signals:
    void typed(const QModelIndex& cell, const QString& text);

private:
    std::string textOf(std::int64_t element, bool dequantized) const;
    QString toolTipOf(std::int64_t element) const;

    Content content_;
    mutable std::unordered_map<std::int64_t, Array> parts_;
};

} // namespace circlet

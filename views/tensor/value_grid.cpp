#include "views/tensor/value_grid.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "views/text.h"

#include <cmath>

namespace circlet {
namespace {

int shownLength(std::int64_t length, std::int64_t first) {
    return static_cast<int>(std::clamp<std::int64_t>(length - first, 0, ValueGrid::longestSide));
}

} // namespace

void ValueGrid::setContent(Content content) {
    const bool sameSize = shownLength(content.slice.rows, content.firstRow) == rowCount() &&
                          shownLength(content.slice.columns, content.firstColumn) == columnCount();
    if (!sameSize) {
        beginResetModel();
    }
    content_ = std::move(content);
    parts_.clear();
    if (!sameSize) {
        endResetModel();
    } else if (rowCount() > 0) {
        emit dataChanged(index(0, 0), index(rowCount() - 1, columnCount() - 1));
        emit headerDataChanged(Qt::Vertical, 0, rowCount() - 1);
        emit headerDataChanged(Qt::Horizontal, 0, columnCount() - 1);
    }
}

std::int64_t ValueGrid::elementAt(const QModelIndex& cell) const {
    return content_.slice.at(content_.firstRow + cell.row(), content_.firstColumn + cell.column());
}

int ValueGrid::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : shownLength(content_.slice.rows, content_.firstRow);
}

int ValueGrid::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : shownLength(content_.slice.columns, content_.firstColumn);
}

std::string ValueGrid::textOf(std::int64_t element, bool dequantized) const {
    constexpr std::int64_t partLength = 64;
    constexpr std::size_t mostParts = 8192;
    const std::int64_t first = element / partLength * partLength;
    if (!parts_.contains(first)) {
        if (parts_.size() >= mostParts) {
            parts_.clear();
        }
        parts_.emplace(first,
                       content_.values.range(first, std::min(partLength, content_.values.size() - first)));
    }
    const Array& part = parts_.at(first);
    if (dequantized) {
        return formatNumber(
            static_cast<float>(content_.values.dequantize(element, part.real(element - first))));
    }
    return part.text(element - first);
}

QString ValueGrid::toolTipOf(std::int64_t element) const {
    const Shape& shape = content_.values.shape();
    Shape position = stridesOf(shape);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        position[axis] = element / position[axis] % shape[axis];
    }
    std::string text = formatList(position) + " = " + elided(textOf(element, false), 400);
    if (content_.values.canDequantize()) {
        text += ", which stands for " + textOf(element, true);
    }
    return plainToolTip(displayText(text));
}

QVariant ValueGrid::data(const QModelIndex& cell, int role) const {
    try {
        switch (role) {
        case Qt::DisplayRole: return displayText(elided(textOf(elementAt(cell), content_.dequantized), 200));
        case Qt::EditRole: return wholeText(textOf(elementAt(cell), content_.dequantized));
        case Qt::ToolTipRole: return toolTipOf(elementAt(cell));
        case Qt::TextAlignmentRole:
            return (Qt::AlignVCenter |
                    (content_.values.type() == TensorType::STRING ? Qt::AlignLeft : Qt::AlignRight))
                .toInt();
        default: return {};
        }
    } catch (const Error& error) {
        return role == Qt::ToolTipRole ? plainToolTip(displayText(error.what())) : tr("unreadable");
    }
}

QVariant ValueGrid::headerData(int section, Qt::Orientation orientation, int role) const {
    if (role == Qt::TextAlignmentRole) {
        return (Qt::AlignVCenter | Qt::AlignRight).toInt();
    }
    const std::int64_t first = orientation == Qt::Vertical ? content_.firstRow : content_.firstColumn;
    return role == Qt::DisplayRole ? QString::number(first + section) : QVariant();
}

Qt::ItemFlags ValueGrid::flags(const QModelIndex& cell) const {
    return QAbstractTableModel::flags(cell).setFlag(Qt::ItemIsEditable, cell.isValid() && content_.editable);
}

bool ValueGrid::setData(const QModelIndex& cell, const QVariant& value, int role) {
    if (role != Qt::EditRole || value == data(cell, role)) {
        return false;
    }
    emit typed(cell, value.toString());
    return true;
}

std::string ValueGrid::storedText(const QModelIndex& cell, const QString& typed) const {
    const TensorType type = content_.values.type();
    const std::string text = typed.toStdString();
    Array element(type, {1});
    if (!content_.dequantized) {
        element.setText(0, text);
        return element.text(0);
    }
    const std::optional<double> real = parseDouble(text);
    if (!real || !std::isfinite(*real)) {
        fail("{} is not a finite number", inQuotes(text));
    }
    const std::int64_t index = elementAt(cell);
    const double stored = content_.values.quantize(index, *real);
    const auto lowest = static_cast<double>(rangeOf(type).minimum);
    const auto highest = static_cast<double>(rangeOf(type).maximum);
    if (!(stored >= lowest && stored <= highest)) {
        fail("with this scale, {} holds {:.6g} to {:.6g}", nameOf(type),
             content_.values.dequantize(index, lowest), content_.values.dequantize(index, highest));
    }
    element.setReal(0, stored);
    return element.text(0);
}

} // namespace circlet

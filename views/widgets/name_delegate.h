#pragma once

#include <QStyledItemDelegate>

namespace circlet {

/// Paints a name and, muted and if there is room, a detail after it. A name that does not fit loses the words
/// that it shares with the rows around it.
class NameDelegate : public QStyledItemDelegate {
    Q_OBJECT

public:
    static constexpr int detailRole = Qt::UserRole + 100;

    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override;
};

/// A square of a colour; for a group, a pile of two.
QIcon swatchIcon(const QColor& color, bool isGroup);

} // namespace circlet

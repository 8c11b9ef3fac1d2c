#include "views/widgets/name_delegate.h"

#include "core/scene/names.h"
#include "views/theme.h"

#include <QPainter>

namespace circlet {
namespace {

constexpr int rowsCompared = 2;
constexpr int detailGap = 7;
constexpr int textMargin = 3;

std::vector<std::string> namesAround(const QModelIndex& index) {
    std::vector<std::string> names;
    for (int row = index.row() - rowsCompared; row <= index.row() + rowsCompared; ++row) {
        if (const QModelIndex other = index.siblingAtRow(row); other.isValid() && other != index) {
            names.push_back(other.data().toString().toStdString());
        }
    }
    return names;
}

QString fitted(const QString& name, const std::vector<std::string>& others, const QFontMetrics& metrics,
               int room) {
    QString text = name;
    const int width = std::max(1, metrics.horizontalAdvance(name));
    for (qsizetype limit = name.size() * room / width + 1;
         limit > 1 && metrics.horizontalAdvance(text) > room; --limit) {
        text = QString::fromStdString(scene::shortened(name.toStdString(), limit, others));
    }
    return text;
}

} // namespace

void NameDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option,
                         const QModelIndex& index) const {
    QStyleOptionViewItem item = option;
    initStyleOption(&item, index);
    const QStyle* style = item.widget->style();
    const QRect room =
        style->subElementRect(QStyle::SE_ItemViewItemText, &item, item.widget).adjusted(textMargin, 0, 0, 0);
    QString name = std::exchange(item.text, {});
    style->drawControl(QStyle::CE_ItemViewItem, &item, painter, item.widget);

    const QString detail = index.data(detailRole).toString();
    const QFont small = theme::font(Font::Small);
    const int detailWidth = detail.isEmpty() ? 0 : detailGap + QFontMetrics(small).horizontalAdvance(detail);
    if (item.fontMetrics.horizontalAdvance(name) + detailWidth > room.width()) {
        std::vector<std::string> others = namesAround(index);
        // The operators of one layer differ by their details alone.
        const bool needsDetail = std::erase(others, name.toStdString()) > 0;
        name = fitted(name, others, item.fontMetrics,
                      room.width() - (needsDetail ? std::min(detailWidth, room.width() / 2) : 0));
    }
    painter->save();
    painter->setFont(item.font);
    painter->setPen(theme::color(Color::Text));
    painter->drawText(room, Qt::AlignVCenter | Qt::TextSingleLine, name);
    const QRect rest = room.adjusted(item.fontMetrics.horizontalAdvance(name) + detailGap, 0, 0, 0);
    if (rest.width() >= std::min(detailWidth - detailGap, 3 * room.height() / 2)) {
        painter->setFont(small);
        painter->setPen(theme::color(Color::MutedText));
        painter->drawText(rest, Qt::AlignVCenter | Qt::TextSingleLine,
                          QFontMetrics(small).elidedText(detail, Qt::ElideRight, rest.width()));
    }
    painter->restore();
}

QIcon swatchIcon(const QColor& color, bool isGroup) {
    QPixmap pixmap(32, 32);
    pixmap.fill(Qt::transparent);
    {
        QPainter painter(&pixmap);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(Qt::NoPen);
        painter.setBrush(color);
        painter.drawRoundedRect(isGroup ? QRect(2, 2, 22, 22) : QRect(4, 4, 24, 24), 6, 6);
        if (isGroup) {
            painter.setOpacity(0.45);
            painter.drawRoundedRect(8, 8, 22, 22, 6, 6);
        }
    }
    QIcon icon(pixmap);
    icon.addPixmap(pixmap, QIcon::Selected);
    return icon;
}

} // namespace circlet

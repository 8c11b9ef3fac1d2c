#include "views/search/entry_list.h"

#include "views/object_text.h"
#include "views/text.h"
#include "views/widgets/controls.h"
#include "views/widgets/elided_label.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPainter>
#include <QStyledItemDelegate>
#include <QTableView>

namespace circlet {
namespace {

constexpr int entryHeight = 28;
constexpr int mostVisibleEntries = 11;

class EntryDelegate : public QStyledItemDelegate {
public:
    EntryDelegate(const Entries& entries, QObject* parent) : QStyledItemDelegate(parent), entries_(entries) {}

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const ListEntry entry = entries_.at(index.row());
        painter->save();
        if (option.state.testAnyFlags(QStyle::State_Selected | QStyle::State_MouseOver)) {
            painter->setRenderHint(QPainter::Antialiasing);
            painter->setPen(Qt::NoPen);
            painter->setBrush(theme::color(option.state.testFlag(QStyle::State_Selected) ? Color::Selection
                                                                                         : Color::Raised));
            painter->drawRoundedRect(option.rect, 5, 5);
        }
        QRect room = option.rect.adjusted(8, 0, -8, 0);
        entry.icon.paint(painter, QRect(room.left(), room.center().y() - 7, 16, 16));
        room.setLeft(room.left() + 24);
        painter->setPen(theme::color(Color::MutedText));
        painter->drawText(room, Qt::AlignRight | Qt::AlignVCenter, entry.trailing);
        const QFontMetrics& metrics = option.fontMetrics;
        room.setRight(room.right() - metrics.horizontalAdvance(entry.trailing) - 12);

        const int forDetail = std::min(metrics.horizontalAdvance(entry.detail) + 12, room.width() * 2 / 5);
        const QString title = cutToFit(metrics, entry.title, room.width() - forDetail);
        const QRect rest = room.adjusted(metrics.horizontalAdvance(title) + 10, 0, 0, 0);
        painter->drawText(rest, Qt::AlignVCenter, cutToFit(metrics, entry.detail, rest.width()));
        painter->setPen(theme::color(entry.enabled ? Color::Text : Color::MutedText));
        painter->drawText(room, Qt::AlignVCenter, title);
        painter->restore();
    }

private:
    const Entries& entries_;
};

} // namespace

ListEntry entryFor(const Model& model, const Object& object) {
    return {objectIcon(model, object), objectTitle(model, object), objectDetail(model, object),
            displayText(objectName(model, object))};
}

Entries entriesFor(const Model& model, std::vector<Object> objects, const QString& footer) {
    const auto count = static_cast<int>(objects.size());
    return {count, [model, objects = std::move(objects)](int row) { return entryFor(model, objects[row]); },
            footer};
}

class EntryList::Rows : public QAbstractListModel {
public:
    using QAbstractListModel::QAbstractListModel;

    const Entries& entries() const { return entries_; }
    void setEntries(Entries entries) {
        beginResetModel();
        entries_ = std::move(entries);
        endResetModel();
    }

    int rowCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : entries_.count; }

    QVariant data(const QModelIndex& index, int role) const override {
        if (role != Qt::DisplayRole && role != Qt::ToolTipRole) {
            return {};
        }
        const ListEntry entry = entries_.at(index.row());
        return role == Qt::DisplayRole ? QStringList{entry.title, entry.detail, entry.trailing}.join(' ')
                                       : plainToolTip((entry.title + '\n' + entry.detail).trimmed());
    }

private:
    Entries entries_;
};

EntryList::EntryList(QWidget* parent)
    : QFrame(parent), rows_(new Rows(this)), view_(new QTableView), footer_(wrappedLabel()) {
    // A table, since only that takes 100,000 rows without visiting each.
    view_->setModel(rows_);
    view_->setItemDelegate(new EntryDelegate(rows_->entries(), this));
    view_->setAccessibleName(tr("Results"));
    view_->setFocusPolicy(Qt::NoFocus);
    view_->setShowGrid(false);
    view_->setSelectionMode(QAbstractItemView::SingleSelection);
    view_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    view_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    view_->viewport()->setAttribute(Qt::WA_Hover);
    view_->horizontalHeader()->hide();
    view_->horizontalHeader()->setStretchLastSection(true);
    view_->verticalHeader()->hide();
    view_->verticalHeader()->setDefaultSectionSize(entryHeight);
    theme::setRole(footer_, "muted");
    footer_->setFont(theme::font(Font::Small));
    footer_->setTextInteractionFlags(Qt::NoTextInteraction);
    footer_->setContentsMargins(8, 6, 8, 4);
    QBoxLayout* column = columnLayout(this, {5, 5, 5, 5});
    column->addWidget(view_, 1);
    column->addWidget(footer_);
    connect(view_, &QTableView::clicked, this,
            [this](const QModelIndex& index) { emit clicked(index.row()); });
}

void EntryList::setEntries(Entries entries) {
    view_->setVisible(entries.count > 0);
    footer_->setText(entries.footer);
    footer_->setVisible(!entries.footer.isEmpty());
    rows_->setEntries(std::move(entries));
    setCurrentRow(0);
}

const Entries& EntryList::entries() const {
    return rows_->entries();
}

int EntryList::currentRow() const {
    return view_->currentIndex().row();
}

void EntryList::setCurrentRow(int row) {
    view_->setCurrentIndex(rows_->index(row));
}

bool EntryList::handleKey(int key) {
    const int count = entries().count;
    const int direction = key == Qt::Key_Down || key == Qt::Key_PageDown ? 1 : -1;
    if (count > 0 && (key == Qt::Key_Down || key == Qt::Key_Up)) {
        setCurrentRow((currentRow() + direction + count) % count);
        return true;
    }
    if (count > 0 && (key == Qt::Key_PageDown || key == Qt::Key_PageUp)) {
        setCurrentRow(std::clamp(currentRow() + direction * mostVisibleEntries, 0, count - 1));
        return true;
    }
    return false;
}

int EntryList::heightFor(int width) const {
    constexpr int around = 12;
    return around + std::min(entries().count, mostVisibleEntries) * entryHeight +
           (entries().footer.isEmpty() ? 0 : footer_->heightForWidth(width - around));
}

} // namespace circlet

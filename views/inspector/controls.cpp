#include "views/inspector/controls.h"

#include "views/text.h"
#include "views/theme.h"
#include "views/widgets/elided_label.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QKeyEvent>
#include <QMenu>
#include <QStyleOptionButton>
#include <QStylePainter>
#include <QStyledItemDelegate>

namespace circlet::inspector {

ValueField::ValueField(QWidget* parent) : QLineEdit(parent) {
    setMaxLength(1 << 22);
    setMinimumWidth(40);
}

void ValueField::setValue(const QString& value, bool replace) {
    const bool keeps = !replace && isEdited() && value == value_;
    const bool differs = value != text();
    value_ = value;
    if (differs && !keeps) {
        revert();
    }
}

void ValueField::revert() {
    setText(value_);
    setCursorPosition(0);
    if (hasFocus() && !isReadOnly()) {
        setSelection(static_cast<int>(value_.size()), -static_cast<int>(value_.size()));
    }
    emit reverted();
}

bool ValueField::event(QEvent* event) {
    if (event->type() == QEvent::ShortcutOverride) {
        const auto* key = static_cast<QKeyEvent*>(event);
        if (key->key() == Qt::Key_Escape && isEdited()) {
            event->accept();
            return true;
        }
        // With nothing typed, Undo is the model's.
        if (!isEdited() && (key->matches(QKeySequence::Undo) || key->matches(QKeySequence::Redo))) {
            return false;
        }
    }
    return QLineEdit::event(event);
}

void ValueField::keyPressEvent(QKeyEvent* event) {
    const bool enter = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
    if (enter && isEdited()) {
        emit committed(text());
    } else if (enter || (event->key() == Qt::Key_Escape && isEdited())) {
        revert();
    } else {
        QLineEdit::keyPressEvent(event);
    }
}

void ValueField::focusOutEvent(QFocusEvent* event) {
    QLineEdit::focusOutEvent(event);
    if (event->reason() == Qt::PopupFocusReason || event->reason() == Qt::ActiveWindowFocusReason) {
        return;
    }
    if (isEdited()) {
        emit committed(text());
    } else {
        revert();
    }
}

void ValueField::paintEvent(QPaintEvent* event) {
    QStyleOptionFrame option;
    initStyleOption(&option);
    const QRect room =
        style()->subElementRect(QStyle::SE_LineEditContents, &option, this).adjusted(2, 0, -2, 0);
    constexpr qsizetype widest = 400;
    const QString ends = text().size() > 2 * widest ? text().left(widest) + text().right(widest) : text();
    const QString shown = cutToFit(fontMetrics(), ends, room.width());
    if (hasFocus() || shown == text()) {
        QLineEdit::paintEvent(event);
        return;
    }
    QStylePainter painter(this);
    painter.drawPrimitive(QStyle::PE_PanelLineEdit, option);
    painter.drawItemText(room, Qt::AlignVCenter, palette(), isEnabled(), shown, QPalette::Text);
}

ChoiceBox::ChoiceBox(QWidget* parent) : QComboBox(parent) {
    setFocusPolicy(Qt::StrongFocus);
    setSizeAdjustPolicy(AdjustToMinimumContentsLengthWithIcon);
    setMinimumContentsLength(3);
    setMaxVisibleItems(16);
    // The list's own delegate ignores the style sheet.
    setItemDelegate(new QStyledItemDelegate(this));
}

void ChoiceBox::wheelEvent(QWheelEvent* event) {
    if (hasFocus()) {
        QComboBox::wheelEvent(event);
    } else {
        event->ignore();
    }
}

LinkButton::LinkButton(QWidget* parent) : QPushButton(parent) {
    theme::setRole(this, "link");
    setCursor(Qt::PointingHandCursor);
    setAutoDefault(true);
    setFocusPolicy(Qt::TabFocus);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
}

void LinkButton::setPlainText(const QString& text) {
    plainText_ = text;
    setText(withoutMnemonics(text));
}

void LinkButton::setWraps() {
    QSizePolicy policy(QSizePolicy::Preferred, QSizePolicy::Preferred);
    policy.setHeightForWidth(true);
    setSizePolicy(policy);
}

int LinkButton::roomIn(int width) const {
    return fontMetrics().horizontalAdvance(plainText_) - (sizeHint().width() - width);
}

int LinkButton::heightForWidth(int width) const {
    if (width >= sizeHint().width()) {
        return sizeHint().height();
    }
    const QRect lines = fontMetrics().boundingRect({0, 0, roomIn(width), 0}, Qt::TextWordWrap, plainText_);
    return sizeHint().height() + lines.height() - fontMetrics().height();
}

QSize LinkButton::minimumSizeHint() const {
    return {20, sizeHint().height()};
}

void LinkButton::paintEvent(QPaintEvent* /*event*/) {
    QStyleOptionButton option;
    initStyleOption(&option);
    QStylePainter painter(this);
    const bool fits = width() >= sizeHint().width();
    if (fits || !hasHeightForWidth()) {
        option.text =
            fits ? text()
                 : withoutMnemonics(fontMetrics().elidedText(plainText_, Qt::ElideRight, roomIn(width())));
        painter.drawControl(QStyle::CE_PushButton, option);
        return;
    }
    // The style draws one line only.
    painter.drawControl(QStyle::CE_PushButtonBevel, option);
    const QRect content = style()->subElementRect(QStyle::SE_PushButtonContents, &option, this);
    icon().paint(&painter, {content.topLeft(), iconSize()});
    painter.drawText(QRect(content.right() + 1 - roomIn(width()), 0, roomIn(width()), height()),
                     Qt::AlignVCenter | Qt::TextWordWrap, plainText_);
}

void LinkButton::contextMenuEvent(QContextMenuEvent* event) {
    QMenu menu;
    menu.addAction(tr("Copy"), [text = plainText_] { QGuiApplication::clipboard()->setText(text); });
    menu.exec(event->globalPos());
}

} // namespace circlet::inspector

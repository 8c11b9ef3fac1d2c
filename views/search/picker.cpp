#include "views/search/picker.h"

#include "core/base/error.h"
#include "views/text.h"
#include "views/widgets/controls.h"

#include <QApplication>
#include <QBoxLayout>
#include <QKeyEvent>
#include <QLineEdit>

namespace circlet {

Picker* Picker::open(QWidget* inWindow, const QString& prompt, Source source) {
    QWidget* window = inWindow;
    while (window->parentWidget() != nullptr) {
        window = window->parentWidget();
    }
    for (Picker* other : window->findChildren<Picker*>()) {
        other->dismiss();
    }
    auto* picker = new Picker(window, prompt, std::move(source));
    picker->show();
    picker->refill();
    window->activateWindow();
    picker->field_->setFocus();
    return picker;
}

Picker::Picker(QWidget* window, const QString& prompt, Source source)
    : QFrame(window), source_(std::move(source)), focusBefore_(QApplication::focusWidget()),
      field_(new QLineEdit), list_(new EntryList) {
    theme::setRole(this, "popup");
    // Or a click on the frame would give the focus away and close it.
    setFocusPolicy(Qt::ClickFocus);
    setFocusProxy(field_);
    field_->setPlaceholderText(prompt);
    field_->setAccessibleName(prompt);
    field_->installEventFilter(this);
    QBoxLayout* top = rowLayout(nullptr, {6, 6, 6, 0});
    top->addWidget(field_);
    QBoxLayout* column = columnLayout(this);
    column->addLayout(top);
    column->addWidget(list_, 1);
    connect(field_, &QLineEdit::textChanged, this, &Picker::refill);
    connect(list_, &EntryList::clicked, this, &Picker::choose);
}

void Picker::refill() {
    Choices choices;
    try {
        choices = source_(field_->text());
    } catch (const Error& error) {
        choices.entries.footer = displayLines(error.what());
    }
    choose_ = std::move(choices.choose);
    list_->setEntries(std::move(choices.entries));
    const int room = parentWidget()->width();
    const int width = std::min(620, room - 24);
    setGeometry((room - width) / 2, 28, width, field_->sizeHint().height() + 8 + list_->heightFor(width));
}

void Picker::choose(int row) {
    if (row >= 0 && list_->entries().at(row).enabled) {
        const auto chosen = choose_;
        dismiss();
        chosen(row);
    }
}

void Picker::dismiss() {
    field_->removeEventFilter(this);
    if (field_->hasFocus() && focusBefore_) {
        focusBefore_->setFocus();
    }
    hide();
    deleteLater();
}

bool Picker::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() == QEvent::FocusOut &&
        static_cast<QFocusEvent*>(event)->reason() != Qt::PopupFocusReason) {
        dismiss();
    } else if (event->type() == QEvent::ShortcutOverride) {
        // No command runs behind the picker, so what it lists stays true.
        event->accept();
        return true;
    } else if (event->type() == QEvent::KeyPress) {
        const int key = static_cast<QKeyEvent*>(event)->key();
        if (key == Qt::Key_Escape) {
            dismiss();
        } else if (key == Qt::Key_Return || key == Qt::Key_Enter) {
            choose(list_->currentRow());
        } else {
            return list_->handleKey(key);
        }
        return true;
    }
    return QFrame::eventFilter(watched, event);
}

} // namespace circlet

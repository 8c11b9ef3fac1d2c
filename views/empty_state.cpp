#include "views/empty_state.h"

#include "views/text.h"
#include "views/widgets/controls.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>

namespace circlet {

EmptyState::EmptyState(QWidget* content, const QString& icon, QWidget* parent)
    : QStackedWidget(parent), title_(wrappedLabel()), hint_(wrappedLabel()), button_(new QPushButton) {
    theme::setRole(title_, "heading");
    theme::setRole(hint_, "muted");
    title_->setAlignment(Qt::AlignCenter);
    hint_->setAlignment(Qt::AlignCenter);
    connect(button_, &QPushButton::clicked, this, &EmptyState::triggered);

    auto* page = new QWidget;
    const int spacing = theme::spacing();
    QBoxLayout* layout = columnLayout(page, {theme::margin(), spacing, theme::margin(), spacing}, spacing);
    layout->addStretch();
    layout->addWidget(new IconView(theme::icon(icon, Color::MutedText), 26), 0, Qt::AlignHCenter);
    layout->addWidget(title_);
    layout->addWidget(hint_);
    layout->addWidget(button_, 0, Qt::AlignHCenter);
    layout->addStretch();
    addWidget(content);
    addWidget(page);
}

void EmptyState::showMessage(const QString& title, const QString& hint, const QString& button) {
    title_->setText(title);
    hint_->setText(hint);
    hint_->setVisible(!hint.isEmpty());
    button_->setText(button);
    button_->setVisible(!button.isEmpty());
    setCurrentIndex(1);
}

void EmptyState::showContent() {
    setCurrentIndex(0);
}

QString EmptyState::message() const {
    return currentIndex() == 0 ? QString() : title_->text();
}

} // namespace circlet

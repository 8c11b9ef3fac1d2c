#include "views/inspector/row_view.h"

#include "core/edit/command.h"
#include "views/inspector/controls.h"
#include "views/text.h"
#include "views/widgets/controls.h"
#include "views/widgets/elided_label.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QMenu>
#include <QToolButton>

namespace circlet::inspector {
namespace {

constexpr int indentWidth = 12;
constexpr int lineHeight = 26;
/// Where the text of a field or a link starts within it.
constexpr int textInset = 6;

} // namespace

RowView::RowView(const Row& row, const QString& name, QWidget* parent)
    : QFrame(parent), row_(row), column_(columnLayout(this)) {
    if (row.kind == Row::Kind::Note) {
        buildNote();
    } else {
        buildLine();
    }
    control_->setObjectName(name);
    if (facts_ != nullptr) {
        facts_->setObjectName(name + ":facts");
    }
}

bool RowView::suits(const Row& row) const {
    return row.kind == row_.kind && row.label.isEmpty() == row_.label.isEmpty() &&
           row.detail.isEmpty() == row_.detail.isEmpty() && row.actions.size() == row_.actions.size() &&
           row.facts.isEmpty() == row_.facts.isEmpty() &&
           row.factsLink.isEmpty() == row_.factsLink.isEmpty() && row.menu.empty() == row_.menu.empty() &&
           row.indent == row_.indent && (row.kind != Row::Kind::Note || row.tone == row_.tone);
}

void RowView::buildNote() {
    theme::setRole(this, toneRole(row_.tone));
    column_->setContentsMargins(8, 7, 8, 7);
    column_->setSpacing(4);
    control_ = paragraph_ = wrappedLabel();
    QBoxLayout* words = columnLayout(nullptr, {}, 5);
    words->addWidget(paragraph_);
    for (std::size_t i = 0; i < row_.actions.size(); ++i) {
        auto* button = new LinkButton;
        theme::setRole(button, "");
        button->setWraps();
        addActionButton(button, *words);
        words->setAlignment(button, Qt::AlignLeft);
    }
    QBoxLayout* line = rowLayout(nullptr, {}, 7);
    line->addWidget(new IconView(toneIcon(row_.tone)), 0, Qt::AlignTop);
    line->addLayout(words, 1);
    column_->addLayout(line);
}

void RowView::buildLine() {
    QBoxLayout* line = rowLayout(nullptr, {row_.indent * indentWidth, 0, 0, 0}, 2);
    column_->addLayout(line);
    if (!row_.label.isEmpty()) {
        label_ = new ElidedLabel;
        label_->setContentsMargins(0, 0, 4, 0);
        label_->setFixedHeight(
            row_.kind == Row::Kind::Link || row_.kind == Row::Kind::Paragraph ? lineHeight - 4 : lineHeight);
        line->addWidget(label_, 0, Qt::AlignTop);
    }
    control_ = buildControl();
    controls_.push_back(control_);
    QBoxLayout* values = columnLayout(nullptr);
    values->addWidget(control_, 0, link_ != nullptr ? Qt::AlignLeft : Qt::Alignment());
    line->addLayout(values, 1);
    if (!row_.detail.isEmpty()) {
        detail_ = new LinkButton;
        theme::setRole(detail_, "detail");
        connect(detail_, &QPushButton::clicked, this, [this] { attempt(row_.followDetail); });
        values->addWidget(detail_, 0, Qt::AlignLeft);
        controls_.push_back(detail_);
    }
    for (std::size_t i = 0; i < row_.actions.size(); ++i) {
        addActionButton(iconButton({}, {}), *line);
        line->setAlignment(buttons_.last(), Qt::AlignTop);
    }
    if (!row_.menu.empty()) {
        more_ = iconButton("more", tr("More"));
        connect(more_, &QToolButton::clicked, this, &RowView::showMenu);
        line->addWidget(more_, 0, Qt::AlignTop);
        controls_.push_back(more_);
    }
    buildFacts();
}

/// Under the buttons too, since they need the width.
void RowView::buildFacts() {
    if (row_.facts.isEmpty() && row_.factsLink.isEmpty()) {
        return;
    }
    factsColumn_ = columnLayout(nullptr, {row_.indent * indentWidth, 0, 0, 0});
    column_->addLayout(factsColumn_);
    if (!row_.factsLink.isEmpty()) {
        factsLink_ = new LinkButton;
        theme::setRole(factsLink_, "small-link");
        connect(factsLink_, &QPushButton::clicked, this, [this] { attempt(row_.followFacts); });
        factsColumn_->addWidget(factsLink_, 0, Qt::AlignLeft);
        controls_.push_back(factsLink_);
    }
    facts_ = wrappedLabel();
    facts_->setContentsMargins(label_ != nullptr ? textInset : 0, 0, 0, 0);
    factsColumn_->addWidget(facts_);
}

QWidget* RowView::buildControl() {
    switch (row_.kind) {
    case Row::Kind::Choice:
        choice_ = new ChoiceBox;
        connect(choice_, &QComboBox::textActivated, this, &RowView::commit);
        return choice_;
    case Row::Kind::Flag:
        flag_ = new QCheckBox;
        connect(flag_, &QCheckBox::clicked, this,
                [this] { commit(row_.value == "true" ? "false" : "true"); });
        return flag_;
    case Row::Kind::Link:
        link_ = new LinkButton;
        connect(link_, &QPushButton::clicked, this, [this] { attempt(row_.follow); });
        return link_;
    case Row::Kind::Paragraph:
        paragraph_ = wrappedLabel();
        theme::setRole(paragraph_, row_.label.isEmpty() ? "muted" : "");
        paragraph_->setAlignment(Qt::AlignTop);
        paragraph_->setContentsMargins(row_.label.isEmpty() ? QMargins(0, 2, 0, 4)
                                                            : QMargins(textInset, 3, 0, 0));
        return paragraph_;
    default:
        field_ = new ValueField;
        field_->setReadOnly(row_.kind == Row::Kind::Text);
        theme::setRole(field_, row_.kind != Row::Kind::Text              ? ""
                               : row_.emphasized && row_.label.isEmpty() ? "heading"
                                                                         : "value");
        connect(field_, &ValueField::committed, this, &RowView::commit);
        connect(field_, &ValueField::reverted, this, [this] { showRefusal({}); });
        return field_;
    }
}

void RowView::addActionButton(QAbstractButton* button, QBoxLayout& layout) {
    connect(button, &QAbstractButton::clicked, this,
            [this, index = static_cast<std::size_t>(buttons_.size())] {
                if (index < row_.actions.size()) {
                    attempt(row_.actions[index].run);
                }
            });
    layout.addWidget(button);
    buttons_.push_back(button);
    controls_.push_back(button);
}

void RowView::showRow(Row row, bool replace) {
    row_ = std::move(row);
    if (replace) {
        showRefusal({});
    }
    if (label_ != nullptr) {
        label_->setText(row_.label);
        theme::setRole(label_, row_.tone == Tone::Error ? "error" : row_.emphasized ? "strong" : "muted");
    }
    control_->setAccessibleName(link_ != nullptr ? (row_.label + ' ' + row_.value).trimmed() : row_.label);
    const bool mayBeCut = field_ != nullptr && row_.value.size() > 20;
    control_->setToolTip(plainToolTip(row_.toolTip.isEmpty() && mayBeCut ? row_.value : row_.toolTip));
    showValue(replace);
    showActions();
}

void RowView::showValue(bool replace) {
    if (field_ != nullptr) {
        field_->setPlaceholderText(row_.placeholder);
        field_->setValue(row_.value, replace);
    } else if (choice_ != nullptr) {
        showChoices();
    } else if (flag_ != nullptr) {
        flag_->setCheckState(row_.value.isEmpty()   ? Qt::PartiallyChecked
                             : row_.value == "true" ? Qt::Checked
                                                    : Qt::Unchecked);
    } else if (link_ != nullptr) {
        link_->setPlainText(row_.value);
    } else {
        paragraph_->setText(row_.value);
    }
    if (detail_ != nullptr) {
        detail_->setPlainText(row_.detail);
    }
    if (factsLink_ != nullptr) {
        factsLink_->setPlainText(row_.factsLink);
    }
    if (facts_ != nullptr) {
        facts_->setText(row_.facts);
        theme::setRole(facts_, row_.tone == Tone::Error && label_ == nullptr ? "error" : "facts");
    }
}

void RowView::showChoices() {
    QStringList choices = row_.choices;
    if (!row_.value.isEmpty() && !choices.contains(row_.value)) {
        choices.push_back(row_.value);
    }
    if (choice_->property("choices").toStringList() != choices) {
        choice_->setProperty("choices", choices);
        choice_->clear();
        choice_->addItems(choices);
    }
    choice_->setPlaceholderText(row_.placeholder);
    choice_->setCurrentIndex(static_cast<int>(choices.indexOf(row_.value)));
}

void RowView::showActions() {
    if (more_ != nullptr) {
        more_->setAccessibleName(tr("More for %1").arg(row_.label));
    }
    for (qsizetype i = 0; i < buttons_.size(); ++i) {
        const RowAction& action = row_.actions[static_cast<std::size_t>(i)];
        auto* link = qobject_cast<LinkButton*>(buttons_[i]);
        if (link != nullptr) {
            link->setPlainText(action.text);
        }
        buttons_[i]->setIcon(theme::icon(action.icon, link != nullptr ? Color::Accent : Color::MutedText));
        buttons_[i]->setAccessibleName(action.text);
        buttons_[i]->setToolTip(plainToolTip((action.text + '\n' + action.toolTip).trimmed()));
    }
}

void RowView::setLabelWidth(int width) {
    if (label_ != nullptr) {
        label_->setFixedWidth(std::max(20, width - row_.indent * indentWidth));
    }
    if (label_ != nullptr && factsColumn_ != nullptr) {
        factsColumn_->setContentsMargins(row_.indent * indentWidth + label_->width() + 2, 0, 0, 0);
    }
}

void RowView::retire() {
    row_ = {};
    hide();
    deleteLater();
}

void RowView::showMenu() {
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    for (const RowAction& action : row_.menu) {
        menu->addAction(action.text, this, [this, run = action.run] { attempt(run); });
    }
    menu->popup(more_->mapToGlobal(QPoint(more_->width() - menu->sizeHint().width(), more_->height())));
}

void RowView::commit(const QString& text) {
    if (!row_.commit) {
        return;
    }
    const bool taken = attempt([run = row_.commit, text] { run(text); });
    if (field_ == nullptr) {
        showValue(true);
    } else if (taken) {
        field_->revert();
    }
}

bool RowView::attempt(const Callback& callback) {
    // A copy, since what it does replaces this row.
    const Callback run = callback;
    try {
        showRefusal({});
        if (run) {
            run();
        }
        return true;
    } catch (const std::exception& error) {
        showRefusal(displayLines(error.what()));
    }
    return false;
}

void RowView::showRefusal(const QString& reason) {
    if (refusal_ == nullptr) {
        if (reason.isEmpty()) {
            return;
        }
        refusal_ = wrappedLabel();
        refusal_->setObjectName("refusal");
        refusal_->setFont(theme::font(Font::Small));
        refusal_->setContentsMargins(row_.indent * indentWidth, 3, 0, 3);
        theme::setRole(refusal_, "error");
        column_->addWidget(refusal_);
    }
    refusal_->setText(reason);
    refusal_->setVisible(!reason.isEmpty());
    control_->setAccessibleDescription(reason);
    if (field_ != nullptr && !field_->isReadOnly()) {
        theme::setRole(field_, reason.isEmpty() ? "" : "invalid");
    }
}

} // namespace circlet::inspector

#include "views/assumptions/assumptions_panel.h"

#include "core/edit/resize/answers.h"
#include "views/empty_state.h"
#include "views/text.h"
#include "views/widgets/controls.h"
#include "views/widgets/row_list.h"

#include <QApplication>
#include <QGridLayout>
#include <QLabel>
#include <QRadioButton>
#include <QScrollArea>
#include <QSplitter>

namespace circlet {
namespace {

RowList::Cell cellOf(const Assumption& assumption, int column) {
    if (column == 0) {
        return assumption.chosen ? RowList::Cell{AssumptionsPanel::tr("chosen")}
                                 : RowList::Cell{AssumptionsPanel::tr("assumed"), {}, Color::Warning};
    }
    return {displayText(column == 1 ? assumption.place
                                    : assumption.readings[assumption.chosen.value_or(0)].meaning)};
}

} // namespace

AssumptionsPanel::AssumptionsPanel(QWidget* parent)
    : DocumentPanel(parent),
      list_(new RowList(tr("Assumptions"), {{tr("State"), 8}, {tr("Operator")}, {tr("Reading")}})),
      readings_(new QScrollArea) {
    auto* sides = new QSplitter;
    sides->addWidget(list_);
    sides->addWidget(readings_);
    sides->setChildrenCollapsible(false);
    sides->setSizes({5000, 5000});
    readings_->setWidgetResizable(true);
    readings_->setFrameShape(QFrame::NoFrame);
    empty_ = new EmptyState(sides, "help");
    columnLayout(this)->addWidget(empty_);
    connect(list_, &RowList::rowChosen, this, [this](int row) {
        row_ = static_cast<std::size_t>(row);
        showReadings();
        if (const OpId op = step_.assumptions[row_].op; document()->model().contains(op)) {
            document()->reveal(Object::of(op));
        }
    });
    forget();
}

void AssumptionsPanel::forget() {
    list_->clearRows();
    step_ = {};
    empty_->showMessage(tr("Nothing is assumed"),
                        tr("Where the file cannot tell how an operator follows a resize, you choose here."));
}

void AssumptionsPanel::attach(Document& document, QObject* context) {
    connect(&document, &Document::stateChanged, context, [this] { invalidate(); });
}

void AssumptionsPanel::refresh() {
    int index = document()->stepsDone() - 1;
    while (index >= 0 && document()->step(index).assumptions.empty()) {
        --index;
    }
    if (index < 0) {
        forget();
        return;
    }
    list_->clearRows();
    step_ = document()->step(index);
    isLastStep_ = index + 1 == document()->stepsDone();
    row_ = std::min(row_, step_.assumptions.size() - 1);
    list_->setRows(static_cast<int>(step_.assumptions.size()), [this](int row, int column) {
        return cellOf(step_.assumptions[static_cast<std::size_t>(row)], column);
    });
    list_->setCurrentRow(static_cast<int>(row_));
    showReadings();
    empty_->showContent();
}

void AssumptionsPanel::showReadings(const QString& failure) {
    const Assumption& assumption = step_.assumptions[row_];
    const bool hadFocus = readings_->isAncestorOf(QApplication::focusWidget());
    auto* page = new QWidget;
    QBoxLayout* column = columnLayout(page, {12, 8, 12, 8}, 6);
    if (!failure.isEmpty() || !isLastStep_) {
        QFrame* strip = frameWithRole(toneRole(isLastStep_ ? Tone::Error : Tone::Info));
        rowLayout(strip, {8, 4, 8, 4})
            ->addWidget(wrappedLabel(isLastStep_ ? failure
                                                 : tr("To choose, undo the edits after \"%1\".")
                                                       .arg(QString::fromStdString(step_.label))));
        column->addWidget(strip);
    }
    column->addWidget(wrappedLabel(displayText(assumption.place + " …")));
    auto* grid = new QGridLayout;
    grid->setColumnStretch(1, 1);
    grid->setHorizontalSpacing(12);
    for (std::size_t i = 0; i < assumption.readings.size(); ++i) {
        const Assumption::Reading& reading = assumption.readings[i];
        const QString answer = displayText(reading.words).section(' ', -1);
        auto* button = new QRadioButton(withoutMnemonics(answer));
        button->setChecked(i == assumption.chosen.value_or(0));
        if (button->isChecked()) {
            page->setFocusProxy(button);
        }
        button->setEnabled(isLastStep_ && !answer.isEmpty());
        button->setAccessibleDescription(displayText(reading.meaning));
        connect(button, &QRadioButton::clicked, this, [this, i] { choose(i); });
        grid->addWidget(button, static_cast<int>(i), 0);
        grid->addWidget(wrappedLabel(displayText(reading.meaning)), static_cast<int>(i), 1);
    }
    column->addLayout(grid);
    column->addStretch();
    readings_->setWidget(page);
    if (hadFocus) {
        page->setFocus();
    }
}

void AssumptionsPanel::choose(std::size_t reading) {
    std::vector<Assumption> assumptions = step_.assumptions;
    assumptions[row_].chosen = reading;
    const std::vector<std::string> lines = resize::withAnswers(step_.script, assumptions);
    // What was chosen further on may not be on offer any more. Then those questions are asked anew.
    for (Assumption& later : std::span(assumptions).subspan(row_ + 1)) {
        later.chosen.reset();
    }
    const auto refused = [panel = QPointer(this), model = step_.model](const QString& message) {
        if (panel && !panel->step_.assumptions.empty() && panel->step_.model.isSameValue(model)) {
            panel->showReadings(tr("Nothing was changed: %1").arg(message));
        }
    };
    document()->reviseLastStep(
        lines, [open = document(), model = step_.model, lines, refused,
                fewer = resize::withAnswers(step_.script, assumptions)](const QString& message) {
            if (fewer != lines && open->model().isSameValue(model)) {
                open->reviseLastStep(fewer, refused);
            } else {
                refused(message);
            }
        });
}

} // namespace circlet

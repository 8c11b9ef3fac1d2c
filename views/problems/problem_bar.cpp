#include "views/problems/problem_bar.h"

#include "core/base/text.h"
#include "views/object_text.h"
#include "views/text.h"
#include "views/widgets/controls.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLineEdit>
#include <QPushButton>
#include <QToolButton>

#include <set>

namespace circlet {

ProblemBar::ProblemBar(QWidget* parent)
    : QFrame(parent), code_(new QComboBox), text_(new QLineEdit), fixAll_(new QPushButton(tr("Fix all"))),
      choose_(new QPushButton(tr("Fix and choose"))) {
    theme::setRole(this, "bar");
    QBoxLayout* row = rowLayout(this, {theme::spacing(), 4, theme::spacing(), 4}, theme::spacing());
    for (const Severity severity : {Severity::Error, Severity::Warning, Severity::Note}) {
        auto* button = severities_[static_cast<std::size_t>(severity)] = new QToolButton;
        const QString plural = displayText(nameOf(severity) + 's');
        button->setObjectName("show-" + plural);
        button->setToolTip(tr("Show %1").arg(plural));
        button->setAccessibleName(button->toolTip());
        button->setIcon(toneIcon(toneOf(severity)));
        button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        button->setCheckable(true);
        button->setChecked(true);
        connect(button, &QToolButton::toggled, this, &ProblemBar::filterChanged);
        row->addWidget(button);
    }
    code_->setObjectName("problem-code");
    code_->setAccessibleName(tr("Filter by code"));
    code_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    text_->setObjectName("problem-filter");
    text_->setAccessibleName(tr("Filter by text"));
    text_->setPlaceholderText(tr("Filter"));
    text_->setClearButtonEnabled(true);
    auto* weights = new QPushButton(tr("Check weights"));
    weights->setToolTip(tr("Read the weights, to find NaN, dead channels, outliers and their like"));
    fixAll_->setToolTip(tr("Apply every fix that cannot change what the model computes"));
    choose_->setToolTip(
        tr("Also take the best choice for each error, where a run shows that the outputs stay"));
    text_->setMinimumWidth(50);
    row->addWidget(code_);
    row->addWidget(text_, 1);
    row->addWidget(weights);
    row->addWidget(fixAll_);
    row->addWidget(choose_);
    connect(code_, &QComboBox::currentIndexChanged, this, &ProblemBar::filterChanged);
    connect(text_, &QLineEdit::textChanged, this, &ProblemBar::filterChanged);
    connect(weights, &QPushButton::clicked, this, &ProblemBar::weightsRequested);
    connect(fixAll_, &QPushButton::clicked, this, &ProblemBar::fixAllRequested);
    connect(choose_, &QPushButton::clicked, this, &ProblemBar::choiceRequested);
    describe({});
}

ProblemFilter ProblemBar::filter() const {
    ProblemFilter filter{.code = code_->currentData().toString().toStdString(),
                         .text = text_->text().trimmed().toStdString()};
    std::ranges::transform(severities_, filter.severities.begin(), &QToolButton::isChecked);
    return filter;
}

void ProblemBar::clearFilter() {
    {
        const QSignalBlocker blocker(this);
        for (QToolButton* button : severities_) {
            button->setChecked(true);
        }
        code_->setCurrentIndex(0);
        text_->clear();
    }
    emit filterChanged();
}

void ProblemBar::setNarrow(bool narrow) {
    code_->setVisible(!narrow || code_->currentIndex() > 0);
    choose_->setVisible(!narrow); // The Model menu has it too.
}

void ProblemBar::describe(const std::vector<const Diagnostic*>& problems) {
    for (std::size_t severity = 0; severity < severities_.size(); ++severity) {
        const auto count =
            std::ranges::count(problems, static_cast<Severity>(severity), &Diagnostic::severity);
        severities_[severity]->setText(displayText(formatCount(count)));
    }
    listCodes(problems);
    choose_->setEnabled(std::ranges::any_of(problems, [](const Diagnostic* problem) {
        return problem->severity == Severity::Error && !problem->fixes.empty();
    }));
    fixAll_->setEnabled(std::ranges::any_of(problems, [](const Diagnostic* problem) {
        return !problem->fixes.empty() && problem->fixes.front().safe;
    }));
}

void ProblemBar::listCodes(const std::vector<const Diagnostic*>& problems) {
    const QString chosen = code_->currentData().toString();
    // The chosen code stays on the list when its last problem is gone, since it still filters.
    std::set<std::string> codes{chosen.toStdString()};
    for (const Diagnostic* problem : problems) {
        codes.insert(problem->code);
    }
    codes.erase("");
    const QSignalBlocker blocker(code_);
    code_->clear();
    code_->addItem(tr("All codes"));
    for (const std::string& code : codes) {
        code_->addItem(displayText(code), displayText(code));
    }
    code_->setCurrentIndex(std::max(code_->findData(chosen), 0));
}

} // namespace circlet

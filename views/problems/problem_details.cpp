#include "views/problems/problem_details.h"

#include "core/analysis/diff.h"
#include "core/base/text.h"
#include "core/findings/problems.h"
#include "core/ops/codes.h"
#include "core/targets/record.h"
#include "views/text.h"
#include "views/widgets/controls.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>

namespace circlet {
namespace {

QString sentence(const std::string& text) {
    const QString shown = displayText(text);
    return shown.left(1).toUpper() + shown.mid(1);
}

/// A line for each difference: "op:3 (TRANSPOSE): perm type INT64 → INT32".
std::vector<std::string> describeChanges(const Model& before, const Model& after, const Progress& progress) {
    constexpr std::size_t mostLines = 5;
    const ModelDiff diff = diffModels(before, after, progress);
    std::vector<std::string> lines;
    const auto add = [&](const std::string& owner, const std::vector<FieldChange>& changes) {
        for (const FieldChange& change : changes) {
            // Values that read the same in a new type are no news.
            if (change.kind != FieldChange::Kind::Weights ||
                !change.after.starts_with(change.before + ", ")) {
                lines.push_back(fmt::format("{}: {} {} → {}", owner, change.field, elided(change.before, 60),
                                            elided(change.after, 60)));
            }
        }
    };
    for (const OperatorDifference& each : diff.operators) {
        const std::string label =
            each.inA.valid() ? verifier::labelOf(before, each.inA) : verifier::labelOf(after, each.inB);
        if (each.kind != OperatorDifference::Kind::Changed) {
            lines.push_back((each.inB.valid() ? "adds " : "removes ") + label);
        }
        add(label, each.changes);
    }
    add("model", diff.model);
    if (const std::size_t count = lines.size(); count > mostLines) {
        lines.resize(mostLines);
        lines.push_back("and " + counted(static_cast<std::int64_t>(count - mostLines), "more change"));
    }
    return lines.empty() ? std::vector<std::string>{"changes only how the model is ordered or stored"}
                         : lines;
}

std::string previewOf(const Verification& before, const Repair& repair, const Progress& progress) {
    if (repair.applied.empty()) {
        return repair.skipped.empty() ? "This changes nothing."
                                      : "This cannot be done. " + repair.skipped.front().title;
    }
    std::vector<std::string> lines = describeChanges(before.model(), repair.verification.model(), progress);
    const auto was = static_cast<std::int64_t>(before.counts().errors);
    const auto is = static_cast<std::int64_t>(repair.verification.counts().errors);
    if (was != is) {
        lines.push_back(is == 0 ? "No error is left."
                                : fmt::format("Errors: {} → {}", formatCount(was), formatCount(is)));
    }
    return joined(lines, "\n");
}

/// A row of many like problems is previewed by its first few.
std::vector<std::string> previewsOf(const Verification& verification, std::vector<std::size_t> members,
                                    std::size_t choices, const Progress& progress) {
    constexpr std::size_t mostMembers = 20;
    const std::string lead =
        members.size() > mostMembers ? fmt::format("For the first {}:\n", mostMembers) : "";
    members.resize(std::min(members.size(), mostMembers));
    std::vector<std::string> previews;
    for (std::size_t choice = 0; choice < choices; ++choice) {
        previews.push_back(
            lead + previewOf(verification, applyFix(verification, members, choice, progress), progress));
    }
    return previews;
}

} // namespace

ProblemDetails::ProblemDetails(QWidget* parent) : QScrollArea(parent) {
    setAccessibleName(tr("Details of the problem"));
    setWidgetResizable(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setMinimumWidth(240);
    showHint();
}

void ProblemDetails::startPage() {
    previewJob_.cancel();
    // One of its buttons may be in the middle of a click.
    if (QWidget* old = takeWidget()) {
        old->deleteLater();
    }
    QFrame* frame = frameWithRole("panel");
    const int margin = theme::margin();
    QBoxLayout* outer = columnLayout(frame, {margin, theme::spacing(), margin, margin});
    page_ = columnLayout(nullptr, {}, theme::spacing());
    outer->addLayout(page_);
    outer->addStretch();
    setWidget(frame);
}

QLabel* ProblemDetails::addText(const QString& text, const char* role) {
    QLabel* label = wrappedLabel(text);
    label->setSizePolicy(QSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred));
    label->setWordWrap(true);
    if (role != nullptr) {
        theme::setRole(label, role);
    }
    page_->addWidget(label);
    return label;
}

void ProblemDetails::showHint() {
    startPage();
    addText(tr("Select a problem to see what it means and how to repair it. F8 goes to the next one."),
            "muted");
}

void ProblemDetails::showProblem(const Verification& verification, const Diagnostic& diagnostic,
                                 const std::vector<std::size_t>& members) {
    startPage();
    addText(displayText(diagnostic.message), "heading")->setObjectName("problem-message");
    std::string where = describePlace(verification.model(), diagnostic.place);
    if (members.size() > 1) {
        where += ", and " + counted(std::ssize(members) - 1, "other place");
    }
    if (diagnostic.target != Target::None) {
        where += " · only for " + recordOf(diagnostic.target).label;
    }
    addText(displayText(where), "muted");
    std::vector<QLabel*> previews;
    for (std::size_t choice = 0; choice < diagnostic.fixes.size(); ++choice) {
        previews.push_back(addFix(diagnostic.fixes[choice], choice, members.size()));
    }
    for (const std::string& note : diagnostic.notes) {
        addText(sentence(note));
    }
    addExplanation(diagnostic.code);
    if (previews.empty()) {
        return;
    }
    previewJob_.start(
        tr("Previewing the fix"),
        [verification, members, choices = previews.size()](const Progress& progress) {
            return previewsOf(verification, members, choices, progress);
        },
        [previews](const std::vector<std::string>& texts) {
            for (std::size_t choice = 0; choice < texts.size(); ++choice) {
                previews[choice]->setText(displayLines(texts[choice]));
            }
        });
}

QLabel* ProblemDetails::addFix(const Fix& fix, std::size_t choice, std::size_t count) {
    QBoxLayout* const page = page_;
    QFrame* card = frameWithRole("card");
    const int spacing = theme::spacing();
    QBoxLayout* row = rowLayout(card, {spacing, spacing, spacing, spacing}, spacing);
    page_ = columnLayout(nullptr, {}, 2);
    row->addLayout(page_, 1);
    addText(count > 1 ? tr("%1, and likewise for the others").arg(displayText(fix.title))
                      : displayText(fix.title));
    if (!fix.safe) {
        addText(tr("This may change what the model computes, or how it is called."), "warning");
    }
    QLabel* preview = addText(tr("Working out the result…"), "muted");
    preview->setObjectName("fix-preview");
    auto* button = new QPushButton(fix.safe ? tr("Fix") : tr("Apply"));
    button->setObjectName(QString("apply-fix-%1").arg(choice));
    button->setAccessibleDescription(displayText(fix.title));
    button->setToolTip(plainToolTip(displayLines(elided(joined(fix.commands, "\n"), 400))));
    if (fix.safe) {
        theme::setRole(button, "primary");
    }
    connect(button, &QPushButton::clicked, this, [this, choice] { emit fixChosen(choice); });
    row->addWidget(button, 0, Qt::AlignTop);
    page_ = page;
    page_->addWidget(card);
    return preview;
}

void ProblemDetails::addExplanation(const std::string& code) {
    if (const CodeDefinition* explanation = findCode(code)) {
        page_->addSpacing(theme::spacing());
        addText(displayText(explanation->title + " (" + code + ')'), "heading");
        addText(displayText(explanation->meaning))->setObjectName("problem-meaning");
        addText(tr("Example: %1").arg(displayText(explanation->example)), "muted");
        addText(tr("Repair: %1").arg(displayText(explanation->repair)), "muted");
    }
}

void ProblemDetails::focusFirstFix() {
    if (auto* button = widget()->findChild<QPushButton*>("apply-fix-0")) {
        button->setFocus(Qt::OtherFocusReason);
        ensureWidgetVisible(button);
    }
}

} // namespace circlet

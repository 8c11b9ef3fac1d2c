#include "views/ports/edit_preview.h"

#include "core/base/text.h"
#include "core/edit/command.h"
#include "views/text.h"
#include "views/widgets/controls.h"

#include <QBoxLayout>
#include <QFrame>
#include <QLabel>

namespace circlet::ports {
namespace {

constexpr std::size_t mostLines = 12;

QString firstOf(std::vector<std::string> lines) {
    if (lines.size() > mostLines) {
        lines[mostLines - 1] =
            "and " + formatCount(std::ssize(lines) - std::int64_t{mostLines} + 1) + " more";
        lines.resize(mostLines);
    }
    return displayLines(joined(lines, "\n"));
}

} // namespace

EditPreview::EditPreview(QWidget* parent)
    : QWidget(parent), script_(wrappedLabel()), strip_(frameWithRole(toneRole(Tone::Info))),
      outcome_(wrappedLabel()) {
    script_->setObjectName("preview-script");
    script_->setFont(theme::font(Font::Mono));
    theme::setRole(script_, "muted");
    outcome_->setObjectName("preview-outcome");
    rowLayout(strip_, {10, 6, 10, 6})->addWidget(outcome_);
    QBoxLayout* column = columnLayout(this, {}, theme::spacing());
    column->addWidget(strip_);
    column->addWidget(script_);
    strip_->hide();
    hide();
}

void EditPreview::tryLines(const Model& model, const std::vector<std::string>& lines) {
    setVisible(!lines.empty());
    script_->setText(firstOf(lines));
    if (lines.empty()) {
        job_.cancel();
        showOutcome({}, true);
        return;
    }
    const auto work = [model, lines](const Progress& progress) {
        const EditResult result = applyLines(model, lines, {.source = "", .progress = progress});
        std::vector<std::string> notes = result.notes;
        std::ranges::transform(result.assumptions, std::back_inserter(notes), &Assumption::text);
        for (std::string& note : notes) {
            note += '.';
        }
        return notes;
    };
    job_.start(
        tr("Trying the change"), work,
        [this](std::vector<std::string> notes) { showOutcome(firstOf(std::move(notes)), true); },
        [this](const QString& message) { showOutcome(message, false); });
}

void EditPreview::showFailure(const QString& message) {
    job_.cancel();
    script_->clear();
    show();
    showOutcome(message, false);
}

void EditPreview::showOutcome(const QString& text, bool works) {
    outcome_->setText(text.left(1).toUpper() + text.mid(1));
    theme::setRole(strip_, toneRole(works ? Tone::Info : Tone::Error));
    strip_->setVisible(!text.isEmpty());
    emit judged(works);
}

} // namespace circlet::ports

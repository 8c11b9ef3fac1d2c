#include "app/gui/status_bar.h"

#include "core/base/text.h"
#include "core/formats/model_file.h"
#include "core/verify/verify.h"
#include "views/document.h"
#include "views/text.h"
#include "views/widgets/controls.h"
#include "views/widgets/elided_label.h"

#include <QBoxLayout>
#include <QProgressBar>
#include <QPushButton>
#include <QToolButton>

namespace circlet {
namespace {

constexpr int progressSteps = 1000;

QString describeStop(const std::optional<ImporterStop>& stop) {
    if (!stop) {
        return StatusBar::tr("accepts it");
    }
    const QString what = stop->crashes ? StatusBar::tr("crashes") : StatusBar::tr("refuses it");
    return stop->message.empty() ? what : what + ": " + displayText(stop->message);
}

Tone toneOf(const Verification& verification) {
    const ProblemCounts& counts = verification.counts();
    if (counts.errors > 0) {
        return Tone::Error;
    }
    if (counts.warnings > 0) {
        return Tone::Warning;
    }
    return counts.unchecked > 0 ? Tone::Info : Tone::Success;
}

} // namespace

StatusBar::StatusBar(QWidget* parent)
    : QStatusBar(parent), verdict_(new QToolButton), summary_(new ElidedLabel), note_(new ElidedLabel),
      progress_(new QWidget), progressText_(new ElidedLabel), progressBar_(new QProgressBar) {
    setSizeGripEnabled(false);
    setFixedHeight(30);
    verdict_->setObjectName("verdict");
    verdict_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    verdict_->setIconSize({16, 16});
    verdict_->setMinimumWidth(30);
    connect(verdict_, &QToolButton::clicked, this, &StatusBar::verdictClicked);
    theme::setRole(summary_, "muted");
    note_->setObjectName("statusNote");
    note_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    noteTimer_.setSingleShot(true);
    connect(&noteTimer_, &QTimer::timeout, note_, &QLabel::clear);
    addProgress();

    auto* content = new QWidget;
    QBoxLayout* row = rowLayout(content, {4, 0, 8, 0}, 14);
    row->addWidget(verdict_);
    row->addWidget(note_, 1);
    row->addWidget(progress_);
    row->addWidget(summary_);
    // Permanent, since a menu's empty status tip would hide anything else.
    addPermanentWidget(content, 1);
    setDocument(nullptr);
}

void StatusBar::addProgress() {
    progress_->setObjectName("progress");
    progressBar_->setFixedWidth(120);
    progressBar_->setTextVisible(false);
    progressBar_->setAccessibleName(tr("Progress"));
    auto* cancel = new QPushButton(tr("Cancel"));
    theme::setRole(cancel, "link");
    connect(cancel, &QPushButton::clicked, this, [this] {
        if (shownJob_) {
            showNote(tr("Cancelled: %1").arg(shownJob_->title()));
            shownJob_->cancel();
        }
    });
    QBoxLayout* row = rowLayout(progress_, {}, 8);
    row->addWidget(progressText_);
    row->addWidget(progressBar_);
    row->addWidget(cancel);
    progress_->hide();
    progressTimer_.setInterval(100);
    connect(&progressTimer_, &QTimer::timeout, this, &StatusBar::updateProgress);
    connect(&Jobs::instance(), &Jobs::changed, this, &StatusBar::updateProgress, Qt::QueuedConnection);
}

void StatusBar::setDocument(Document* document) {
    if (document_) {
        document_->disconnect(this);
    }
    document_ = document;
    if (document != nullptr) {
        connect(document, &Document::verified, this, &StatusBar::updateVerdict);
        connect(document, &Document::modelChanged, this, &StatusBar::updateSummary);
        connect(document, &Document::stateChanged, this, &StatusBar::updateSummary);
        connect(document, &Document::noted, this, &StatusBar::showNote);
    }
    updateVerdict();
    updateSummary();
}

void StatusBar::showNote(const QString& text) {
    note_->setText(QString(text).replace('\n', ' '));
    noteTimer_.start(8000);
}

void StatusBar::updateVerdict() {
    verdict_->setVisible(document_ != nullptr);
    if (!document_ || !document_->isVerified()) {
        verdict_->setIcon(theme::icon("more", Color::MutedText));
        verdict_->setText(tr("Not verified yet"));
        verdict_->setToolTip({});
        return;
    }
    const Verification& verification = *document_->verification();
    verdict_->setIcon(toneIcon(toneOf(verification)));
    verdict_->setText(' ' + withoutMnemonics(displayText(verification.status())));
    verdict_->setToolTip(plainToolTip(tr("ONE's importer, built with assertions, %1\nA release build %2")
                                          .arg(describeStop(verification.importer().withAssertions),
                                               describeStop(verification.importer().release))));
}

void StatusBar::updateSummary() {
    if (!document_) {
        summary_->clear();
        return;
    }
    const Model& model = document_->model();
    std::vector<std::string> parts{nameOf(model.format()),
                                   counted(static_cast<std::int64_t>(model.operatorCount()), "operator")};
    if (const FileFacts* facts = fileFacts(model)) {
        parts.push_back(formatBytes(facts->size));
    }
    summary_->setText(displayText(joined(parts, "  ·  ")));
}

void StatusBar::updateProgress() {
    const std::vector<Job*>& jobs = Jobs::instance().running();
    if (jobs.empty()) {
        progressTimer_.stop();
    } else if (!progressTimer_.isActive()) {
        progressTimer_.start();
    }
    // The latest, which is most likely the one that the person is waiting for.
    const auto slow = std::find_if(jobs.rbegin(), jobs.rend(),
                                   [](const Job* job) { return job->reportIfSlow().has_value(); });
    shownJob_ = slow == jobs.rend() ? nullptr : *slow;
    progress_->setVisible(shownJob_ != nullptr);
    if (document_ && !document_->isVerified() && (shownJob_ || jobs.empty())) {
        updateVerdict();
    }
    if (const std::optional<Job::Report> report = shownJob_ ? shownJob_->reportIfSlow() : std::nullopt) {
        progressText_->setText(shownJob_->title() +
                               (report->stage.empty() ? "" : ": " + displayText(report->stage)));
        progressBar_->setRange(0, report->fraction < 0 ? 0 : progressSteps);
        progressBar_->setValue(qRound(report->fraction * progressSteps));
    }
}

} // namespace circlet

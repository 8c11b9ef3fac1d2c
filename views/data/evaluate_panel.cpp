#include "views/data/evaluate_panel.h"

#include "core/base/text.h"
#include "core/data/evaluation_text.h"
#include "views/data/data_chooser.h"
#include "views/data/data_dialog.h"
#include "views/document.h"
#include "views/empty_state.h"
#include "views/text.h"
#include "views/widgets/controls.h"
#include "views/widgets/elided_label.h"
#include "views/widgets/menu_button.h"

#include <QBoxLayout>
#include <QListWidget>
#include <QMenu>
#include <QPushButton>
#include <QScrollArea>

namespace circlet {
namespace {

constexpr std::size_t worstShown = 24;
constexpr int pictureSide = 72;

/// Its name, what went wrong with its class, and its noise.
QStringList captionOf(const SampleResult& sample, const std::vector<std::string>& classNames) {
    const auto named = [&](std::int64_t number) {
        return displayText(number < std::ssize(classNames) ? classNames[number] : std::to_string(number));
    };
    QStringList lines{displayText(sample.name)};
    if (sample.answer) {
        const auto wanted = sample.floatAnswer ? sample.floatAnswer : sample.label;
        if (wanted && wanted != sample.answer) {
            lines << (sample.floatAnswer ? EvaluatePanel::tr("%1, was %2") : EvaluatePanel::tr("%1, not %2"))
                         .arg(named(*sample.answer), named(*wanted));
        }
    }
    if (sample.signalToNoise) {
        lines << displayText(formatDecibels(*sample.signalToNoise));
    }
    return lines;
}

} // namespace

EvaluatePanel::EvaluatePanel(Document& document, AskPath askPath, QWidget* parent)
    : QWidget(parent), document_(document), data_(DocumentData::of(document)), askPath_(std::move(askPath)),
      chooser_(new DataChooser(document, askPath_)),
      againstButton_(menuButton({}, [this](QMenu& menu) { fillAgainstMenu(menu); })), notes_(wrappedLabel()),
      worstTitle_(new ElidedLabel), worst_(makePictureList(pictureSide, {156, pictureSide + 56})),
      empty_(new EmptyState(makeContent(), "chart")) {
    auto* start = new QPushButton(tr("Evaluate"));
    start->setObjectName("evaluate-now");
    theme::setRole(start, "primary");
    setFocusProxy(start);
    againstButton_->setObjectName("evaluate-against");
    QBoxLayout* column = columnLayout(this);
    column->addWidget(controlBar(4, {start, againstButton_, chooser_}, chooser_));
    column->addWidget(empty_, 1);
    connect(start, &QPushButton::clicked, this, &EvaluatePanel::evaluate);
    connect(worst_, &QListWidget::itemClicked, this,
            [this](QListWidgetItem* item) { chooseSample(worst_->row(item)); });
    connect(worst_, &QListWidget::itemActivated, this,
            [this](QListWidgetItem* item) { chooseSample(worst_->row(item)); });
    connect(&document_, &Document::modelChanged, this, &EvaluatePanel::showState);
    connect(&data_, &DocumentData::changed, this, &EvaluatePanel::showState);
    connect(&job_, &Job::runningChanged, this, &EvaluatePanel::showState);
    showState();
}

QWidget* EvaluatePanel::makeContent() {
    const QMargins margins(theme::margin(), theme::spacing(), theme::margin(), 0);
    figures_ = new QGridLayout;
    figures_->setHorizontalSpacing(2 * theme::spacing());
    figures_->setVerticalSpacing(4);
    figures_->setColumnStretch(3, 1);
    notes_->setObjectName("evaluate-notes");
    theme::setRole(notes_, "muted");
    auto* left = new QWidget;
    left->setObjectName("evaluate-figures");
    QBoxLayout* numbers = columnLayout(left, margins, theme::spacing());
    numbers->addLayout(figures_);
    numbers->addWidget(notes_);
    numbers->addStretch();
    auto* scroller = new QScrollArea;
    scroller->setWidget(left);
    scroller->setWidgetResizable(true);
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setFixedWidth(320);

    worstTitle_->setObjectName("evaluate-status");
    worst_->setObjectName("evaluate-worst");
    worst_->setAccessibleName(tr("The worst samples"));
    worst_->setFrameShape(QFrame::NoFrame);
    worst_->viewport()->setCursor(Qt::PointingHandCursor);
    QBoxLayout* samples = columnLayout(nullptr, margins, 4);
    samples->addWidget(worstTitle_);
    samples->addWidget(worst_, 1);

    auto* content = new QWidget;
    QBoxLayout* row = rowLayout(content);
    row->addWidget(scroller);
    row->addLayout(samples, 1);
    return content;
}

void EvaluatePanel::fillAgainstMenu(QMenu& menu) {
    const auto add = [&](const QString& text, Against which, const std::function<void()>& choose) {
        QAction* action = menu.addAction(text, this, choose);
        action->setCheckable(true);
        action->setChecked(against_ == which);
    };
    add(tr("The Labels Only"), Against::Nothing, [this] { setAgainst(Against::Nothing); });
    add(tr("The File as Opened, Once It Is Changed"), Against::Opened,
        [this] { setAgainst(Against::Opened); });
    add(tr("A Float Model…"), Against::File, [this] { chooseFile(); });
}

void EvaluatePanel::chooseFile() {
    chooseOtherModel(askPath_, tr("The Float Model"), openJob_,
                     [this](const Model& model, const QString& name) {
                         other_ = model;
                         otherName_ = name;
                         setAgainst(Against::File);
                     });
}

void EvaluatePanel::setAgainst(Against against) {
    against_ = against;
    data_.choice().path.empty() ? showState() : evaluate();
}

EvaluatePanel::Subject EvaluatePanel::subject() const {
    Subject subject{document_.model(), data_.choice(), data_.signature()};
    if (against_ == Against::File) {
        subject.against = other_;
    } else if (against_ == Against::Opened && !document_.openedModel().isSameValue(document_.model())) {
        subject.against = document_.openedModel();
    }
    return subject;
}

bool EvaluatePanel::isCurrent() const {
    if (!report_) {
        return false;
    }
    const Subject& then = report_->subject;
    const Subject now = subject();
    return then.model.isSameValue(now.model) && then.data == now.data && then.signature == now.signature &&
           (then.against && now.against ? then.against->isSameValue(*now.against)
                                        : !then.against && !now.against);
}

void EvaluatePanel::evaluate() {
    const Subject now = subject();
    if (now.data.path.empty()) {
        report_.reset();
        showState();
        chooser_->setFocus();
        return;
    }
    const auto work = [now](const Progress& progress) {
        const Evaluation evaluation = evaluateModel(now.model, now.data.path, now.data.options,
                                                    {.against = now.against,
                                                     .signature = now.signature,
                                                     .worstKept = worstShown,
                                                     .keepsSamples = true,
                                                     .run = {.progress = progress}});
        Report report{now, evaluation};
        for (const SampleResult& sample : evaluation.worst) {
            report.pictures.push_back(sample.held.picture ? thumbnailOf(*sample.held.picture, 2 * pictureSide)
                                                          : QImage());
        }
        return report;
    };
    job_.start(
        tr("Evaluating"), work, [this](Report report) { accept(std::move(report)); },
        [this, now](const QString& message) { accept({.subject = now, .failure = message}); });
}

void EvaluatePanel::accept(Report report) {
    if (report.evaluation) {
        showFigures(*report.evaluation);
        showWorst(*report.evaluation, report.pictures);
    }
    report_ = std::move(report);
    showState();
}

void EvaluatePanel::showFigures(const Evaluation& evaluation) {
    constexpr std::size_t mostRows = 50;
    while (const std::unique_ptr<QLayoutItem> item{figures_->takeAt(0)}) {
        delete item->widget();
    }
    const TextTable table = figuresTable(evaluation);
    for (std::size_t row = evaluation.floatAccuracy ? 0 : 1; row < std::min(table.size(), mostRows); ++row) {
        for (std::size_t column = 0; column < table[row].size(); ++column) {
            QString text = displayText(elided(table[row][column], 24));
            text.replace(0, 1, row == 0 || column == 0 ? text.left(1).toUpper() : text.left(1));
            QLabel* label = plainLabel(text);
            theme::setRole(label, row > 0 && column == 1 ? "heading" : "muted");
            figures_->addWidget(label, static_cast<int>(row), static_cast<int>(column),
                                column == 0 ? Qt::AlignLeft : Qt::AlignRight);
        }
    }
    notes_->setText(displayLines(fmt::format("Over {}. {}",
                                             counted(static_cast<std::int64_t>(evaluation.samples), "sample"),
                                             joined(evaluation.notes, " ")))
                        .trimmed());
}

void EvaluatePanel::showWorst(const Evaluation& evaluation, const std::vector<QImage>& pictures) {
    const TextTable table = worstSamplesTable(evaluation);
    worst_->clear();
    for (std::size_t row = 0; row < evaluation.worst.size(); ++row) {
        auto* item =
            new QListWidgetItem(pictureIcon(pictures[row]),
                                captionOf(evaluation.worst[row], evaluation.classNames).join('\n'), worst_);
        std::string details = table[row + 1].front();
        for (std::size_t column = 1; column < table.front().size(); ++column) {
            details += fmt::format("\n{}: {}", table.front()[column], table[row + 1][column]);
        }
        item->setToolTip(plainToolTip(displayLines(details)));
        item->setSizeHint(worst_->gridSize());
    }
}

void EvaluatePanel::chooseSample(int row) {
    // After a change of the data, its position would be that of another sample.
    if (report_ && report_->evaluation && report_->subject.data == data_.choice()) {
        const SampleResult& sample = report_->evaluation->worst.at(row);
        emit sampleChosen(sample.index, isCurrent() ? &sample.held : nullptr);
    }
}

void EvaluatePanel::showState() {
    const QString base = against_ == Against::File
                             ? fontMetrics().elidedText(otherName_, Qt::ElideMiddle, 160)
                             : (subject().against ? tr("the file as opened") : tr("the labels"));
    againstButton_->setText(tr("Against %1").arg(withoutMnemonics(base)));
    if (job_.running()) {
        empty_->showMessage(tr("Evaluating…"));
    } else if (report_ && report_->evaluation && report_->subject.data == data_.choice()) {
        const QString title = worst_->count() == 0 ? tr("No sample went wrong.")
                                                   : tr("The worst samples. Click one to run it.");
        worstTitle_->setText(isCurrent() ? title
                                         : tr("The model has changed since these figures were measured."));
        theme::setRole(worstTitle_, isCurrent() ? "muted" : "warning");
        empty_->showContent();
    } else if (report_ && isCurrent()) {
        empty_->showMessage(tr("The model cannot be evaluated"), report_->failure);
    } else {
        empty_->showMessage(
            data_.choice().path.empty() ? tr("Choose a data set") : tr("How well does the model do?"),
            tr("Evaluate runs every sample, and holds the outputs against the labels and a float model."));
    }
}

} // namespace circlet

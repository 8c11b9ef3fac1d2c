#include "views/problems/problems_panel.h"

#include "core/base/text.h"
#include "core/verify/weight_health.h"
#include "views/empty_state.h"
#include "views/problems/problem_bar.h"
#include "views/problems/problem_details.h"
#include "views/text.h"
#include "views/widgets/controls.h"

#include <QAction>
#include <QBoxLayout>
#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QScopedValueRollback>
#include <QSplitter>
#include <QTreeView>

namespace circlet {
namespace {

std::string labelOfRepair(const Repair& repair) {
    const auto count = std::ssize(repair.applied);
    return count == 1 ? printable(repair.applied.front().title) : "Apply " + counted(count, "fix", "fixes");
}

} // namespace

ProblemsPanel::ProblemsPanel(QWidget* parent)
    : QWidget(parent), tree_(new ProblemTree(this)), bar_(new ProblemBar), list_(new QTreeView),
      details_(new ProblemDetails), splitter_(new QSplitter) {
    setUpList();
    splitter_->addWidget(list_);
    splitter_->addWidget(details_);
    splitter_->setChildrenCollapsible(false);
    splitter_->setSizes({620, 380});
    empty_ = new EmptyState(splitter_, "success");
    QBoxLayout* column = columnLayout(this);
    column->addWidget(bar_);
    column->addWidget(empty_, 1);
    setFocusProxy(list_);
    connect(bar_, &ProblemBar::filterChanged, this, &ProblemsPanel::refresh);
    connect(bar_, &ProblemBar::fixAllRequested, this, &ProblemsPanel::fixAll);
    connect(bar_, &ProblemBar::choiceRequested, this, &ProblemsPanel::fixAndChoose);
    connect(bar_, &ProblemBar::weightsRequested, this, &ProblemsPanel::checkWeights);
    connect(empty_, &EmptyState::triggered, bar_, &ProblemBar::clearFilter);
    connect(details_, &ProblemDetails::fixChosen, this, &ProblemsPanel::fixCurrent);
}

void ProblemsPanel::setUpList() {
    list_->setObjectName("problem-list");
    list_->setAccessibleName(tr("Problems"));
    list_->setModel(tree_);
    list_->setHeaderHidden(true);
    list_->setUniformRowHeights(true);
    list_->setAllColumnsShowFocus(true);
    list_->setIndentation(16);
    list_->setMinimumHeight(fontMetrics().height());
    QHeaderView* header = list_->header();
    header->setStretchLastSection(false);
    header->setResizeContentsPrecision(50);
    header->setSectionResizeMode(QHeaderView::ResizeToContents);
    header->setSectionResizeMode(ProblemTree::MessageColumn, QHeaderView::Stretch);
    // The message needs the room more than the code does, which the details show too.
    connect(
        header, &QHeaderView::geometriesChanged, this,
        [this] {
            constexpr int roomForCodes = 800;
            list_->setColumnHidden(ProblemTree::CodeColumn, list_->width() < roomForCodes);
        },
        Qt::QueuedConnection);
    list_->setContextMenuPolicy(Qt::ActionsContextMenu);
    list_->addAction(tr("Copy"), QKeySequence::Copy, this, &ProblemsPanel::copyCurrent)
        ->setShortcutContext(Qt::WidgetShortcut);
    list_
        ->addAction(tr("Fix"), QKeySequence(Qt::Key_Return), this,
                    [this] { fixOrOffer(list_->currentIndex()); })
        ->setShortcutContext(Qt::WidgetShortcut);
    connect(list_->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [this](const QModelIndex& index) {
                showCurrent();
                if (!isQuiet_) {
                    reveal(index);
                }
            });
    connect(list_, &QTreeView::clicked, this, [this](const QModelIndex& index) {
        reveal(index);
        if (index.column() == ProblemTree::FixColumn) {
            fixOrOffer(index);
        }
    });
}

void ProblemsPanel::setDocument(Document* document) {
    if (document_) {
        document_->disconnect(this);
    }
    document_ = document;
    fixJob_.cancel();
    weightJob_.cancel();
    weightProblems_.clear();
    weighed_ = {};
    tree_->setProblems({}, {}, {});
    if (document != nullptr) {
        connect(document, &Document::verified, this, &ProblemsPanel::refresh);
        connect(document, &Document::selectionChanged, this, &ProblemsPanel::followSelection);
        connect(document, &Document::modelReset, this, [this] { setDocument(document_); });
    }
    refresh();
}

void ProblemsPanel::showEvent(QShowEvent* event) {
    refresh();
    QWidget::showEvent(event);
}

void ProblemsPanel::resizeEvent(QResizeEvent* event) {
    QWidget::resizeEvent(event);
    arrange();
}

void ProblemsPanel::arrange() {
    constexpr int roomForBoth = 640;
    constexpr int mostRows = 4;
    const bool isNarrow = width() < roomForBoth;
    const bool wasNarrow = splitter_->orientation() == Qt::Vertical;
    bar_->setNarrow(isNarrow);
    splitter_->setOrientation(isNarrow ? Qt::Vertical : Qt::Horizontal);
    if (isNarrow) {
        int lines = tree_->rowCount();
        for (int row = 0; row < std::min(tree_->rowCount(), mostRows); ++row) {
            lines += tree_->rowCount(tree_->index(row, 0));
        }
        const int rows = std::clamp(lines, 1, mostRows) * std::max(list_->sizeHintForRow(0), 1);
        splitter_->setSizes({rows, height() - bar_->sizeHint().height() - splitter_->handleWidth() - rows});
    } else if (wasNarrow) {
        splitter_->setSizes({620, 380});
    }
}

std::vector<Diagnostic> ProblemsPanel::weightProblems() const {
    const Model& model = document_->verification()->model();
    std::vector<Diagnostic> standing = weightProblems_;
    std::erase_if(standing, [&](const Diagnostic& problem) {
        const TensorId id = problem.place.tensor;
        return !model.contains(id) || model.tensor(id) != weighed_.tensor(id) ||
               model.indexOf(id) != weighed_.indexOf(id) ||
               !model.data(id).sharesStorageWith(weighed_.data(id));
    });
    return standing;
}

void ProblemsPanel::refresh() {
    if (!isVisible()) {
        return;
    }
    const ProblemTree::Row* row = tree_->rowAt(list_->currentIndex());
    const Diagnostic was = row != nullptr
                               ? Diagnostic{.code = row->diagnostic->code, .place = row->diagnostic->place}
                               : Diagnostic();
    if (document_ && document_->verification()) {
        tree_->setProblems(*document_->verification(), weightProblems(), bar_->filter());
    }
    bar_->describe(tree_->problems());
    showState();
    arrange();
    showCurrent();
    makeCurrent(tree_->find(
        [&](const Diagnostic& problem) { return problem.code == was.code && problem.place == was.place; }));
    followSelection();
    if (!list_->currentIndex().isValid()) {
        makeCurrent(tree_->index(0, 0));
    }
}

void ProblemsPanel::showState() {
    if (!document_ || !document_->verification()) {
        empty_->showMessage(document_ && !document_->isReadOnly() ? tr("Verifying…")
                                                                  : tr("Nothing to verify"),
                            tr("What is wrong with a model, and what its target refuses, is listed here."));
    } else if (tree_->problems().empty()) {
        empty_->showMessage(tr("No problems"), displayText(tree_->verification().status()));
    } else if (tree_->rowCount() == 0) {
        empty_->showMessage(tr("No problem matches the filter"), {}, tr("Clear the filter"));
    } else {
        empty_->showContent();
    }
}

void ProblemsPanel::showCurrent() {
    if (const ProblemTree::Row* row = tree_->rowAt(list_->currentIndex())) {
        details_->showProblem(tree_->verification(), *row->diagnostic, row->members);
    } else {
        details_->showHint();
    }
}

void ProblemsPanel::makeCurrent(const QModelIndex& index) {
    if (index.isValid()) {
        const QScopedValueRollback quiet(isQuiet_, true);
        list_->setCurrentIndex(index);
        list_->scrollTo(index);
    }
}

void ProblemsPanel::followSelection() {
    if (!isVisible() || !document_ || document_->selection().empty()) {
        return;
    }
    const auto isAboutIt = [object = document_->current()](const Diagnostic& problem) {
        return problem.place.object() == object ||
               (object.kind == Object::Kind::Tensor && problem.place.tensor == object.tensor);
    };
    const ProblemTree::Row* row = tree_->rowAt(list_->currentIndex());
    if (row == nullptr || !isAboutIt(*row->diagnostic)) {
        makeCurrent(tree_->find(isAboutIt));
    }
}

void ProblemsPanel::reveal(const QModelIndex& index) {
    const ProblemTree::Row* row = tree_->rowAt(index);
    if (row != nullptr && document_ && exists(document_->model(), row->diagnostic->place.object())) {
        document_->reveal(row->diagnostic->place.object());
    }
}

void ProblemsPanel::step(bool forward) {
    const QModelIndex current = list_->currentIndex();
    const ProblemTree::Row* row = tree_->rowAt(current);
    // A row that is current only because the list must have one has not been visited yet.
    const bool isUnvisited = row != nullptr && row->members.size() == 1 && document_ &&
                             document_->current() != row->diagnostic->place.object();
    const QModelIndex next = isUnvisited && forward ? current : tree_->step(current, forward);
    if (!next.isValid()) {
        emit noted(tr("There is no problem to go to"));
    }
    makeCurrent(next);
    reveal(next);
}

void ProblemsPanel::fixOrOffer(const QModelIndex& index) {
    const ProblemTree::Row* row = tree_->rowAt(index);
    if (row == nullptr || row->diagnostic->fixes.empty()) {
        return;
    }
    if (row->diagnostic->fixes.front().safe) {
        fixCurrent(0);
    } else {
        details_->focusFirstFix();
    }
}

void ProblemsPanel::fixCurrent(std::size_t choice) {
    const ProblemTree::Row* row = tree_->rowAt(list_->currentIndex());
    if (row == nullptr || !document_) {
        return;
    }
    const Verification verification = tree_->verification();
    const auto work = [verification, members = row->members, choice](const Progress& progress) {
        return applyFix(verification, members, choice, progress);
    };
    fixJob_.start(tr("Fixing"), work, [this, from = verification.model()](const Repair& result) {
        if (!document_ || !document_->model().isSameValue(from)) {
            emit noted(tr("The model has changed meanwhile, so the fix was not applied"));
            return;
        }
        document_->push({labelOfRepair(result), result.verification.model(), result.script});
        emit noted(
            result.skipped.empty()
                ? tr("Applied %1.").arg(displayText(counted(std::ssize(result.applied), "fix", "fixes")))
                : tr("Left out: %1").arg(displayText(result.skipped.front().title)));
    });
}

void ProblemsPanel::fixAll() {
    if (document_ && !document_->isReadOnly()) {
        document_->applyInBackground({"fix"});
    }
}

void ProblemsPanel::fixAndChoose() {
    if (document_ && !document_->isReadOnly()) {
        document_->applyInBackground({"fix choose"});
    }
}

void ProblemsPanel::checkWeights() {
    if (!document_) {
        return;
    }
    const Model model = document_->model();
    weightJob_.start(
        tr("Checking weights"),
        [model](const Progress& progress) { return checkWeightHealth(model, progress); },
        [this, model](std::vector<Diagnostic> found) {
            emit noted(found.empty()
                           ? tr("Nothing is unusual about the weights")
                           : tr("%1 in the weights").arg(displayText(counted(std::ssize(found), "finding"))));
            weightProblems_ = std::move(found);
            weighed_ = model;
            refresh();
        });
}

void ProblemsPanel::addRowAction(const QString& text, const std::function<void(std::size_t)>& run) {
    list_->addAction(text, this, [this, run] {
        const ProblemTree::Row* row = tree_->rowAt(list_->currentIndex());
        if (row != nullptr && row->members.empty()) {
            row = tree_->rowAt(list_->currentIndex().parent());
        }
        if (row != nullptr && document_ && document_->isVerified() &&
            row->members[0] < tree_->verification().diagnostics().size()) {
            run(row->members[0]);
        }
    });
}

void ProblemsPanel::copyCurrent() const {
    const ProblemTree::Row* row = tree_->rowAt(list_->currentIndex());
    if (row == nullptr) {
        return;
    }
    const Model& model = tree_->verification().model();
    std::string text = row->members.empty() ? formatDiagnostic(model, *row->diagnostic) : "";
    for (const std::size_t member : row->members) {
        text += formatDiagnostic(model, *tree_->problems()[member]);
    }
    QGuiApplication::clipboard()->setText(QString::fromStdString(text));
}

} // namespace circlet

#include "views/partition/partition_panel.h"

#include "core/analysis/checked_run.h"
#include "core/base/text.h"
#include "core/edit/reference.h"
#include "core/partition/part_file.h"
#include "core/reports/part_coloring.h"
#include "core/targets/profile.h"
#include "views/empty_state.h"
#include "views/presentation.h"
#include "views/text.h"
#include "views/widgets/controls.h"
#include "views/widgets/elided_label.h"
#include "views/widgets/menu_button.h"
#include "views/widgets/row_list.h"

#include <QApplication>
#include <QBoxLayout>
#include <QCheckBox>
#include <QClipboard>
#include <QMenu>
#include <QPushButton>
#include <QSplitter>

namespace circlet {
namespace {

constexpr const char* coloringId = "partition";

/// The operators that were moved by hand, with the names of their back ends.
using Moves = std::map<OpId, std::string>;

/// Those that the model and the back ends still allow, by back end.
std::map<std::string, std::vector<OpId>> validMoves(const Moves& moves, const Model& model,
                                                    const Assignment& assignment) {
    std::map<std::string, std::vector<OpId>> valid;
    for (const auto& [id, backend] : moves) {
        if (model.contains(id) && std::ranges::count(assignment.backends, backend, &Backend::name) > 0) {
            valid[backend].push_back(id);
        }
    }
    return valid;
}

RowList::Cell countCell(std::int64_t count) {
    return {displayText(formatCount(count)), static_cast<double>(count)};
}

RowList::Cell bytesCell(std::int64_t bytes) {
    return {displayText(formatBytes(static_cast<std::uint64_t>(bytes))), static_cast<double>(bytes)};
}

} // namespace

/// What the person has chosen for one document, whose child it is.
struct PartitionPanel::Choices : QObject {
    using QObject::QObject;

    std::string partFile;
    Moves moves;
    bool colorsGraph = true;
};

PartitionPanel::PartitionPanel(QWidget* parent)
    : DocumentPanel(parent), parts_(new RowList(tr("Parts"), {{tr("Part"), 5, true},
                                                              {tr("Back end")},
                                                              {tr("Operators"), 10, true},
                                                              {tr("Gets"), 9, true},
                                                              {tr("Gives"), 9, true}})),
      causes_(new RowList(tr("Operators that cause cuts"),
                          {{tr("Cuts"), 5, true}, {tr("Bytes"), 9, true}, {tr("Caused by")}})),
      summary_(new ElidedLabel), notes_(new ElidedLabel), colors_(new QCheckBox(tr("Colour"))) {
    parts_->setObjectName("parts");
    causes_->setObjectName("cut-causes");
    theme::setRole(notes_, "warning");
    notes_->setContentsMargins(theme::margin(), theme::spacing() / 2, theme::margin(), theme::spacing() / 2);
    auto* halves = new QSplitter;
    halves->addWidget(parts_);
    halves->addWidget(causes_);
    halves->setSizes({5000, 5000});
    state_ = new EmptyState(halves, "cut");
    QBoxLayout* layout = columnLayout(this);
    layout->addWidget(makeBar());
    layout->addWidget(state_, 1);
    layout->addWidget(notes_);
    setFocusProxy(parts_);
    connect(state_, &EmptyState::triggered, this, &PartitionPanel::profileWanted);
    connect(parts_, &RowList::rowChosen, this,
            [this](int row) { document()->revealOperators(partition_->parts[row].operators); });
    connect(causes_, &RowList::rowChosen, this,
            [this](int row) { document()->revealOperators(partition_->causes[row].operators); });
    PartitionPanel::forget();
}

QWidget* PartitionPanel::makeBar() {
    summary_->setObjectName("partition-summary");
    colors_->setToolTip(tr("Colour the graph by back end"));
    connect(colors_, &QCheckBox::clicked, this, [this](bool isOn) {
        choices().colorsGraph = isOn;
        colorGraph();
    });
    QPushButton* source = menuButton(tr("Split By"), [this](QMenu& menu) {
        menu.addAction(tr("The Tab's Target"), this, [this] { setPartFile({}); });
        menu.addAction(tr("A Device Profile…"), this, &PartitionPanel::profileWanted);
        menu.addAction(tr("ONE's .part File…"), this, &PartitionPanel::partFileWanted);
        menu.setEnabled(document() != nullptr);
    });
    QPushButton* mover = menuButton(tr("Move"), [this](QMenu& menu) {
        addMoves(menu);
        if (menu.isEmpty()) {
            menu.addAction(tr("Select operators to move them"))->setEnabled(false);
        }
        menu.addSeparator();
        menu.addAction(tr("Take Back All Moves"), this,
                       [this] {
                           choices().moves.clear();
                           invalidate();
                       })
            ->setEnabled(!choices().moves.empty());
    });
    QPushButton* write = menuButton(tr("Write"), [this](QMenu& menu) { fillWriteMenu(menu); });
    needingParts_ = {colors_, mover, write};
    return controlBar(theme::spacing() / 2, {source, summary_, colors_, mover, write}, summary_);
}

void PartitionPanel::fillWriteMenu(QMenu& menu) {
    menu.addAction(tr("ONE's Parts and Connection Files…"), this,
                   [this] { emit writeWanted(recipeLine(), false); });
    menu.addAction(tr("One nnpackage…"), this, [this] { emit writeWanted(recipeLine(), true); });
    menu.addSeparator();
    menu.addAction(tr("Copy the Recipe Line"), this,
                   [this] { QApplication::clipboard()->setText(recipeLine() + " \"parts\""); });
}

PartitionPanel::Choices& PartitionPanel::choices() const {
    constexpr const char* name = "partition-choices";
    if (QObject* known = document()->findChild<QObject*>(name, Qt::FindDirectChildrenOnly)) {
        return *static_cast<Choices*>(known);
    }
    auto* made = new Choices(document());
    made->setObjectName(name);
    connect(document(), &Document::modelReset, made, [made] { made->moves.clear(); });
    connect(document(), &Document::targetChanged, made, [made] { made->partFile.clear(); });
    return *made;
}

void PartitionPanel::setPartFile(const QString& path) {
    choices().partFile = toPath(path);
    invalidate();
}

void PartitionPanel::addMoves(QMenu& menu) {
    if (!partition_ || !isWanted() || !partition_->model.isSameValue(document()->model())) {
        return;
    }
    const Model& model = partition_->model;
    const std::vector<OpId> selected = document()->selectedOperators();
    for (std::size_t backend = 0; backend < partition_->assignment.backends.size(); ++backend) {
        const auto isElsewhere = [&](OpId id) {
            return model.subgraphOf(id) == 0 &&
                   partition_->assignment.choices[model.indexOf(id)].backend != backend;
        };
        if (const std::string& name = partition_->assignment.backends[backend].name;
            std::ranges::any_of(selected, isElsewhere)) {
            menu.addAction(tr("Move to %1").arg(displayText(name)), this,
                           [this, name] { moveSelection(name); });
        }
    }
}

void PartitionPanel::moveSelection(const std::string& backend) {
    for (const OpId id : document()->selectedOperators()) {
        if (document()->model().subgraphOf(id) == 0) {
            choices().moves[id] = backend;
        }
    }
    invalidate();
}

QString PartitionPanel::recipeLine() const {
    const Choices& chosen = choices();
    std::string line = chosen.partFile.empty()
                           ? "partition target=" + inQuotes(addressOf(document()->target()))
                           : "partition part=" + inQuotes(chosen.partFile);
    for (const auto& [backend, operators] :
         validMoves(chosen.moves, document()->model(), partition_->assignment)) {
        line += fmt::format(" {} to {}", objectNames(document()->model(), operators), inQuotes(backend));
    }
    return QString::fromStdString(line);
}

bool PartitionPanel::isWanted() const {
    return isVisible() || (document() != nullptr && Presentation::of(*document()).coloringId() == coloringId);
}

void PartitionPanel::forget() {
    job_.cancel();
    partition_.reset();
    parts_->clearRows();
    causes_->clearRows();
    summary_->clear();
    notes_->hide();
    std::ranges::for_each(needingParts_, [](QWidget* widget) { widget->setEnabled(false); });
    state_->showContent();
    if (document() == nullptr) {
        state_->showMessage(tr("No model is open"), tr("Open one to split it between a device and the CPU."));
    }
}

void PartitionPanel::attach(Document& document, QObject* context) {
    // Its own connections must come before ours.
    choices();
    connect(&document, &Document::targetChanged, context, [this] { invalidate(); });
    connect(&document, &Document::selectionChanged, context, [this] { markSelection(); });
    const Presentation* presentation = &Presentation::of(document);
    connect(presentation, &Presentation::coloringChanged, context, [this, presentation] {
        // Another colouring takes over until this one is asked for again.
        if (const QString& id = presentation->coloringId(); !id.isEmpty() && id != coloringId) {
            choices().colorsGraph = false;
        }
        colors_->setChecked(presentation->coloringId() == coloringId);
    });
}

void PartitionPanel::refresh() {
    const Target target = document()->target();
    if (choices().partFile.empty() &&
        (target == Target::Luci || target == Target::Tflite || target == Target::None)) {
        showNothing(tr("No device is chosen"), tr("What the tab's target does not take falls to the CPU."),
                    tr("Load Device Profile…"));
        return;
    }
    const auto work = [model = document()->model(), target, file = choices().partFile,
                       moves = choices().moves](const Progress& progress) {
        requireRunnable(model, progress);
        Assignment assignment =
            file.empty() ? assignToDevice(model, target, progress) : assignByRules(model, readPartFile(file));
        for (const auto& [backend, operators] : validMoves(moves, model, assignment)) {
            assignment.move(model, operators, backend);
        }
        return std::make_shared<const Partition>(partitionModel(model, std::move(assignment), progress));
    };
    job_.start(
        tr("Splitting"), work,
        [this](std::shared_ptr<const Partition> partition) { showPartition(std::move(partition)); },
        [this](const QString& message) { showNothing(tr("The model cannot be split"), message); });
}

void PartitionPanel::showNothing(const QString& title, const QString& hint, const QString& button) {
    forget();
    colorGraph();
    state_->showMessage(title, hint, button);
}

void PartitionPanel::showPartition(std::shared_ptr<const Partition> partition) {
    partition_ = std::move(partition);
    summary_->setText(displayText(partition_->summary()));
    notes_->setText(displayText(joined(partition_->assignment.notes, " ")));
    notes_->setVisible(!partition_->assignment.notes.empty());
    parts_->setRows(static_cast<int>(partition_->parts.size()), [shown = partition_](int row, int column) {
        const Partition::Part& part = shown->parts[row];
        return std::array{countCell(row + 1), RowList::Cell{displayText(shown->backendOf(part).name)},
                          countCell(std::ssize(part.operators)), bytesCell(part.bytesIn),
                          bytesCell(part.bytesOut)}[column];
    });
    causes_->setRows(static_cast<int>(partition_->causes.size()), [shown = partition_](int row, int column) {
        const Partition::Cause& cause = shown->causes[row];
        const std::string who = fmt::format("{} × {}{}", cause.operators.size(), cause.type,
                                            cause.reason.empty() ? "" : ": " + cause.reason);
        return std::array{countCell(cause.cuts), bytesCell(cause.bytes),
                          RowList::Cell{displayText(who)}}[column];
    });
    std::ranges::for_each(needingParts_, [](QWidget* widget) { widget->setEnabled(true); });
    state_->showContent();
    colorGraph();
    markSelection();
}

void PartitionPanel::colorGraph() {
    Presentation& presentation = Presentation::of(*document());
    if (partition_ && choices().colorsGraph) {
        presentation.showColoring(coloringId,
                                  std::make_shared<const scene::Coloring>(coloringOf(*partition_)));
    } else if (presentation.coloringId() == coloringId) {
        presentation.clearColoring();
    }
    colors_->setChecked(presentation.coloringId() == coloringId);
}

void PartitionPanel::markSelection() {
    const OpId id = document()->current().op;
    if (partition_ && partition_->model.contains(id) && partition_->model.subgraphOf(id) == 0) {
        parts_->setCurrentRow(static_cast<int>(partition_->partOf[partition_->model.indexOf(id)]));
    }
}

} // namespace circlet

#include "views/outline/outline.h"

#include "core/scene/group_finder.h"
#include "views/canvas/graph_view.h"
#include "views/canvas/parts.h"
#include "views/document.h"
#include "views/object_text.h"
#include "views/outline/outline_model.h"
#include "views/theme.h"
#include "views/widgets/name_delegate.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QScopedValueRollback>
#include <QScrollBar>

#include <set>

namespace circlet {
namespace {

std::vector<OutlineModel::Contents> contentsOf(const scene::GroupFinder& finder, scene::Grouping grouping,
                                               const Progress& progress) {
    std::vector<OutlineModel::Contents> contents;
    for (int subgraph = 0; subgraph < finder.model().subgraphCount(); ++subgraph) {
        progress.checkCancelled();
        contents.push_back({finder.groups(subgraph, grouping), finder.scopes(subgraph)});
    }
    return contents;
}

} // namespace

Outline::Outline(QWidget* parent) : QTreeView(parent), tree_(new OutlineModel(this)) {
    setModel(tree_);
    setHeaderHidden(true);
    setUniformRowHeights(true);
    setAllColumnsShowFocus(true);
    setIndentation(14);
    setItemDelegateForColumn(0, new NameDelegate(this));
    setSelectionMode(ExtendedSelection);
    header()->setStretchLastSection(false);
    header()->setMinimumSectionSize(16);
    header()->setSectionResizeMode(0, QHeaderView::Stretch);
    connect(this, &QTreeView::expanded, this,
            [this](const QModelIndex& index) { open_.insert(tree_->keyOf(index)); });
    connect(this, &QTreeView::collapsed, this,
            [this](const QModelIndex& index) { open_.remove(tree_->keyOf(index)); });
    // Passing over a group selects its operators, but only an object moves the graph.
    connect(selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this] { shareSelection(false); });
    connect(this, &QTreeView::activated, this, [this] { shareSelection(true); });
    connect(&Theme::instance(), &Theme::changed, this, [this] {
        tree_->forgetColors();
        recolor();
    });
}

void Outline::setGraphView(GraphView* view) {
    if (document_) {
        document_->disconnect(this);
        Presentation::of(*document_).disconnect(this);
    }
    if (graph_) {
        graph_->disconnect(this);
    }
    graph_ = view;
    Document* document = view == nullptr ? nullptr : &view->document();
    document_ = document;
    open_.clear();
    tree_->setContent({}, {});
    if (document != nullptr) {
        connect(view, &GraphView::overlayChanged, this, &Outline::recolor);
        connect(view, &GraphView::settled, this, &Outline::recolor);
        connect(&Presentation::of(*document), &Presentation::groupingChanged, this, &Outline::rebuild);
        connect(document, &Document::changed, this, &Outline::follow);
        connect(document, &Document::selectionChanged, this, &Outline::showSelection);
        connect(document, &Document::modelReset, this, [this] {
            tree_->setContent({}, {});
            rebuild();
        });
    }
    recolor();
    rebuild();
}

void Outline::recolor() {
    const auto asInGraph = [view = graph_](std::span<const OpId> operators) {
        return view ? QColor::fromRgb(view->parts().emphasis.colorOf(operators, canvas::currentPalette()))
                    : QColor();
    };
    const bool isColored =
        graph_ && graph_->parts().scene() != nullptr && graph_->parts().presentation.coloring();
    tree_->setColors(isColored ? asInGraph : OutlineModel::ColorOf());
    viewport()->update();
}

void Outline::showEvent(QShowEvent* event) {
    if (stale_) {
        rebuild();
    }
    showSelection();
    QTreeView::showEvent(event);
}

void Outline::follow(const ChangeSet& changes) {
    const Model& before = tree_->model();
    const Model& after = document_->model();
    const auto isRenamed = [&](TensorId id) { return before.tensor(id).name != after.tensor(id).name; };
    const auto isRetyped = [&](OpId id) {
        return before.opcode(id) != after.opcode(id) || before.op(id).origins != after.op(id).origins;
    };
    if (stale_ || changes.structure || !changes.subgraphs.empty() ||
        std::ranges::any_of(changes.tensors.changed, isRenamed) ||
        std::ranges::any_of(changes.operators.changed, isRetyped)) {
        rebuild();
    } else {
        tree_->setModel(after);
        viewport()->update();
    }
}

void Outline::rebuild() {
    stale_ = true;
    if (!document_ || !isVisible()) {
        job_.cancel();
        return;
    }
    const Model model = document_->model();
    const auto show = [this, model](std::vector<OutlineModel::Contents> contents) {
        const int scrolled = verticalScrollBar()->value();
        stale_ = false;
        tree_->setContent(model, std::move(contents));
        setColumnWidth(1, fontMetrics().horizontalAdvance(QString::number(model.operatorCount())) + 12);
        if (open_.isEmpty()) {
            expand(tree_->indexOf(Object::ofSubgraph(document_->subgraph())));
        }
        reopen({});
        executeDelayedItemsLayout();
        verticalScrollBar()->setValue(scrolled);
        showSelection();
    };
    Presentation& presentation = Presentation::of(*document_);
    job_.start(
        tr("Finding groups"),
        [finder = presentation.groupFinder(), grouping = presentation.grouping()](const Progress& progress) {
            return contentsOf(*finder, grouping, progress);
        },
        show);
}

void Outline::reopen(const QModelIndex& parent) {
    for (int row = 0; row < tree_->rowCount(parent); ++row) {
        const QModelIndex index = tree_->index(row, 0, parent);
        if (tree_->hasChildren(index) && open_.contains(tree_->keyOf(index))) {
            expand(index);
            reopen(index);
        }
    }
}

void Outline::showSelection() {
    if (passing_ || stale_ || !document_ || !isVisible()) {
        return;
    }
    const QScopedValueRollback guard(passing_, true);
    constexpr std::size_t mostMarked = 200;
    const std::span<const Object> selected = document_->selection();
    const QModelIndex group = tree_->indexOfGroup(selected);
    QItemSelection rows(group, group.siblingAtColumn(1));
    for (const Object& object : selected.last(group.isValid() ? 0 : std::min(selected.size(), mostMarked))) {
        if (const QModelIndex index = tree_->indexOf(object); index.isValid()) {
            rows.select(index, index.siblingAtColumn(1));
        }
    }
    selectionModel()->select(rows, QItemSelectionModel::ClearAndSelect);
    if (const QModelIndex current = group.isValid() ? group : tree_->indexOf(document_->current());
        current.isValid()) {
        selectionModel()->setCurrentIndex(current, QItemSelectionModel::NoUpdate);
        scrollTo(current,
                 viewport()->rect().intersects(visualRect(current)) ? EnsureVisible : PositionAtCenter);
    }
}

void Outline::shareSelection(bool reveal) {
    if (passing_ || !document_) {
        return;
    }
    const QScopedValueRollback guard(passing_, true);
    std::vector<Object> objects;
    std::set<Object> seen;
    for (const QModelIndex& index : selectionModel()->selectedRows()) {
        std::ranges::copy_if(tree_->objectsAt(index), std::back_inserter(objects),
                             [&seen](const Object& object) { return seen.insert(object).second; });
    }
    if (reveal || objects.size() == 1) {
        document_->reveal(std::move(objects));
    } else {
        document_->select(std::move(objects));
    }
}

void Outline::keyPressEvent(QKeyEvent* event) {
    if (event->matches(QKeySequence::Copy) && document_ && document_->selection().size() == 1) {
        const Object object = document_->current();
        const Model& model = document_->model();
        QGuiApplication::clipboard()->setText(object.op.valid() ? objectDetail(model, object)
                                                                : objectTitle(model, object));
    } else {
        QTreeView::keyPressEvent(event);
    }
}

} // namespace circlet

#include "views/outline/outline.h"

#include "views/document.h"
#include "views/object_text.h"
#include "views/outline/outline_model.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QScopedValueRollback>
#include <QScrollBar>

#include <set>

namespace circlet {
namespace {

std::vector<scene::Groups> groupsOfAllSubgraphs(const Model& model, const Progress& progress) {
    std::vector<scene::Groups> groups;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        progress.checkCancelled();
        groups.push_back(scene::findGroups(model, subgraph, scene::Grouping::Automatic));
    }
    return groups;
}

} // namespace

Outline::Outline(QWidget* parent) : QTreeView(parent), tree_(new OutlineModel(this)) {
    setModel(tree_);
    setHeaderHidden(true);
    setUniformRowHeights(true);
    setAllColumnsShowFocus(true);
    setIndentation(14);
    setTextElideMode(Qt::ElideMiddle);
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
}

void Outline::setDocument(Document* document) {
    if (document_) {
        document_->disconnect(this);
    }
    document_ = document;
    open_.clear();
    tree_->setContent({}, {});
    if (document != nullptr) {
        connect(document, &Document::changed, this, &Outline::follow);
        connect(document, &Document::selectionChanged, this, &Outline::showSelection);
        connect(document, &Document::modelReset, this, [this] {
            tree_->setContent({}, {});
            rebuild();
        });
    }
    rebuild();
}

void Outline::showEvent(QShowEvent* event) {
    if (stale_) {
        rebuild();
    }
    showSelection();
    QTreeView::showEvent(event);
}

void Outline::follow(const ChangeSet& changes) {
    if (stale_ || changes.structure || !changes.subgraphs.empty()) {
        rebuild();
    } else {
        tree_->setModel(document_->model());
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
    const auto show = [this, model](std::vector<scene::Groups> groups) {
        const int scrolled = verticalScrollBar()->value();
        stale_ = false;
        tree_->setContent(model, std::move(groups));
        setColumnWidth(1, fontMetrics().horizontalAdvance(QString::number(model.operatorCount())) + 12);
        if (open_.isEmpty()) {
            expand(tree_->indexOf(Object::ofSubgraph(document_->subgraph())));
        }
        reopen({});
        executeDelayedItemsLayout();
        verticalScrollBar()->setValue(scrolled);
        showSelection();
    };
    job_.start(
        tr("Finding groups"),
        [model](const Progress& progress) { return groupsOfAllSubgraphs(model, progress); }, show);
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
    QItemSelection rows;
    for (const Object& object : selected.last(std::min(selected.size(), mostMarked))) {
        if (const QModelIndex index = tree_->indexOf(object); index.isValid()) {
            rows.select(index, index.siblingAtColumn(1));
        }
    }
    selectionModel()->select(rows, QItemSelectionModel::ClearAndSelect);
    if (const QModelIndex current = tree_->indexOf(document_->current()); current.isValid()) {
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

#include "views/ports/ports_panel.h"

#include "views/empty_state.h"
#include "views/inspector/controls.h"
#include "views/ports/edit_preview.h"
#include "views/ports/port_form.h"
#include "views/text.h"
#include "views/widgets/controls.h"
#include "views/widgets/row_list.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLabel>
#include <QScrollArea>
#include <QToolButton>

namespace circlet::ports {
namespace {

constexpr int mostRowsInSight = 5;

RowList::Cell cellOf(const Model& model, const Draft::Row& row, int column) {
    const Tensor& tensor = model.tensor(row.id);
    const Color color = row.isChanged() ? Color::Accent : Color::Text;
    const std::string alias = row.text(Field::SignatureName);
    switch (column) {
    case 0:
        return {
            row.side == Side::Inputs ? PortsPanel::tr("in") : PortsPanel::tr("out"), {}, Color::MutedText};
    case 1: return {displayText(alias.empty() ? row.text(Field::Name) : alias), {}, color};
    case 2:
        return {displayText(row.has(Field::Type) ? row.text(Field::Type) : nameOf(tensor.type)), {}, color};
    default: return {displayText(formatShape(tensor.dims())), {}, color};
    }
}

/// A called subgraph has no interface of its own, so the model's is shown while the graph is inside one.
int subgraphToShow(const Document& document) {
    return isEntry(document.model(), document.subgraph()) ? document.subgraph() : 0;
}

} // namespace

PortsPanel::PortsPanel(QWidget* parent)
    : DocumentPanel(parent), list_(new RowList(tr("Inputs and outputs"),
                                               {{"", 3}, {tr("Name")}, {tr("Type"), 7}, {tr("Shape"), 12}})),
      form_(new PortForm), preview_(new EditPreview) {
    list_->setObjectName("ports");
    list_->setSortingEnabled(false);
    list_->header()->setMinimumSectionSize(0);
    list_->header()->resizeSection(0, fontMetrics().horizontalAdvance(tr("out")) + 2 * theme::margin());
    list_->setHeaderHidden(true);

    QFrame* page = frameWithRole("panel");
    const int margin = theme::margin();
    QBoxLayout* column = columnLayout(page, {margin, margin, margin, theme::spacing()}, margin);
    column->addWidget(form_);
    column->addWidget(preview_);
    column->addStretch();
    auto* scroll = new QScrollArea;
    scroll->setWidget(page);
    scroll->setWidgetResizable(true);
    scroll->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);

    QFrame* listed = frameWithRole("bar");
    columnLayout(listed, {0, 4, 0, 4})->addWidget(list_);
    QFrame* content = frameWithRole("panel");
    column = columnLayout(content);
    column->addWidget(makeBar());
    column->addWidget(listed);
    column->addWidget(scroll, 1);
    column->addWidget(makeFooter());
    empty_ = new EmptyState(content, "input");
    columnLayout(this)->addWidget(empty_);
    setFocusProxy(list_);

    connect(list_, &RowList::rowChosen, this, [this](int row) {
        row_ = static_cast<std::size_t>(row);
        showRow();
        document()->reveal(Object::of(draft_.rows()[row_].id));
    });
    connect(form_, &PortForm::entered, this, [this](Field field, const std::string& text) {
        draft_.rows()[row_].set(field, text);
        showDraft();
    });
    connect(form_, &PortForm::accepted, this, &PortsPanel::apply);
    connect(preview_, &EditPreview::judged, this,
            [this](bool works) { apply_->setEnabled(works && draft_.isChanged()); });
    forget();
}

QWidget* PortsPanel::makeBar() {
    allTypes_ = new inspector::ChoiceBox;
    allTypes_->setObjectName("all-port-types");
    allTypes_->setAccessibleName(tr("Type of all"));
    allTypes_->setToolTip(tr("Gives one type to all inputs and outputs that hold real values"));
    allTypes_->setPlaceholderText(tr("mixed"));
    allTypes_->addItems(portTypeNames());
    allTypes_->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    allTypes_->setFixedWidth(fontMetrics().horizontalAdvance("FLOAT32") + 4 * theme::margin());
    connect(allTypes_, &QComboBox::textActivated, this, &PortsPanel::setAllTypes);
    up_ = iconButton("up", tr("Move Up"));
    down_ = iconButton("down", tr("Move Down"));
    connect(up_, &QToolButton::clicked, this, [this] { move(-1); });
    connect(down_, &QToolButton::clicked, this, [this] { move(1); });
    auto* join = new QPushButton(tr("Join…"));
    join->setToolTip(tr("Feeds the outputs to another model"));
    connect(join, &QPushButton::clicked, this, [this] { emit actionRequested("join"); });
    auto* label = new QLabel(tr("All types"));
    theme::setRole(label, "muted");

    return controlBar(theme::spacing(), {label, allTypes_, nullptr, up_, down_, join});
}

QWidget* PortsPanel::makeFooter() {
    compare_ = new QPushButton(tr("Compare Values"));
    compare_->setToolTip(tr("Runs the model as it is now and as it was opened"));
    theme::setRole(compare_, "link");
    revert_ = new QPushButton(tr("Revert"));
    apply_ = new QPushButton(tr("Apply"));
    apply_->setObjectName("apply-ports");
    theme::setRole(apply_, "primary");
    connect(compare_, &QPushButton::clicked, this, [this] {
        emit actionRequested("show-changes");
        emit actionRequested("compare-values");
    });
    connect(revert_, &QPushButton::clicked, this, &PortsPanel::refresh);
    connect(apply_, &QPushButton::clicked, this, &PortsPanel::apply);

    QFrame* footer = frameWithRole("section");
    QBoxLayout* row = rowLayout(
        footer, {theme::spacing(), theme::spacing(), theme::margin(), theme::spacing()}, theme::spacing());
    row->addWidget(compare_);
    row->addStretch();
    row->addWidget(revert_);
    row->addWidget(apply_);
    return footer;
}

void PortsPanel::forget() {
    list_->clearRows();
    draft_ = {};
    preview_->tryLines({}, {});
    empty_->showMessage(tr("No inputs or outputs"),
                        tr("Their types, normalisation, layout, sizes and names are changed here."));
}

void PortsPanel::attach(Document& document, QObject* context) {
    row_ = 0;
    connect(&document, &Document::selectionChanged, context, [this] { followSelection(); });
    connect(&document, &Document::subgraphChanged, context, [this, &document] {
        if (subgraphToShow(document) != subgraph_) {
            invalidate();
        }
    });
}

void PortsPanel::refresh() {
    const Model& model = document()->model();
    subgraph_ = subgraphToShow(*document());
    list_->clearRows();
    draft_ = model.hasSubgraph(subgraph_) ? Draft(model, subgraph_) : Draft();
    const int count = static_cast<int>(draft_.rows().size());
    if (count == 0) {
        forget();
        return;
    }
    row_ = std::min(row_, draft_.rows().size() - 1);
    list_->setRows(count, [this](int row, int column) {
        return cellOf(draft_.model(), draft_.rows()[static_cast<std::size_t>(row)], column);
    });
    list_->setFixedHeight(list_->sizeHintForRow(0) * std::min(count, mostRowsInSight));
    form_->setEnabled(!document()->isReadOnly());
    compare_->setEnabled(!model.isSameValue(document()->openedModel()));
    empty_->showContent();
    showDraft();
    followSelection();
}

void PortsPanel::followSelection() {
    const std::vector<Draft::Row>& rows = draft_.rows();
    const TensorId selected = document()->current().tensor;
    if (const auto found = std::ranges::find(rows, selected, &Draft::Row::id);
        found != rows.end() && rows[row_].id != selected) {
        row_ = static_cast<std::size_t>(found - rows.begin());
        showRow();
    }
}

void PortsPanel::setAllTypes(const QString& type) {
    for (Draft::Row& row : draft_.rows()) {
        row.set(Field::Type, type.toStdString());
    }
    showDraft();
}

void PortsPanel::move(int step) {
    row_ = draft_.move(row_, step);
    showDraft();
}

void PortsPanel::showRow() {
    list_->setCurrentRow(static_cast<int>(row_));
    form_->showRow(draft_.model(), draft_.rows()[row_]);
    up_->setEnabled(form_->isEnabled() && draft_.canMove(row_, -1));
    down_->setEnabled(form_->isEnabled() && draft_.canMove(row_, 1));
}

void PortsPanel::showDraft() {
    showRow();
    list_->viewport()->update();
    QSet<QString> types;
    for (const Draft::Row& row : draft_.rows()) {
        if (row.has(Field::Type)) {
            types.insert(QString::fromStdString(row.text(Field::Type)));
        }
    }
    allTypes_->setEnabled(form_->isEnabled() && !types.isEmpty());
    allTypes_->setCurrentIndex(types.size() == 1 ? allTypes_->findText(*types.begin()) : -1);
    revert_->setEnabled(draft_.isChanged());
    apply_->setEnabled(draft_.isChanged());
    try {
        preview_->tryLines(draft_.model(), draft_.lines());
    } catch (const Error& error) {
        preview_->showFailure(displayLines(error.what()));
    }
}

void PortsPanel::apply() {
    if (!apply_->isEnabled()) {
        return;
    }
    const std::vector<std::string> lines = draft_.lines();
    document()->applyInBackground(lines, lines.size() > 1 ? tr("Change inputs and outputs") : QString(),
                                  [preview = QPointer(preview_)](const QString& message) {
                                      if (preview) {
                                          preview->showFailure(message);
                                      }
                                  });
}

void PortsPanel::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Escape && draft_.isChanged()) {
        refresh();
    } else {
        DocumentPanel::keyPressEvent(event);
    }
}

} // namespace circlet::ports

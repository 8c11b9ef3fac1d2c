#include "views/lowering/lowering_view.h"

#include "core/base/text.h"
#include "views/canvas/graph_view.h"
#include "views/text.h"
#include "views/widgets/controls.h"
#include "views/widgets/elided_label.h"

#include <QBoxLayout>
#include <QListWidget>
#include <QScopedValueRollback>
#include <QSplitter>

namespace circlet {
namespace {

/// A selected tensor stands for the operator that makes it.
std::vector<OpId> operatorsMeantBy(const Document& document) {
    std::vector<OpId> operators = document.selectedOperators();
    for (const Object& object : document.selection()) {
        if (const OpId producer = document.model().producer(object.tensor); producer.valid()) {
            operators.push_back(producer);
        }
    }
    return operators;
}

/// "PAD, CONV_2D", or "12 operators".
std::string typeList(const Model& model, const std::vector<OpId>& operators, std::string_view noun) {
    constexpr std::size_t mostNamed = 4;
    if (operators.size() > mostNamed) {
        return counted(std::ssize(operators), noun);
    }
    std::vector<std::string> names;
    for (const OpId id : operators) {
        names.push_back(isPlaceholder(model, id) ? "a placeholder" : model.typeName(id));
    }
    return joined(names, ", ");
}

} // namespace

LoweringView::LoweringView(Document& document, QWidget* parent)
    : QWidget(parent), document_(document), report_(document.lowering()),
      source_(report_->sourceGraph, {}, Document::Access::ReadOnly), graph_(new GraphView(source_)),
      heading_(new ElidedLabel), place_(new ElidedLabel) {
    heading_->setObjectName("lowering-heading");
    place_->setObjectName("lowering-place");
    theme::setRole(place_, "muted");
    QFrame* bar = frameWithRole("bar");
    QBoxLayout* lines =
        columnLayout(bar, {theme::margin(), theme::spacing(), theme::margin(), theme::spacing()}, 2);
    lines->addWidget(heading_);
    lines->addWidget(place_);

    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->addWidget(graph_);
    if (!report_->unsupported.empty() || !report_->notes.empty()) {
        splitter->addWidget(makeRemarkList());
        splitter->setSizes({1000, report_->complete() ? 120 : 320});
    }
    QBoxLayout* column = columnLayout(this);
    column->addWidget(bar);
    column->addWidget(splitter, 1);

    markUnsupported();
    describe({}, {});
    connect(&document_, &Document::selectionChanged, this, &LoweringView::followCircle);
    connect(&source_, &Document::selectionChanged, this, &LoweringView::followSource);
}

LoweringView::~LoweringView() {
    // It must go before the document that it shows.
    delete graph_;
}

void LoweringView::showEvent(QShowEvent* event) {
    QWidget::showEvent(event);
    followCircle();
}

QListWidget* LoweringView::makeRemarkList() {
    auto* list = new QListWidget;
    list->setObjectName("lowering-remarks");
    list->setAccessibleName(tr("Unsupported operators and notes"));
    list->setIconSize({16, 16});
    list->setWordWrap(true);
    list->setTextElideMode(Qt::ElideNone);
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
    list->setResizeMode(QListView::Adjust);
    list->setFrameShape(QFrame::NoFrame);
    for (const UnsupportedOperator& unsupported : report_->unsupported) {
        const std::string text = summarize(unsupported) + "\n" + placeOf(*unsupported.nodes.front());
        list->addItem(new QListWidgetItem(toneIcon(Tone::Error), displayLines(text)));
    }
    for (const std::string& note : report_->notes) {
        list->addItem(new QListWidgetItem(toneIcon(Tone::Info), displayText(note)));
    }
    connect(list, &QListWidget::currentRowChanged, this, &LoweringView::showUnsupported);
    connect(list, &QListWidget::clicked, this,
            [this](const QModelIndex& index) { showUnsupported(index.row()); });
    return list;
}

void LoweringView::markUnsupported() {
    if (report_->complete()) {
        return;
    }
    scene::Coloring overlay{.title = tr("Lowering").toStdString(),
                            .classes = {{tr("Unsupported").toStdString(), scene::Hue::named("error")}}};
    std::vector<Shared<Origin>> nodes;
    for (const UnsupportedOperator& unsupported : report_->unsupported) {
        nodes.insert(nodes.end(), unsupported.nodes.begin(), unsupported.nodes.end());
    }
    for (const OpId id : operatorsFrom(source_.model(), nodes)) {
        overlay.marks[id] = {.kind = 0};
    }
    graph_->setOverlay("unsupported", std::move(overlay));
}

void LoweringView::followCircle() {
    if (following_ || !isVisible()) {
        return;
    }
    const QScopedValueRollback guard(following_, true);
    const std::vector<OpId> operators = operatorsMeantBy(document_);
    const std::vector<OpId> nodes = counterparts(document_.model(), operators, source_.model());
    source_.revealOperators(nodes);
    describe(nodes, operators);
}

void LoweringView::followSource() {
    if (following_) {
        return;
    }
    const QScopedValueRollback guard(following_, true);
    const std::vector<OpId> nodes = operatorsMeantBy(source_);
    const std::vector<OpId> operators = counterparts(source_.model(), nodes, document_.model());
    document_.revealOperators(operators);
    describe(nodes, operators);
}

void LoweringView::showUnsupported(int row) {
    if (row >= 0 && row < std::ssize(report_->unsupported)) {
        source_.revealOperators(operatorsFrom(source_.model(), report_->unsupported[row].nodes));
    }
}

void LoweringView::describe(const std::vector<OpId>& nodes, const std::vector<OpId>& operators) {
    const Model& source = source_.model();
    if (nodes.empty()) {
        const std::string size = counted(static_cast<std::int64_t>(source.operatorCount()), "node");
        heading_->setText(displayText(report_->sourceFormat + ", " + size));
        place_->setText(operators.empty() ? tr("Select in either graph to light up the other.")
                                          : tr("The selection comes from no source node."));
        return;
    }
    const QString result = operators.empty()
                               ? tr("no operator: folded away, or not needed")
                               : displayText(typeList(document_.model(), operators, "operator"));
    // The cards have the full names; here they would push the result out of sight.
    const QString origin = displayText(typeList(source, nodes, "node")).remove("aten.").remove(".default");
    heading_->setText(origin + " → " + result);
    place_->setText(displayText(placeOf(*source.op(nodes.front()).origins.front())));
}

} // namespace circlet

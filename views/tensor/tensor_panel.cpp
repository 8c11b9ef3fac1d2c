#include "views/tensor/tensor_panel.h"

#include "core/base/text.h"
#include "core/formats/npy.h"
#include "core/ops/definition.h"
#include "views/empty_state.h"
#include "views/object_text.h"
#include "views/run/run_values.h"
#include "views/tensor/scales_view.h"
#include "views/text.h"
#include "views/widgets/controls.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QStackedWidget>
#include <QToolButton>

namespace circlet {
namespace {

/// It follows those of `TensorView`.
constexpr int scalesPage = 4;

QString choiceTitle(const Model& model, TensorId id, std::string_view name) {
    return displayText(elided(name, 40)) + "   " + typeAndShape(model.tensor(id)).left(60);
}

bool isSameConstant(const Model& a, const Model& b, TensorId id) {
    return a.isConstant(id) && b.isConstant(id) && a.tensor(id) == b.tensor(id) &&
           a.data(id).sharesStorageWith(b.data(id));
}

} // namespace

TensorPanel::TensorPanel()
    : view_(new TensorView), scales_(new ScalesView), pages_(new QStackedWidget),
      state_(new EmptyState(pages_, "tensor")), choiceBox_(new QComboBox), pageBox_(new QComboBox),
      dequantized_(new QCheckBox(tr("Dequantised"))), export_(iconButton("export", tr("Export as .npy"))) {
    pages_->addWidget(view_);
    pages_->addWidget(scales_);
    QBoxLayout* layout = columnLayout(this);
    layout->addWidget(makeBar());
    layout->addWidget(state_, 1);
    setFocusProxy(choiceBox_);
    connect(choiceBox_, &QComboBox::activated, this, &TensorPanel::load);
    connect(pageBox_, &QComboBox::currentIndexChanged, this, &TensorPanel::turnPage);
    connect(view_, &TensorView::pageChanged, this,
            [this](TensorView::Page page) { pageBox_->setCurrentIndex(static_cast<int>(page)); });
    connect(dequantized_, &QCheckBox::toggled, this, [this] { showValues(view_->values()); });
    connect(export_, &QToolButton::clicked, this, [this] {
        emit exportRequested(QString("tensor_%1.npy").arg(document()->model().indexOf(shown_.tensor)),
                             [values = view_->values(), real = dequantized_->isChecked()](
                                 const std::string& path) { writeNpy(path, values.whole(real)); });
    });
    TensorPanel::forget();
}

QWidget* TensorPanel::makeBar() {
    choiceBox_->setObjectName("tensor-choice");
    choiceBox_->setAccessibleName(tr("Tensor"));
    choiceBox_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    choiceBox_->setMinimumWidth(120);
    pageBox_->setObjectName("tensor-page");
    pageBox_->setAccessibleName(tr("Show as"));
    pageBox_->addItems({tr("Values"), tr("Heat map"), tr("Histogram"), tr("Channel ranges"), tr("Scales")});
    return controlBar(theme::spacing() / 2, {choiceBox_, pageBox_, dequantized_, nullptr, export_});
}

void TensorPanel::showScales(bool scales) {
    if (scales != (pageBox_->currentIndex() == scalesPage)) {
        pageBox_->setCurrentIndex(scales ? scalesPage : 0);
    }
}

void TensorPanel::turnPage() {
    const bool scales = pageBox_->currentIndex() == scalesPage;
    if (!scales) {
        view_->setPage(static_cast<TensorView::Page>(pageBox_->currentIndex()));
    }
    if (scales != (pages_->currentWidget() == scales_)) {
        pages_->setCurrentIndex(scales ? 1 : 0);
        invalidate();
    }
}

void TensorPanel::forget() {
    subject_ = {};
    choices_.clear();
    choiceBox_->clear();
    showNothing(tr("No tensor is selected"), tr("Select a tensor or an operator to see its values."));
}

void TensorPanel::attach(Document& document, QObject* context) {
    connect(&document, &Document::selectionChanged, context, [this] { invalidate(); });
    connect(&RunValues::of(document), &RunValues::changed, context, [this] {
        if (!shownModel_) {
            subject_ = {};
        }
        invalidate();
    });
}

bool TensorPanel::hasValues(TensorId tensor) const {
    return document()->model().isConstant(tensor) || RunValues::of(*document()).find(tensor) != nullptr;
}

void TensorPanel::listChoices() {
    constexpr std::size_t mostInputs = 200;
    const Model& model = document()->model();
    const std::string address = circlet::objectName(model, subject_);
    choices_.clear();
    if (subject_.kind == Object::Kind::Tensor) {
        choices_.push_back({subject_.tensor,
                            choiceTitle(model, subject_.tensor, model.tensor(subject_.tensor).name),
                            address});
    }
    if (subject_.kind != Object::Kind::Operator) {
        return;
    }
    const Operator& op = model.op(subject_.op);
    const OperatorDefinition* definition = findDefinition(model, op);
    for (const bool isInput : {false, true}) {
        const std::vector<TensorId>& tensors = isInput ? op.inputs : op.outputs;
        const char* side = isInput ? "input" : "output";
        for (std::size_t slot = 0; slot < std::min(tensors.size(), mostInputs); ++slot) {
            const std::string name = definition == nullptr ? fmt::format("{} {}", side, slot)
                                     : isInput             ? definition->inputName(slot)
                                                           : definition->outputName(slot);
            if (model.contains(tensors[slot])) {
                choices_.push_back({tensors[slot], choiceTitle(model, tensors[slot], name),
                                    fmt::format("{}.{}s[{}]", address, side, slot)});
            }
        }
    }
}

void TensorPanel::refresh() {
    const bool sameSubject = std::exchange(subject_, document()->current()) == document()->current();
    const int before = choiceBox_->currentIndex();
    listChoices();
    if (choices_.empty()) {
        forget();
        return;
    }
    choiceBox_->clear();
    for (const Choice& choice : choices_) {
        choiceBox_->addItem(choice.title);
    }
    const auto withValues = std::ranges::find_if(choices_, [&](const Choice& choice) {
        return hasValues(choice.tensor) && (pages_->currentWidget() != scales_ ||
                                            document()->model().tensor(choice.tensor).isQuantized());
    });
    const int usual = withValues == choices_.end() ? 0 : static_cast<int>(withValues - choices_.begin());
    choiceBox_->setCurrentIndex(sameSubject && before >= 0 && before < choiceBox_->count() ? before : usual);
    load();
}

void TensorPanel::load() {
    const Model model = document()->model();
    const Choice choice = choices_[choiceBox_->currentIndex()];
    loadJob_.cancel();
    choiceBox_->setEnabled(true);
    if (pages_->currentWidget() == scales_) {
        loadScales(choice);
        return;
    }
    if (shownModel_ && shown_.tensor == choice.tensor && isSameConstant(*shownModel_, model, choice.tensor)) {
        shown_ = choice;
        return;
    }
    if (!hasValues(choice.tensor)) {
        showNothing(tr("This tensor has no values yet"), tr("Run the model (Ctrl+R) to see them."));
        return;
    }
    const bool isConstant = model.isConstant(choice.tensor);
    const Array result = isConstant ? Array() : *RunValues::of(*document()).find(choice.tensor);
    loadJob_.start(
        tr("Reading the tensor"),
        [model, id = choice.tensor, isConstant, result](const Progress& /*progress*/) {
            return isConstant ? TensorValues(model, id) : TensorValues(result, model.tensor(id).quantization);
        },
        [this, model, choice, isConstant](TensorValues values) {
            shown_ = choice;
            shownModel_ = isConstant ? std::optional(model) : std::nullopt;
            showValues(std::move(values));
        },
        [this](const QString& message) { showNothing(tr("The values cannot be read"), message); });
}

void TensorPanel::loadScales(const Choice& choice) {
    const Model& model = document()->model();
    const Tensor& tensor = model.tensor(choice.tensor);
    if (!tensor.isQuantized()) {
        showNothing(tr("This tensor has no scales"),
                    tr("Select a quantised tensor, or choose another page."));
        return;
    }
    shown_ = choice;
    shownModel_.reset();
    dequantized_->hide();
    pageBox_->setEnabled(true);
    export_->setEnabled(false);
    ScalesView::Setter setter;
    if (!document()->isReadOnly() && tensor.quantization->details.kind == QuantizationDetails::Kind::None) {
        setter = [this](const std::string& assignment) { assign(assignment); };
    }
    scales_->setTensor(tensor, model.isConstant(choice.tensor), std::move(setter));
    state_->showContent();
}

void TensorPanel::showValues(TensorValues values) {
    dequantized_->setVisible(values.canDequantize());
    pageBox_->setEnabled(true);
    export_->setEnabled(true);
    TensorView::Setter setter;
    if (shownModel_ && !document()->isReadOnly() && !isGgml(values.type())) {
        setter = [this](const std::string& assignment) { assign(assignment); };
    }
    view_->setValues(std::move(values), dequantized_->isChecked(), std::move(setter));
    state_->showContent();
}

void TensorPanel::showNothing(const QString& title, const QString& hint) {
    loadJob_.cancel();
    shownModel_.reset();
    shown_ = {};
    view_->setValues({}, false);
    dequantized_->hide();
    choiceBox_->setEnabled(!choices_.empty());
    pageBox_->setEnabled(!choices_.empty());
    export_->setEnabled(false);
    state_->showMessage(title, hint);
}

void TensorPanel::assign(const std::string& assignment) {
    constexpr std::uint64_t quickToCopy = 32 << 20;
    const std::vector lines{fmt::format("set {}.{}", shown_.address, assignment)};
    if (document()->model().data(shown_.tensor).size() > quickToCopy) {
        document()->applyInBackground(lines);
    } else {
        document()->apply(lines);
    }
}

} // namespace circlet

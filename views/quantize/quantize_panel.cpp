#include "views/quantize/quantize_panel.h"

#include "core/base/atomic_file.h"
#include "core/base/text.h"
#include "core/quantize/one_config.h"
#include "views/data/data_chooser.h"
#include "views/empty_state.h"
#include "views/presentation.h"
#include "views/quantize/layer_errors.h"
#include "views/quantize/quantize_settings.h"
#include "views/text.h"
#include "views/widgets/controls.h"
#include "views/widgets/elided_label.h"
#include "views/widgets/menu_button.h"

#include <QComboBox>
#include <QMenu>
#include <QPushButton>
#include <QSplitter>

namespace circlet {
namespace {

using namespace quantizer;

const char* const coloringId = "quantization-error";
constexpr std::array<std::optional<Precision>, 3> wishes{std::nullopt, Precision::Bits16, Precision::Float};

QString figuresOf(const Model& source, const QuantizeDraft::Result& result) {
    std::vector<std::string> parts{fmt::format("Weights {} → {}", formatBytes(weightBytes(source)),
                                               formatBytes(weightBytes(result.outcome.model)))};
    if (result.outcome.decibels) {
        parts.push_back("signal to noise " + formatDecibels(*result.outcome.decibels) +
                        (hasSeveralOutputs(source) ? " in the worst output" : ""));
    }
    if (const std::optional<Evaluation>& evaluation = result.evaluation) {
        if (evaluation->accuracy && evaluation->floatAccuracy) {
            parts.push_back(fmt::format("top-1 {} → {}", formatShare(evaluation->floatAccuracy->top1),
                                        formatShare(evaluation->accuracy->top1)));
        }
        if (evaluation->agreement) {
            parts.push_back("agreement " + formatShare(*evaluation->agreement));
        }
    }
    if (result.outcome.decibels) {
        parts.push_back("on " +
                        counted(static_cast<std::int64_t>(result.outcome.sampleCount), "calibration sample"));
    }
    return displayText(joined(parts, "  ·  "));
}

} // namespace

QuantizePanel::QuantizePanel(Document& document, AskPath askPath, QWidget* parent)
    : DocumentPanel(parent), askPath_(std::move(askPath)), data_(new DataChooser(document, askPath_)),
      settings_(new QuantizeSettings), measure_(new QPushButton), apply_(new QPushButton(tr("Apply"))),
      figures_(new ElidedLabel), notes_(new ElidedLabel), layers_(new LayerErrorTable),
      precision_(new QComboBox), histogram_(new BarPlot) {
    measure_->setObjectName("quantize-measure");
    apply_->setObjectName("quantize-apply");
    theme::setRole(apply_, "primary");
    QPushButton* more = menuButton(tr("More"), [this](QMenu& menu) { fillMenu(menu); });
    more->setObjectName("quantize-more");
    state_ = new EmptyState(makeResults(), "chart");
    QBoxLayout* column = columnLayout(this);
    column->addWidget(controlBar(theme::spacing() / 2, {data_, more, measure_, apply_}, data_));
    column->addWidget(controlBar(theme::spacing() / 2, {settings_, nullptr, precision_}));
    column->addWidget(state_, 1);
    setFocusProxy(data_);
    connect(&draft_, &QuantizeDraft::changed, this, &QuantizePanel::showState);
    connect(data_, &DataChooser::changed, this, &QuantizePanel::readSettings);
    connect(settings_, &QuantizeSettings::changed, this, &QuantizePanel::readSettings);
    connect(measure_, &QPushButton::clicked, this,
            [this] { draft_.isBusy() ? draft_.cancel() : draft_.measure(); });
    connect(apply_, &QPushButton::clicked, this, &QuantizePanel::apply);
    connect(layers_, &QTreeWidget::itemSelectionChanged, this,
            [this, &document] { document.revealOperators(layers_->selectedOperators()); });
    connect(precision_, &QComboBox::activated, this,
            [this, &document](int index) { draft_.setWish(document.selectedOperators(), wishes.at(index)); });
    setDocument(&document);
}

QWidget* QuantizePanel::makeResults() {
    figures_->setObjectName("quantize-figures");
    notes_->setObjectName("quantize-notes");
    precision_->setObjectName("quantize-precision");
    precision_->setAccessibleName(tr("Precision of the selected layers"));
    precision_->addItems({tr("Selected: as the scheme"), tr("Selected: 16 bits"), tr("Selected: float")});
    histogram_->setObjectName("quantize-histogram");
    histogram_->setAccessibleName(tr("Values of the activation"));
    auto* halves = new QSplitter;
    halves->addWidget(layers_);
    halves->addWidget(histogram_);
    halves->setChildrenCollapsible(false);
    halves->setSizes({6800, 3200});
    notes_->setContentsMargins(theme::margin(), 2, theme::margin(), 2);
    auto* results = new QWidget;
    QBoxLayout* column = columnLayout(results);
    column->addWidget(controlBar(theme::spacing() / 2, {figures_}, figures_));
    column->addWidget(halves, 1);
    column->addWidget(notes_);
    return results;
}

void QuantizePanel::fillMenu(QMenu& menu) {
    const auto addSwitch = [&](const QString& text, bool isOn, void (*set)(QuantizeRequest&, bool)) {
        QAction* action = menu.addAction(text, this, [this, isOn, set] {
            change([&](QuantizeRequest& request) { set(request, !isOn); });
        });
        action->setCheckable(true);
        action->setChecked(isOn);
    };
    addSwitch(tr("One Scale for All of a Layer's &Weights"), draft_.request().byChannel == false,
              [](QuantizeRequest& request, bool on) {
                  request.byChannel = on ? std::optional(false) : std::nullopt;
              });
    addSwitch(tr("Allow &Constant Activations"), draft_.request().allowsConstant,
              [](QuantizeRequest& request, bool on) { request.allowsConstant = on; });
    menu.addSeparator();
    addFileActions(menu);
    menu.addSeparator();
    for (const auto& [text, to] : {std::pair(tr("Requantise to &INT8"), "int8"),
                                   {tr("Requantise to &UINT8"), "uint8"},
                                   {tr("Back to &Float"), "float"}}) {
        menu.addAction(
                text, this,
                [this, to = to] { document()->applyInBackground({std::string("requantize-model ") + to}); })
            ->setEnabled(!document()->isReadOnly());
    }
}

void QuantizePanel::addFileActions(QMenu& menu) {
    const std::vector<Signature>& signatures = draft_.source().info().signatures;
    for (const Signature& signature : signatures.size() > 1 ? signatures : std::vector<Signature>()) {
        QAction* action = menu.addAction(
            tr("Data for the Signature %1…").arg(withoutMnemonics(displayText(signature.key))), this,
            [this, key = signature.key] {
                const std::string path = toPath(
                    askPath_(tr("Data for a Signature"), tr("Data sets (*.npz *.h5 *.txt);;All files (*)")));
                change([&](QuantizeRequest& request) {
                    request.signatureData[key] = path;
                    std::erase_if(request.signatureData,
                                  [](const auto& entry) { return entry.second.empty(); });
                });
            });
        action->setCheckable(true);
        action->setChecked(draft_.request().signatureData.contains(signature.key));
    }
    const bool hasConfig = !draft_.request().configPath.empty();
    menu.addAction(hasConfig ? tr("Stop Using &ONE's Configuration") : tr("Use &ONE's Configuration…"), this,
                   [this, hasConfig] {
                       const QString path = hasConfig ? QString()
                                                      : askPath_(tr("Use ONE's Configuration"),
                                                                 tr("JSON (*.json);;All files (*)"));
                       change([&](QuantizeRequest& request) { request.configPath = toPath(path); });
                   });
    menu.addAction(tr("&Export as ONE's Configuration…"), this,
                   [this] {
                       emit exportRequested("quantization.json", [result = shown_](const std::string& path) {
                           writeFile(path,
                                     oneConfigText(result->studied->study.floats, result->outcome.plan));
                       });
                   })
        ->setEnabled(shown_ && shown_->outcome.plan.scheme->needsRanges());
}

void QuantizePanel::forget() {
    draft_.setSource({}, Target::None);
    settings_->chooseScheme(defaultScheme(document()->target(), document()->model().format()));
}

void QuantizePanel::attach(Document& document, QObject* context) {
    connect(&document, &Document::targetChanged, context, [this] {
        forget();
        invalidate();
    });
    connect(&document, &Document::selectionChanged, context, [this] { showSelection(); });
}

bool QuantizePanel::revisesLastStep() const {
    const int done = document()->stepsDone();
    return done > 0 && document()->step(done - 1).script.size() == 1 &&
           document()->step(done - 1).script[0].starts_with("quantize ");
}

void QuantizePanel::refresh() {
    const int steps = document()->stepsDone() - (revisesLastStep() ? 1 : 0);
    draft_.setSource(steps > 0 ? document()->step(steps - 1).model : document()->openedModel(),
                     document()->target());
    readSettings();
    showState();
}

void QuantizePanel::readSettings() {
    change([this](QuantizeRequest& request) {
        request = settings_->filledIn(request);
        request.data = data_->choice();
        request.signature = DocumentData::of(*document()).signature();
    });
}

void QuantizePanel::change(const std::function<void(QuantizeRequest&)>& edit) {
    QuantizeRequest request = draft_.request();
    edit(request);
    draft_.setRequest(std::move(request));
}

void QuantizePanel::apply() {
    if (revisesLastStep()) {
        document()->reviseLastStep({draft_.line()}, {});
    } else {
        document()->applyInBackground({draft_.line()}, tr("Quantise"));
    }
}

void QuantizePanel::showState() {
    const std::shared_ptr<const QuantizeDraft::Result>& result = draft_.result();
    measure_->setText(draft_.isBusy() ? tr("Cancel") : tr("Measure"));
    apply_->setEnabled(!document()->isReadOnly() && !draft_.isBusy() && draft_.failure().isEmpty());
    figures_->setEnabled(!draft_.isBusy());
    precision_->setVisible(result != nullptr);
    if (result != shown_) {
        Presentation& presentation = Presentation::of(*document());
        if (result && !result->outcome.noise.empty()) {
            presentation.showColoring(coloringId,
                                      std::make_shared<const scene::Coloring>(errorColoring(*result)));
        } else if (presentation.coloringId() == coloringId) {
            presentation.clearColoring();
        }
    }
    if (std::exchange(shown_, result) != result && result) {
        showResult(*result);
    }
    if (result) {
        state_->showContent();
    } else if (draft_.isBusy()) {
        state_->showMessage(tr("Quantising…"), tr("The model stays as it is until you apply the result."));
    } else if (!draft_.failure().isEmpty()) {
        state_->showMessage(tr("The model cannot be quantised like this"), draft_.failure());
    } else {
        state_->showMessage(tr("Nothing measured yet"),
                            tr("Choose samples like those that the model will see. Measure then shows the "
                               "size, the accuracy and each layer's error."));
    }
}

void QuantizePanel::showResult(const QuantizeDraft::Result& result) {
    figures_->setText(figuresOf(draft_.source(), result));
    std::vector<std::string> notes = result.outcome.warnings;
    std::ranges::copy(
        notesOf(draft_.source(), result.studied->options, result.studied->study, result.outcome),
        std::back_inserter(notes));
    notes_->setText(displayText(joined(notes, " ")));
    theme::setRole(notes_, result.outcome.warnings.empty() ? "muted" : "warning");
    notes_->setVisible(!notes.empty());
    layers_->showResult(result);
    showSelection();
}

void QuantizePanel::showSelection() {
    if (!shown_) {
        return;
    }
    const std::vector<OpId> selected = document()->selectedOperators();
    const Object current = document()->current();

    layers_->selectOperators(selected);
    precision_->setEnabled(draft_.source().contains(current.op));
    precision_->setCurrentIndex(
        static_cast<int>(std::ranges::find(wishes, draft_.wishFor(current.op)) - wishes.begin()));
    histogram_->setSeries(activationHistogram(*shown_, current));
}

} // namespace circlet

#include "views/ports/join_dialog.h"

#include "core/base/text.h"
#include "core/edit/boundary.h"
#include "core/edit/ports/wires.h"
#include "views/inspector/controls.h"
#include "views/ports/edit_preview.h"
#include "views/text.h"
#include "views/widgets/controls.h"
#include "views/widgets/elided_label.h"

#include <QCheckBox>
#include <QDialogButtonBox>
#include <QFileInfo>
#include <QGridLayout>
#include <QScrollArea>

#include <fmt/format.h>

namespace circlet::ports {
namespace {

QString titleOf(const Model& model, Side side, TensorId id) {
    if (!model.contains(id)) {
        return JoinDialog::tr("(no tensor)");
    }
    const Tensor& tensor = model.tensor(id);
    const std::string alias = aliasOf(model, side, id);
    return displayText(fmt::format("{}  ·  {} {}", elided(alias.empty() ? tensor.name : alias, 20),
                                   nameOf(tensor.type), formatShape(tensor.dims())));
}

} // namespace

JoinDialog::JoinDialog(const Model& first, const Model& second, const QString& path, QWidget* parent)
    : QDialog(parent), first_(first), path_(toPath(path)),
      keepsOutputs_(new QCheckBox(tr("Keep the wired outputs as outputs too"))), preview_(new EditPreview) {
    setWindowTitle(tr("Join Another Model"));
    auto* title =
        new ElidedLabel(tr("Put %1 behind this model").arg(displayText(toPath(QFileInfo(path).fileName()))));
    theme::setRole(title, "title");
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    QPushButton* join = buttons->addButton(tr("Join"), QDialogButtonBox::AcceptRole);
    join->setObjectName("join-models");
    theme::setRole(join, "primary");

    const int margin = theme::margin();
    QFrame* page = frameWithRole("panel");
    QBoxLayout* inside = columnLayout(page, {margin, margin, margin, margin}, margin);
    inside->addWidget(makeWires(second));
    inside->addWidget(keepsOutputs_);
    inside->addWidget(preview_);
    inside->addStretch();
    auto* scroll = new QScrollArea;
    scroll->setWidget(page);
    scroll->setWidgetResizable(true);
    QFrame* card = frameWithRole("card");
    columnLayout(card, {3, 3, 3, 3})->addWidget(scroll);
    QBoxLayout* column = columnLayout(this, {margin, margin, margin, margin}, margin);
    column->addWidget(title);
    column->addWidget(card, 1);
    column->addWidget(buttons);

    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(keepsOutputs_, &QCheckBox::toggled, this, &JoinDialog::tryLine);
    connect(preview_, &EditPreview::judged, join, &QWidget::setEnabled);
    resize(720, std::min(290 + 50 * static_cast<int>(sources_.size()), 600));
    tryLine();
}

QWidget* JoinDialog::makeWires(const Model& second) {
    auto* wires = new QWidget;
    auto* grid = new QGridLayout(wires);
    grid->setContentsMargins({});
    grid->setHorizontalSpacing(theme::margin());
    for (const int column : {0, 2}) {
        auto* heading = new QLabel(column == 0 ? tr("Output of this model") : tr("Input of the other"));
        theme::setRole(heading, "muted");
        grid->addWidget(heading, 0, column);
        grid->setColumnStretch(column, 1);
    }
    const std::vector<TensorId>& outputs = first_.subgraph(0).outputs;
    const Wires likely = likelyWires(first_, second);
    for (const TensorId input : second.subgraph(0).inputs) {
        auto* source = new inspector::ChoiceBox;
        source->setObjectName(QString("join-source-%1").arg(sources_.size()));
        source->setAccessibleName(titleOf(second, Side::Inputs, input));
        source->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        source->addItem(tr("None: it stays an input"));
        for (std::size_t position = 0; position < outputs.size(); ++position) {
            source->addItem(titleOf(first_, Side::Outputs, outputs[position]), static_cast<int>(position));
            if (outputs[position].valid() && outputs[position] == likely[sources_.size()]) {
                source->setCurrentIndex(source->count() - 1);
            }
        }
        connect(source, &QComboBox::activated, this, &JoinDialog::tryLine);
        sources_.push_back(source);
        const int row = static_cast<int>(sources_.size());
        auto* target = new ElidedLabel(titleOf(second, Side::Inputs, input));
        target->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        grid->addWidget(source, row, 0);
        grid->addWidget(new IconView(theme::icon("forward", Color::MutedText)), row, 1);
        grid->addWidget(target, row, 2);
    }
    return wires;
}

std::string JoinDialog::line() const {
    std::string wires;
    for (std::size_t input = 0; input < sources_.size(); ++input) {
        if (const QVariant output = sources_[input]->currentData(); output.isValid()) {
            wires += fmt::format(" sg:0.outputs[{}] to {}", output.toInt(), input);
        }
    }
    return wires.empty() ? ""
                         : fmt::format("join {}{}{}", inQuotes(path_), wires,
                                       keepsOutputs_->isChecked() ? " keep-outputs" : "");
}

void JoinDialog::tryLine() {
    if (const std::string joining = line(); joining.empty()) {
        preview_->showFailure(tr("Choose an output for at least one input."));
    } else {
        preview_->tryLines(first_, {joining});
    }
}

} // namespace circlet::ports

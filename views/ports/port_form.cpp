#include "views/ports/port_form.h"

#include "core/data/image_input.h"
#include "core/edit/ports/record.h"
#include "views/inspector/controls.h"
#include "views/theme.h"

#include <QFormLayout>
#include <QLabel>

namespace circlet::ports {
namespace {

QStringList fieldsOf(const Scaling& scaling) {
    return {QString::fromStdString(fieldText(scaling.mean)),
            QString::fromStdString(fieldText(scaling.deviation))};
}

Scaling scalingOf(const meta::Normalization& normalization) {
    return Scaling::of(normalization.mean, normalization.deviation);
}

} // namespace

PortForm::PortForm(QWidget* parent)
    : QWidget(parent), form_(new QFormLayout(this)), presets_(new inspector::ChoiceBox) {
    form_->setContentsMargins({});
    form_->setHorizontalSpacing(theme::margin());
    form_->setVerticalSpacing(4);
    form_->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
    QList<std::pair<QString, QString>> types;
    for (const QString& type : portTypeNames()) {
        types.push_back({type, type});
    }
    addText(Field::Name, "port-name", tr("Name"), tr("The name of the tensor"));
    addText(Field::SignatureName, "port-signature-name", tr("In signature"),
            tr("The name by which a signature's callers know it"));
    addChoice(Field::Type, "port-type", tr("Type"), tr("QUANTIZE and DEQUANTIZE come and go as needed"),
              types);
    addText(Field::Range, "port-range", tr("Range"),
            tr("The lowest and the highest real value that the integers hold"));
    addRow(presets_, "port-presets", tr("Normalise"),
           tr("What the model is to make of pixels from 0 to 255"));
    addText(Field::Mean, "port-mean", tr("Mean"),
            tr("The model subtracts this: one number, or one for each channel"));
    addText(Field::Deviation, "port-deviation", tr("Deviation"),
            tr("The model then divides by this: one number, or one for each channel"));
    addChoice(Field::Channels, "port-channels", tr("Channels"),
              tr("Reversed, RGB becomes BGR and BGR becomes RGB"),
              {{tr("As at first"), "original"}, {tr("Reversed (RGB ↔ BGR)"), "reversed"}});
    addChoice(Field::Layout, "port-layout", tr("Layout"), tr("Whether the channels come last or first"),
              {{"NHWC", "NHWC"}, {"NCHW", "NCHW"}});
    addText(Field::Shape, "port-shape", tr("Size"),
            tr("In the present layout. A ? makes a dimension dynamic"));
    connect(presets_, &QComboBox::activated, this, [this](int index) {
        if (const QStringList fields = presets_->itemData(index).toStringList(); fields.size() == 2) {
            emit entered(Field::Mean, fields[0].toStdString());
            emit entered(Field::Deviation, fields[1].toStdString());
        }
    });
}

void PortForm::addRow(QWidget* control, const QString& name, const QString& label, const QString& help) {
    control->setObjectName(name);
    control->setAccessibleName(label);
    control->setToolTip(help);
    control->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    auto* title = new QLabel(label);
    title->setMinimumWidth(fontMetrics().horizontalAdvance(tr("In signature")) + theme::spacing());
    form_->addRow(title, control);
}

void PortForm::addText(Field field, const QString& name, const QString& label, const QString& help) {
    auto* edit = new QLineEdit;
    connect(edit, &QLineEdit::textEdited, this,
            [this, field](const QString& text) { emit entered(field, text.toStdString()); });
    connect(edit, &QLineEdit::returnPressed, this, &PortForm::accepted);
    controls_[static_cast<std::size_t>(field)] = edit;
    addRow(edit, name, label, help);
}

void PortForm::addChoice(Field field, const QString& name, const QString& label, const QString& help,
                         const QList<std::pair<QString, QString>>& items) {
    auto* box = new inspector::ChoiceBox;
    for (const auto& [text, word] : items) {
        box->addItem(text, word);
    }
    connect(box, &QComboBox::activated, this,
            [this, field, box] { emit entered(field, box->currentData().toString().toStdString()); });
    controls_[static_cast<std::size_t>(field)] = box;
    addRow(box, name, label, help);
}

void PortForm::showRow(const Model& model, const Draft::Row& row) {
    for (std::size_t index = 0; index < fieldCount; ++index) {
        const auto field = static_cast<Field>(index);
        const QString text = QString::fromStdString(row.text(field));
        QWidget* control = controls_[index];
        if (auto* box = qobject_cast<QComboBox*>(control)) {
            box->setCurrentIndex(box->findData(text));
        } else if (auto* edit = qobject_cast<QLineEdit*>(control); edit->text() != text) {
            edit->setText(text);
            edit->setCursorPosition(0);
        }
        const bool isIdle = field == Field::Range && row.text(Field::Type) == nameOf(TensorType::FLOAT32);
        form_->setRowVisible(control, row.has(field) && !isIdle);
        theme::setRole(form_->labelForField(control), row.isChanged(field) ? "heading" : "muted");
    }
    const auto encoding = quantized::quantizedEncodingOf(model, row.id);
    const bool keepsRange = encoding && !row.isChanged(Field::Mean) && !row.isChanged(Field::Deviation);
    const auto hint = [this](Field field, const QString& text) {
        static_cast<QLineEdit*>(controls_[static_cast<std::size_t>(field)])->setPlaceholderText(text);
    };
    hint(Field::Range, keepsRange ? QString::fromStdString(encoding->range().text()) : tr("automatic"));
    hint(Field::SignatureName, tr("none"));
    showPresets(model, row);
}

void PortForm::showPresets(const Model& model, const Draft::Row& row) {
    form_->setRowVisible(presets_, row.has(Field::Mean));
    theme::setRole(form_->labelForField(presets_), "muted");
    presets_->clear();
    presets_->addItem(tr("Left to the caller"), fieldsOf({}));
    // The metadata tells what the caller still has to do, which comes before what the model does already.
    if (const auto stated = meta::normalizationOf(model, row.id);
        stated && !stated->mean.empty() && !stated->deviation.empty()) {
        presets_->addItem(tr("As the metadata says"),
                          fieldsOf(scalingOf(*stated).then(recordOf(model, row.side, row.id).scaling)));
    }
    presets_->addItem(tr("Pixels to 0 … 1"), fieldsOf(scalingOf(normalizationFor(PixelRange::ZeroToOne))));
    presets_->addItem(tr("Pixels to -1 … 1"),
                      fieldsOf(scalingOf(normalizationFor(PixelRange::MinusOneToOne))));
    if (row.has(Field::Channels)) {
        const Scaling imageNet = scalingOf(normalizationFor(PixelRange::ImageNet));
        presets_->addItem(tr("ImageNet"),
                          fieldsOf(row.text(Field::Channels) == "reversed" ? imageNet.reversed() : imageNet));
    }
    const QStringList entered{QString::fromStdString(row.text(Field::Mean)),
                              QString::fromStdString(row.text(Field::Deviation))};
    if (presets_->findData(entered) < 0) {
        presets_->addItem(tr("By the numbers below"), entered);
    }
    presets_->setCurrentIndex(presets_->findData(entered));
}

QStringList portTypeNames() {
    return {"FLOAT32", "INT8", "UINT8", "INT16"};
}

} // namespace circlet::ports

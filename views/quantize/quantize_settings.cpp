#include "views/quantize/quantize_settings.h"

#include "views/text.h"
#include "views/widgets/controls.h"

#include <QComboBox>
#include <QLineEdit>
#include <QRegularExpressionValidator>

namespace circlet {
namespace {

constexpr std::array endTypes{TensorType::FLOAT32, TensorType::INT8, TensorType::UINT8, TensorType::INT16};

} // namespace

QuantizeSettings::QuantizeSettings(QWidget* parent)
    : QWidget(parent), scheme_(new QComboBox), method_(new QComboBox), inputType_(new QComboBox),
      outputType_(new QComboBox), goal_(new QLineEdit) {
    for (const quantizer::Scheme& scheme : quantizer::allSchemes()) {
        scheme_->addItem(displayText(scheme.name));
        scheme_->setItemData(scheme_->count() - 1, displayText(scheme.help), Qt::ToolTipRole);
    }
    method_->addItems({tr("Best method"), tr("Min and max"), tr("Percentile")});
    for (const TensorType type : endTypes) {
        inputType_->addItem(tr("%1 in").arg(displayText(nameOf(type))));
        outputType_->addItem(tr("%1 out").arg(displayText(nameOf(type))));
    }
    goal_->setPlaceholderText(tr("Goal in dB"));
    goal_->setToolTip(tr("Raise the fewest precisions that give this signal to noise, such as 35"));
    goal_->setValidator(new QRegularExpressionValidator(
        QRegularExpression("([1-9][0-9]{0,2}([.,][0-9]{0,2})? ?([dD][bB]?)?)?"), goal_));
    goal_->setFixedWidth(fontMetrics().horizontalAdvance(goal_->placeholderText() + "0000"));
    QBoxLayout* row = rowLayout(this, {}, theme::spacing());
    const auto add = [row](QWidget* control, const char* id, const QString& name) {
        control->setObjectName(id);
        control->setAccessibleName(name);
        row->addWidget(control);
    };
    add(scheme_, "quantize-scheme", tr("Scheme"));
    add(method_, "quantize-method", tr("Method"));
    add(inputType_, "quantize-input-type", tr("Type of the inputs"));
    add(outputType_, "quantize-output-type", tr("Type of the outputs"));
    add(goal_, "quantize-goal", tr("Goal in decibels"));
    for (const QComboBox* box : {scheme_, method_, inputType_, outputType_}) {
        connect(box, &QComboBox::activated, this, &QuantizeSettings::changed);
    }
    connect(scheme_, &QComboBox::currentIndexChanged, this, &QuantizeSettings::enableWhatApplies);
    connect(goal_, &QLineEdit::editingFinished, this, &QuantizeSettings::changed);
}

void QuantizeSettings::chooseScheme(const quantizer::Scheme& scheme) {
    scheme_->setCurrentText(displayText(scheme.name));
}

const quantizer::Scheme& QuantizeSettings::scheme() const {
    return quantizer::allSchemes()[scheme_->currentIndex()];
}

void QuantizeSettings::enableWhatApplies() {
    for (QComboBox* box : {method_, inputType_, outputType_}) {
        box->setEnabled(scheme().needsRanges());
        box->setCurrentIndex(box->isEnabled() ? box->currentIndex() : 0);
    }
}

QuantizeRequest QuantizeSettings::filledIn(QuantizeRequest request) const {
    request.scheme = scheme().name;
    request.method = static_cast<quantizer::Method>(method_->currentIndex());
    request.inputType = endTypes.at(inputType_->currentIndex());
    request.outputType = endTypes.at(outputType_->currentIndex());
    const QString number = goal_->text().replace(',', '.').remove(QRegularExpression("[^0-9.]"));
    request.goal = number.isEmpty() ? std::nullopt : std::optional(parseDecibels(number.toStdString()));
    return request;
}

} // namespace circlet

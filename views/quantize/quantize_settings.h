#pragma once

#include "core/recipes/quantize_request.h"

#include <QWidget>

class QComboBox;
class QLineEdit;

namespace circlet {

/// The row of controls for the scheme, the method, the ends and the goal.
class QuantizeSettings : public QWidget {
    Q_OBJECT

public:
    explicit QuantizeSettings(QWidget* parent = nullptr);

    /// It emits nothing.
    void chooseScheme(const quantizer::Scheme& scheme);
    const quantizer::Scheme& scheme() const;
    /// `request` with what the controls say.
    QuantizeRequest filledIn(QuantizeRequest request) const;

signals:
    void changed();

private:
    void enableWhatApplies();

    QComboBox* scheme_;
    QComboBox* method_;
    QComboBox* inputType_;
    QComboBox* outputType_;
    QLineEdit* goal_;
};

} // namespace circlet

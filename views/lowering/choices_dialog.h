#pragma once

#include "core/lower/lowering.h"

#include <QDialog>

class QComboBox;
class QLabel;
class QLineEdit;

namespace circlet {

/// Asks how a source is to be lowered again: which program, with which sizes, for which target.
class LoweringChoicesDialog : public QDialog {
    Q_OBJECT

public:
    LoweringChoicesDialog(const LoweringReport& report, Target target, QWidget* parent);

    void accept() override;

signals:
    void chosen(const circlet::LoweringChoices& choices);

private:
    QComboBox* program_ = nullptr;
    QComboBox* target_;
    /// By the names of the inputs.
    std::map<std::string, QLineEdit*> shapes_;
    QLabel* problem_;
};

} // namespace circlet

#include "views/lowering/choices_dialog.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "views/text.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

namespace circlet {

LoweringChoicesDialog::LoweringChoicesDialog(const LoweringReport& report, Target target, QWidget* parent)
    : QDialog(parent), target_(new QComboBox), problem_(new QLabel) {
    setObjectName("lowering-choices");
    setWindowTitle(tr("Lower Again"));
    setAttribute(Qt::WA_DeleteOnClose);
    setMinimumWidth(420);
    auto* form = new QFormLayout(this);
    if (!report.programs.empty()) {
        program_ = new QComboBox;
        for (const std::string& name : report.programs) {
            program_->addItem(displayText(name));
        }
        program_->setCurrentText(
            displayText(report.choices.program.empty() ? "model" : report.choices.program));
        form->addRow(tr("&Program"), program_);
    }
    for (const TensorId id : report.sourceGraph.subgraph(0).inputs) {
        const Tensor& input = report.sourceGraph.tensor(id);
        if (!isStatic(input.dims()) || report.choices.inputShapes.contains(input.name)) {
            auto* label = new QLabel(tr("Shape of %1").arg(displayText(elided(input.name, 40))));
            label->setTextFormat(Qt::PlainText);
            QLineEdit* shape = shapes_[input.name] = new QLineEdit(displayText(formatShape(input.dims())));
            shape->setAccessibleName(label->text());
            shape->setToolTip(tr("A number in the place of a ? fixes that size."));
            form->addRow(label, shape);
        }
    }
    for (const Target each : allTargets()) {
        target_->addItem(displayText(nameOf(each)), static_cast<int>(each));
    }
    target_->setCurrentIndex(std::max(target_->findData(static_cast<int>(target)), 0));
    form->addRow(tr("&Target"), target_);
    problem_->setTextFormat(Qt::PlainText);
    problem_->setWordWrap(true);
    problem_->setText(tr("The result opens in a new tab."));
    form->addRow(problem_);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    buttons->button(QDialogButtonBox::Ok)->setText(tr("Lower"));
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    form->addRow(buttons);
    if (program_ != nullptr) {
        // The shapes are those of one program.
        connect(program_, &QComboBox::currentIndexChanged, this,
                [this, own = program_->currentIndex()](int index) {
                    for (const auto& entry : shapes_) {
                        entry.second->setEnabled(index == own);
                    }
                });
    }
}

void LoweringChoicesDialog::accept() {
    LoweringChoices choices{.program = program_ != nullptr ? program_->currentText().toStdString() : "",
                            .target = static_cast<Target>(target_->currentData().toInt())};
    for (const auto& [name, field] : shapes_) {
        try {
            if (field->isEnabled()) {
                choices.inputShapes[name] = parseShape(field->text().toStdString());
            }
        } catch (const Error& error) {
            problem_->setText(displayText(error.what()));
            field->setFocus();
            return;
        }
    }
    emit chosen(choices);
    QDialog::accept();
}

} // namespace circlet

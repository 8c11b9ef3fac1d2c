#pragma once

#include "views/ports/draft.h"

#include <QWidget>

class QComboBox;
class QFormLayout;

namespace circlet::ports {

/// The controls for one input or output.
class PortForm : public QWidget {
    Q_OBJECT

public:
    explicit PortForm(QWidget* parent = nullptr);

    void showRow(const Model& model, const Draft::Row& row);

signals:
    void entered(circlet::ports::Field field, const std::string& text);
    /// By Enter in a field.
    void accepted();

private:
    void addText(Field field, const QString& name, const QString& label, const QString& help);
    /// Each item is a text and the word that a script has for it.
    void addChoice(Field field, const QString& name, const QString& label, const QString& help,
                   const QList<std::pair<QString, QString>>& items);
    void addRow(QWidget* control, const QString& name, const QString& label, const QString& help);
    void showPresets(const Model& model, const Draft::Row& row);

    QFormLayout* form_;
    std::array<QWidget*, fieldCount> controls_{};
    QComboBox* presets_;
};

/// The types that an input or an output can be given.
QStringList portTypeNames();

} // namespace circlet::ports

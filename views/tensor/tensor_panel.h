#pragma once

#include "views/tensor/tensor_view.h"
#include "views/widgets/document_panel.h"

class QCheckBox;
class QComboBox;
class QToolButton;

namespace circlet {

class EmptyState;

/// Shows the selected tensor, or one of the selected operator's: a constant, or what the last run gave.
class TensorPanel : public DocumentPanel {
    Q_OBJECT

public:
    TensorPanel();

protected:
    void forget() override;
    void attach(Document& document, QObject* context) override;
    void refresh() override;

private:
    struct Choice {
        TensorId tensor;
        QString title;
        /// How a script names it. Through an operator, an edit leaves the constant's other readers alone.
        std::string address;
    };

    QWidget* makeBar();
    void listChoices();
    bool hasValues(TensorId tensor) const;
    void load();
    void showValues(TensorValues values);
    void showNothing(const QString& title, const QString& hint);
    void setElement(std::int64_t element, const std::string& text);

    Object subject_;
    std::vector<Choice> choices_;
    Choice shown_;
    /// The model whose constant is on show, so that an edit elsewhere does not read it again.
    std::optional<Model> shownModel_;
    TensorView* view_;
    EmptyState* state_;
    QComboBox* choiceBox_;
    QComboBox* pageBox_;
    QCheckBox* dequantized_;
    QToolButton* export_;
    Job loadJob_;
};

} // namespace circlet

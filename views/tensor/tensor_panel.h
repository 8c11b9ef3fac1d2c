#pragma once

#include "views/tensor/tensor_view.h"
#include "views/widgets/document_panel.h"

class QCheckBox;
class QComboBox;
class QStackedWidget;
class QToolButton;

namespace circlet {

class EmptyState;
class ScalesView;

/// Shows the selected tensor, or one of the selected operator's: a constant, or what the last run gave.
class TensorPanel : public DocumentPanel {
    Q_OBJECT

public:
    TensorPanel();

    /// Turns to the table of scales, or back to the values.
    void showScales(bool scales);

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
    void turnPage();
    void load();
    void loadScales(const Choice& choice);
    void showValues(TensorValues values);
    void showNothing(const QString& title, const QString& hint);
    void assign(const std::string& assignment);

    Object subject_;
    std::vector<Choice> choices_;
    Choice shown_;
    /// The model whose constant is on show, so that an edit elsewhere does not read it again.
    std::optional<Model> shownModel_;
    TensorView* view_;
    ScalesView* scales_;
    QStackedWidget* pages_;
    EmptyState* state_;
    QComboBox* choiceBox_;
    QComboBox* pageBox_;
    QCheckBox* dequantized_;
    QToolButton* export_;
    Job loadJob_;
};

} // namespace circlet

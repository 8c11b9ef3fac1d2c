#pragma once

#include "views/data/document_data.h"
#include "views/quantize/quantize_draft.h"
#include "views/widgets/document_panel.h"

class QComboBox;
class QLabel;
class QMenu;
class QPushButton;

namespace circlet {

class BarPlot;
class DataChooser;
class EmptyState;
class LayerErrorTable;
class QuantizeSettings;

/// Tries a quantisation out, shows where its error comes from, and applies it as one undo step. If the last
/// step was a quantisation, it works on the float model before that, and replaces the step.
class QuantizePanel : public DocumentPanel {
    Q_OBJECT

public:
    QuantizePanel(Document& document, AskPath askPath, QWidget* parent = nullptr);

protected:
    void forget() override;
    void attach(Document& document, QObject* context) override;
    void refresh() override;

private:
    QWidget* makeResults();
    void fillMenu(QMenu& menu);
    void addFileActions(QMenu& menu);
    bool revisesLastStep() const;
    void readSettings();
    void change(const std::function<void(QuantizeRequest&)>& edit);
    void apply();
    void showState();
    void showResult(const QuantizeDraft::Result& result);
    void showSelection();

    AskPath askPath_;
    QuantizeDraft draft_;
    /// The one that the table and the graph show.
    std::shared_ptr<const QuantizeDraft::Result> shown_;
    DataChooser* data_;
    QuantizeSettings* settings_;
    QPushButton* measure_;
    QPushButton* apply_;
    QLabel* figures_;
    QLabel* notes_;
    LayerErrorTable* layers_;
    QComboBox* precision_;
    BarPlot* histogram_;
    EmptyState* state_ = nullptr;
};

} // namespace circlet

#pragma once

#include "core/passes/passes.h"
#include "views/document.h"

#include <QPointer>
#include <QTimer>
#include <QWidget>

class QCheckBox;
class QComboBox;
class QLabel;
class QPushButton;

namespace circlet {

class EmptyState;
class GraphView;
class PassSteps;
class PassTable;

/// Previews the chosen passes on the current document while it is visible, and applies them as one undo step.
class PassesPanel : public QWidget {
    Q_OBJECT

public:
    explicit PassesPanel(QWidget* parent = nullptr);

    /// Null for no document.
    void setGraph(GraphView* graph);

signals:
    void openRequested(const circlet::Model& model, const QString& title);

protected:
    void showEvent(QShowEvent* event) override;

private:
    enum class Stage : std::uint8_t { Counting, Checking };

    QWidget* makeBar();
    void followChoice();
    void invalidate();
    void start(Stage stage);
    void finish(Stage stage, Optimization result);
    void apply();
    void showResult();
    void showSteps(bool isBusy);

    QPointer<Document> document_;
    PassTable* table_;
    QComboBox* presets_;
    QCheckBox* selectionOnly_;
    QLabel* summary_;
    QLabel* remarks_;
    QPushButton* applyButton_;
    PassSteps* steps_;
    EmptyState* emptySteps_;
    /// For the document's model and the choices as they are now.
    std::shared_ptr<const Optimization> result_;
    bool isChecked_ = false;
    QTimer delay_;
    Job job_;
};

} // namespace circlet

#pragma once

#include "core/passes/passes.h"
#include "views/canvas/graph_view.h"
#include "views/job.h"

#include <QPointer>

class QComboBox;
class QStackedWidget;
class QTabBar;
class QToolButton;

namespace circlet {

class DiffList;
class RowList;

/// Steps through an optimisation: the places that one step changes, and its before and after as a
/// difference, which the graph shows too.
class PassSteps : public QWidget {
    Q_OBJECT

public:
    explicit PassSteps(QWidget* parent = nullptr);

    void setGraph(GraphView* graph);
    /// Null empties it. It stays at the same step if there is one.
    void setOptimization(std::shared_ptr<const Optimization> optimization);
    /// Its first step, if it has one.
    void showStepOf(const Pass* pass);
    /// Rows then scroll the graph without selecting.
    void setKeepsSelection(bool keeps) { keepsSelection_ = keeps; }
    bool showsDifferences() const;

signals:
    /// Between places and differences.
    void viewChanged();
    void openRequested(const circlet::Model& model, const QString& title);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    QWidget* makeBar();
    const PassStep* currentStep() const;
    void showStep();
    void clearOverlay();
    void reveal(OpId id);
    void openResult();

    QPointer<GraphView> graph_;
    std::shared_ptr<const Optimization> optimization_;
    QComboBox* chooser_;
    QToolButton* previous_;
    QToolButton* next_;
    QTabBar* tabs_;
    QStackedWidget* pages_;
    RowList* places_;
    DiffList* differences_;
    bool keepsSelection_ = false;
    Job job_;
};

} // namespace circlet

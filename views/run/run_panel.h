#pragma once

#include "views/job.h"
#include "views/run/run_menus.h"
#include "views/run/run_results.h"

class QComboBox;
class QSpinBox;

namespace circlet {

class DataChooser;
class Document;
class ElidedLabel;
class EmptyState;
class GraphView;

/// Runs one document's model, and shows what came of it here and on the graph.
class RunPanel : public QWidget {
    Q_OBJECT

public:
    RunPanel(GraphView& graph, AskPath askPath, QWidget* parent = nullptr);

    /// With `stopAfter`, only up to that operator.
    void run(OpId stopAfter = {});
    /// Of the document's data set. With `held`, it is not read again.
    void runSample(std::size_t index, const HeldSample* held);
    void goToFirstNonFinite();
    /// The last run, if it succeeded and went to the end; else null.
    std::shared_ptr<const RunReport> completeRun() const;

signals:
    /// The tensor is selected, and the person wants to see its values.
    void valuesRequested();
    void noted(const QString& text);

private:
    QWidget* makeBar();
    QWidget* makeDataBar();
    void followData();
    void followMenus();
    void connectResults();
    void accept(RunReport report);
    void startOver();
    void showState();
    void showOverlay();
    QString summary() const;
    bool isCurrent() const;

    Document& document_;
    GraphView& graph_;
    RunRequest request_;
    RunMenus menus_;
    std::shared_ptr<const RunReport> report_;
    RunResults* results_;
    EmptyState* empty_;
    QComboBox* overlayBox_;
    ElidedLabel* status_;
    QSpinBox* seed_;
    QSpinBox* sample_;
    DataChooser* chooser_;
    QWidget* dataBar_;
    Job job_;
};

} // namespace circlet

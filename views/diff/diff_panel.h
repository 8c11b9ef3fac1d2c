#pragma once

#include "views/canvas/graph_view.h"
#include "views/diff/diff_list.h"
#include "views/diff/values_view.h"
#include "views/job.h"
#include "views/run/run_menus.h"

#include <QPointer>

class QLabel;
class QPushButton;
class QStackedWidget;
class QTabBar;

namespace circlet {

class Document;
class ElidedLabel;
class EmptyState;

/// Compares one document's model with what it was when opened, or with another file: by structure,
/// which follows every edit, and by values, on request. The other model is the first of the two.
class DiffPanel : public QWidget {
    Q_OBJECT

public:
    DiffPanel(GraphView& graph, AskPath askPath, QWidget* parent = nullptr);

    void compareWithOpened();
    /// Asks for the file.
    void compareWithFile();
    void compareValues();
    /// Compares the values first, if need be.
    void goToFirstDivergence();

signals:
    void noted(const QString& text);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    struct Values {
        Model first;
        Model second;
        /// Null if the comparison failed.
        std::shared_ptr<const ValueComparison> result;
        QString failure;
    };
    struct ValueSettings {
        /// Otherwise the inputs are random.
        bool usesData = false;
        int randomSamples = 1;
        /// Left open, only rounding is allowed.
        std::optional<double> tolerance;
        /// Left open, they are measured if the two models are quantised differently.
        std::optional<bool> ownErrors;
    };

    QWidget* makeBar();
    void fillBaseMenu(QMenu& menu);
    void fillValuesMenu(QMenu& menu);
    void addSetting(QMenu& menu, const QString& text, bool isChosen,
                    const std::function<void(ValueSettings&)>& change);
    const Model& base() const;
    void setBase(std::optional<Model> other, const QString& name);
    void refresh();
    void startValues(bool goesToDivergence);
    void acceptValues(Values values, bool goesToDivergence);
    void revealFirstDivergence();
    bool hasCurrentValues() const;
    bool showsValues() const;
    void reveal(const Object& object);
    void showStructure();
    void showValues();
    void showState();

    Document& document_;
    QPointer<GraphView> graph_;
    AskPath askPath_;
    std::optional<Model> other_;
    QString baseName_;
    std::shared_ptr<const Comparison> comparison_;
    std::optional<Values> values_;
    ValueSettings settings_;
    QTabBar* tabs_;
    QPushButton* baseButton_ = nullptr;
    QWidget* valueControls_;
    QWidget* dataBar_ = nullptr;
    ElidedLabel* status_;
    /// How the values were compared.
    QLabel* notes_;
    QStackedWidget* pages_;
    DiffList* list_;
    ValuesView* valuesView_;
    EmptyState* empty_;
    Job openJob_;
    Job diffJob_;
    Job valuesJob_;
};

} // namespace circlet

#pragma once

#include "core/verify/repair.h"
#include "views/document.h"

#include <QPointer>
#include <QWidget>

class QSplitter;
class QTreeView;

namespace circlet {

class EmptyState;
class ProblemBar;
class ProblemDetails;
class ProblemTree;

/// What verification says about the current document. It follows each edit, and each fix is one undo step.
class ProblemsPanel : public QWidget {
    Q_OBJECT

public:
    explicit ProblemsPanel(QWidget* parent = nullptr);

    void setDocument(Document* document);
    /// To the next or the previous problem that the filter lets through.
    void step(bool forward);
    void fixAll();
    /// The same, and the choices that a run shows to be harmless.
    void fixAndChoose();
    void checkWeights();

    /// Adds to the list's context menu. `run` gets an index into the document's diagnostics.
    void addRowAction(const QString& text, const std::function<void(std::size_t problem)>& run);

signals:
    /// For the status bar.
    void noted(const QString& text);

protected:
    void showEvent(QShowEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void setUpList();
    /// The details go beside the list where there is room, and otherwise under it.
    void arrange();
    void refresh();
    void showState();
    void showCurrent();
    void followSelection();
    void makeCurrent(const QModelIndex& index);
    void reveal(const QModelIndex& index);
    void fixOrOffer(const QModelIndex& index);
    void fixCurrent(std::size_t choice);
    void copyCurrent() const;
    std::vector<Diagnostic> weightProblems() const;

    QPointer<Document> document_;
    ProblemTree* tree_;
    ProblemBar* bar_;
    QTreeView* list_;
    ProblemDetails* details_;
    QSplitter* splitter_;
    EmptyState* empty_ = nullptr;
    /// The list is being changed by us and not by the person, so the selection is left alone.
    bool isQuiet_ = false;
    /// The last check of the weights, and the model that it read.
    std::vector<Diagnostic> weightProblems_;
    Model weighed_;
    Job fixJob_;
    Job weightJob_;
};

} // namespace circlet

#pragma once

#include "views/job.h"

#include <QPointer>
#include <QSet>
#include <QTreeView>

namespace circlet {

struct ChangeSet;
class Document;
class GraphView;
class OutlineModel;

/// The tree of a document's subgraphs, groups and operators. It shares the document's selection.
class Outline : public QTreeView {
    Q_OBJECT

public:
    explicit Outline(QWidget* parent = nullptr);

    /// It shows that view's document, with its groups and in its colours. Takes null.
    void setGraphView(GraphView* view);

protected:
    void showEvent(QShowEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void follow(const ChangeSet& changes);
    void rebuild();
    void recolor();
    void reopen(const QModelIndex& parent);
    void showSelection();
    void shareSelection(bool reveal);

    QPointer<Document> document_;
    QPointer<GraphView> graph_;
    OutlineModel* tree_;
    QSet<QString> open_;
    bool stale_ = false;
    /// The selection is being passed one way, and must not come back.
    bool passing_ = false;
    Job job_;
};

} // namespace circlet

#pragma once

#include "core/lower/lowering.h"
#include "views/document.h"

#include <QWidget>

class QLabel;
class QListWidget;

namespace circlet {

class GraphView;

/// The graph that a document was lowered from, with the lowering's notes and unsupported operators.
/// Selecting in either graph selects the counterparts in the other.
class LoweringView : public QWidget {
    Q_OBJECT

public:
    /// The document must have a lowering.
    explicit LoweringView(Document& document, QWidget* parent = nullptr);
    ~LoweringView() override;

    const LoweringReport* report() const { return report_.get(); }
    GraphView* graphView() const { return graph_; }

protected:
    void showEvent(QShowEvent* event) override;

private:
    QListWidget* makeRemarkList();
    void markUnsupported();
    void followCircle();
    void followSource();
    void showUnsupported(int row);
    void describe(const std::vector<OpId>& nodes, const std::vector<OpId>& operators);

    Document& document_;
    std::shared_ptr<const LoweringReport> report_;
    Document source_;
    GraphView* graph_;
    QLabel* heading_;
    QLabel* place_;
    /// One side is being made to follow the other, which must not answer.
    bool following_ = false;
};

} // namespace circlet

#pragma once

#include "core/model/object.h"
#include "core/scene/coloring.h"

#include <QWidget>

#include <memory>

namespace circlet {

class Document;

namespace canvas {
struct Parts;
}

/// What lies under a point of the canvas.
struct GraphHit {
    enum class Kind : std::uint8_t {
        Nothing,
        /// A card: `op`.
        Operator,
        /// An edge, its label, an input or output of the subgraph, or a stub: `tensor`.
        /// On an edge that ends at an operator, `op` and `slot` are that reader.
        Tensor,
        /// A handle of the selected card: input `slot` of `op`, which reads `tensor`.
        InputEnd,
        /// A closed group, or the title of an open one.
        Group,
    };

    Kind kind = Kind::Nothing;
    OpId op;
    TensorId tensor;
    int slot = -1;
};

/// The current subgraph of a document, with its breadcrumb, minimap and legend. It follows the document's
/// model, selection, `reveal` and problems by itself. Layout is a `Job`, so `Jobs::waitUntilIdle` waits
/// for it. Positions are in the coordinates of `viewport()`, to which tests send mouse and keys.
class GraphView : public QWidget {
    Q_OBJECT

public:
    explicit GraphView(Document& document, QWidget* parent = nullptr);
    ~GraphView() override;

    Document& document() const;
    QWidget* viewport() const;

    /// Brings the object into sight at a readable zoom, without selecting it. If groups must open first,
    /// that waits for their layout.
    void reveal(const Object& object);

    GraphHit hitAt(QPoint position) const;

    /// One shows at a time: it replaces the one before, or what Colour By shows. Edits leave it; a reset of
    /// the model clears it. `id` says who set it, such as "run". The heat of an IF or WHILE is taken to cover
    /// its subgraphs.
    void setOverlay(const QString& id, scene::Coloring overlay);
    /// Does nothing unless the overlay on show has this id.
    void clearOverlay(const QString& id);
    /// Also the name of what Colour By shows. Empty if there is none.
    QString overlayId() const;

    /// For the graph's own actions and tests.
    canvas::Parts& parts() const { return *parts_; }

signals:
    void settled();
    /// Also when the person closes the legend.
    void overlayChanged();
    /// By the right button or the menu key. What was hit is selected by now.
    void contextMenuRequested(QPoint globalPosition, const circlet::GraphHit& hit);
    /// A handle was dropped on a tensor, or on the operator that makes it. Never for a read-only
    /// document.
    void reconnectRequested(circlet::OpId op, int slot, circlet::TensorId tensor);

private:
    std::unique_ptr<canvas::Parts> parts_;
};

} // namespace circlet

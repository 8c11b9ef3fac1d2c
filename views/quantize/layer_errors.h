// A quantisation's error by layer: as a table, as colours for the graph, and as the histogram of an
// activation.
#pragma once

#include "core/scene/coloring.h"
#include "views/quantize/quantize_draft.h"
#include "views/widgets/bar_plot.h"

#include <QTreeWidget>

namespace circlet {

/// The loudest first.
class LayerErrorTable : public QTreeWidget {
    Q_OBJECT

public:
    enum Column : std::uint8_t { LayerColumn, TypeColumn, PrecisionColumn, ShareColumn, NoteColumn };

    explicit LayerErrorTable(QWidget* parent = nullptr);

    void showResult(const QuantizeDraft::Result& result);
    std::vector<OpId> selectedOperators() const;
    /// It emits nothing.
    void selectOperators(std::span<const OpId> ids);

private:
    std::vector<OpId> rows_;
};

scene::Coloring errorColoring(const QuantizeDraft::Result& result);
/// Of a tensor, or of what an operator reads, under the range that it is given. Without either it has no
/// bars.
BarPlot::Series activationHistogram(const QuantizeDraft::Result& result, const Object& selected);

} // namespace circlet

#pragma once

#include "core/analysis/compare_values.h"
#include "core/model/object.h"
#include "core/scene/coloring.h"

#include <QSplitter>

namespace circlet {

class ErrorPlot;
class RowList;

/// Where a compared tensor is in the second model: its operator, or an input.
Object placeOf(const TensorComparison& comparison);
/// For the graph of the second model: each operator's own error where that is known, else the whole.
scene::Coloring errorOverlay(const ValueComparison& values);

/// A comparison of values, as a list beside its plot.
class ValuesView : public QSplitter {
    Q_OBJECT

public:
    explicit ValuesView(QWidget* parent = nullptr);

    /// With own errors, the list starts with the worst of those.
    void setValues(const Model& second, const std::shared_ptr<const ValueComparison>& values);
    void mark(const Object& object);

signals:
    void objectChosen(const circlet::Object& object);

private:
    RowList* list_;
    ErrorPlot* plot_;
    std::shared_ptr<const ValueComparison> values_;
};

} // namespace circlet

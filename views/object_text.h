// How lists and the inspector present the objects of a model and its problems.
#pragma once

#include "core/model/object.h"
#include "core/ops/diagnostic.h"
#include "views/theme.h"

#include <QString>

namespace circlet {

/// "FLOAT32 1×224×224×3"
QString typeAndShape(const Tensor& tensor);
/// "main", or "subgraph 1" if it has no name.
QString subgraphTitle(const Model& model, int subgraph);
/// An operator's type, or the name of a tensor or subgraph.
QString objectTitle(const Model& model, const Object& object);
/// An operator's name, or a tensor's type and shape.
QString objectDetail(const Model& model, const Object& object);
QIcon objectIcon(const Model& model, const Object& object);

/// "op:3  CONV_2D", for a cell of a list.
QString operatorLabel(const Model& model, OpId id);
Tone toneOf(Severity severity);

} // namespace circlet

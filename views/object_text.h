// How lists and the inspector present the objects of a model.
#pragma once

#include "core/model/object.h"

#include <QIcon>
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

} // namespace circlet

#pragma once

#include "core/model/object.h"
#include "views/text.h"

namespace circlet {

/// "op:3  CONV_2D", for a cell of a list.
inline QString operatorLabel(const Model& model, OpId id) {
    return displayText(objectName(model, Object::of(id)) + "  " + model.typeName(id));
}

} // namespace circlet

#pragma once

#include "core/model/object.h"
#include "core/scene/names.h"
#include "views/text.h"

namespace circlet {

/// "op:3  Conv2D", for a cell of a list.
inline QString operatorLabel(const Model& model, OpId id) {
    return displayText(objectName(model, Object::of(id)) + "  " + scene::operatorTitle(model, id));
}

} // namespace circlet

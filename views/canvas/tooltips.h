#pragma once

#include "core/scene/pick.h"

#include <QString>

namespace circlet {
class Verification;
}

namespace circlet::canvas {

/// Rich text, in which all that comes from the model is escaped. Empty if nothing was picked.
QString toolTipFor(const scene::Scene& scene, const scene::Pick& pick, const Verification* verification);

} // namespace circlet::canvas

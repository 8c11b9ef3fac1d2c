// Circle has no erf, and most that are exported are part of a GELU. So each is first a custom operator,
// which the pass that knows the formulas of GELU can find.
#pragma once

#include "core/builder/formula/value.h"
#include "core/model/editor.h"

namespace circlet::lower {

/// In FLOAT32.
formula::Value erf(const formula::Value& x);
/// Makes a GELU of each that is part of one, and writes the others out as approximations. True if there were
/// such others. Unused operators must be gone.
bool settleErfs(Editor& editor);

} // namespace circlet::lower

// Tells the edits in a diff from what merely follows from them.
#pragma once

#include "core/analysis/diff.h"

namespace circlet::analysis {

/// Fills in the `cause` of the diff's entries.
void findCauses(const Model& a, const Model& b, ModelDiff& diff);

} // namespace circlet::analysis

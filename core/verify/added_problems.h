// Tells the problems that a change brought from those that were there before.
#pragma once

#include "core/verify/verify.h"

namespace circlet {

/// The errors and warnings of `after` that `before` did not have, neither as a cause nor as a consequence.
/// Objects are recognised by name, or else by id, so `after` may be renamed, or a part cut out of `before`.
std::vector<Diagnostic> addedProblems(const Verification& before, const Verification& after);

} // namespace circlet

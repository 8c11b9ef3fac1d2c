// Random edits, most of them wrong, for property tests.
#pragma once

#include "core/verify/verify.h"

namespace circlet::test {

/// Makes `steps` edits in turn, some of them undoing an earlier one. After each, verification from the
/// previous result must equal a fresh one. Returns what differed first, or nothing.
std::string followRandomEdits(const Model& model, Target target, std::uint32_t seed, int steps);

} // namespace circlet::test

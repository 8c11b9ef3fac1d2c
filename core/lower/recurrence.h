// Recurrent layers. Circle's own operators for them keep their state from one call to the next, where the
// source's start afresh, and few runtimes have them. So a short sequence is unrolled, and any other is a
// WHILE.
#pragma once

#include "core/lower/notation.h"

#include <functional>

namespace circlet {
class LoweringSession;
}

namespace circlet::lower {

/// The next state, the output first. It may read no tensor but those that it is given; weights may be none.
using RecurrentStep = std::function<Values(const Value& entry, const Values& state, const Values& weights)>;

/// The outputs for a sequence [time, batch, features], which has at least as many features as they; it leaves
/// the last state. Entries and states keep a first dimension of 1.
Value recur(LoweringSession& session, const Value& sequence, bool backwards, Values& state,
            const Values& weights, const RecurrentStep& step);

} // namespace circlet::lower

#pragma once

#include "core/passes/rewriter.h"

namespace circlet::passes {

/// Applies the safe fixes that the verifier offers for the target's limits, where `wanted` says so. The
/// verifier alone knows what a target refuses, so a pass and a click on Fix cannot disagree.
void applyOfferedFixes(Rewriter& rewriter,
                       bool (*wanted)(const Diagnostic& diagnostic, std::string_view command));

} // namespace circlet::passes

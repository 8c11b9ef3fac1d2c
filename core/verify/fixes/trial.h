// Fixes are proposed from one diagnostic alone. These look at what comes of them.
#pragma once

#include "core/edit/command.h"
#include "core/ops/diagnostic.h"

namespace circlet::verifier {

/// What the fix for this problem did to `before` that a safe fix must not do; nothing if it is safe.
std::optional<std::string> whyUnsafe(const Model& before, const Diagnostic& problem,
                                     const EditResult& result);

/// Runs fixes on a copy. One that fails or leaves its problem is withdrawn, and one that proves unsafe
/// becomes a choice. The number of runs is bounded, and a fix that is not run shares the fate of the last
/// like it.
void tryFixes(const Model& model, std::vector<Diagnostic>& diagnostics,
              const std::function<std::vector<Diagnostic>(const Model&)>& problemsOf);

} // namespace circlet::verifier

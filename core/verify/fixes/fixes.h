// The steps that give diagnostics their ways out. Fixes are proposed from one diagnostic alone, and then
// tried; an error that is left without one gets advice.
#pragma once

#include "core/edit/command.h"
#include "core/findings/topology.h"
#include "core/ops/diagnostic.h"

namespace circlet::verifier {

/// Gives each root diagnostic its fixes, the safe one first if there is one. Their lines name objects so that
/// they mean the same alone and in one script after those of earlier diagnostics.
void proposeFixes(const Model& model, Target target, const Namesakes& namesakes,
                  std::vector<Diagnostic>& diagnostics);

/// What the fix for this problem did to `before` that a safe fix must not do; nothing if it is safe.
std::optional<std::string> whyUnsafe(const Model& before, const Diagnostic& problem,
                                     const EditResult& result);

/// Runs fixes on a copy. One that fails or leaves its problem is withdrawn, and one that proves unsafe
/// becomes a choice. The number of runs is bounded, and a fix that is not run shares the fate of the last
/// like it.
void tryFixes(const Model& model, std::vector<Diagnostic>& diagnostics,
              const std::function<std::vector<Diagnostic>(const Model&)>& problemsOf);

/// What starts the note that `advise` adds.
inline constexpr std::string_view advicePrefix = "way out: ";

/// Gives each error that has no fix a note on what to change, in the file or in the source of the model.
void advise(const Model& model, std::vector<Diagnostic>& diagnostics);

} // namespace circlet::verifier

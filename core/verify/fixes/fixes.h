#pragma once

#include "core/findings/topology.h"
#include "core/ops/diagnostic.h"

namespace circlet::verifier {

/// Gives each root diagnostic its fixes, the safe one first if there is one. Their lines name objects so that
/// they mean the same alone and in one script after those of earlier diagnostics.
void proposeFixes(const Model& model, Target target, const Namesakes& namesakes,
                  std::vector<Diagnostic>& diagnostics);

} // namespace circlet::verifier

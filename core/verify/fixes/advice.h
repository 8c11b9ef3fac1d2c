#pragma once

#include "core/ops/diagnostic.h"

namespace circlet::verifier {

/// What starts the note that `advise` adds.
inline constexpr std::string_view advicePrefix = "way out: ";

/// Gives each error that has no fix a note on what to change, in the file or in the source of the model.
void advise(const Model& model, std::vector<Diagnostic>& diagnostics);

} // namespace circlet::verifier

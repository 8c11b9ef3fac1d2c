// Lets a report or a panel show a thousand like problems as one.
#pragma once

#include "core/ops/diagnostic.h"

namespace circlet {

/// Like problems: the same code at the same place of the same kind of operator, with the same kinds of fix.
/// Each group holds indices into `diagnostics`, and groups come in the order of their first members.
std::vector<std::vector<std::size_t>> groupAlike(const Model& model,
                                                 const std::vector<Diagnostic>& diagnostics);

} // namespace circlet

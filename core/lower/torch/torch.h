// The PyTorch front end (docs/lowering.md).
#pragma once

#include "core/lower/lowering.h"

namespace circlet {

/// Lowers a `torch.export` archive. Large weights stay in it. Damage to the archive is a `FileError`;
/// operators that cannot be lowered are listed in the report.
Lowered lowerTorch(const std::string& path, const LoweringOptions& options = {});

/// The operators that have a lowering, by family, as the Markdown table of the manual.
std::string torchOperatorTable();

} // namespace circlet

#pragma once

#include "core/lower/choices.h"
#include "core/lower/torch/program.h"

namespace circlet::lower::torch {

/// Reads an archive of PyTorch 2.6 or later; the weights stay in the file. Throws a `FileError` that names
/// the entry at fault.
Program readArchive(const std::string& path, const LoweringChoices& choices);

} // namespace circlet::lower::torch

#pragma once

#include "core/lower/torch/program.h"

namespace circlet::lower::torch {

/// Reads an archive of PyTorch 2.6 or later; the weights stay in the file. Throws a `FileError` that names
/// the entry at fault. `notes` gets what the person should know about the choice of program.
Program readArchive(const std::string& path, std::vector<std::string>& notes);

} // namespace circlet::lower::torch

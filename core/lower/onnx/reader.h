#pragma once

#include "core/lower/onnx/program.h"

namespace circlet::lower::onnx {

/// Throws a `FileError` that names the place and the cause, but not the file.
Program readProgram(const std::string& path);

} // namespace circlet::lower::onnx

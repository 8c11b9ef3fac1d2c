// The ONNX front end (docs/onnx.md).
#pragma once

#include "core/lower/lowering.h"

namespace circlet {

/// Large weights stay in their file where Circle can take them as they are. Damage to the file is a
/// `FileError`; operators that cannot be lowered are listed in the report.
Lowered lowerOnnx(const std::string& path, const LoweringOptions& options = {});

/// A file that holds one TensorProto, as in ONNX's test data. Failures are `FileError`s.
Array readOnnxTensor(const std::string& path);

/// The operators that have a lowering, by family, as the Markdown table of the manual.
std::string onnxOperatorTable();

} // namespace circlet

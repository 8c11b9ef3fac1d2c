// The JSON entries of an archive. Failures are `FileError`s.
#pragma once

#include "core/lower/torch/program.h"

namespace circlet::lower::torch {

/// Everything but the stored tensors. Each size that follows from `inputShapes` is stated as a number.
Program parseProgram(std::string_view json, const std::map<std::string, Shape>& inputShapes = {});

struct RawTensorEntry {
    std::string name;
    /// Of the storage, within the folder of the list.
    std::string path;
    TensorMeta meta;
};

/// A list of raw weights or constants. Pickled objects, which are not plain data, are left out.
std::vector<RawTensorEntry> parseTensorList(std::string_view json);

} // namespace circlet::lower::torch

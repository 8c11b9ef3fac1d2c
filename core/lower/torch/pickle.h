#pragma once

#include "core/lower/torch/program_json.h"

namespace circlet::lower::torch {

/// Reads the pickle of `torch.save` for a dict from name to tensor, as data: nothing that it names is
/// looked up or called. Values that are not plain tensors are left out. An entry's path is the key of
/// its storage. Failures are `FileError`s.
std::vector<RawTensorEntry> readPickledTensors(ByteSpan pickle);

} // namespace circlet::lower::torch

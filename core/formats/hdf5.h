#pragma once

#include "core/model/array.h"

namespace circlet {

/// As onert writes a run's outputs: `value/0`, `value/1`, …, with BOOL as UINT8. Atomic.
void writeHdf5(const std::string& path, const std::vector<Array>& arrays);

} // namespace circlet

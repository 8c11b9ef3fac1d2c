#pragma once

#include <string>
#include <vector>

namespace circlet::targets {

/// The custom operators for which TFLite Micro brings a kernel.
std::vector<std::string> microCustomCodes();

} // namespace circlet::targets

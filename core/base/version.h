#pragma once

namespace circlet {

/// Such as "0.1.0".
const char* version();

} // namespace circlet

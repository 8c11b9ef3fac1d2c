#pragma once

namespace [[gnu::visibility("default")]] circlet {

/// Such as "0.1.0".
const char* version();

} // namespace circlet

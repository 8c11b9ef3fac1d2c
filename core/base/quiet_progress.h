#pragma once

#include "core/base/progress.h"

namespace circlet {

/// Is cancelled with `whole`, but reports to nobody. For steps whose own fractions would make a bar jump.
Progress quietly(const Progress& whole);

} // namespace circlet

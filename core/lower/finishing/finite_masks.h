#pragma once

#include "core/model/editor.h"

namespace circlet::lower {

/// Raises minus infinity and the lowest floats to `hiddenScore` in each constant that reaches nothing but
/// SOFTMAXes. True if there was one.
bool makeMasksFinite(Editor& editor);

} // namespace circlet::lower

#pragma once

#include "core/model/editor.h"

namespace circlet::lower {

/// Raises to `lowest` the values that hide a key, in each constant that reaches nothing but SOFTMAXes. True
/// if one was lower.
bool makeMasksFinite(Editor& editor, float lowest);

} // namespace circlet::lower

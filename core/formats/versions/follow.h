// Keeps a TFLite model's operator versions true. Nothing reads those of a Circle file, which stay as they
// are.
#pragma once

#include "core/formats/model_file.h"
#include "core/model/editor.h"

namespace circlet::formats::versions {

/// Makes saves keep the version that the operator has now.
void pinVersion(Editor& editor, OpId id);

/// The version that the operator is to have in a TFLite file; nothing if a save leaves it as it is.
std::optional<int> followedVersion(const Model& model, OpId id);

/// With those versions, and the `min_runtime_version` that they need.
Model withVersionsFollowed(const Model& model, SaveReport& report);

} // namespace circlet::formats::versions

// A model in the other format, with what that takes beyond `convertModel`.
#pragma once

#include "core/model/model.h"

namespace circlet {

/// For TFLite, Circle's own operators are written out in simpler ones. Adds to `notes` what the person should
/// know. Throws an `Error` that lists what the format cannot hold, and why.
Model inFormat(const Model& model, Format format, std::vector<std::string>& notes);

} // namespace circlet

#pragma once

#include "core/model/shape.h"
#include "core/model/target.h"

#include <map>

namespace circlet {

/// What a person may choose about a lowering.
struct LoweringChoices {
    /// Of an archive that holds several, by name or position. Empty for the usual one.
    std::string program;
    /// Fixes dynamic sizes of the source's inputs, which go by name or position.
    std::map<std::string, Shape> inputShapes;
    /// Who is to take the model. Left open, it is the reader of the file that will be written.
    std::optional<Target> target;
};

} // namespace circlet

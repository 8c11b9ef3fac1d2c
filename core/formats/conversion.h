#pragma once

#include "core/model/model.h"

namespace circlet::formats {

struct Obstacle {
    /// Such as "the operator RMS_NORM (op:3 and 5 more)".
    std::string text;
    /// The format has no field for it. Otherwise it can be written, as a number that its readers do not know.
    bool hard = false;
};

std::vector<Obstacle> findObstacles(const Model& model, Format format);
[[noreturn]] void failWithObstacles(Format format, const std::vector<std::string>& obstacles);

} // namespace circlet::formats

#pragma once

#include "core/model/model.h"

#include <functional>

namespace circlet {

/// The model's JSON text form, a piece at a time. Fields that the schema lacks are left out.
void printJson(const Model& model, const std::function<void(std::string_view)>& print);

} // namespace circlet

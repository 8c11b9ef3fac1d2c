// A model as text for people. Everything here is `printable`.
#pragma once

#include "core/model/model.h"

#include <functional>

namespace circlet {

/// Every part of the model, a line at a time. Long lists of values are cut short.
void printModelText(const Model& model, const std::function<void(std::string_view)>& printLine);

} // namespace circlet

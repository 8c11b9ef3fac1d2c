// A model as text for people. Everything here is `printable`.
#pragma once

#include "core/model/model.h"

#include <functional>

namespace circlet {

/// "scale 0.5, zero point 3" or "32 scales along axis 0"; empty if the tensor has no scale.
std::string briefQuantization(const Tensor& tensor);

/// Every part of the model, a line at a time. Long lists of values are cut short.
void printModelText(const Model& model, const std::function<void(std::string_view)>& printLine);

} // namespace circlet

#pragma once

#include "core/model/model.h"

namespace circlet::cli {

/// The tensor that a person means by a name, a number or a reference of the edit script. A number is a
/// position in `numbered`.
TensorId tensorArgument(const Model& model, const std::string& text, std::span<const TensorId> numbered);

} // namespace circlet::cli

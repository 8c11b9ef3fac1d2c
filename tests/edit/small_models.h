#pragma once

#include "core/edit/command.h"

namespace circlet::test {

/// x 1×8×8×4 → CONV_2D "a" → CONV_2D "b" → RESHAPE "flat" → RELU "y". Both convolutions read the filter "w";
/// their biases "bias_a" and "bias_b" share a buffer.
Model twoConvolutions();

Model edited(const Model& model, const std::string& script);
/// "CONV_2D RELU"
std::string typesOf(const Model& model);
TensorId tensorAt(const Model& model, const std::string& reference);
std::string shapeAt(const Model& model, const std::string& reference);
std::string valuesAt(const Model& model, const std::string& reference);
/// The message of the first error in any operator, or an empty text.
std::string firstErrorOf(const Model& model);

} // namespace circlet::test

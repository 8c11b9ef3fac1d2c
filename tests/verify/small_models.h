// Right models to make mistakes in.
#pragma once

#include "core/model/model.h"

namespace circlet::test {

/// op:0 CONV_2D "conv", op:1 TRANSPOSE "planes", op:2 RESHAPE "flat", op:3 FULLY_CONNECTED "dense", op:4 RELU
/// "y"
Model network();
/// The shape of the RESHAPE is computed, so the importer loses it and the pooling after it fails.
Model computedShape();
/// An IF on sg:1 and sg:2.
Model branching();

/// The stored shapes stay as they are.
Model edited(const Model& model, const std::string& script);
TensorId tensorNamed(const Model& model, const std::string& name);

} // namespace circlet::test

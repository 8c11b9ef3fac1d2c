#pragma once

#include "core/model/model.h"

namespace circlet::test {

/// A RELU, then residual blocks of TANH, NEG, LOGISTIC and ADD, then an ABS. With `named`, the blocks'
/// tensors are called "net/layers/N/…".
Model residualModel(int blocks, bool named = false);

} // namespace circlet::test

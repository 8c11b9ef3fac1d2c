// A small float network that plain ranges quantise badly.
#pragma once

#include "core/model/array.h"
#include "core/model/model.h"

namespace circlet::test {

/// From -1 to 1, and the same for the same seed.
Array noiseArray(const Shape& shape, unsigned seed);

/// Takes a picture of 1×8×8×3 and gives four scores. The channels of "first", which "second" reads through a
/// pooling, span 1:64.
Model unevenNetwork();

} // namespace circlet::test

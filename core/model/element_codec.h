// Reads and writes single elements of each type, with no bounds checks. `Array` is the checked face of it.
#pragma once

#include "core/model/element_type.h"

namespace circlet::detail {

/// The smallest run of whole bytes: so many elements in so many bytes. Zeros if the type has none.
struct Packing {
    std::int64_t elements = 0;
    std::int64_t bytes = 0;
};
Packing packingOf(TensorType type);

/// For the integer types and BOOL. UINT64 comes and goes as its bits.
std::int64_t loadInteger(TensorType type, const std::uint8_t* bytes, std::int64_t index);
void storeInteger(TensorType type, std::uint8_t* bytes, std::int64_t index, std::int64_t value);

/// For every numeric type; these throw for the others. Storing rounds and saturates.
double loadReal(TensorType type, const std::uint8_t* bytes, std::int64_t index);
void storeReal(TensorType type, std::uint8_t* bytes, std::int64_t index, double value);

/// Towards zero, saturating, with 0 for NaN.
std::int64_t truncateToInteger(double value);

} // namespace circlet::detail

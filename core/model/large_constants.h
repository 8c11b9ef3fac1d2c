// Works out new weights from old ones without holding them in memory. Where the old ones lie in a large
// file, the new ones go to a file in the temporary folder, which vanishes with the last model that uses it.
#pragma once

#include "core/base/bytes.h"
#include "core/model/array.h"

#include <functional>

namespace circlet {

/// Whether what is made of these bytes goes to such a file.
bool staysOutOfMemory(const Bytes& source);
/// `result`, which was worked out from `source`.
Bytes derivedBytes(const Bytes& source, const Array& result);

/// Takes some entries of the first dimension, and the position of the first. Each must give as many bytes.
using RowChange = std::function<Array(Array rows, std::int64_t first)>;
/// The changed rows of a dense tensor of whole bytes, one after another.
Bytes changedRows(const Bytes& source, TensorType type, const Shape& shape, const RowChange& change);
Bytes convertedBytes(const Bytes& source, TensorType from, TensorType to);

} // namespace circlet

// Between the stored numbers of a tensor and the real values that they stand for.
#pragma once

#include "core/model/array.h"
#include "core/model/parts.h"

namespace circlet {

/// Whether its values are integers of up to 16 bits with a scale. Converters leave scales on shapes too.
bool holdsQuantizedValues(const Tensor& tensor);
/// Dequantised if the tensor holds quantised values, otherwise as they are.
Array realValuesOf(const Tensor& tensor, const Array& stored);
/// The values of one tensor as another would hold them, in its type and quantisation.
Array valuesAsStoredIn(const Tensor& to, const Tensor& from, const Array& stored);

/// What a run put into one tensor.
struct ValueSummary {
    /// Of the finite real values; both 0 if there is none.
    double minimum = 0;
    double maximum = 0;
    bool hasNonFinite = false;
    /// For quantised values: the share at an end of the type's range. An end that stands for 0 does not
    /// count, since that is where a RELU puts its values.
    std::optional<double> saturation;
};

ValueSummary summarizeValues(const Tensor& tensor, const Array& stored);

} // namespace circlet

#include "core/analysis/real_values.h"

#include "core/model/constants.h"

#include <algorithm>
#include <cmath>

namespace circlet {
namespace {

double saturationOf(const Tensor& tensor, const Array& stored) {
    const IntegerRange range = rangeOf(tensor.type);
    const std::vector<std::int64_t>& zeros = tensor.quantization->zeroPoint;
    const std::int64_t zero = zeros.empty() ? 0 : zeros.front();
    const auto saturated = std::ranges::count_if(stored.toIntegers(), [&](std::int64_t number) {
        return number != zero && (number == range.minimum || number == range.maximum);
    });
    return static_cast<double>(saturated) / static_cast<double>(std::max<std::int64_t>(stored.size(), 1));
}

} // namespace

bool holdsQuantizedValues(const Tensor& tensor) {
    return tensor.isQuantized() && isInteger(tensor.type) && elementSize(tensor.type) <= 2 &&
           std::ranges::any_of(tensor.quantization->scale, [](float scale) { return scale != 0; });
}

Array realValuesOf(const Tensor& tensor, const Array& stored) {
    return holdsQuantizedValues(tensor) ? dequantize(stored, *tensor.quantization) : stored;
}

Array valuesAsStoredIn(const Tensor& to, const Tensor& from, const Array& stored) {
    if (holdsQuantizedValues(to)) {
        const bool isAlike = to.type == from.type && to.quantization == from.quantization;
        return isAlike ? stored : quantize(realValuesOf(from, stored), to.type, *to.quantization);
    }
    const Array real = realValuesOf(from, stored);
    return real.type() == to.type ? real : real.converted(to.type);
}

ValueSummary summarizeValues(const Tensor& tensor, const Array& stored) {
    ValueSummary summary;
    if (stored.type() == TensorType::STRING) {
        return summary;
    }
    bool isFirst = true;
    for (const double value : realValuesOf(tensor, stored).toDoubles()) {
        if (!std::isfinite(value)) {
            summary.hasNonFinite = true;
            continue;
        }
        summary.minimum = isFirst ? value : std::min(summary.minimum, value);
        summary.maximum = std::exchange(isFirst, false) ? value : std::max(summary.maximum, value);
    }
    if (holdsQuantizedValues(tensor)) {
        summary.saturation = saturationOf(tensor, stored);
    }
    return summary;
}

} // namespace circlet

#include "core/ops/resize/symbols.h"

#include "core/base/checked.h"

namespace circlet::resize {

std::optional<std::int64_t> Factor::scaled(std::int64_t size) const {
    if (is == dynamicDim) {
        return dynamicDim;
    }
    const std::optional<std::int64_t> product = checkedMultiply(size, is);
    return product && was > 0 && *product % was == 0 ? std::optional(*product / was) : std::nullopt;
}

Factor operator*(const Factor& a, const Factor& b) {
    // A product is the batch only if nothing else in it changes.
    const bool takesSecond = b.changes() ? !a.changes() || a.isBatch() : a.origin == Factor::fixed;
    const bool isDynamic = a.is == dynamicDim || b.is == dynamicDim;
    return {.was = orOverflow(checkedMultiply(a.was, b.was)),
            .is = isDynamic ? dynamicDim : orOverflow(checkedMultiply(a.is, b.is)),
            .origin = takesSecond ? b.origin : a.origin,
            .wasDynamic = a.wasDynamic || b.wasDynamic};
}

Factor productOf(std::span<const Factor> factors) {
    Factor product;
    for (const Factor& factor : factors) {
        product = product * factor;
    }
    return product;
}

Shape newShapeOf(const Dims& dims) {
    Shape shape;
    shape.reserve(dims.size());
    for (const Dim& dim : dims) {
        shape.push_back(productOf(dim).is);
    }
    return shape;
}

Dims storedDims(const Tensor& tensor) {
    Dims dims;
    dims.reserve(tensor.shape.size());
    for (const std::int64_t size : tensor.dims()) {
        const bool isDynamic = size < 0;
        dims.push_back({{.was = isDynamic ? 1 : size,
                         .is = isDynamic ? dynamicDim : size,
                         .origin = isDynamic ? static_cast<int>(dims.size()) : Factor::fixed,
                         .wasDynamic = isDynamic}});
    }
    return dims;
}

Dim simplified(const Dim& dim) {
    constexpr std::size_t mostFactors = 8;
    const auto isPlain = [](const Factor& factor) {
        return factor.was == factor.is && (factor.was != 1 || factor.origin == Factor::fixed);
    };
    Dim result;
    for (const Factor& factor : dim) {
        if (!result.empty() && isPlain(result.back()) && isPlain(factor)) {
            result.back() = result.back() * factor;
        } else if (factor != Factor()) {
            result.push_back(factor);
        }
    }
    return result.empty() || result.size() > mostFactors ? Dim{productOf(result)} : result;
}

std::string sizeText(std::int64_t size) {
    return size == dynamicDim ? "?" : std::to_string(size);
}

} // namespace circlet::resize

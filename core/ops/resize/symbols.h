// A dimension as a product of factors, each of which knows its old size, its new size and where it came from.
#pragma once

#include "core/model/model.h"

namespace circlet::resize {

struct Factor {
    static constexpr int fixed = -1;
    static constexpr int batch = 0;

    /// As stored, so 1 if it was dynamic.
    std::int64_t was = 1;
    /// May be `dynamicDim`.
    std::int64_t is = 1;
    /// The dimension of the model's inputs that it stems from.
    int origin = fixed;
    bool wasDynamic = false;

    bool changes() const { return is != (wasDynamic ? dynamicDim : was); }
    /// It was static, so the converter may have written its size into constants.
    bool outdates() const { return !wasDynamic && is != was; }
    bool growsFromOne() const { return was == 1 && outdates(); }
    bool isBatch() const { return origin == batch; }
    /// `size` in proportion; nothing if that is no whole number.
    std::optional<std::int64_t> scaled(std::int64_t size) const;

    bool operator==(const Factor&) const = default;
};

/// The outermost factor first.
using Dim = std::vector<Factor>;
using Dims = std::vector<Dim>;

Factor operator*(const Factor& a, const Factor& b);
Factor productOf(std::span<const Factor> factors);
Shape newShapeOf(const Dims& dims);
/// Those of a tensor that the resize has not reached.
Dims storedDims(const Tensor& tensor);
/// Joins neighbours that need not be told apart, so that lists stay short.
Dim simplified(const Dim& dim);
/// "16" or "?"
std::string sizeText(std::int64_t size);

/// How many elements went into each of a tensor's, which a later constant may depend on.
struct Terms {
    enum class Kind : std::uint8_t { Weighted, Sum, Index };

    Factor count;
    Kind kind = Kind::Weighted;
};

} // namespace circlet::resize

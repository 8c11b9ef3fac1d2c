#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace [[gnu::visibility("default")]] circlet {

/// The size of each dimension, or `dynamicDim`. Empty for a scalar.
using Shape = std::vector<std::int64_t>;
inline constexpr std::int64_t dynamicDim = -1;

bool isStatic(std::span<const std::int64_t> shape);
/// Nothing if a size is dynamic or negative, or the product overflows.
std::optional<std::int64_t> elementCount(std::span<const std::int64_t> shape);
/// Row-major, in elements, for a static shape.
Shape stridesOf(std::span<const std::int64_t> shape);
/// Whether the ranks are equal and no two static sizes differ.
bool shapesAgree(std::span<const std::int64_t> a, std::span<const std::int64_t> b);
/// NumPy's broadcasting; nothing if the shapes do not fit.
std::optional<Shape> broadcastShapes(std::span<const std::int64_t> a, std::span<const std::int64_t> b);
/// `axis` in [0, rank), counting from the end if negative; nothing if out of range.
std::optional<int> normalizedAxis(std::int64_t axis, std::size_t rank);

/// "1×?×224×3", "[48]" or "scalar".
std::string formatShape(std::span<const std::int64_t> shape);
/// Reads `1x3x224x224`, `1,3,224,224`, `[1, 3, 224, 224]` and what `formatShape` writes; `?` and -1 are
/// dynamic. Throws an `Error` that names the bad part.
Shape parseShape(std::string_view text);

} // namespace circlet

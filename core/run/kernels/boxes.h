#pragma once

#include <algorithm>
#include <cmath>

namespace circlet::run {

/// Each box is two opposite corners, as y, x, y, x.
inline float intersectionOverUnion(const float* a, const float* b) {
    const auto shared = [&](int axis) {
        const float from = std::max(std::min(a[axis], a[axis + 2]), std::min(b[axis], b[axis + 2]));
        const float to = std::min(std::max(a[axis], a[axis + 2]), std::max(b[axis], b[axis + 2]));
        return std::max(to - from, 0.0F);
    };
    const auto area = [](const float* box) { return std::abs((box[2] - box[0]) * (box[3] - box[1])); };
    const float both = shared(0) * shared(1);
    return area(a) > 0 && area(b) > 0 ? both / (area(a) + area(b) - both) : 0;
}

} // namespace circlet::run

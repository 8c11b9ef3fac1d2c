#pragma once

#include "core/run/engine/value.h"

namespace circlet::run {

/// The lines of a tensor along one axis: element i of line n is at `start(n) + i * stride`.
struct Lines {
    std::int64_t count = 0;
    std::int64_t length = 0;
    std::int64_t stride = 0;

    Lines(const Value& value, std::int64_t axis) : length(value.dim(axis)) {
        const std::size_t index = value.axisIndex(axis);
        stride = value.extent(index + 1, value.shape().size());
        count = value.extent(0, index) * stride;
    }

    std::int64_t start(std::int64_t line) const { return line / stride * stride * length + line % stride; }
};

} // namespace circlet::run

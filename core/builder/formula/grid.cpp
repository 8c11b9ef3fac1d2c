#include "core/builder/formula/indexing.h"

#include <functional>

namespace circlet::formula {
namespace {

/// How a grid's coordinates, which run from -1 to 1, lie on one dimension of the image.
struct GridAxis {
    GridAxis(std::int64_t pixels, const GridSampling& sampling)
        : last(static_cast<double>(pixels - 1)), span(sampling.alignCorners ? last : last + 1),
          edge(sampling.alignCorners ? 0 : -0.5), outside(sampling.outside) {}

    Value inPixels(const Value& normalized) const { return (normalized + 1) * (span / 2) + edge; }

    Value bounded(Value place) const {
        if (outside == Outside::Reflection && span > 0) {
            place = span + edge - abs(binary(Opcode::FLOOR_MOD, place + -edge, 2 * span) - span);
        }
        return outside == Outside::Zeros ? place : minimum(maximum(place, 0), last);
    }

    double last;
    double span;
    double edge;
    Outside outside;
};

/// Between the values that `at` gives for the whole places around this one.
Value interpolated(const Value& place, const GridAxis& axis, Interpolation interpolation,
                   const std::function<Value(const Value&)>& at) {
    if (interpolation == Interpolation::Nearest) {
        return at(emit(Opcode::ROUND, {axis.bounded(place)}));
    }
    const Value inside = interpolation == Interpolation::Linear ? axis.bounded(place) : place;
    const Value whole = emit(Opcode::FLOOR, {inside});
    const Value fraction = unsqueeze(inside - whole, -1);
    if (interpolation == Interpolation::Linear) {
        const Value first = at(whole);
        return first + (at(whole + 1) - first) * fraction;
    }
    constexpr double a = -0.75;
    const auto near = [](const Value& d) { return (d * (a + 2) - (a + 3)) * d * d + 1; };
    const auto far = [](const Value& d) { return ((d - 5) * d + 8) * d * a - 4 * a; };
    const auto tap = [&](double offset) { return at(axis.bounded(whole + offset)); };
    return tap(-1) * far(fraction + 1) + tap(0) * near(fraction) + tap(1) * near(1 - fraction) +
           tap(2) * far(2 - fraction);
}

/// The pixels of an NCHW image at whole coordinates [N, rows, columns], with their channels last; 0 outside.
Value pixelsAt(const Value& image, const Value& column, const Value& row) {
    const std::int64_t height = image.staticDim(2);
    const std::int64_t width = image.staticDim(3);
    const Value x = minimum(maximum(column, 0), static_cast<double>(width - 1));
    const Value y = minimum(maximum(row, 0), static_cast<double>(height - 1));
    const Value item = alongAxis(iota(image, sizeOf(image, 0)), 0, 3);
    const Value positions =
        (item * static_cast<double>(height) + cast(y, TensorType::INT32)) * static_cast<double>(width) +
        cast(x, TensorType::INT32);
    const Value inside = binary(Opcode::LOGICAL_AND, equal(x, column), equal(y, row));
    return where(unsqueeze(inside, -1), gather(regroup(moveAxes(image, {1}, {3}), 0, 3, {-1}), 0, positions),
                 0);
}

} // namespace

Value sampleGrid(const Value& image, const Value& grid, const GridSampling& sampling) {
    if (image.rank() != 4) {
        fail("it is supported in two dimensions");
    }
    const GridAxis across(image.staticDim(3), sampling);
    const GridAxis down(image.staticDim(2), sampling);
    const Value x = across.inPixels(select(grid, -1, 0));
    const Value y = down.inPixels(select(grid, -1, 1));
    const auto alongRow = [&](const Value& row) {
        return interpolated(x, across, sampling.interpolation,
                            [&](const Value& column) { return pixelsAt(image, column, row); });
    };
    return moveAxes(interpolated(y, down, sampling.interpolation, alongRow), {3}, {1});
}

} // namespace circlet::formula

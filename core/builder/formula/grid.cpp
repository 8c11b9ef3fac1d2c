#include "core/builder/formula/indexing.h"

namespace circlet::formula {
namespace {

/// A grid's coordinate, which runs from -1 to 1, in pixels.
Value pixelCoordinate(const Value& normalized, std::int64_t pixels, Outside outside, bool alignCorners) {
    const auto size = static_cast<double>(pixels);
    const double span = alignCorners ? size - 1 : size;
    const double edge = alignCorners ? 0 : -0.5;
    Value fromEdge = (normalized + 1) * (span / 2);
    if (outside == Outside::Reflection && span > 0) {
        fromEdge = span - abs(binary(Opcode::FLOOR_MOD, fromEdge, 2 * span) - span);
    }
    return outside == Outside::Zeros ? fromEdge + edge : minimum(maximum(fromEdge + edge, 0), size - 1);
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
    const auto coordinate = [&](std::int64_t index) {
        return pixelCoordinate(select(grid, -1, index), image.staticDim(3 - index), sampling.outside,
                               sampling.alignCorners);
    };
    const Value x = coordinate(0);
    const Value y = coordinate(1);
    if (sampling.nearest) {
        return moveAxes(pixelsAt(image, emit(Opcode::ROUND, {x}), emit(Opcode::ROUND, {y})), {3}, {1});
    }
    const Value left = emit(Opcode::FLOOR, {x});
    const Value top = emit(Opcode::FLOOR, {y});
    const auto blend = [](const Value& a, const Value& b, const Value& weight) {
        return a + (b - a) * unsqueeze(weight, -1);
    };
    const auto alongRow = [&](const Value& row) {
        return blend(pixelsAt(image, left, row), pixelsAt(image, left + 1, row), x - left);
    };
    return moveAxes(blend(alongRow(top), alongRow(top + 1), y - top), {3}, {1});
}

} // namespace circlet::formula

// The places of the maxima of a pooling, which Circle's operator does not give.

#include "core/builder/formula/images.h"
#include "core/builder/formula/indexing.h"
#include "core/builder/formula/layers.h"
#include "core/builder/formula/windows.h"

namespace circlet::formula {
namespace {

/// The taps of each window along one axis: [windows, taps]. One in the padding moves to the nearest inside.
Value tapsAlong(const Value& x, std::int64_t i, std::int64_t windows, std::int64_t taps,
                const Window& window) {
    const std::int64_t size = x.staticDim(i + 2);
    const std::int64_t dilation = window.dilations[i];
    Shape places = storageOffsets({windows, taps}, {window.strides[i], dilation}, -window.padBefore[i]);
    for (std::int64_t& place : places) {
        const std::int64_t phase = (place % dilation + dilation) % dilation;
        place = std::min(std::max(place, phase),
                         std::max<std::int64_t>(size - 1 - phase, 0) / dilation * dilation + phase);
    }
    return x.constant(Array::ofIntegers(TensorType::INT32, {windows, taps}, places));
}

} // namespace

Value placesOfMaxima(const Value& x, const Value& maxima, const build::PoolOptions& options) {
    const std::int64_t rank = x.rank() - 2;
    const Window window = completed(options.window, rank);
    // All windows by all their taps.
    Value table = Size(0).toValue(x);
    for (const std::int64_t i : axesFrom(0, rank)) {
        Sizes sizes(2 * rank, 1);
        sizes[i] = maxima.staticDim(i + 2);
        sizes[rank + i] = options.kernel[i];
        table = table * static_cast<double>(x.staticDim(i + 2)) +
                reshape(tapsAlong(x, i, sizes[i].fixed(), options.kernel[i], window), sizes);
    }
    table = flattenAt(table, rank);
    const Value tap = locate(Opcode::ARG_MAX, gather(regroup(x, 2, x.rank(), {-1}), 2, table), -1);
    const Value entry =
        cast(tap, TensorType::INT32) + iota(x, table.dim(0)) * static_cast<double>(table.dim(1));
    return reshape(gather(flatten(table), 0, entry), sizesOf(maxima));
}

Value unpooled(const Value& values, const Value& places, const Shape& sizes) {
    const Sizes image = sizesOf(sizes);
    const std::int64_t first = values.rank() - std::ssize(sizes);
    const Value rows = regroup(values, first, values.rank(), {-1});
    Sizes whole = sizesOf(rows);
    whole.back() = product(image);
    const Value scattered = scatterElements(broadcastTo(values.scalar(0), whole), -1,
                                            reshape(places, sizesOf(rows)), rows, false);
    return regroup(scattered, first, first + 1, image);
}

} // namespace circlet::formula

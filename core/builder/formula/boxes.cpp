#include "core/builder/formula/boxes.h"

#include "core/builder/formula/indexing.h"

#include <array>

namespace circlet::formula {
namespace {

/// One of the two pixels between which each sample lies, along one side: both are [regions, samples].
struct Neighbour {
    Value pixel;
    Value weight;
};

/// `side` is 0 for the columns and 1 for the rows.
std::array<Neighbour, 2> neighboursAlong(const Value& images, const Value& regions, std::int64_t side,
                                         const RegionSampling& sampling) {
    const auto edge = [&](std::int64_t index) {
        return slice(regions, 1, index, index + 1) * sampling.scale;
    };
    const Value start = edge(side);
    const Value extent = edge(side + 2) + -start;
    const std::int64_t count = (side == 0 ? sampling.width : sampling.height) * sampling.samples;
    const Value fractions = (cast(iota(images, count), regions.type()) + 0.5) / static_cast<double>(count);
    const Value place =
        sampling.aligned ? start + -0.5 + extent * fractions : start + maximum(extent, 1) * fractions;
    const Value size = sizeOf(images, 3 - side).toValue(images, regions.type());
    const Value counts = cast(logicalNot(less(place, -1)), regions.type()) *
                         cast(logicalNot(less(size, place)), regions.type());
    const Value inside = minimum(maximum(place, 0), size + -1);
    const Value whole = emit(Opcode::FLOOR, {inside});
    const Value fraction = inside + -whole;
    return {{{cast(whole, TensorType::INT32), (-fraction + 1) * counts},
             {cast(minimum(whole + 1, size + -1), TensorType::INT32), fraction * counts}}};
}

} // namespace

Value unsuppressedBoxes(const Value& boxes, const Value& scores, const Size& most, const Value& mostOverlap,
                        const Value& leastScore) {
    // Circle's operator suppresses at its threshold too, so that is the next float.
    constexpr double nextUp = 1 + std::numeric_limits<float>::epsilon();
    const Value threshold = minimum(reshape(mostOverlap, {}) * nextUp + std::numeric_limits<float>::min(), 1);
    const Value limit = minimum(maximum(most.toValue(boxes), 0), sizeOf(boxes, 0).toValue(boxes));
    const Values picked =
        emitAll(Opcode::NON_MAX_SUPPRESSION_V4, {boxes, scores, limit, threshold, reshape(leastScore, {})});
    return slice(picked[0], 0, 0, Size(picked[1]));
}

Value alignedRegions(const Value& images, const Value& regions, const Value& items,
                     const RegionSampling& sampling) {
    if (sampling.samples < 1) {
        fail("it needs a fixed sampling_ratio, where this one follows the size of each box");
    }
    if (images.rank() != 4 || regions.rank() != 2 || sampling.height < 1 || sampling.width < 1) {
        fail("it takes images of rank 4, a matrix of boxes and sizes above 0");
    }
    const Value pixels = regroup(moveAxis(images, 1, 3), 0, 3, {-1});
    const Value firstRow = unsqueeze(cast(items, TensorType::INT32), 1) * sizeOf(images, 2).toValue(images);
    const std::array<Neighbour, 2> columns = neighboursAlong(images, regions, 0, sampling);
    Value samples;
    for (const Neighbour& row : neighboursAlong(images, regions, 1, sampling)) {
        const Value rowStart = unsqueeze((firstRow + row.pixel) * sizeOf(images, 3).toValue(images), 2);
        for (const Neighbour& column : columns) {
            const Value weight = unsqueezeAll(row.weight, {2, 3}) * unsqueezeAll(column.weight, {1, 3});
            const Value term = gather(pixels, 0, rowStart + unsqueeze(column.pixel, 1)) * weight;
            samples = samples ? samples + term : term;
        }
    }
    const Value cells = emit(Opcode::AVERAGE_POOL_2D, {samples},
                             {{"padding", Padding::VALID},
                              {"stride_h", sampling.samples},
                              {"stride_w", sampling.samples},
                              {"filter_height", sampling.samples},
                              {"filter_width", sampling.samples}});
    return moveAxis(cells, 3, 1);
}

} // namespace circlet::formula

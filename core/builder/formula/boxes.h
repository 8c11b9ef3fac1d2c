// What detectors do with boxes.
#pragma once

#include "core/builder/formula/size.h"

namespace circlet::formula {

/// The positions of the boxes that no better one overlaps by more than `mostOverlap`, the best first.
/// `boxes` are [count, 4], as two opposite corners. Only scores above `leastScore` count.
Value unsuppressedBoxes(const Value& boxes, const Value& scores, const Size& most, const Value& mostOverlap,
                        const Value& leastScore);

struct RegionSampling {
    std::int64_t height = 1;
    std::int64_t width = 1;
    /// Along each side of a cell.
    std::int64_t samples = 0;
    /// From the coordinates of the boxes to pixels.
    double scale = 1;
    /// Whether whole coordinates are the corners of pixels, rather than their centres.
    bool aligned = false;
};

/// [regions, C, height, width], the means of bilinear samples of NCHW images. `regions` are
/// [regions, (left, top, right, bottom)], and `items` says in which image each lies.
Value alignedRegions(const Value& images, const Value& regions, const Value& items,
                     const RegionSampling& sampling);

} // namespace circlet::formula

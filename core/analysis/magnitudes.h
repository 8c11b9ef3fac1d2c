// How large the values around each element of a tensor are, which is what its rounding is measured against.
#pragma once

#include "core/model/shape.h"

namespace circlet::analysis {

/// A channel is all the elements that have one index along one axis, whichever axis that is.
struct Channels {
    std::size_t axis = 0;
    std::size_t count = 0;
    std::size_t stride = 0;

    std::size_t of(std::size_t element) const { return element / stride % count; }
};

/// Along each axis that has several, if they are large enough to show how large their values get.
std::vector<Channels> channelsOf(const Shape& shape);

class Magnitudes {
public:
    Magnitudes(const std::vector<double>& values, const Shape& shape);

    /// A value such as -1e9 that stands for "never", and says nothing about the others.
    bool isMask(double value) const;
    /// Masks and infinities aside.
    double largest() const { return largest_; }
    /// Whether it belongs to a group of values that lies far below the largest.
    bool isFarBelow(double value) const;
    /// The largest magnitude in the element's group or in one of its channels, whichever is least.
    double around(std::size_t element, double value) const;

private:
    void findGroups(const std::vector<double>& values);

    /// The largest magnitude of each group, the smallest first. Masks are no group.
    std::vector<double> groupTops_;
    double largest_ = 0;
    std::vector<std::pair<Channels, std::vector<double>>> channelTops_;
};

} // namespace circlet::analysis

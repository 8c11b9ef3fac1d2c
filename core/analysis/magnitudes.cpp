// One output often holds things of different sizes: boxes in pixels beside scores, or logits beside a mask.
// They are told apart in two ways, so that the layout does not matter: by channel along every axis, and by
// groups, which are runs of magnitudes with a wide gap between them.
#include "core/analysis/magnitudes.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace circlet::analysis {
namespace {

constexpr std::int64_t smallestChannel = 4;
constexpr double gapBetweenGroups = 64;
/// The mildest mask in use is -10,000. Two or three masks that are added up still count as one.
constexpr double leastMask = 5000;
constexpr double widestMask = 4;

struct Group {
    double bottom = std::numeric_limits<double>::infinity();
    double top = 0;
    std::size_t count = 0;

    void add(const Group& other) {
        *this = {std::min(bottom, other.bottom), std::max(top, other.top), count + other.count};
    }
};

/// Sorts by the exponent alone, which is enough to see gaps and takes linear time.
std::vector<Group> groupsOf(const std::vector<double>& values) {
    constexpr int farthestExponent = 200;
    std::vector<Group> octaves(2 * farthestExponent + 1);
    for (const double value : values) {
        if (value != 0 && std::isfinite(value)) {
            const int octave =
                std::clamp(std::ilogb(value), -farthestExponent, farthestExponent) + farthestExponent;
            octaves[static_cast<std::size_t>(octave)].add({std::abs(value), std::abs(value), 1});
        }
    }
    std::vector<Group> groups;
    for (const Group& octave : octaves) {
        if (octave.count > 0 && (groups.empty() || octave.bottom > gapBetweenGroups * groups.back().top)) {
            groups.push_back(octave);
        } else if (octave.count > 0) {
            groups.back().add(octave);
        }
    }
    return groups;
}

} // namespace

std::vector<Channels> channelsOf(const Shape& shape) {
    const std::int64_t size = elementCount(shape).value_or(0);
    const Shape strides = stridesOf(shape);
    std::vector<Channels> all;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] > 1 && size / shape[axis] >= smallestChannel) {
            all.push_back(
                {axis, static_cast<std::size_t>(shape[axis]), static_cast<std::size_t>(strides[axis])});
        }
    }
    return all;
}

Magnitudes::Magnitudes(const std::vector<double>& values, const Shape& shape) {
    findGroups(values);
    for (const Channels& channels : channelsOf(shape)) {
        std::vector<double> tops(channels.count);
        for (std::size_t element = 0; element < values.size(); ++element) {
            if (const double magnitude = std::abs(values[element]); magnitude <= largest_) {
                double& top = tops[channels.of(element)];
                top = std::max(top, magnitude);
            }
        }
        channelTops_.emplace_back(channels, std::move(tops));
    }
}

void Magnitudes::findGroups(const std::vector<double>& values) {
    std::vector<Group> groups = groupsOf(values);
    const bool hasZero = std::ranges::count(values, 0.0) > 0;
    const auto topIsMask = [&] {
        return groups.back().bottom >= leastMask && groups.back().top <= widestMask * groups.back().bottom;
    };
    while (groups.size() > (hasZero ? 0 : 1) && topIsMask()) {
        groups.pop_back();
    }
    // Among values of one kind, a single one comes close to zero by chance.
    if (groups.size() > 1 && groups.front().count == 1) {
        groups.erase(groups.begin());
    }
    std::ranges::transform(groups, std::back_inserter(groupTops_), &Group::top);
    largest_ = groups.empty() ? 0 : groups.back().top;
}

bool Magnitudes::isMask(double value) const {
    return std::abs(value) > largest_;
}

bool Magnitudes::isFarBelow(double value) const {
    return groupTops_.size() > 1 && std::abs(value) <= groupTops_[groupTops_.size() - 2];
}

double Magnitudes::around(std::size_t element, double value) const {
    const auto group = std::ranges::lower_bound(groupTops_, std::abs(value));
    if (group == groupTops_.end()) {
        return std::abs(value);
    }
    double least = *group;
    for (const auto& [channels, tops] : channelTops_) {
        least = std::min(least, tops[channels.of(element)]);
    }
    return least;
}

} // namespace circlet::analysis

#include "core/edit/resize/reshape_target.h"

#include "core/base/checked.h"

#include <algorithm>
#include <array>

namespace circlet::resize {
namespace {

/// A dimension as a stretch of the running product of the shape. One of size 1 is a point.
struct Stretch {
    std::int64_t begin;
    std::int64_t end;
};

Stretch stretchOf(const Shape& shape, std::size_t axis) {
    const std::int64_t begin = elementCount(std::span(shape).first(axis)).value_or(1);
    return {begin, begin * shape[axis]};
}

class TargetFinder {
public:
    TargetFinder(const Shape& input, const Shape& output, std::span<const Growth> growths, bool lastIsFixed)
        : input_(input), output_(output), growths_(growths), lastIsFixed_(lastIsFixed), result_(output) {}

    bool place(std::size_t axis, std::int64_t size) {
        const Growth growth{input_[axis], size};
        const std::vector<std::size_t> near = candidates(axis);
        // A dimension that is not one of the model's own is a product, in which one of those may reappear.
        const bool isOwn = std::ranges::find(growths_, growth) != growths_.end();
        return (!isOwn && placeFactors(growth, near)) || placeTwin(axis, growth, near) ||
               (!hasMoved(growth) &&
                placeProportionally(growth,
                                    growsRows(axis, growth) ? std::vector{output_.size() - 2} : near));
    }

    const Shape& result() const { return result_; }

private:
    /// The dimensions of the output that hold any of the same elements.
    std::vector<std::size_t> candidates(std::size_t axis) const {
        const Stretch source = stretchOf(input_, axis);
        std::vector<std::size_t> found;
        for (std::size_t other = 0; other < output_.size(); ++other) {
            const Stretch target = stretchOf(output_, other);
            const bool isPoint = input_[axis] == 1 || output_[other] == 1;
            if (isPoint ? target.begin <= source.end && source.begin <= target.end
                        : target.begin < source.end && source.begin < target.end) {
                found.push_back(other);
            }
        }
        return found;
    }

    /// In "batch × heads", a batch of 1 lies on the edge between two dimensions of the output. If the later
    /// one cannot grow, the batch belongs to the earlier.
    bool growsRows(std::size_t axis, const Growth& growth) const {
        const auto isBatch = [&](const Growth& own) { return own.from == 1 && explains(growth, own, {}); };
        return lastIsFixed_ && output_.size() >= 2 && std::ranges::any_of(growths_, isBatch) &&
               stretchOf(input_, axis).begin == stretchOf(output_, output_.size() - 1).begin;
    }

    /// A size of 1 that was neither dropped nor left in place went somewhere that sizes cannot tell.
    bool hasMoved(const Growth& growth) const {
        return growth.from == 1 && std::ranges::count(output_, 1) >= std::ranges::count(input_, 1);
    }

    bool placeAtEqualSize(const Growth& growth, std::span<const std::size_t> near) {
        const auto found = std::ranges::find_if(near, [&](std::size_t axis) {
            return output_[axis] == growth.from && result_[axis] == growth.from;
        });
        if (found != near.end()) {
            result_[*found] = growth.to;
        }
        return found != near.end();
    }

    static bool explains(const Growth& whole, const Growth& a, const Growth& b) {
        if (whole.to == dynamicDim || a.to == dynamicDim || b.to == dynamicDim) {
            return whole.to == dynamicDim && a.to == dynamicDim;
        }
        const auto left = elementCount(std::array{whole.to, a.from, b.from});
        return left && left == elementCount(std::array{whole.from, a.to, b.to});
    }

    bool placeFactors(const Growth& growth, std::span<const std::size_t> near) {
        const Shape untouched = result_;
        for (const Growth& first : growths_) {
            if (explains(growth, first, {}) && placeAtEqualSize(first, near)) {
                return true;
            }
            for (const Growth& second : growths_) {
                if (&second > &first && explains(growth, first, second) && placeAtEqualSize(first, near) &&
                    placeAtEqualSize(second, near)) {
                    return true;
                }
                result_ = untouched;
            }
        }
        return false;
    }

    /// The same dimension on the other side. In a run of ones, the n-th goes to the n-th.
    bool placeTwin(std::size_t axis, const Growth& growth, std::vector<std::size_t> near) {
        const std::int64_t begin = stretchOf(input_, axis).begin;
        std::erase_if(near, [&](std::size_t other) {
            return output_[other] != growth.from || stretchOf(output_, other).begin != begin;
        });
        std::size_t rank = 0;
        while (growth.from == 1 && rank < axis && input_[axis - rank - 1] == 1 && rank + 1 < near.size()) {
            ++rank;
        }
        return !near.empty() && placeAtEqualSize(growth, std::span(near).subspan(rank));
    }

    bool placeProportionally(const Growth& growth, std::vector<std::size_t> near) {
        // A size of 1 between two dimensions is the outer factor of the later one.
        if (growth.from == 1) {
            std::ranges::reverse(near);
        }
        std::ranges::stable_partition(near, [&](std::size_t axis) { return output_[axis] != 1; });
        for (const std::size_t axis : near) {
            const std::optional<std::int64_t> product = checkedMultiply(result_[axis], growth.to);
            if (growth.to == dynamicDim || result_[axis] == dynamicDim) {
                result_[axis] = dynamicDim;
                return true;
            }
            if (product && *product % growth.from == 0) {
                result_[axis] = *product / growth.from;
                return true;
            }
        }
        return false;
    }

    const Shape& input_;
    const Shape& output_;
    std::span<const Growth> growths_;
    bool lastIsFixed_;
    Shape result_;
};

} // namespace

Shape reshapeTarget(const Shape& oldInput, const Shape& newInput, const Shape& oldOutput,
                    std::span<const Growth> growths, bool lastIsFixed) {
    const std::int64_t count = elementCount(oldInput).value_or(0);
    if (count == 0 || elementCount(oldOutput) != count || oldInput.size() != newInput.size()) {
        fail("it turned {} into {}, which does not tell what should become of {}", formatShape(oldInput),
             formatShape(oldOutput), formatShape(newInput));
    }
    TargetFinder finder(oldInput, oldOutput, growths, lastIsFixed);
    for (std::size_t axis = 0; axis < oldInput.size(); ++axis) {
        if (newInput[axis] != oldInput[axis] && !finder.place(axis, newInput[axis])) {
            fail("dimension {} of its input goes from {} to {}, and no dimension of {} can follow", axis,
                 oldInput[axis], formatShape(std::span(newInput).subspan(axis, 1)), formatShape(oldOutput));
        }
    }
    return finder.result();
}

std::optional<Shape> hiddenPermutation(const Shape& oldInput, const Shape& newInput, const Shape& oldOutput) {
    if (oldInput.size() != oldOutput.size() || elementCount(oldInput).value_or(0) == 0 ||
        elementCount(oldInput) != elementCount(oldOutput)) {
        return std::nullopt;
    }
    Shape permutation;
    bool isNeeded = false;
    // The sizes of 1 keep their order among themselves, and so do the others.
    std::array<std::size_t, 2> next{};
    for (std::size_t axis = 0; axis < oldOutput.size(); ++axis) {
        const bool isOne = oldOutput[axis] == 1;
        std::size_t& source = next[isOne ? 1 : 0];
        while (source < oldInput.size() && (oldInput[source] == 1) != isOne) {
            ++source;
        }
        if (source == oldInput.size() || oldInput[source] != oldOutput[axis]) {
            return std::nullopt;
        }
        isNeeded |= isOne && newInput[source] != 1 &&
                    stretchOf(oldInput, source).begin != stretchOf(oldOutput, axis).begin;
        permutation.push_back(static_cast<std::int64_t>(source++));
    }
    return isNeeded ? std::optional(permutation) : std::nullopt;
}

} // namespace circlet::resize

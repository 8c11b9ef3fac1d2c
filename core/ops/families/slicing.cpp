#include "core/ops/geometry.h"
#include "core/ops/rules/common.h"

#include <algorithm>

namespace circlet::ops {
namespace {

void sliceValues(RuleCall& call, const SliceGeometry& geometry) {
    if (const auto values = valueArray(call, 0)) {
        const Shape& input = values->shape();
        call.out().values =
            values->strided(geometry.counts(), geometry.strides(input), geometry.offset(input)).toIntegers();
    }
}

std::int64_t sliceLength(RuleCall& call, std::size_t axis, std::int64_t begin, std::int64_t length) {
    const std::int64_t size = call.shape(0)[axis];
    if (known(size) && begin > size) {
        call.rejectValue(1, "dimension {} of input ends at {}", axis, size);
    }
    if (length == -1) {
        return known(size) && known(begin) ? size - begin : dynamicDim;
    }
    if (length == unknownValue) {
        return dynamicDim;
    }
    if (length < 0) {
        call.rejectValue(2, "no size may be below -1");
    }
    if (known(size) && length > size - either(begin, 0)) {
        call.rejectValue(2, "from index {} on, dimension {} of input has only {}", either(begin, 0), axis,
                         size - either(begin, 0));
    }
    return length;
}

void sliceRule(RuleCall& call) {
    const std::size_t rank = call.rank(0);
    call.requireCount(1, static_cast<std::int64_t>(rank), "one for each dimension of input");
    call.requireCount(2, static_cast<std::int64_t>(rank), "one for each dimension of input");
    const Shape begin = call.sizes(1);
    const Values lengths = call.values(2);
    SliceGeometry geometry;
    for (std::size_t axis = 0; axis < rank; ++axis) {
        geometry.axes.push_back(
            {.start = begin[axis], .count = sliceLength(call, axis, begin[axis], lengths[axis])});
    }
    call.setShape(geometry.counts());
    if (isStatic(begin) && call.in(2).hasAllValues()) {
        sliceValues(call, geometry);
    }
}

void stridedSliceRule(RuleCall& call) {
    // Of three lists, the odd one out is the wrong one.
    const std::int64_t length = call.count(2) == call.count(3) ? call.count(2) : call.count(1);
    for (Slot slot = 1; slot <= 3; ++slot) {
        call.requireCount(slot, length, "since begin, end and strides go together");
    }
    const Values strides = call.values(3);
    if (std::ranges::count(strides, 0) > 0) {
        call.rejectValue(3, "no stride may be 0");
    }
    SliceGeometry geometry;
    try {
        geometry =
            stridedSliceGeometry(call.shape(0), call.values(1), call.values(2), strides, call.options());
    } catch (const Error& error) {
        call.rejectValue(1, "{}", error.what());
    }
    call.setShape(geometry.output);
    if (call.in(1).hasAllValues() && call.in(2).hasAllValues() && call.in(3).hasAllValues()) {
        sliceValues(call, geometry);
    }
}

void updateSliceRule(RuleCall& call) {
    sameShape(call);
    const Shape& input = call.shape(0);
    call.requireCount(2, std::ssize(input), "one for each dimension of input");
    const auto fits = [](std::int64_t part, std::int64_t whole) { return !known(whole) || part <= whole; };
    if (!std::ranges::equal(call.shape(1), input, fits)) {
        call.rejectShape(1, "it must have the rank of input ({}) and fit inside it", formatShape(input));
    }
}

} // namespace

void defineSlicing(Registry& registry) {
    registry.begin(Family::Indexing);
    registry
        .add(Opcode::SLICE,
             "Cuts out the box that starts at begin and has the given size. A size of -1 reaches to "
             "the end of its dimension.")
        .inputs({data("input"), structure("begin").holds(content::starts).rank(1),
                 structure("size").holds(content::sliceSize).rank(1)})
        .traits({Trait::MovesData, Trait::FollowsValues})
        .rule(sliceRule)
        .resizes(resize::linkSlice, resize::adaptSlice);
    registry
        .add(Opcode::STRIDED_SLICE,
             "Slices as Python's x[begin:end:stride] does, with negative and clamped bounds. Bit i "
             "of a mask applies to entry i: begin_mask and end_mask ignore that bound, "
             "shrink_axis_mask takes one index and drops the dimension, new_axis_mask inserts a "
             "dimension, and ellipsis_mask stands for all that are not named.")
        .inputs({data("input"), structure("begin").holds(content::starts).rank(1),
                 structure("end").holds(content::ends).rank(1),
                 structure("strides").holds(content::factors).rank(1)})
        .traits({Trait::MovesData, Trait::FollowsValues})
        .rule(stridedSliceRule)
        .resizes(resize::linkSlice, resize::adaptStridedSlice);
    registry
        .add(Opcode::DYNAMIC_UPDATE_SLICE,
             "A copy of the input with update written over it at start_indices, which are moved back "
             "as far as is needed for it to fit. Language models fill their caches with it.")
        .inputs({data("input"), data("update"), indices("start_indices").holds(content::starts).rank(1)})
        .traits({Trait::MovesData})
        .rule(updateSliceRule);
}

} // namespace circlet::ops

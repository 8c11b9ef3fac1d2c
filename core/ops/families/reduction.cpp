#include "core/ops/geometry.h"
#include "core/ops/rules/common.h"

#include <algorithm>

namespace circlet::ops {
namespace {

void multiplyValues(RuleCall& call) {
    const TensorFacts& input = call.in(0);
    if (input.values && call.rank(0) == 1 && productOf(call.out().shape.value_or(Shape{0})) == 1) {
        const bool areSizes =
            std::ranges::all_of(*input.values, [](auto value) { return value >= 0 && value <= INT32_MAX; });
        call.out().values =
            Values{areSizes ? elementCount(*input.values).value_or(unknownValue) : unknownValue};
    }
}

void reduceOverUnknownAxes(RuleCall& call) {
    if (call.flag("keep_dims")) {
        call.setShape(dynamicShape(call.rank(0)));
    } else if (call.count(1) == 1 && call.rank(0) > 0) {
        call.setShape(dynamicShape(call.rank(0) - 1));
    }
}

void reduceRule(RuleCall& call) {
    const Shape& input = call.shape(0);
    if (input.empty()) {
        call.setShape({}); // Kernels copy a scalar, whatever the axes.
        return;
    }
    if (!call.in(1).hasAllValues() && call.count(1) != 0) {
        reduceOverUnknownAxes(call);
        return;
    }
    const std::vector<bool> reduced = namedAxes(call, 1, input.size());
    Shape output;
    for (std::size_t axis = 0; axis < input.size(); ++axis) {
        if (!reduced[axis] || call.flag("keep_dims")) {
            output.push_back(reduced[axis] ? 1 : input[axis]);
        }
    }
    call.setShape(std::move(output));
}

void reduceProdRule(RuleCall& call) {
    reduceRule(call);
    multiplyValues(call);
}

Define reduction(Define define, TypeSet types) {
    return define.inputs({data("input", types), structure("axes").holds(content::lastAxes)})
        .options("ReducerOptions")
        .traits({Trait::Reduces})
        .rule(reduceRule)
        .cost(costPerInput)
        .resizes(resize::linkReduction);
}

void argRule(RuleCall& call) {
    call.setTypeFrom("output_type", indexTypes);
    Shape output = call.shape(0);
    if (const auto axis = call.axis(1, output.size())) {
        output.erase(output.begin() + static_cast<std::ptrdiff_t>(*axis));
    } else {
        output = dynamicShape(output.size() - 1);
    }
    call.setShape(std::move(output));
}

void argExtreme(Define define) {
    define
        .inputs(
            {data("input", numberTypes | boolType).minRank(1), structure("axis").holds(content::lastAxis)})
        .initially("output_type", TensorType::INT32)
        .rule(argRule)
        .cost(costPerInput)
        .resizes(resize::linkReduction, resize::adaptReduction);
}

void segmentSumRule(RuleCall& call) {
    call.requireCount(1, call.dim(0, 0), "one for each row of input");
    Shape output = call.shape(0);
    output[0] = dynamicDim;
    if (call.in(1).hasAllValues()) {
        const Shape ids = call.sizes(1);
        if (!std::ranges::is_sorted(ids)) {
            call.rejectValue(1, "it must be sorted");
        }
        output[0] = ids.empty() ? 0 : ids.back() + 1;
    }
    call.setShape(std::move(output));
}

void unsortedSegmentRule(RuleCall& call) {
    const std::int64_t segments = call.size(2);
    const std::size_t depth = call.rank(1);
    call.requireRank(0, depth, "the rank of segment_ids");
    const std::span input(call.shape(0));
    call.requireShape(1, joinedShape({input.first(depth)}), "the leading dimensions of input");
    for (const std::int64_t id : call.in(1).values.value_or(Values())) {
        if (known(segments) && id >= segments) {
            call.rejectValue(1, "each value must be below {}, the number of segments", segments);
        }
    }
    call.setShape(joinedShape({Shape{segments}, input.subspan(depth)}));
}

void unsortedSegments(Define define) {
    define
        .inputs({data("input", numberTypes), indices("segment_ids").holds(content::segmentIds),
                 structure("num_segments").holds(content::segmentCount)})
        .rule(unsortedSegmentRule)
        .cost(costPerInput)
        .staysFloat();
}

void reduceWindowRule(RuleCall& call) {
    Shape output = call.shape(0);
    call.requireSingle(1);
    for (Slot slot = 2; slot <= 4; ++slot) {
        call.requireCount(slot, std::ssize(output), "one for each dimension of input");
    }
    const Shape window = call.sizes(2, 1);
    const Shape strides = call.sizes(3, 1);
    const Shape dilations = call.sizes(4, 1);
    for (std::size_t axis = 0; axis < output.size(); ++axis) {
        const bool decided = known(window[axis]) && known(strides[axis]) && known(dilations[axis]);
        output[axis] =
            decided ? windowAxis(Padding::VALID, output[axis], window[axis], strides[axis], dilations[axis])
                          .output
                    : dynamicDim;
    }
    call.setShape(std::move(output));
}

} // namespace

void defineReductions(Registry& registry) {
    registry.begin(Family::Reduction);
    reduction(
        registry.add(Opcode::MEAN,
                     "Averages over the listed axes. They are removed from the shape, or left with size 1 by "
                     "keep_dims."),
        numberTypes)
        .resizes(resize::linkReduction, resize::adaptReduction);
    reduction(
        registry.add(Opcode::SUM,
                     "Adds up over the listed axes. They are removed from the shape, or left with size 1 by "
                     "keep_dims."),
        numberTypes)
        .staysFloat(int16Type)
        .resizes(resize::linkReduction, resize::adaptReduction);
    reduction(registry.add(Opcode::REDUCE_PROD, "Multiplies together the values along the listed axes."),
              numberTypes)
        .traits({Trait::FollowsValues})
        .rule(reduceProdRule)
        .staysFloat();
    reduction(registry.add(Opcode::REDUCE_MAX, "The largest value along the listed axes."),
              numberTypes | boolType)
        .sharesScale();
    reduction(registry.add(Opcode::REDUCE_MIN, "The smallest value along the listed axes."),
              numberTypes | boolType)
        .sharesScale();
    reduction(registry.add(Opcode::REDUCE_ANY, "Whether any value along the listed axes is true."), boolType);
    reduction(registry.add(Opcode::REDUCE_ALL, "Whether all values along the listed axes are true."),
              boolType);
    argExtreme(registry.add(
        Opcode::ARG_MAX, "The index of the largest value along one axis, which is removed from the shape. Of "
                         "equal values the first wins."));
    argExtreme(
        registry.add(Opcode::ARG_MIN,
                     "The index of the smallest value along one axis, which is removed from the shape. Of "
                     "equal values the first wins."));
    registry
        .add(Opcode::SEGMENT_SUM,
             "Adds up the rows that have the same segment id. The ids are sorted, and the last one "
             "decides how many rows come out.")
        .inputs({data("input", numberTypes).minRank(1),
                 structure("segment_ids").holds(content::segmentIds).rank(1)})
        .traits({Trait::DataDependentShape})
        .rule(segmentSumRule)
        .cost(costPerInput)
        .staysFloat();
    unsortedSegments(
        registry.add(Opcode::UNSORTED_SEGMENT_SUM,
                     "Adds up the slices that have the same segment id, in any order. Slices with a negative "
                     "id are dropped."));
    unsortedSegments(
        registry.add(Opcode::UNSORTED_SEGMENT_PROD,
                     "Multiplies together the slices that have the same segment id. An empty segment gives "
                     "1."));
    unsortedSegments(
        registry.add(Opcode::UNSORTED_SEGMENT_MAX,
                     "The largest of the slices that have the same segment id. An empty segment gives the "
                     "type's lowest value."));
    unsortedSegments(
        registry.add(Opcode::UNSORTED_SEGMENT_MIN,
                     "The smallest of the slices that have the same segment id. An empty segment gives the "
                     "type's highest value."));
    registry
        .add(Opcode::REDUCE_WINDOW,
             "Slides a window over every dimension, without padding, and folds each window into one "
             "value with reduce_function, starting from init_value.")
        .inputs({data("input"), data("init_value"), structure("window_shape").rank(1),
                 structure("window_strides").rank(1), structure("window_dilations").rank(1)})
        .initially("reduce_function", 1)
        .rule(reduceWindowRule)
        .cost(costPerInput);
}

} // namespace circlet::ops

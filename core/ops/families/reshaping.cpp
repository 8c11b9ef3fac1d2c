// Operators that read or change a shape and leave the elements in their order.

#include "core/base/text.h"
#include "core/ops/codes.h"
#include "core/ops/rules/common.h"

#include <fmt/format.h>

#include <algorithm>

namespace circlet::ops {
namespace {

template <class... Arguments>
[[noreturn]] void rejectNewShape(RuleCall& call, bool fromInput, fmt::format_string<Arguments...> must,
                                 Arguments&&... arguments) {
    std::string text = fmt::vformat(must, fmt::make_format_args(arguments...));
    Diagnostic diagnostic =
        fromInput ? call.valueProblem(1, std::move(text)) : call.optionProblem("new_shape", std::move(text));
    call.relate(diagnostic, 0);
    call.end(std::move(diagnostic));
}

/// As in ONNX, a 0 stands for the input's size at that place, unless the input is empty itself.
void copyZeroSizes(const RuleCall& call, Shape& target) {
    if (call.count(0) <= 0) {
        return;
    }
    for (std::size_t axis = 0; axis < std::min(target.size(), call.rank(0)); ++axis) {
        if (target[axis] == 0) {
            target[axis] = call.shape(0)[axis];
        }
    }
}

/// Replaces the -1, and checks the number of elements.
Shape resolvedShape(RuleCall& call, Shape target, bool fromInput) {
    copyZeroSizes(call, target);
    const auto wildcards = std::ranges::count(target, -1);
    if (wildcards > 1) {
        rejectNewShape(call, fromInput, "only one size may be -1");
    }
    const auto wildcard = std::ranges::find(target, -1);
    std::int64_t product = 1;
    for (std::int64_t& size : target) {
        if (size == unknownValue) {
            size = product = dynamicDim;
        } else if (size < -1) {
            rejectNewShape(call, fromInput, "no size may be below -1");
        } else if (size >= 0) {
            product = times(product, size);
        }
    }
    const std::int64_t count = call.count(0);
    if (wildcards == 0 && differ(product, count)) {
        rejectNewShape(call, fromInput, "that makes {}, and input ({}) has {}", counted(product, "element"),
                       formatShape(call.shape(0)), formatCount(count));
    }
    if (wildcards == 1 && !mayDivide(product, count)) {
        rejectNewShape(call, fromInput, "the product {} of the other sizes must divide the {} of input ({})",
                       product, counted(count, "element"), formatShape(call.shape(0)));
    }
    if (wildcards == 1) {
        *wildcard = count == 0 ? 0 : over(count, product);
    }
    return target;
}

bool saysTheSame(const Values& option, const Values& input, const Shape& resolved) {
    return option == input || (option.size() == resolved.size() && std::ranges::count(option, -1) <= 1 &&
                               shapesAgree(option, resolved));
}

void compareNewShape(RuleCall& call, const Shape& resolved) {
    const Values& option = call.options().integers("new_shape");
    if (!call.thorough() || option.empty() || !call.in(1).constant || !call.in(1).values) {
        return;
    }
    const Values input = call.values(1);
    if (!saysTheSame(option, input, resolved)) {
        Diagnostic diagnostic = call.optionProblem(
            "new_shape", fmt::format("the shape input, which takes precedence, is {}", formatList(input)));
        diagnostic.code = nameOf(Code::RESHAPE_OPTION);
        diagnostic.expected = formatList(input);
        diagnostic.remedy.value = FieldValue(input);
        call.relate(diagnostic, 1);
        call.warn(std::move(diagnostic));
    }
}

/// Some runtimes then go by the option and others by the input's elements, so it is right if the two agree.
void requireShapeVector(RuleCall& call) {
    if (!call.ranked(1) || call.rank(1) == 1) {
        return;
    }
    Diagnostic diagnostic = call.inputProblem(
        Code::INPUT_RANK, 1, "has", fmt::format("rank {} ({})", call.rank(1), formatShape(call.shape(1))),
        "it must have rank 1");
    diagnostic.expected = "rank 1";
    diagnostic.remedy.shape = Shape{call.count(1)};
    if (call.in(1).values != call.options().integers("new_shape")) {
        call.end(std::move(diagnostic));
    }
    call.warn(std::move(diagnostic));
}

void reshapeRule(RuleCall& call) {
    if (call.has(1)) {
        requireShapeVector(call);
        Shape output = resolvedShape(call, call.values(1), true);
        compareNewShape(call, output);
        call.setShape(std::move(output));
    } else {
        Shape target = call.options().integers("new_shape");
        if (target == Shape{0} && call.count(0) == 1) {
            target.clear(); // The oldest converters write a scalar so.
        }
        call.setShape(resolvedShape(call, std::move(target), false));
    }
    if (call.in(0).values && isStatic(call.out().shape.value_or(Shape()))) {
        call.out().values = call.in(0).values;
    }
}

void squeezeRule(RuleCall& call) {
    const Shape& input = call.shape(0);
    const Values& listed = call.options().integers("squeeze_dims");
    if (listed.empty() && !isStatic(input)) {
        return; // A dynamic dimension goes if it turns out to be 1.
    }
    std::vector<bool> removed(input.size());
    for (const std::int64_t entry : listed) {
        const auto axis = normalizedAxis(entry, input.size());
        if (!axis) {
            call.rejectOption("squeeze_dims", "input has rank {}, so there is no dimension {}", input.size(),
                              entry);
        }
        if (differ(input[*axis], 1)) {
            call.rejectOption("squeeze_dims", "dimension {} of input ({}) must be 1 to be removed", *axis,
                              formatShape(input));
        }
        removed[*axis] = true;
    }
    Shape output;
    for (std::size_t axis = 0; axis < input.size(); ++axis) {
        if (listed.empty() ? input[axis] != 1 : !removed[axis]) {
            output.push_back(input[axis]);
        }
    }
    call.setShape(std::move(output));
    call.out().values = call.in(0).values;
}

void expandDimsRule(RuleCall& call) {
    Shape output = call.shape(0);
    if (const auto axis = call.axis(1, output.size() + 1)) {
        output.insert(output.begin() + static_cast<std::ptrdiff_t>(*axis), 1);
        call.out().values = call.in(0).values;
    } else {
        output = dynamicShape(output.size() + 1);
    }
    call.setShape(std::move(output));
}

void shapeRule(RuleCall& call) {
    call.setTypeFrom("out_type", indexTypes);
    call.setShape({dynamicDim});
    if (call.ranked(0)) {
        Values sizes = call.shape(0);
        std::ranges::replace(sizes, dynamicDim, unknownValue);
        call.setShape({std::ssize(sizes)});
        call.out().values = std::move(sizes);
    }
}

void rankRule(RuleCall& call) {
    call.out().type = TensorType::INT32;
    call.setShape({});
    call.out().values = Values{call.ranked(0) ? std::ssize(call.shape(0)) : unknownValue};
}

void broadcastArgsRule(RuleCall& call) {
    call.setShape({dynamicDim});
    const std::optional<Shape> both = broadcastShapes(call.sizes(0), call.sizes(1));
    if (!both) {
        call.rejectValue(1, "it must broadcast with {}", formatShape(call.sizes(0)));
    }
    Values sizes = *both;
    std::ranges::replace(sizes, dynamicDim, unknownValue);
    call.setShape({std::ssize(sizes)});
    call.out().values = std::move(sizes);
}

/// Without a list it would take a dynamic dimension too, whenever that happens to be 1.
void listOnes(const Shape& dims, Options& options) {
    Values axes;
    for (std::int64_t axis = 0; axis < std::ssize(dims); ++axis) {
        if (dims[axis] == 1) {
            axes.push_back(axis);
        }
    }
    options.set("squeeze_dims", axes);
}

Define reshaping(Define define) {
    return define.input(data("input")).traits({Trait::MovesData, Trait::Reshapes, Trait::FollowsValues});
}

} // namespace

void defineReshaping(Registry& registry) {
    registry.begin(Family::Shape);
    reshaping(
        registry.add(Opcode::RESHAPE,
                     "Gives the same elements, in the same order, another shape. One size may be -1, which "
                     "stands for whatever is left. The shape input takes precedence over the older option "
                     "new_shape."))
        .input(structure("shape").holds(content::newShape).optional())
        .rule(reshapeRule)
        .resizes(resize::linkReshape, resize::adaptReshape);
    reshaping(
        registry.add(Opcode::SQUEEZE,
                     "Removes the listed dimensions, which must have size 1, or all dimensions of size 1 if "
                     "none is listed."))
        .rule(squeezeRule)
        .resizes(resize::linkSqueeze)
        .avoidDynamic(listOnes);
    reshaping(registry.add(Opcode::EXPAND_DIMS,
                           "Inserts a dimension of size 1 at the given place in the output's shape."))
        .input(structure("axis").holds(content::lastAxis))
        .rule(expandDimsRule)
        .resizes(resize::linkExpandDims);
    registry
        .add(Opcode::SHAPE,
             "The sizes of the input's dimensions as a vector of integers. The input's values are "
             "not read.")
        .input(operand("input"))
        .initially("out_type", TensorType::INT32)
        .traits({Trait::FollowsValues})
        .rule(shapeRule)
        .resizes(resize::linkNothing);
    registry.add(Opcode::RANK, "The number of the input's dimensions, as a scalar.")
        .input(operand("input"))
        .traits({Trait::FollowsValues})
        .rule(rankRule);
    registry
        .add(Opcode::BROADCAST_ARGS,
             "Takes two shapes, as vectors, and gives the shape to which they broadcast.")
        .inputs({structure("x_shape").rank(1).sharingType(), structure("y_shape").rank(1).sharingType()})
        .traits({Trait::FollowsValues})
        .rule(broadcastArgsRule);
}

} // namespace circlet::ops

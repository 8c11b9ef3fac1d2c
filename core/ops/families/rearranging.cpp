// Operators that put the elements of one tensor in other places, repeat them or pad them.

#include "core/ops/rules/common.h"

#include <fmt/format.h>

#include <algorithm>

namespace circlet::ops {
namespace {

void transposeRule(RuleCall& call) {
    if (call.ranked(0)) {
        call.requireCount(1, std::ssize(call.shape(0)), "one for each dimension of input");
    }
    Values permutation = call.values(1);
    Shape output = dynamicShape(permutation.size());
    std::vector<bool> taken(permutation.size());
    for (std::size_t index = 0; index < permutation.size(); ++index) {
        if (permutation[index] == unknownValue) {
            continue;
        }
        const auto axis = normalizedAxis(permutation[index], permutation.size());
        if (!axis || taken[*axis]) {
            call.rejectValue(1, "it must name each axis from 0 to {} once", permutation.size() - 1);
        }
        taken[*axis] = true;
        permutation[index] = *axis;
        output[index] = call.dim(0, *axis);
    }
    call.setShape(std::move(output));
    if (const auto values = valueArray(call, 0); values && call.in(1).hasAllValues()) {
        call.out().values = values->transposed(permutation).toIntegers();
    }
}

/// Checks that an input is a pair of amounts for each of `rows` dimensions, and gives them flat.
Shape amountPairs(RuleCall& call, Slot slot, std::int64_t rows, std::string_view reason) {
    call.requireShape(slot, {rows, 2}, reason);
    return known(call.count(slot)) ? call.sizes(slot) : dynamicShape(static_cast<std::size_t>(rows) * 2);
}

void padRule(RuleCall& call) {
    call.requireSingle(2);
    Shape output = call.shape(0);
    const Shape amounts = amountPairs(call, 1, std::ssize(output), "a pair for each dimension of input");
    for (std::size_t axis = 0; axis < output.size(); ++axis) {
        output[axis] = plus(output[axis], plus(amounts[2 * axis], amounts[2 * axis + 1]));
    }
    call.setShape(std::move(output));
}

void mirrorPadRule(RuleCall& call) {
    padRule(call);
    const bool reflects = call.options().choice<MirrorPadMode>("mode") == MirrorPadMode::REFLECT;
    const Shape amounts = call.sizes(1);
    for (std::size_t index = 0; index < amounts.size(); ++index) {
        const std::int64_t size = call.shape(0)[index / 2];
        const std::int64_t most = std::max<std::int64_t>(reflects ? size - 1 : size, 0);
        if (known(size) && amounts[index] > most) {
            call.rejectValue(1, "dimension {} of input has only {} to mirror", index / 2, most);
        }
    }
}

Shape blockShapeOf(RuleCall& call) {
    Shape block = call.sizes(1, 1);
    call.requireRank(0, block.size() + 1, "the batch and one dimension for each value of block_shape");
    return block;
}

void spaceToBatchRule(RuleCall& call) {
    const Shape block = blockShapeOf(call);
    const Shape amounts = amountPairs(call, 2, std::ssize(block), "a pair for each value of block_shape");
    Shape output = call.shape(0);
    output[0] = times(output[0], productOf(block));
    for (std::size_t index = 0; index < block.size(); ++index) {
        const std::int64_t padded = plus(output[index + 1], plus(amounts[2 * index], amounts[2 * index + 1]));
        if (!mayDivide(block[index], padded)) {
            call.rejectValue(1, "{} must divide {}, the size of dimension {} of input with its padding",
                             block[index], padded, index + 1);
        }
        output[index + 1] = over(padded, block[index]);
    }
    call.setShape(std::move(output));
}

void batchToSpaceRule(RuleCall& call) {
    const Shape block = blockShapeOf(call);
    const Shape crops = amountPairs(call, 2, std::ssize(block), "a pair for each value of block_shape");
    Shape output = call.shape(0);
    if (!mayDivide(productOf(block), output[0])) {
        call.rejectValue(1, "its product {} must divide {}, the batch of input", productOf(block), output[0]);
    }
    output[0] = over(output[0], productOf(block));
    for (std::size_t index = 0; index < block.size(); ++index) {
        const std::int64_t whole = times(output[index + 1], block[index]);
        const std::int64_t cropped = plus(crops[2 * index], crops[2 * index + 1]);
        if (known(whole) && cropped > whole) {
            call.rejectValue(2, "it takes {} from dimension {}, which has only {}", cropped, index + 1,
                             whole);
        }
        output[index + 1] = known(whole) && known(cropped) ? whole - cropped : dynamicDim;
    }
    call.setShape(std::move(output));
}

void spaceToDepthRule(RuleCall& call) {
    const std::int64_t block = call.option("block_size");
    if (!mayDivide(block, call.dim(0, 1)) || !mayDivide(block, call.dim(0, 2))) {
        call.rejectOption("block_size", "it must divide the height and width of input ({})",
                          formatShape(call.shape(0)));
    }
    call.setShape({call.dim(0, 0), over(call.dim(0, 1), block), over(call.dim(0, 2), block),
                   times(call.dim(0, 3), block * block)});
}

void depthToSpaceRule(RuleCall& call) {
    const std::int64_t block = call.option("block_size");
    if (!mayDivide(block * block, call.dim(0, 3))) {
        call.rejectOption("block_size", "its square must divide {}, the channels of input", call.dim(0, 3));
    }
    call.setShape({call.dim(0, 0), times(call.dim(0, 1), block), times(call.dim(0, 2), block),
                   over(call.dim(0, 3), block * block)});
}

void tileRule(RuleCall& call) {
    Shape output = call.shape(0);
    call.requireCount(1, std::ssize(output), "one for each dimension of input");
    const Shape multiples = call.sizes(1);
    std::ranges::transform(output, multiples, output.begin(), times);
    call.setShape(std::move(output));
}

void broadcastToRule(RuleCall& call) {
    Shape output = call.sizes(1);
    const Shape input = call.in(0).shape.value_or(Shape());
    bool fits = input.size() <= output.size();
    for (std::size_t axis = 0; fits && axis < input.size(); ++axis) {
        std::int64_t& size = output[output.size() - input.size() + axis];
        if (input[axis] != 1) {
            fits = !differ(input[axis], size);
            size = either(size, input[axis]);
        }
    }
    if (!fits) {
        call.rejectValue(1, "input ({}) must broadcast to it", formatShape(input));
    }
    call.setShape(std::move(output));
}

void reverseRule(RuleCall& call) {
    sameShape(call);
    if (call.in(1).hasAllValues()) {
        namedAxes(call, 1, call.rank(0));
    }
}

void reverseSequenceRule(RuleCall& call) {
    sameShape(call);
    const std::size_t sequence = call.axisOption("seq_dim", call.rank(0));
    const std::size_t batch = call.axisOption("batch_dim", call.rank(0));
    if (sequence == batch) {
        call.rejectOption("seq_dim", "it must differ from batch_dim");
    }
    call.requireCount(1, call.shape(0)[batch], "one for each item along batch_dim");
    const std::int64_t longest = call.shape(0)[sequence];
    if (known(longest)) {
        requireIndicesBelow(call, 1, {longest + 1});
    }
}

void dilateRule(RuleCall& call) {
    Shape output = call.shape(0);
    call.requireCount(1, std::ssize(output), "one for each dimension of input");
    call.requireSingle(2);
    const Shape dilations = call.sizes(1, 1);
    for (std::size_t axis = 0; axis < output.size(); ++axis) {
        output[axis] = output[axis] > 0 ? plus(times(output[axis] - 1, dilations[axis]), 1) : output[axis];
    }
    call.setShape(std::move(output));
}

Define moving(Define define, void (*rule)(RuleCall&)) {
    return define.traits({Trait::MovesData}).rule(rule);
}

void definePadding(Registry& registry) {
    const Input paddings = structure("paddings").rank(2).holds(content::margins);
    moving(
        registry.add(Opcode::PAD,
                     "Adds zeros before and after each dimension; paddings holds the two amounts for each. A "
                     "quantised tensor is padded with its zero point."),
        padRule)
        .inputs({data("input"), paddings})
        .resizes(resize::linkPad, resize::adaptPad);
    moving(registry.add(Opcode::PADV2, "Pads like PAD, with constant_value in place of zero."), padRule)
        .inputs({data("input"), paddings, data("constant_value").holds(content::scalarZero)})
        .resizes(resize::linkPad, resize::adaptPad);
    moving(
        registry.add(Opcode::MIRROR_PAD,
                     "Pads each dimension with a mirror image of the values at its ends. SYMMETRIC repeats "
                     "the value at the edge and REFLECT does not."),
        mirrorPadRule)
        .inputs({data("input"), paddings})
        .resizes(resize::linkPad, resize::adaptPad);
    moving(
        registry.add(Opcode::DILATE,
                     "Spreads the elements apart by the given factor in each dimension, and fills the gaps "
                     "with padding_value."),
        dilateRule)
        .inputs(
            {data("input"), structure("dilations").holds(content::factors).rank(1), data("padding_value")})
        .resizes(resize::linkPad);
}

void defineBlockMoves(Registry& registry) {
    moving(registry.add(Opcode::SPACE_TO_BATCH_ND,
                        "Pads the dimensions after the batch, cuts them into blocks, and makes each place "
                        "within a block a batch item of its own. Converters put it before a convolution to "
                        "imitate dilation."),
           spaceToBatchRule)
        .inputs({data("input").minRank(2), structure("block_shape").holds(content::blockShape).rank(1),
                 structure("paddings").rank(2).holds(content::spatialMargins)})
        .resizes(resize::linkNothing, resize::adaptSpaceToBatch);
    moving(
        registry.add(Opcode::BATCH_TO_SPACE_ND,
                     "Interleaves batch items into blocks of the dimensions after the batch, then crops "
                     "their ends. It undoes SPACE_TO_BATCH_ND, so the product of block_shape has to divide "
                     "the batch."),
        batchToSpaceRule)
        .inputs({data("input").minRank(2), structure("block_shape").holds(content::blockShape).rank(1),
                 structure("crops").holds(content::spatialMargins).rank(2)})
        .resizes(resize::linkNothing, resize::adaptBatchToSpace);
    moving(registry.add(Opcode::SPACE_TO_DEPTH,
                        "Moves each square block of pixels of an NHWC image into the channels of one pixel."),
           spaceToDepthRule)
        .input(data("input").rank(4))
        .range("block_size", 1)
        .initially("block_size", 2)
        .staysFloat(int16Type)
        .resizes(resize::linkBatch);
    moving(registry.add(Opcode::DEPTH_TO_SPACE,
                        "Spreads the channels of each pixel of an NHWC image over a square block of pixels. "
                        "Channels are read in the order row, column, channel."),
           depthToSpaceRule)
        .input(data("input").rank(4))
        .range("block_size", 1)
        .initially("block_size", 2)
        .staysFloat(int16Type)
        .resizes(resize::linkBatch);
}

} // namespace

void defineRearranging(Registry& registry) {
    registry.begin(Family::Shape);
    moving(
        registry.add(Opcode::TRANSPOSE,
                     "Reorders the dimensions: dimension i of the output is dimension perm[i] of the input."),
        transposeRule)
        .inputs({data("input"), structure("perm").holds(content::permutation).rank(1)})
        .traits({Trait::FollowsValues})
        .resizes(resize::linkTranspose);
    definePadding(registry);
    defineBlockMoves(registry);
    moving(registry.add(Opcode::TILE,
                        "Repeats the whole input along each dimension as many times as multiples says."),
           tileRule)
        .inputs({data("input"), structure("multiples").holds(content::factors).rank(1)})
        .staysFloat(int16Type)
        .resizes(resize::linkRepeated, resize::adaptTile);
    moving(
        registry.add(Opcode::BROADCAST_TO,
                     "Repeats the input along its dimensions of size 1, and along new leading ones, until it "
                     "has the given shape."),
        broadcastToRule)
        .inputs({data("input"), structure("shape").holds(content::outputShape).rank(1)})
        .resizes(resize::linkRepeated, resize::adaptBroadcastTo);
    moving(
        registry.add(Opcode::REVERSE_V2, "Reverses the order of the elements along each of the listed axes."),
        reverseRule)
        .inputs({data("input"), structure("axes").holds(content::lastAxes).rank(0, 1)})
        .resizes(resize::linkSameShape);
    moving(registry.add(Opcode::REVERSE_SEQUENCE,
                        "For each item along batch_dim, reverses as many elements at the start of seq_dim as "
                        "seq_lengths says, and leaves the rest."),
           reverseSequenceRule)
        .inputs({data("input").minRank(2), indices("seq_lengths").holds(content::sequenceLengths).rank(1)})
        .initially("seq_dim", 1)
        .staysFloat();
}

} // namespace circlet::ops

// Operators that rearrange elements in a regular pattern. Each is a copy between strided views.
#include "core/ops/geometry.h"
#include "core/run/engine/convert.h"
#include "core/run/engine/walk.h"
#include "core/run/kernels/families.h"

#include <algorithm>

namespace circlet::run {
namespace {

/// Fills the output with a view of this shape.
void gatherView(const KernelCall& call, const Shape& shape, const View& from) {
    requireSize(call.output(), elementCount(shape).value_or(-1), "the output");
    copyView(shape, from, denseView(call.output(), shape));
}

void transpose(const KernelCall& call) {
    const Value& input = call.input();
    const Shape strides = stridesOf(input.shape());
    View from{input};
    for (const std::int64_t axis : call.integers(1)) {
        from.strides.push_back(strides[input.axisIndex(axis)]);
    }
    gatherView(call, call.output().shape(), from);
}

void slice(const KernelCall& call) {
    gatherView(call, call.output().shape(), viewFrom(call.input(), call.integers(1)));
}

void stridedSlice(const KernelCall& call) {
    const Shape& shape = call.input().shape();
    const SliceGeometry geometry =
        stridedSliceGeometry(shape, call.integers(1), call.integers(2), call.integers(3), call.options);
    gatherView(call, geometry.counts(), {call.input(), geometry.strides(shape), geometry.offset(shape)});
}

void reverseAxis(View& view, std::size_t axis, std::int64_t length) {
    view.offset += (length - 1) * view.strides[axis];
    view.strides[axis] = -view.strides[axis];
}

void reverse(const KernelCall& call) {
    const Shape& shape = call.input().shape();
    const std::vector<bool> reversed = axisMask(call.integers(1), shape.size());
    View from = denseView(call.input(), shape);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (reversed[axis]) {
            reverseAxis(from, axis, shape[axis]);
        }
    }
    gatherView(call, shape, from);
}

void reverseSequence(const KernelCall& call) {
    const Value& input = call.input();
    const std::size_t batchAxis = input.axisIndex(call.options.integer("batch_dim"));
    const std::size_t sequenceAxis = input.axisIndex(call.options.integer("seq_dim"));
    copyElements(input, 0, call.output(), 0, input.size());
    Shape part = input.shape();
    part[batchAxis] = 1;
    Shape start(part.size(), 0);
    for (const std::int64_t length : call.integers(1)) {
        checkIndex(length, input.shape()[sequenceAxis] + 1);
        part[sequenceAxis] = length;
        View from = viewFrom(input, start);
        reverseAxis(from, sequenceAxis, length);
        copyView(part, from, viewFrom(call.output(), start));
        ++start[batchAxis];
    }
}

void tile(const KernelCall& call) {
    const Value& input = call.input();
    const Shape strides = stridesOf(input.shape());
    requireSize(call.input(1), input.rank(), "multiples");
    const Shape multiples = call.integers(1);
    Shape shape;
    View from{input};
    for (std::size_t axis = 0; axis < multiples.size(); ++axis) {
        shape.insert(shape.end(), {multiples[axis], input.shape()[axis]});
        from.strides.insert(from.strides.end(), {0, strides[axis]});
    }
    gatherView(call, shape, from);
}

/// Where the unpadded part starts, from pairs of amounts that begin at `firstAxis`.
Shape innerStart(const Value& value, const std::vector<std::int64_t>& pairs, std::size_t firstAxis = 0) {
    Shape start(value.shape().size(), 0);
    for (std::size_t pair = 0; pair < pairs.size() / 2; ++pair) {
        start[value.axisIndex(static_cast<std::int64_t>(firstAxis + pair))] = pairs[2 * pair];
    }
    return start;
}

void copyInto(const Value& part, const Value& whole, const Shape& start) {
    copyView(part.shape(), denseView(part, part.shape()), viewFrom(whole, start));
}

void pad(const KernelCall& call) {
    Value& output = call.output();
    if (const Value* filler = call.optionalInput(2)) {
        gatherView(call, {output.size()}, {*filler, {0}});
    } else {
        fillWithZero(output);
    }
    copyInto(call.input(), output, innerStart(output, call.integers(1)));
}

/// Mirrors along one axis after the other, so that the corners come from edges that are already done.
void mirrorPad(const KernelCall& call) {
    const Value& input = call.input();
    const Value& output = call.output();
    const Shape inner = innerStart(output, call.integers(1));
    copyInto(input, output, inner);
    const std::int64_t skip = call.options.choice<MirrorPadMode>("mode") == MirrorPadMode::REFLECT ? 1 : 0;
    for (std::size_t axis = 0; axis < inner.size(); ++axis) {
        const auto mirror = [&](std::int64_t source, std::int64_t target, std::int64_t count) {
            if (count > 0 && count > input.shape()[axis] - skip) {
                fail("{} elements cannot be mirrored from {}", count, input.shape()[axis]);
            }
            Shape shape = output.shape();
            shape[axis] = count;
            View from = denseView(output, output.shape());
            View to = from;
            from.offset = source * from.strides[axis];
            to.offset = target * to.strides[axis];
            reverseAxis(from, axis, count);
            copyView(shape, from, to);
        };
        const std::int64_t end = inner[axis] + input.shape()[axis];
        const std::int64_t after = output.shape()[axis] - end;
        mirror(inner[axis] + skip, 0, inner[axis]);
        mirror(end - skip - after, end, after);
    }
}

void dynamicUpdateSlice(const KernelCall& call) {
    const Value& update = call.input(1);
    const Value& output = call.output();
    copyElements(call.input(), 0, output, 0, output.size());
    Shape start = call.integers(2);
    for (std::int64_t axis = 0; std::int64_t & index : start) {
        index = std::max<std::int64_t>(0, std::min(index, output.dim(axis) - update.dim(axis)));
        ++axis;
    }
    copyInto(update, output, start);
}

/// An image seen as [batch, height, width, row in block, column in block, channels], as depth holds it.
std::pair<Shape, View> depthBlocks(const KernelCall& call, const Value& image) {
    const std::int64_t block = std::max<std::int64_t>(call.options.integer("block_size"), 1);
    const Shape shape{image.dim(0), image.dim(1) / block, image.dim(2) / block, block, block, image.dim(3)};
    const Shape strides = stridesOf(image.shape());
    return {shape, {image, {strides[0], strides[1] * block, strides[2] * block, strides[1], strides[2], 1}}};
}

void spaceToDepth(const KernelCall& call) {
    const auto [shape, view] = depthBlocks(call, call.input());
    gatherView(call, shape, view);
}

void depthToSpace(const KernelCall& call) {
    const auto [shape, view] = depthBlocks(call, call.output());
    copyView(shape, denseView(call.input(), shape), view);
}

/// Makes the uncropped or padded image that `batched` is cut from, and gives it as [place in block...,
/// batch, block index..., rest], which is the order in which `batched` holds it.
std::pair<Shape, View> batchBlocks(const KernelCall& call, const Value& batched, Value& image) {
    const Shape block = call.integers(1);
    const std::int64_t blockSize = elementCount(block).value_or(0);
    if (blockSize == 0 || std::ssize(block) >= batched.rank()) {
        fail("the block shape does not fit the input");
    }
    Shape inner = batched.shape();
    inner[0] /= blockSize;
    Shape imageShape = inner;
    std::transform(block.begin(), block.end(), inner.begin() + 1, imageShape.begin() + 1, std::multiplies());
    image.allocate(imageShape, call.budget());
    Shape strides = stridesOf(imageShape);
    View view{image, Shape(strides.begin() + 1, strides.begin() + 1 + std::ssize(block))};
    std::transform(block.begin(), block.end(), strides.begin() + 1, strides.begin() + 1, std::multiplies());
    view.strides.insert(view.strides.end(), strides.begin(), strides.end());
    inner.insert(inner.begin(), block.begin(), block.end());
    return {inner, view};
}

void spaceToBatch(const KernelCall& call) {
    Value padded(call.input().type(), call.output().quantization());
    const auto [shape, view] = batchBlocks(call, call.output(), padded);
    fillWithZero(padded);
    copyInto(call.input(), padded, innerStart(padded, call.integers(2), 1));
    gatherView(call, shape, view);
}

void batchToSpace(const KernelCall& call) {
    Value uncropped(call.input().type());
    const auto [shape, view] = batchBlocks(call, call.input(), uncropped);
    copyView(shape, denseView(call.input(), shape), view);
    gatherView(call, call.output().shape(), viewFrom(uncropped, innerStart(uncropped, call.integers(2), 1)));
}

void writeDiagonal(const Value& diagonal, const Value& matrices) {
    const std::int64_t rows = matrices.dim(-2);
    const std::int64_t columns = matrices.dim(-1);
    const Shape shape{matrices.extent(0, matrices.axisIndex(-2)), std::min(rows, columns)};
    copyView(shape, denseView(diagonal, shape), {matrices, {rows * columns, columns + 1}});
}

void matrixDiag(const KernelCall& call) {
    fillWithZero(call.output());
    writeDiagonal(call.input(), call.output());
}

void matrixSetDiag(const KernelCall& call) {
    copyElements(call.input(), 0, call.output(), 0, call.output().size());
    writeDiagonal(call.input(1), call.output());
}

} // namespace

void addLayoutKernels(Registry& registry) {
    registry.add(Opcode::TRANSPOSE, Operands::Elements, transpose);
    registry.add(Opcode::SLICE, Operands::Elements, slice);
    registry.add(Opcode::STRIDED_SLICE, Operands::Elements, stridedSlice);
    registry.add(Opcode::REVERSE_V2, Operands::Elements, reverse);
    registry.add(Opcode::REVERSE_SEQUENCE, Operands::Elements, reverseSequence);
    registry.add(Opcode::TILE, Operands::Elements, tile);
    registry.add(Opcode::PAD, Operands::Elements, pad);
    registry.add(Opcode::PADV2, Operands::Elements, pad);
    registry.add(Opcode::MIRROR_PAD, Operands::Elements, mirrorPad);
    registry.add(Opcode::DYNAMIC_UPDATE_SLICE, Operands::Elements, dynamicUpdateSlice);
    registry.add(Opcode::SPACE_TO_DEPTH, Operands::Elements, spaceToDepth);
    registry.add(Opcode::DEPTH_TO_SPACE, Operands::Elements, depthToSpace);
    registry.add(Opcode::SPACE_TO_BATCH_ND, Operands::Elements, spaceToBatch);
    registry.add(Opcode::BATCH_TO_SPACE_ND, Operands::Elements, batchToSpace);
    registry.add(Opcode::MATRIX_DIAG, Operands::Elements, matrixDiag);
    registry.add(Opcode::MATRIX_SET_DIAG, Operands::Elements, matrixSetDiag);
}

} // namespace circlet::run

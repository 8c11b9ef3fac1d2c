
#include "core/builder/formula/images.h"
#include "core/builder/formula/indexing.h"
#include "core/lower/onnx/registry.h"

#include <algorithm>
#include <unordered_set>

namespace circlet::lower::onnx {
namespace {

/// Whether the tensor is computed from shapes and constants alone.
bool followsFromShapes(const Value& value) {
    const Model& model = value.builder().model();
    std::unordered_set<TensorId> seen;
    for (std::vector pending{value.id()}; !pending.empty();) {
        const TensorId id = pending.back();
        pending.pop_back();
        const OpId producer = model.producer(id);
        if (model.isInput(id)) {
            return false;
        }
        if (seen.insert(id).second && producer.valid() && model.opcode(producer) != Opcode::SHAPE) {
            std::ranges::copy(model.op(producer).inputs, std::back_inserter(pending));
        }
    }
    return true;
}

Results lowerShape(OnnxCall& call) {
    const Value x = call.input();
    return slice(shapeOf(x, TensorType::INT64), 0, call.integer("start", 0), call.integer("end", INT32_MAX));
}

Results lowerReshape(OnnxCall& call) {
    const Value x = call.input();
    const bool zeroCopies = !call.flag("allowzero");
    Sizes sizes = call.has(1) ? call.sizes(1) : sizesOf(call.integers("shape"));
    // A size that is data may be 0 or -1 in one run and not in the next.
    if (call.has(1) && !followsFromShapes(call.input(1))) {
        call.refuseComputed(1);
    }
    for (std::int64_t axis = 0; axis < std::ssize(sizes); ++axis) {
        sizes[axis] = zeroCopies && sizes[axis].is(0) ? sizeOf(x, axis) : sizes[axis];
    }
    return reshape(x, sizes);
}

Results lowerFlatten(OnnxCall& call) {
    const Value x = call.input();
    return flattenAt(x, call.integer("axis", 1));
}

Results lowerSqueeze(OnnxCall& call) {
    const Value x = call.input();
    const Axes axes = call.integers("axes", 1);
    if (axes.empty() && !isStatic(x.dims())) {
        fail("without axes, its result's rank depends on dynamic sizes");
    }
    return axes.empty() ? squeezeAll(x) : squeeze(x, axes);
}

Results lowerUnsqueeze(OnnxCall& call) {
    const Value x = call.input();
    return unsqueezeAll(x, call.integers("axes", 1));
}

Results lowerTranspose(OnnxCall& call) {
    const Value x = call.input();
    const Axes order = call.integers("perm");
    return order.empty() ? transposed(x) : permute(x, order);
}

Results lowerSplit(OnnxCall& call) {
    const Value x = call.input();
    const std::int64_t axis = call.integer("axis", 0);
    const auto count = static_cast<std::int64_t>(call.resultCount());
    call.ignore({"num_outputs"});
    const Sizes lengths = call.has(1) ? call.sizes(1) : sizesOf(call.integers("split"));
    return lengths.empty() ? splitEvenly(x, axis, count) : split(x, axis, lengths);
}

Results lowerSlice(OnnxCall& call) {
    Value x = call.input();
    const Sizes starts = call.has(1) ? call.sizes(1) : sizesOf(call.require("starts").integers);
    const Sizes ends = call.has(2) ? call.sizes(2) : sizesOf(call.require("ends").integers);
    const Axes axes = call.integers("axes", 3);
    const Shape steps = call.has(4) ? call.constantInput(4).toIntegers() : Shape(starts.size(), 1);
    std::vector<build::Range> fixed;
    for (std::size_t index = 0; index < starts.size(); ++index) {
        const std::int64_t axis = axes.empty() ? static_cast<std::int64_t>(index) : axes.at(index);
        if (starts[index].isFixed() && ends.at(index).isFixed()) {
            fixed.push_back({axis, starts[index].fixed(), ends[index].fixed(), steps.at(index)});
        } else {
            x = slice(x, axis, starts[index], ends.at(index), steps.at(index));
        }
    }
    return slice(x, fixed);
}

Results lowerTile(OnnxCall& call) {
    const Value x = call.input();
    const Sizes times = call.sizes(1);
    if (std::ssize(times) != x.rank()) {
        fail("it has {} repeats for {} dimensions", times.size(), x.rank());
    }
    return tile(x, times);
}

Results lowerPad(OnnxCall& call) {
    const Value x = call.operand();
    const Shape amounts = call.integers("pads", 1);
    const Axes axes = call.has(3) ? call.constantInput(3).toIntegers() : axesFrom(0, x.rank());
    if (amounts.size() != 2 * axes.size()) {
        fail("it has {} amounts for {} dimensions", amounts.size(), axes.size());
    }
    build::PadOptions options{
        .before = Shape(x.rank()),
        .after = Shape(x.rank()),
        .mode = static_cast<build::PadMode>(call.choice("mode", {"constant", "reflect", "edge", "wrap"}))};
    for (std::size_t index = 0; index < axes.size(); ++index) {
        options.before.at(x.axis(axes[index])) = amounts[index];
        options.after.at(x.axis(axes[index])) = amounts[axes.size() + index];
    }
    const bool isComputed =
        call.has(2) && !call.input(2).isConstant() && options.mode == build::PadMode::Constant;
    options.value = call.has(2) && call.input(2).isConstant() && call.input(2).staticCount() > 0
                        ? call.constantInput(2).real(0)
                        : call.real("value", 0);
    const auto padded = [&](const Value& inner) { return pad(inner, options); };
    if (isComputed) {
        return call.narrowed(where(equal(padded(broadcastTo(x.scalar(1), sizesOf(x))), 0),
                                   reshape(call.operand(2), {}), padded(x)));
    }
    return call.narrowed(padded(x));
}

Results lowerDepthToSpace(OnnxCall& call) {
    const Value x = call.input();
    const auto order = static_cast<build::BlockOrder>(call.choice("mode", {"DCR", "CRD"}));
    return depthToSpace(x, call.integer("blocksize"), order);
}

Results lowerSpaceToDepth(OnnxCall& call) {
    const Value channelsLast = moveAxes(call.input(), {1}, {3});
    return moveAxes(emit(Opcode::SPACE_TO_DEPTH, {channelsLast}, {{"block_size", call.integer("blocksize")}}),
                    {3}, {1});
}

} // namespace

void addShapes(Registry& registry) {
    registry.add("Shape", lowerShape);
    registry.add("Size", [](OnnxCall& call) {
        return product(sizesOf(call.input())).toValue(call.input(), TensorType::INT64);
    });
    registry.add("Reshape", lowerReshape);
    registry.add("Flatten", lowerFlatten);
    registry.add("Squeeze", lowerSqueeze);
    registry.add("Unsqueeze", lowerUnsqueeze);
    registry.add("Transpose", lowerTranspose);
    registry.add("Concat", [](OnnxCall& call) { return concat(call.inputs(), call.integer("axis")); });
    registry.add("Split", lowerSplit);
    registry.add("Slice", lowerSlice);
    registry.add("Expand", [](OnnxCall& call) { return expand(call.input(), call.sizes(1)); });
    registry.add("Tile", lowerTile);
    registry.add("Pad", lowerPad);
    registry.add("DepthToSpace", lowerDepthToSpace);
    registry.add("SpaceToDepth", lowerSpaceToDepth);
}

} // namespace circlet::lower::onnx

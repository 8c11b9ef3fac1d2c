#include "core/builder/formula/images.h"
#include "core/lower/torch/aten/formulas.h"

namespace circlet::lower::torch {
namespace {

/// The node's list, in the result's type.
Values promotedParts(AtenCall& call) {
    Values parts = call.tensors("tensors");
    for (Value& part : parts) {
        part = cast(part, call.resultType());
    }
    return parts;
}

/// `hstack` and `vstack`, which first give their parts at least `rank` dimensions.
Lower stackAtLeast(std::int64_t rank, std::int64_t axis) {
    return [=](AtenCall& call) {
        Values parts = promotedParts(call);
        for (Value& part : parts) {
            while (part.rank() < rank) {
                part = unsqueeze(part, 0);
            }
        }
        return concat(parts, !parts.empty() && parts.front().rank() == 1 ? 0 : axis);
    };
}

Lower tiling(const char* name) {
    return [name](AtenCall& call) {
        Value x = call.tensor();
        Sizes times = call.sizes(name);
        while (x.rank() < std::ssize(times)) {
            x = unsqueeze(x, 0);
        }
        times.insert(times.begin(), x.rank() - times.size(), 1);
        return tile(x, times);
    };
}

Results lowerRepeatInterleave(AtenCall& call) {
    const Value x = call.has("dim") ? call.tensor() : flatten(call.tensor());
    call.ignore({"output_size"});
    return repeatEach(x, call.integer("dim", 0), call.integer("repeats"));
}

Results lowerFlip(AtenCall& call) {
    Value x = call.tensor();

    for (const std::int64_t axis : call.integers("dims")) {
        x = reversed(x, axis);
    }
    return x;
}

Value rolled(const Value& x, std::int64_t axis, std::int64_t shift) {
    const std::int64_t size = x.staticDim(axis);
    const std::int64_t cut = size == 0 ? 0 : ((-shift % size) + size) % size;
    return concat({slice(x, axis, cut, openEnd), slice(x, axis, 0, cut)}, axis);
}

Results lowerRoll(AtenCall& call) {
    Value x = call.tensor();
    const Axes axes = call.integers("dims");
    if (axes.empty()) {
        return reshape(rolled(flatten(x), 0, call.integer("shifts")), sizesOf(x));
    }
    const std::vector<std::int64_t> shifts = call.perDimension("shifts", std::ssize(axes));
    for (std::size_t index = 0; index < axes.size(); ++index) {
        x = rolled(x, axes[index], shifts[index]);
    }
    return x;
}

std::int64_t positiveFactor(AtenCall& call, std::string_view name) {
    if (call.integer(name) < 1) {
        call.refuse(name, "is not positive");
    }
    return call.integer(name);
}

Results lowerPixelShuffle(AtenCall& call) {
    const Value x = call.tensor();
    const std::int64_t factor = positiveFactor(call, "upscale_factor");
    // ONE's importer takes a dynamic size for 0 in a DEPTH_TO_SPACE.
    if (x.rank() == 4 && isStatic(x.dims())) {
        return depthToSpace(x, factor, build::BlockOrder::ColumnRowDepth);
    }
    const std::int64_t channels = x.staticDim(-3) / (factor * factor);
    const Size height = sizeOf(x, -2);
    const Size width = sizeOf(x, -1);
    return rearranged(x, x.rank() - 3, {channels, factor, factor, height, width}, {0, 3, 1, 4, 2},
                      {channels, height * factor, width * factor});
}

Results lowerPixelUnshuffle(AtenCall& call) {
    const Value x = call.tensor();
    const std::int64_t factor = positiveFactor(call, "downscale_factor");
    const Size channels = sizeOf(x, -3);
    const std::int64_t height = x.staticDim(-2) / factor;
    const std::int64_t width = x.staticDim(-1) / factor;
    return rearranged(x, x.rank() - 3, {channels, height, factor, width, factor}, {0, 2, 4, 1, 3},
                      {channels * factor * factor, height, width});
}

Results lowerChannelShuffle(AtenCall& call) {
    const Value x = call.tensor();
    const std::int64_t groups = positiveFactor(call, "groups");
    return gather(x, 1, flatten(swapAxes(reshape(iota(x, x.staticDim(1)), {groups, -1}), 0, 1)));
}

Results lowerMeshgrid(AtenCall& call) {
    Values grids = call.tensors("tensors");
    const bool swapsFirstTwo = call.text("indexing", "ij") == "xy" && grids.size() > 1;
    const auto axisOf = [&](std::size_t index) { return swapsFirstTwo && index < 2 ? 1 - index : index; };
    Sizes sizes(grids.size());
    for (std::size_t index = 0; index < grids.size(); ++index) {
        sizes[axisOf(index)] = sizeOf(grids[index], 0);
    }
    for (std::size_t index = 0; index < grids.size(); ++index) {
        grids[index] = broadcastTo(
            alongAxis(grids[index], static_cast<std::int64_t>(axisOf(index)), std::ssize(grids)), sizes);
    }
    return grids;
}

Results lowerBroadcastTensors(AtenCall& call) {
    Values tensors = call.tensors("tensors");
    const Sizes sizes = commonSizes(tensors);
    for (Value& tensor : tensors) {
        tensor = broadcastTo(tensor, sizes);
    }
    return tensors;
}

} // namespace

void addJoining(Registry& registry) {
    registry.add("cat concat concatenate",
                 [](AtenCall& call) { return concat(promotedParts(call), call.integer("dim", 0)); });
    registry.add("stack", [](AtenCall& call) { return stack(promotedParts(call), call.integer("dim", 0)); });
    registry.add("hstack", stackAtLeast(1, 1));
    registry.add("vstack", stackAtLeast(2, 0));
    registry.add("repeat", tiling("repeats"));
    registry.add("tile", tiling("dims"));
    registry.add("repeat_interleave", lowerRepeatInterleave);
    registry.add("flip", lowerFlip);
    registry.add("roll", lowerRoll);
    registry.add("pixel_shuffle", lowerPixelShuffle);
    registry.add("pixel_unshuffle", lowerPixelUnshuffle);
    registry.add("channel_shuffle", lowerChannelShuffle);

    registry.add("meshgrid", lowerMeshgrid);
    registry.add("broadcast_tensors", lowerBroadcastTensors);
}

} // namespace circlet::lower::torch

#include "core/lower/torch/aten/formulas.h"

#include <algorithm>

namespace circlet::lower::torch {
namespace {

Results lowerGridSampler(AtenCall& call) {
    const std::int64_t interpolation = call.integer("interpolation_mode");
    const std::int64_t padding = call.integer("padding_mode");
    if (interpolation < 0 || interpolation > 2 || padding < 0 || padding > 2) {
        fail("it has a mode of sampling or padding that is not known");
    }
    return sampleGrid(call.operand("input"), call.operand("grid"),
                      {static_cast<Interpolation>(interpolation), static_cast<Outside>(padding),
                       call.flag("align_corners")});
}

/// The patches of the last two axes: [..., kernel rows * kernel columns, patches].
Value patchesOf(AtenCall& call, const Value& image) {
    const auto kernel = call.perDimension("kernel_size", 2);
    const auto dilation = call.perDimension("dilation", 2);
    const auto stride = call.perDimension("stride", 2);
    const Value rows = windowsOf(image, -2, kernel[0], stride[0], dilation[0]);
    const Value patches =
        moveAxes(windowsOf(rows, -1, kernel[1], stride[1], dilation[1]), {-4, -2}, {-2, -1});
    const std::int64_t first = image.axis(-2);
    return regroup(regroup(patches, first + 2, first + 4, {-1}), first, first + 2, {-1});
}

Results lowerImageToColumns(AtenCall& call) {
    const Value image = call.tensor();
    const std::int64_t channelAxis = image.axis(-3);
    Shape amounts(channelAxis + 1);
    std::ranges::copy(call.perDimension("padding", 2), std::back_inserter(amounts));
    const Value framed = pad(image, {amounts, amounts});
    return regroup(patchesOf(call, framed), channelAxis, channelAxis + 2, {-1});
}

Results lowerColumnsToImage(AtenCall& call) {
    const Value columns = call.operand();
    const auto size = call.perDimension("output_size", 2);
    const auto padding = call.perDimension("padding", 2);
    const Sizes framed{size[0] + 2 * padding[0], size[1] + 2 * padding[1]};
    const Value positions = flatten(patchesOf(call, reshape(iota(columns, product(framed)), framed)));
    const std::int64_t channelAxis = columns.axis(-2);
    const Value updates = regroup(columns, channelAxis, channelAxis + 2, {-1, positions.dim(0)});
    Sizes sizes = sizesOf(updates);
    sizes.back() = product(framed);
    const Value sums = scatterAlong(broadcastTo(columns.scalar(0), sizes), -1, positions, updates, true);
    const Value image = regroup(sums, channelAxis + 1, channelAxis + 2, framed);
    return slice(slice(image, -2, padding[0], padding[0] + size[0]), -1, padding[1], padding[1] + size[1]);
}

Results lowerMaskedScatter(AtenCall& call) {
    const Value x = call.tensor();
    const Value mask = broadcastTo(call.tensor("mask"), sizesOf(x));
    const Value taken = emit(Opcode::CUMSUM, {flatten(cast(mask, TensorType::INT32)), Size(0).toValue(x)});
    return where(mask, reshape(gather(flatten(call.tensor("source")), 0, maximum(taken - 1, 0)), sizesOf(x)),
                 x);
}

/// Sums and means of bags, as a product with the matrix that says which index lies in which bag.
Results lowerEmbeddingBag(AtenCall& call) {
    call.ignore({"scale_grad_by_freq", "sparse"});
    const std::int64_t mode = call.integer("mode", 0);
    if ((mode != 0 && mode != 1) || call.integer("padding_idx", -1) != -1) {
        call.refuse(mode != 0 && mode != 1 ? "mode" : "padding_idx");
    }
    const Value indices = call.tensor("indices");
    Value bounds = call.tensorAs("offsets", TensorType::INT32);
    if (!call.flag("include_last_offset")) {
        bounds = concat({bounds, bounds.indices({INT32_MAX})}, 0);
    }
    const Value before =
        cast(less(iota(indices, sizeOf(indices, 0)), unsqueeze(bounds, 1)), TensorType::FLOAT32);
    const Value members = slice(before, 0, 1, openEnd) - slice(before, 0, 0, -1);
    const Value weights =
        call.has("per_sample_weights") ? members * call.operand("per_sample_weights") : members;
    const Value sums = matmul(weights, gather(call.operand("weight"), 0, indices));
    return mode == 0 ? sums : sums / maximum(reduce(Opcode::SUM, members, {1}, true), 1);
}

} // namespace

void addSampling(Registry& registry) {
    registry.add("grid_sampler grid_sampler_2d", lowerGridSampler);
    registry.add("im2col", lowerImageToColumns);
    registry.add("col2im", lowerColumnsToImage);
    registry.add("masked_scatter", lowerMaskedScatter);
    registry.add("embedding_bag _embedding_bag _embedding_bag_forward_only", lowerEmbeddingBag);
}

} // namespace circlet::lower::torch

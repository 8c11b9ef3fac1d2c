#include "core/builder/formula/images.h"
#include "core/lower/torch/aten/formulas.h"

#include <algorithm>

namespace circlet::lower::torch {
namespace {

build::PoolOptions poolOptions(AtenCall& call) {
    const std::int64_t rank = spatialRankOf(call);
    build::PoolOptions options{.kernel = call.perDimension("kernel_size", rank),
                               .ceilMode = call.flag("ceil_mode")};
    options.window.strides =
        call.integers("stride").empty() ? options.kernel : call.perDimension("stride", rank);
    options.window.dilations = call.perDimension("dilation", rank, 1);
    options.window.padBefore = options.window.padAfter = call.perDimension("padding", rank, 0);
    return options;
}

Value pooled(const Value& input, bool average, const build::PoolOptions& options) {
    return withBatch(input, std::ssize(options.kernel) + 1,
                     [&](const Value& x) { return pool(x, average, options); });
}

Results lowerMaxPool(AtenCall& call) {
    const Value x = call.operand();
    const build::PoolOptions options = poolOptions(call);
    const auto places = [&](const Value& images) {
        return placesOfMaxima(images, pool(images, false, options), options);
    };
    return Values{pooled(x, false, options),
                  call.isResultUsed(1) ? withBatch(x, std::ssize(options.kernel) + 1, places) : Value()};
}

Results lowerUnpool(AtenCall& call) {
    // The size accounts for them.
    call.ignore({"stride", "padding"});
    return unpooled(call.operand(), call.tensor("indices"),
                    call.perDimension("output_size", spatialRankOf(call)));
}

Results lowerAveragePool(AtenCall& call) {
    const Value x = call.operand();
    build::PoolOptions options = poolOptions(call);
    options.countPadding = call.flag("count_include_pad", true);
    if (!call.has("divisor_override")) {
        return pooled(x, true, options);
    }
    // With every window made whole by zeros, the average times the window's size is its sum.
    const Shape& stated = call.result().dims;
    double windowSize = 1;
    for (std::size_t axis = 0; axis < options.kernel.size(); ++axis) {
        const std::int64_t fromEnd = static_cast<std::int64_t>(axis) - std::ssize(options.kernel);
        const std::int64_t reach =
            (stated.at(stated.size() + fromEnd) - 1) * options.window.strides[axis] + options.kernel[axis];
        options.window.padAfter[axis] =
            std::max<std::int64_t>(reach - options.window.padBefore[axis] - x.staticDim(fromEnd), 0);
        windowSize *= static_cast<double>(options.kernel[axis]);
    }
    options.ceilMode = false;
    options.countPadding = true;
    return pooled(x, true, options) * (windowSize / call.real("divisor_override"));
}

/// Windows of differing lengths are gathered to the longest, by repeating their last entry.
Value poolUnevenly(const Value& x, std::int64_t axis, std::int64_t count, bool average) {
    const std::int64_t size = x.staticDim(axis);
    const std::int64_t longest = size / count + 2;
    Axes sources;
    std::vector<double> weights;
    sources.reserve(tableSize(count * longest));
    for (std::int64_t window = 0; window < count; ++window) {
        const std::int64_t start = window * size / count;
        const std::int64_t end = ((window + 1) * size + count - 1) / count;
        for (std::int64_t entry = start; entry < start + longest; ++entry) {
            sources.push_back(std::min(entry, end - 1));
            weights.push_back(entry < end ? 1.0 / static_cast<double>(end - start) : 0);
        }
    }
    const Value windows = gather(x, axis, reshape(x.indices(sources), {count, longest}));
    if (!average) {
        return reduce(Opcode::REDUCE_MAX, windows, {axis + 1}, false);
    }
    Shape dims{count, longest};
    dims.resize(windows.rank() - axis, 1);
    return reduce(Opcode::SUM, windows * x.constant(Array::ofReals(x.type(), dims, weights)), {axis + 1},
                  false);
}

Value poolAdaptively(AtenCall& call, bool average) {
    Value x = call.operand();
    const Shape counts = call.perDimension("output_size", spatialRankOf(call));
    const Axes axes = axesFrom(x.axis(-std::ssize(counts)), x.rank());
    if (std::ranges::min(counts) < 1) {
        call.refuse("output_size");
    }
    if (std::ranges::max(counts) == 1) {
        return reduce(average ? Opcode::MEAN : Opcode::REDUCE_MAX, x, axes, true);
    }
    Shape kernel;
    for (std::size_t index = 0; index < counts.size(); ++index) {
        if (x.staticDim(axes.at(index)) % counts[index] != 0) {
            x = poolUnevenly(x, axes[index], counts[index], average);
        }
        kernel.push_back(x.dim(axes[index]) / counts[index]);
    }
    return std::ranges::max(kernel) == 1
               ? x
               : pooled(x, average, {.kernel = kernel, .window = {.strides = kernel}});
}

} // namespace

void addPooling(Registry& registry) {
    registry.add("max_pool1d max_pool2d max_pool3d max_pool1d_with_indices max_pool2d_with_indices "
                 "max_pool3d_with_indices",
                 lowerMaxPool);
    registry.add("max_unpool2d max_unpool3d", lowerUnpool);
    registry.add("avg_pool1d avg_pool2d avg_pool3d", lowerAveragePool);
    registry.add("adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d _adaptive_avg_pool2d "
                 "_adaptive_avg_pool3d",
                 [](AtenCall& call) { return poolAdaptively(call, true); });
    registry.add("adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d",
                 [](AtenCall& call) { return poolAdaptively(call, false); });
}

} // namespace circlet::lower::torch

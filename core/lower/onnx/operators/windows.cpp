#include "core/lower/onnx/operators/windows.h"

#include "core/builder/formula/functions.h"
#include "core/builder/formula/images.h"
#include "core/builder/formula/indexing.h"
#include "core/builder/formula/layers.h"
#include "core/lower/onnx/registry.h"
#include "core/lower/onnx/scope.h"

#include <algorithm>

namespace circlet::lower::onnx {
namespace {

enum class AutoPad : std::uint8_t { NotSet, Valid, SameUpper, SameLower };

AutoPad autoPadOf(OnnxCall& call) {
    return static_cast<AutoPad>(call.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}));
}

Shape listOf(OnnxCall& call, std::string_view name, std::size_t count, std::int64_t fallback) {
    const Shape list = call.integers(name);
    if (!list.empty() && (list.size() != count || std::ranges::min(list) < fallback)) {
        call.refuse(name, "does not fit the input");
    }
    return list.empty() ? Shape(count, fallback) : list;
}

/// With the padding that `pads` lists.
build::Window listedWindow(OnnxCall& call, std::size_t rank) {
    const Shape pads = listOf(call, "pads", 2 * rank, 0);
    const auto middle = pads.begin() + static_cast<std::ptrdiff_t>(rank);
    return {listOf(call, "strides", rank, 1),
            listOf(call, "dilations", rank, 1),
            {pads.begin(), middle},
            {middle, pads.end()}};
}

/// An odd amount has its larger half at the end for SAME_UPPER, and otherwise at the start.
void sharePadding(build::Window& window, std::size_t axis, std::int64_t total, AutoPad mode) {
    window.padBefore[axis] = total < 0 ? 0 : mode == AutoPad::SameUpper ? total / 2 : total - total / 2;
    window.padAfter[axis] = total - window.padBefore[axis];
}

build::Window slidingWindow(OnnxCall& call, const Value& x, const Shape& kernel) {
    build::Window window = listedWindow(call, kernel.size());
    const AutoPad mode = autoPadOf(call);
    for (std::size_t axis = 0; axis < kernel.size() && mode >= AutoPad::SameUpper; ++axis) {
        const std::int64_t stride = window.strides[axis];
        const std::int64_t lastStep =
            stride == 1 ? 1 : (x.staticDim(static_cast<std::int64_t>(axis) + 2) - 1) % stride + 1;
        sharePadding(window, axis,
                     std::max<std::int64_t>((kernel[axis] - 1) * window.dilations[axis] + 1 - lastStep, 0),
                     mode);
    }
    return window;
}

Shape kernelOf(OnnxCall& call, const Value& weights) {
    const Shape dims = weights.dims();
    call.ignore({"kernel_shape"});
    if (dims.size() < 3 || !isStatic(dims)) {
        fail("its weights have the shape {}", formatShape(dims));
    }
    return {dims.begin() + 2, dims.end()};
}

Results lowerConvTranspose(OnnxCall& call) {
    const Value x = call.input();
    const Shape kernel = kernelOf(call, call.input(1));
    build::TransposedConvOptions options{listedWindow(call, kernel.size()),
                                         listOf(call, "output_padding", kernel.size(), 0),
                                         call.integer("group", 1)};
    const AutoPad mode = autoPadOf(call);
    const Shape wanted = call.integers("output_shape");
    for (std::size_t axis = 0; axis < kernel.size() && (!wanted.empty() || mode >= AutoPad::SameUpper);
         ++axis) {
        const std::int64_t size = x.staticDim(static_cast<std::int64_t>(axis) + 2);
        const std::int64_t stride = options.window.strides[axis];
        const std::int64_t full = stride * (size - 1) + options.outputPadding[axis] +
                                  (kernel[axis] - 1) * options.window.dilations[axis] + 1;
        sharePadding(
            options.window, axis,
            full - (wanted.empty() ? size * stride : wanted.at(wanted.size() - kernel.size() + axis)), mode);
    }
    return convTransposed(x, call.input(1), call.optionalInput(2), options);
}

build::PoolOptions poolingOf(OnnxCall& call) {
    const Shape kernel = call.integers("kernel_shape");
    return {kernel, slidingWindow(call, call.input(), kernel), call.flag("ceil_mode")};
}

/// Where each image of this many elements starts, counted over the whole of `x`.
Value imageStarts(const Value& x, std::int64_t elements) {
    Sizes sizes{sizeOf(x, 0), sizeOf(x, 1)};
    const Value starts = iota(x, product(sizes)) * static_cast<double>(elements);
    sizes.resize(x.rank(), 1);
    return reshape(starts, sizes);
}

Results lowerMaxPool(OnnxCall& call) {
    const bool byColumn = call.flag("storage_order");
    const Value x = cast(call.input(), TensorType::FLOAT32);
    const Value maxima = pool(x, false, poolingOf(call));
    if (!call.isResultUsed(1)) {
        return call.narrowed(maxima);
    }
    Value places = placesOfMaxima(x, maxima, poolingOf(call));
    const Shape dims = x.dims();
    const std::int64_t elements = product(sizesOf(Shape(dims.begin() + 2, dims.end()))).fixed();
    if (byColumn) {
        const Value inOrder = reshape(iota(x, elements), sizesOf(Shape(dims.rbegin(), dims.rend() - 2)));
        places = gather(flatten(transposed(inOrder)), 0, places);
    }
    return Values{call.narrowed(maxima), cast(places + imageStarts(x, elements), TensorType::INT64)};
}

Results lowerMaxUnpool(OnnxCall& call) {
    const Value x = call.input();
    const Shape kernel = call.integers("kernel_shape");
    const build::Window window = listedWindow(call, kernel.size());
    Shape sizes;
    for (const std::int64_t i : axesFrom(0, std::ssize(kernel))) {
        sizes.push_back((x.staticDim(i + 2) - 1) * window.strides[i] + kernel[i] - window.padBefore[i] -
                        window.padAfter[i]);
    }
    build::PadOptions margin{Shape(x.rank()), Shape(x.rank())};
    for (const std::int64_t i : axesFrom(0, call.has(2) ? std::ssize(sizes) : 0)) {
        const std::int64_t wanted = call.sizes(2).at(i + 2).fixed();
        // PyTorch, like ONNX Runtime, counts places in the larger image. ONNX's text adds a margin
        // afterwards.
        if (call.scope().producer() == "pytorch") {
            sizes[i] = wanted;
        } else if (wanted != sizes[i]) {
            margin.after.at(i + 2) = wanted - sizes[i];
            call.scope().session().note(
                "A MaxUnpool has a larger output than its windows give. It follows ONNX's "
                "specification there; ONNX Runtime gives other values.");
        }
    }
    const Value places =
        cast(call.input(1), TensorType::INT32) - imageStarts(x, product(sizesOf(sizes)).fixed());
    return pad(unpooled(x, places, sizes), margin);
}

Results lowerLpPool(OnnxCall& call) {
    if (call.flag("ceil_mode")) {
        call.refuse("ceil_mode");
    }
    const double order = call.real("p", 2);
    const auto windowSize = static_cast<double>(product(sizesOf(call.integers("kernel_shape"))).fixed());
    return power(averaged(call, power(abs(call.input()), order), true) * windowSize, 1 / order);
}

Value overWholeImage(Opcode opcode, const Value& x) {
    return reduce(opcode, x, axesFrom(2, x.rank()), true);
}

Results lowerGlobalLpPool(OnnxCall& call) {
    const double order = call.real("p", 2);
    return power(overWholeImage(Opcode::SUM, power(abs(call.input()), order)), 1 / order);
}

} // namespace

Value averaged(OnnxCall& call, const Value& x, bool countPadding) {
    build::PoolOptions options = poolingOf(call);
    options.countPadding = countPadding;
    return pool(x, true, options);
}

Value convolve(OnnxCall& call, const Value& x, const Value& weights, const Value& bias) {
    const build::Window window = slidingWindow(call, x, kernelOf(call, weights));
    const std::int64_t channels = weights.dim(1) * call.integer("group", 1);
    if (x.dim(1) != dynamicDim && x.dim(1) != channels) {
        call.refuse("group", "does not fit the channels of input and weights");
    }
    Shape dims = x.dims();
    dims.at(1) = channels;
    adoptStaticSizes(x, dims);
    return convolution(x, weights, bias, window);
}

void addWindows(Registry& registry) {
    registry.add("Conv", [](OnnxCall& call) {
        return convolve(call, call.input(), call.input(1), call.optionalInput(2));
    });
    registry.add("ConvTranspose", lowerConvTranspose);
    registry.add("MaxPool", lowerMaxPool);
    registry.add("MaxUnpool", lowerMaxUnpool);
    registry.add("AveragePool",
                 [](OnnxCall& call) { return averaged(call, call.input(), call.flag("count_include_pad")); });
    registry.add("LpPool", lowerLpPool);
    registry.add("GlobalAveragePool",
                 [](OnnxCall& call) { return overWholeImage(Opcode::MEAN, call.input()); });
    registry.add("GlobalMaxPool",
                 [](OnnxCall& call) { return overWholeImage(Opcode::REDUCE_MAX, call.input()); });
    registry.add("GlobalLpPool", lowerGlobalLpPool);
}

} // namespace circlet::lower::onnx

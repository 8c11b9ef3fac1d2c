// The convolutions of images.h. All work is done with the channels last.
#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/builder/formula/indexing.h"
#include "core/builder/formula/windows.h"

namespace circlet::formula {
namespace {

std::int64_t spatialRankOf(const Value& x, const Value& weights, int limit) {
    if (x.rank() < 3 || x.rank() > limit + 2 || weights.rank() != x.rank() || !isStatic(weights.dims())) {
        fail("this convolution takes an input of rank 3 to {} and static weights of the same rank, not {} "
             "and {}",
             limit + 2, formatShape(x.dims()), formatShape(weights.dims()));
    }
    return x.rank() - 2;
}

/// Some of ONE's kernels cannot do without a bias.
Value biasOrZeros(const Value& bias, const Value& x, std::int64_t channels) {
    return bias ? bias : x.with(x.builder().constant(Array(x.type(), {channels}), "bias"));
}

/// Runs `convolve(input, weights, bias)` on each group and joins the results. Weights have their groups
/// first.
template <class Convolve>
Value inGroups(std::int64_t groups, const Value& x, const Value& weights, const Value& bias,
               Convolve&& convolve) {
    if (groups == 1) {
        return convolve(x, weights, bias);
    }
    const auto pieces = [&](const Value& whole) {
        const auto values = whole.plainValues();
        if (!values) {
            return splitEvenly(whole, 0, groups);
        }
        Shape shape = values->shape();
        shape[0] /= groups;
        Values parts;
        for (std::int64_t group = 0; group < groups; ++group) {
            parts.push_back(
                whole.derived(values->strided(shape, stridesOf(shape), values->size() / groups * group)));
        }
        return parts;
    };
    const Values inputs = splitEvenly(x, -1, groups);
    const Values filters = pieces(weights);
    const Values biases = bias ? pieces(bias) : Values(groups);
    Values results;
    for (std::int64_t group = 0; group < groups; ++group) {
        results.push_back(convolve(inputs[group], filters[group], biases[group]));
    }
    return concat(results, -1);
}

std::vector<NamedValue> windowOptions(Padding padding, const Window& window) {
    const std::size_t w = window.strides.size() - 1;
    std::vector<NamedValue> options{{"padding", padding},
                                    {"stride_w", window.strides[w]},
                                    {"stride_h", window.strides[w - 1]},
                                    {"dilation_w_factor", window.dilations[w]},
                                    {"dilation_h_factor", window.dilations[w - 1]}};
    if (w == 2) {
        options.insert(options.end(),
                       {{"stride_d", window.strides[0]}, {"dilation_d_factor", window.dilations[0]}});
    }
    return options;
}

/// NHWC with OHWI weights, or NDHWC with ODHWI.
Value convolveLast(const Value& x, const Value& weights, const Value& bias, const Window& window) {
    const Shape filter = weights.dims();
    const std::int64_t channels = x.staticDim(-1);
    const std::int64_t groups =
        filter.back() > 0 && channels % filter.back() == 0 ? channels / filter.back() : 0;
    if (groups == 0 || filter[0] % groups != 0 || (bias && bias.dims() != Shape{filter[0]})) {
        fail("{} filters of {} channels each{} do not fit an input of {} channels", filter[0], filter.back(),
             bias ? " and a bias of shape " + formatShape(bias.dims()) : "", channels);
    }
    const bool same = padsLikeSame(x.dims(), Shape(filter.begin() + 1, filter.end() - 1), window);
    const Value padded = same ? x : padSpatially(x, window);
    std::vector<NamedValue> options = windowOptions(same ? Padding::SAME : Padding::VALID, window);
    const bool volume = x.rank() == 5;
    if (groups > 1 && groups == channels && !volume) {
        options.push_back({"depth_multiplier", filter[0] / channels});
        return emit(Opcode::DEPTHWISE_CONV_2D,
                    {padded, permute(weights, {3, 1, 2, 0}), biasOrZeros(bias, x, filter[0])}, options);
    }
    return inGroups(groups, padded, weights, bias,
                    [&](const Value& input, const Value& part, const Value& offset) {
                        const Value sure = biasOrZeros(offset, input, filter[0] / groups);
                        return emit(volume ? Opcode::CONV_3D : Opcode::CONV_2D,
                                    {input, volume ? moveAxis(part, 0, -1) : part, sure}, options);
                    });
}

/// Puts `dilation - 1` zeros between the elements along an axis.
Value spread(const Value& weights, int axis, std::int64_t dilation) {
    if (dilation == 1) {
        return weights;
    }
    Shape dims = weights.dims();
    const PadOptions zeros{.before = Shape(dims.size() + 1, 0), .after = [&] {
                               Shape after(dims.size() + 1, 0);
                               after[axis + 1] = dilation - 1;
                               return after;
                           }()};
    dims[axis] = weights.staticDim(axis) * dilation;
    const Value interleaved = reshape(pad(unsqueeze(weights, axis + 1), zeros), sizesOf(dims));
    return slice(interleaved, {{.axis = axis, .end = 1 - dilation}});
}

/// NHWC with OHWI weights. The window's padding is cut from the full result.
Value deconvolveLast(const Value& x, Value weights, const Value& bias, Window window) {
    weights = spread(spread(weights, 1, window.dilations[0]), 2, window.dilations[1]);
    const Shape filter = weights.dims();
    Sizes full{sizeOf(x, 0), 0, 0, filter[0]};
    Sizes stretched = full;
    // Whether the padding is SAME's does not depend on the size, so any will do for a dynamic one.
    Shape example{1, 0, 0, 1};
    bool same = true;
    for (int axis = 1; axis <= 2; ++axis) {
        const std::int64_t stride = window.strides[axis - 1];
        stretched[axis] = sizeOf(x, axis) * stride;
        full[axis] = stretched[axis] + (filter[axis] - stride);
        example[axis] = stretched[axis].isFixed() ? stretched[axis].fixed() : stride;
        same = same && filter[axis] - stride == window.padBefore[axis - 1] + window.padAfter[axis - 1];
    }
    const bool extends =
        std::min({window.padBefore[0], window.padBefore[1], window.padAfter[0], window.padAfter[1]}) < 0;
    window.dilations = {1, 1};
    same = same && !extends && padsLikeSame(example, {filter[1], filter[2]}, window);
    // Rows that are added afterwards need the bias too.
    const Value fused = biasOrZeros(extends ? Value() : bias, x, filter[0]);
    const Value result =
        emit(Opcode::TRANSPOSE_CONV, {vectorOf(x, same ? stretched : full), weights, x, fused},
             {{"padding", same ? Padding::SAME : Padding::VALID},
              {"stride_h", window.strides[0]},
              {"stride_w", window.strides[1]}});
    if (same) {
        return result;
    }
    const Value fitted = padSpatially(result, {.padBefore = {-window.padBefore[0], -window.padBefore[1]},
                                               .padAfter = {-window.padAfter[0], -window.padAfter[1]}});
    return extends && bias ? fitted + bias : fitted;
}

/// Removes the list's entry for the depth, and gives it.
std::int64_t takeDepth(Shape& list, std::int64_t fallback) {
    const std::int64_t first = list.empty() ? fallback : list.front();
    list.erase(list.begin(), list.begin() + (list.empty() ? 0 : 1));
    return first;
}

/// Applies a layer for NCHW to `slabs`, which are [N, C, depths, kernel's depth, H, W]. Each depth becomes an
/// item of the batch, and the kernel's depth joins the channels.
template <class Layer>
Value slabBySlab(const Value& slabs, Layer&& layer) {
    const Value planes = layer(regroup(regroup(moveAxes(slabs, {2}, {1}), 2, 4, {-1}), 0, 2, {-1}));
    return moveAxes(regroup(planes, 0, 1, {sizeOf(slabs, 0), slabs.dim(2)}), {1}, {2});
}

/// NCDHW. Along the depth it is a plain convolution, with a mirrored kernel, of the input spread with zeros.
Value deconvolveVolume(const Value& x, const Value& weights, const Value& bias,
                       build::TransposedConvOptions options) {
    Window& window = options.window;
    const std::int64_t dilation = takeDepth(window.dilations, 1);
    const std::int64_t reach = (weights.staticDim(2) - 1) * dilation;
    const std::int64_t after = reach - takeDepth(window.padAfter, 0) + takeDepth(options.outputPadding, 0);
    x.staticDim(2);
    const Value framed = pad(spread(x, 2, takeDepth(window.strides, 1)),
                             {{0, 0, reach - takeDepth(window.padBefore, 0), 0, 0}, {0, 0, after, 0, 0}});
    const Value filter = regroup(moveAxis(reversed(weights, 2), 2, 1), 0, 2, {-1});
    return slabBySlab(windowsOf(framed, 2, weights.dim(2), 1, dilation),
                      [&](const Value& images) { return convTransposed(images, filter, bias, options); });
}

} // namespace

Value conv(const Value& x, const Value& weights, const Value& bias, const Window& window) {
    const std::int64_t spatialRank = spatialRankOf(x, weights, 3);
    const Window full = completed(window, spatialRank);
    const Value image = toChannelsLast(x, window.layout);
    const Value filter = toChannelsLast(weights, window.layout);
    if (spatialRank > 1) {
        return fromChannelsLast(convolveLast(image, filter, bias, full), window.layout);
    }
    const Value rowImage = unsqueeze(image, 1);
    const Value row = convolveLast(rowImage, unsqueeze(filter, 1), bias, withUnitHeight(full));
    return fromChannelsLast(squeeze(row, {1}), window.layout);
}

Value convTransposed(const Value& x, Value weights, const Value& bias,
                     const build::TransposedConvOptions& options) {
    const std::int64_t spatialRank =
        spatialRankOf(x, weights, options.window.layout == Layout::ChannelsFirst ? 3 : 2);
    if (spatialRank == 3) {
        return deconvolveVolume(x, weights, bias,
                                {completed(options.window, 3), options.outputPadding, options.groups});
    }
    Window window = completed(options.window, spatialRank);
    const Shape extra = completed({.padAfter = options.outputPadding}, spatialRank).padAfter;
    for (int i = 0; i < spatialRank; ++i) {
        window.padAfter[i] -= extra[i];
    }
    Value image = toChannelsLast(x, window.layout);
    const std::int64_t channels = image.staticDim(spatialRank + 1);
    if (options.groups < 1 || channels % options.groups != 0 || weights.dims()[0] % options.groups != 0 ||
        (bias && bias.rank() != 1)) {
        fail("{} channels and weights {} cannot be divided into {}", channels, formatShape(weights.dims()),
             counted(options.groups, "group"));
    }
    if (spatialRank == 1) {
        image = unsqueeze(image, 1);
        weights = unsqueeze(weights, window.layout == Layout::ChannelsFirst ? 2 : 1);
        window = withUnitHeight(window);
    }
    const Value result = inGroups(
        options.groups, image, weights, bias,
        [&](const Value& input, const Value& part, const Value& offset) {
            return deconvolveLast(
                input, window.layout == Layout::ChannelsFirst ? moveAxis(part, 0, -1) : part, offset, window);
        });
    return fromChannelsLast(spatialRank == 1 ? squeeze(result, {1}) : result, window.layout);
}

Value convolution(const Value& x, const Value& weights, const Value& bias, Window window) {
    constexpr std::int64_t volumeRank = 5;
    if (x.rank() != volumeRank || window.layout != Layout::ChannelsFirst || x.dim(2) == dynamicDim) {
        return conv(x, weights, bias, window);
    }
    const PadOptions padding{{0, 0, takeDepth(window.padBefore, 0), 0, 0},
                             {0, 0, takeDepth(window.padAfter, 0), 0, 0}};
    const Value slabs = windowsOf(pad(x, padding), 2, weights.staticDim(2), takeDepth(window.strides, 1),
                                  takeDepth(window.dilations, 1));
    return slabBySlab(slabs, [&](const Value& images) {
        return convolution(images, regroup(weights, 1, 3, {-1}), bias, window);
    });
}

} // namespace circlet::formula

// The convolutions of layers.h. All work is done with the channels last.
#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/builder/composite.h"
#include "core/builder/elementwise.h"
#include "core/builder/windows.h"

namespace circlet::build {
namespace {

int spatialRankOf(const Builder& b, TensorId x, TensorId weights, int limit) {
    if (b.rank(x) < 3 || b.rank(x) > limit + 2 || b.rank(weights) != b.rank(x) ||
        !isStatic(b.dims(weights))) {
        fail("this convolution takes an input of rank 3 to {} and static weights of the same rank, not {} "
             "and {}",
             limit + 2, formatShape(b.dims(x)), formatShape(b.dims(weights)));
    }
    return b.rank(x) - 2;
}

/// Some of ONE's kernels cannot do without a bias.
TensorId biasOrZeros(Builder& b, TensorId bias, TensorId x, std::int64_t channels) {
    return bias.isNone() ? b.constant(Array(b.type(x), {channels}), "bias") : bias;
}

/// Runs `convolve(input, weights, bias)` on each group and joins the results. Weights have their groups
/// first.
template <class Convolve>
TensorId inGroups(Builder& b, std::int64_t groups, TensorId x, TensorId weights, TensorId bias,
                  Convolve&& convolve) {
    if (groups == 1) {
        return convolve(x, weights, bias);
    }
    const auto pieces = [&](TensorId whole) {
        const auto values = constantOf(b, whole);
        if (!values) {
            return splitEvenly(b, whole, 0, groups);
        }
        Shape shape = values->shape();
        shape[0] /= groups;
        std::vector<TensorId> parts;
        for (std::int64_t group = 0; group < groups; ++group) {
            parts.push_back(derivedConstant(
                b, whole, values->strided(shape, stridesOf(shape), values->size() / groups * group)));
        }
        return parts;
    };
    const std::vector<TensorId> inputs = splitEvenly(b, x, -1, groups);
    const std::vector<TensorId> filters = pieces(weights);
    const std::vector<TensorId> biases = bias.isNone() ? std::vector<TensorId>(groups) : pieces(bias);
    std::vector<TensorId> results;
    for (std::int64_t group = 0; group < groups; ++group) {
        results.push_back(convolve(inputs[group], filters[group], biases[group]));
    }
    return concat(b, results, -1);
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
TensorId convolveLast(Builder& b, TensorId x, TensorId weights, TensorId bias, const Window& window) {
    const Shape filter = b.dims(weights);
    const std::int64_t channels = staticSize(b, x, b.rank(x) - 1, "a convolution");
    const std::int64_t groups =
        filter.back() > 0 && channels % filter.back() == 0 ? channels / filter.back() : 0;
    if (groups == 0 || filter[0] % groups != 0 || (!bias.isNone() && b.dims(bias) != Shape{filter[0]})) {
        fail("{} filters of {} channels each{} do not fit an input of {} channels", filter[0], filter.back(),
             bias.isNone() ? "" : " and a bias of shape " + formatShape(b.dims(bias)), channels);
    }
    const bool same = padsLikeSame(b.dims(x), Shape(filter.begin() + 1, filter.end() - 1), window);
    const TensorId padded = same ? x : padSpatially(b, x, window);
    std::vector<NamedValue> options = windowOptions(same ? Padding::SAME : Padding::VALID, window);
    const bool volume = b.rank(x) == 5;
    if (groups > 1 && groups == channels && !volume) {
        options.push_back({"depth_multiplier", filter[0] / channels});
        return b.add(Opcode::DEPTHWISE_CONV_2D,
                     {padded, transpose(b, weights, {3, 1, 2, 0}), biasOrZeros(b, bias, x, filter[0])},
                     options);
    }
    return inGroups(b, groups, padded, weights, bias, [&](TensorId input, TensorId part, TensorId offset) {
        const TensorId sure = biasOrZeros(b, offset, input, filter[0] / groups);
        return b.add(volume ? Opcode::CONV_3D : Opcode::CONV_2D,
                     {input, volume ? moveAxis(b, part, 0, -1) : part, sure}, options);
    });
}

/// Puts `dilation - 1` zeros between the elements along an axis.
TensorId spread(Builder& b, TensorId weights, int axis, std::int64_t dilation) {
    if (dilation == 1) {
        return weights;
    }
    Shape dims = b.dims(weights);
    const PadOptions zeros{.before = Shape(dims.size() + 1, 0), .after = [&] {
                               Shape after(dims.size() + 1, 0);
                               after[axis + 1] = dilation - 1;
                               return after;
                           }()};
    dims[axis] *= dilation;
    const TensorId interleaved = reshape(b, pad(b, unsqueeze(b, weights, {axis + 1}), zeros), dims);
    return slice(b, interleaved, {{.axis = axis, .end = 1 - dilation}});
}

/// NHWC with OHWI weights. The window's padding is cut from the full result.
TensorId deconvolveLast(Builder& b, TensorId x, TensorId weights, TensorId bias, Window window) {
    weights = spread(b, spread(b, weights, 1, window.dilations[0]), 2, window.dilations[1]);
    const Shape filter = b.dims(weights);
    Sizes full{sizesOf(b, x)[0], 0, 0, filter[0]};
    Shape cropped{1, 0, 0, 1};
    bool same = true;
    for (int axis = 1; axis <= 2; ++axis) {
        const std::int64_t size = staticSize(b, x, axis, "a transposed convolution");
        full[axis] = (size - 1) * window.strides[axis - 1] + filter[axis];
        cropped[axis] = full[axis].value - window.padBefore[axis - 1] - window.padAfter[axis - 1];
        same = same && cropped[axis] == size * window.strides[axis - 1];
    }
    const bool extends =
        std::min({window.padBefore[0], window.padBefore[1], window.padAfter[0], window.padAfter[1]}) < 0;
    window.dilations = {1, 1};
    same = same && !extends && padsLikeSame(cropped, {filter[1], filter[2]}, window);
    if (same) {
        full = {full[0], cropped[1], cropped[2], filter[0]};
    }
    // Rows that are added afterwards need the bias too.
    const TensorId fused = biasOrZeros(b, extends ? TensorId() : bias, x, filter[0]);
    const TensorId result = b.add(Opcode::TRANSPOSE_CONV, {sizesTensor(b, full), weights, x, fused},
                                  {{"padding", same ? Padding::SAME : Padding::VALID},
                                   {"stride_h", window.strides[0]},
                                   {"stride_w", window.strides[1]}});
    if (same) {
        return result;
    }
    const TensorId fitted = padSpatially(b, result,
                                         {.padBefore = {-window.padBefore[0], -window.padBefore[1]},
                                          .padAfter = {-window.padAfter[0], -window.padAfter[1]}});
    return extends && !bias.isNone() ? add(b, fitted, bias) : fitted;
}

} // namespace

TensorId conv(Builder& b, TensorId x, TensorId weights, TensorId bias, const Window& window,
              TensorId output) {
    const Delivery deliver(b, output);
    const int spatialRank = spatialRankOf(b, x, weights, 3);
    const Window full = completed(window, spatialRank);
    const TensorId image = toChannelsLast(b, x, window.layout);
    const TensorId filter = toChannelsLast(b, weights, window.layout);
    if (spatialRank > 1) {
        return deliver(fromChannelsLast(b, convolveLast(b, image, filter, bias, full), window.layout));
    }
    const TensorId rowImage = unsqueeze(b, image, {1});
    const TensorId row = convolveLast(b, rowImage, unsqueeze(b, filter, {1}), bias, withUnitHeight(full));
    return deliver(fromChannelsLast(b, squeeze(b, row, {1}), window.layout));
}

TensorId convTransposed(Builder& b, TensorId x, TensorId weights, TensorId bias,
                        const TransposedConvOptions& options, TensorId output) {
    const Delivery deliver(b, output);
    const int spatialRank = spatialRankOf(b, x, weights, 2);
    Window window = completed(options.window, spatialRank);
    const Shape extra = completed({.padAfter = options.outputPadding}, spatialRank).padAfter;
    for (int i = 0; i < spatialRank; ++i) {
        window.padAfter[i] -= extra[i];
    }
    TensorId image = toChannelsLast(b, x, window.layout);
    const std::int64_t channels = staticSize(b, image, spatialRank + 1, "a transposed convolution");
    if (options.groups < 1 || channels % options.groups != 0 || b.dims(weights)[0] % options.groups != 0 ||
        (!bias.isNone() && b.rank(bias) != 1)) {
        fail("{} channels and weights {} cannot be divided into {}", channels, formatShape(b.dims(weights)),
             counted(options.groups, "group"));
    }
    if (spatialRank == 1) {
        image = unsqueeze(b, image, {1});
        weights = unsqueeze(b, weights, {window.layout == Layout::ChannelsFirst ? 2 : 1});
        window = withUnitHeight(window);
    }
    const TensorId result = inGroups(
        b, options.groups, image, weights, bias, [&](TensorId input, TensorId part, TensorId offset) {
            return deconvolveLast(b, input,
                                  window.layout == Layout::ChannelsFirst ? moveAxis(b, part, 0, -1) : part,
                                  offset, window);
        });
    return deliver(fromChannelsLast(b, spatialRank == 1 ? squeeze(b, result, {1}) : result, window.layout));
}

} // namespace circlet::build

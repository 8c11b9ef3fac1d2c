#include "core/builder/formula/images.h"
#include "core/lower/session.h"
#include "core/lower/torch/aten/formulas.h"
#include "core/lower/torch/scope.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace circlet::lower::torch {
namespace {

using build::ResizeOptions;

/// The scale that the node gives for a spatial dimension, or 0.
double givenScale(AtenCall& call, std::int64_t dimension) {
    if (const Argument* factors = call.find("scale_factors")) {
        if (dimension >= std::ssize(factors->items) || !factors->items[dimension].isNumber()) {
            call.refuse("scale_factors");
        }
        return factors->items[dimension].number();
    }
    const std::int64_t rank = spatialRankOf(call);
    const std::array names = {"scales_d", "scales_h", "scales_w"};
    return call.real(rank == 1 ? "scales" : names.at(3 - rank + dimension), 0);
}

/// The axes whose sizes change, with their new sizes and their scales.
ResizeOptions changingAxes(AtenCall& call, const Value& x) {
    const std::int64_t rank = spatialRankOf(call);
    const Shape& stated = call.result().dims;
    if (x.rank() != rank + 2 || std::ssize(stated) != rank + 2) {
        fail("its input and its result must have rank {}", rank + 2);
    }
    call.ignore({"output_size"});
    ResizeOptions options;
    for (const std::int64_t axis : axesFrom(2, x.rank())) {
        const double scale = givenScale(call, axis - 2);
        if (x.dim(axis) == 0) {
            fail("it needs a size that is not 0 in dimension {}", axis);
        }
        if (stated[axis] != x.dim(axis)) {
            options.axes.push_back(axis);
            options.sizes.push_back(stated[axis]);
            options.scales.push_back(
                scale > 0 ? scale : static_cast<double>(stated[axis]) / static_cast<double>(x.dim(axis)));
        }
    }
    return options;
}

bool hasDynamicSides(AtenCall& call, const Value& x) {
    const auto isDynamic = [](const Shape& dims) {
        return dims.size() > 2 && !isStatic(Shape(dims.begin() + 2, dims.end()));
    };
    return isDynamic(x.dims()) || isDynamic(call.result().dims);
}

/// Calls `along(x, axis, newSize, scale)` for each spatial axis in turn. The scale is 0 if the node gives
/// none.
template <class Along>
Value resizeEachSide(AtenCall& call, Value x, const Along& along) {
    // PyTorch multiplies in double precision, and a fraction of this many parts keeps integers exact.
    constexpr std::int64_t parts = 256;
    for (const std::int64_t axis : axesFrom(2, x.rank())) {
        const double scale = givenScale(call, axis - 2);
        const double numerator = scale * parts;
        if (!call.has("output_size") && !(numerator == std::floor(numerator) && numerator <= parts * parts)) {
            fail("its scale {} needs a static size in dimension {}; convert --input fixes it",
                 formatNumber(scale), axis);
        }
        const auto whole = static_cast<std::int64_t>(call.has("output_size") ? 0 : numerator);
        const std::int64_t common = std::gcd(whole, parts);
        x = along(x, axis,
                  call.has("output_size") ? call.sizes("output_size").at(axis - 2)
                                          : quotient(sizeOf(x, axis) * (whole / common), parts / common),
                  scale);
    }
    return x;
}

Value resized(const Value& x, const ResizeOptions& options) {
    return options.axes.empty() ? x : resize(x, options);
}

/// In single precision, as PyTorch does: which entry is nearest can hang on the rounding.
Axes nearestSources(std::int64_t size, std::int64_t newSize, double scale, double centre) {
    const auto step = static_cast<float>(1 / scale);
    Axes sources = axesFrom(0, newSize);
    for (std::int64_t& source : sources) {
        const auto place = static_cast<float>((static_cast<double>(source) + centre) * step);
        source = static_cast<std::int64_t>(std::min<double>(place, static_cast<double>(size - 1)));
    }
    return sources;
}

/// PyTorch's kernel for small images takes an equal or a doubled size for a scale of 1 or 2.
void noteDisputedScales(AtenCall& call, const Value& x) {
    for (const std::int64_t axis : axesFrom(2, x.rank())) {
        const double scale = givenScale(call, axis - 2);
        for (const std::int64_t whole : {1, 2}) {
            if (scale > 0 && scale != static_cast<double>(whole) &&
                call.result().dims[axis] == whole * x.dim(axis)) {
                call.scope().session().note("A nearest resize has a scale a little over 1 or 2, and a size "
                                            "that is exactly that multiple. "
                                            "PyTorch's own kernels pick different pixels there, so the model "
                                            "may too; give the size instead.");
            }
        }
    }
}

/// `centre` is 0, or a half for "nearest-exact".
Lower nearest(double centre) {
    return [centre](AtenCall& call) {
        Value x = firstOperand(call);
        if (hasDynamicSides(call, x)) {
            return resizeEachSide(
                call, x, [&](const Value& image, std::int64_t axis, const Size& size, double scale) {
                    constexpr TensorType real = TensorType::FLOAT32;
                    const Value index = cast(iota(image, size), real);
                    const Value step =
                        scale > 0 ? index.scalar(1 / scale)
                                  : sizeOf(image, axis).toValue(image, real) / size.toValue(image, real);
                    return entriesAt(image, axis, (index + centre) * step);
                });
        }
        const ResizeOptions wanted = changingAxes(call, x);
        noteDisputedScales(call, x);
        ResizeOptions repeating{.coordinates = ResizeOptions::Coordinates::Asymmetric,
                                .rounding = ResizeOptions::Rounding::Floor};
        for (std::size_t index = 0; index < wanted.axes.size(); ++index) {
            const std::int64_t size = x.dim(wanted.axes[index]);
            const std::int64_t newSize = wanted.sizes[index];
            const Axes sources = nearestSources(size, newSize, wanted.scales[index], centre);
            const auto isRepeated = [&](std::int64_t place) {
                return sources[place] == place / (newSize / size);
            };
            if (newSize % size == 0 && std::ranges::all_of(axesFrom(0, newSize), isRepeated)) {
                repeating.axes.push_back(wanted.axes[index]);
                repeating.sizes.push_back(newSize);
            } else {
                x = gather(x, wanted.axes[index], x.indices(sources));
            }
        }
        return resized(x, repeating);
    };
}

Lower interpolating(ResizeOptions::Mode mode) {
    return [mode](AtenCall& call) {
        const Value x = firstOperand(call);
        if (hasDynamicSides(call, x)) {
            using enum ResizeOptions::Coordinates;
            const ResizeOptions form{.mode = mode,
                                     .coordinates = call.flag("align_corners") ? AlignCorners : HalfPixel};
            return resizeEachSide(call, x,
                                  [&](const Value& image, std::int64_t axis, const Size& size, double scale) {
                                      return resizeAlong(image, axis, size, scale, form);
                                  });
        }
        ResizeOptions options = changingAxes(call, x);
        options.mode = mode;
        if (call.flag("align_corners")) {
            options.coordinates = ResizeOptions::Coordinates::AlignCorners;
            options.scales.clear();
        }
        return resized(x, options);
    };
}

/// TICO's operator, which is Circle's own.
Results lowerCircleBilinear(AtenCall& call) {
    const Value x = firstOperand(call);
    return emit(Opcode::RESIZE_BILINEAR, {x, x.indices(call.perDimension("size", 2))},
                {{"align_corners", call.flag("align_corners")},
                 {"half_pixel_centers", call.flag("half_pixel_centers")}});
}

} // namespace

void addResizing(Registry& registry) {
    registry.add("upsample_nearest1d upsample_nearest2d upsample_nearest3d", nearest(0));
    registry.add("_upsample_nearest_exact1d _upsample_nearest_exact2d _upsample_nearest_exact3d",
                 nearest(0.5));
    registry.add("upsample_linear1d upsample_bilinear2d upsample_trilinear3d",
                 interpolating(ResizeOptions::Mode::Linear));
    registry.add("upsample_bicubic2d", interpolating(ResizeOptions::Mode::Cubic));
    registry.add("circle_custom.resize_bilinear", lowerCircleBilinear);
}

} // namespace circlet::lower::torch

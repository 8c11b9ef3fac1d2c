#include "core/builder/formula/images.h"
#include "core/lower/onnx/registry.h"
#include "core/lower/onnx/scope.h"

#include <cmath>

namespace circlet::lower::onnx {
namespace {

using Resizing = build::ResizeOptions;

Size scaled(const Value& x, std::int64_t axis, double scale) {
    return Size(sizeOf(x, axis).toValue(x, TensorType::FLOAT32) * scale);
}

/// `sizes` are those of the options, with the ones that are computed.
Value applyResizing(OnnxCall& call, const Resizing& options, const Sizes& sizes = {}) {
    const Value x = cast(call.input(),
                         options.mode == Resizing::Mode::Nearest ? call.input().type() : TensorType::FLOAT32);
    if (x.type() != call.input().type()) {
        fail("only floats can be interpolated");
    }
    // An axis whose old or new size is dynamic is done on its own.
    Value result = x;
    Resizing fixed = options;
    const Axes axes = options.axes.empty() ? axesFrom(0, x.rank()) : options.axes;
    for (std::size_t index = 0; index < axes.size(); ++index) {
        const std::int64_t axis = x.properAxis(axes[index]);
        const double scale = options.scales.empty() ? 0 : options.scales.at(index);
        const Size size = sizes.empty() ? Size() : sizes.at(index);
        const bool stays = sizes.empty() ? scale == 1 : size.source().id() == x.id() && size.axis() == axis;
        // A batch that is passed on through Shape cannot always be traced.
        const bool isBatch = axis == 0 && x.rank() > 2 && x.dim(0) == dynamicDim && !size.isFixed();
        if (x.dim(axis) != dynamicDim && size.isFixed()) {
            continue;
        }
        if (!stays && !isBatch) {
            result = resizeAlong(result, axis, sizes.empty() ? scaled(x, axis, scale) : size, scale, options);
        } else if (!stays) {
            call.scope().session().note(
                "A Resize computes its batch size, which is taken to be that of its input. If it is not, the "
                "result is wrong; convert --input fixes the sizes, and nothing is assumed then.");
        }
        if (sizes.empty()) {
            fixed.scales[index] = 1;
        } else {
            fixed.sizes[index] = result.dim(axis);
        }
    }
    return resize(result, fixed);
}

Resizing::Mode modeOf(OnnxCall& call) {
    return static_cast<Resizing::Mode>(call.choice("mode", {"nearest", "linear", "cubic"}));
}

/// Upsample, and Resize as opset 10 has it.
Results lowerUpsample(OnnxCall& call) {
    return applyResizing(
        call, {.scales = call.has(1) ? call.constantInput(1).toDoubles() : call.require("scales").reals,
               .mode = modeOf(call),
               .coordinates = Resizing::Coordinates::Asymmetric,
               .rounding = Resizing::Rounding::Floor});
}

/// Exporters write an empty tensor for an input that is omitted.
bool isGiven(OnnxCall& call, std::size_t index) {
    return call.has(index) && call.input(index).dims() != Shape{0};
}

Sizes requestedSizes(OnnxCall& call) {
    // Sizes that are an input of the model are better bound, since most runtimes need them constant.
    if (call.scope().session().model().isInput(call.input(3).id())) {
        call.refuseComputed(3);
    }
    return call.sizes(3);
}

/// Where a scale gives no whole size, ONNX's text aligns the corners with that size as it is. PyTorch, like
/// ONNX Runtime, rounds it first.
void settleCorners(OnnxCall& call, Resizing& options) {
    Shape sizes;
    bool isRounded = false;
    for (const double scale : options.scales) {
        const auto index = std::ssize(sizes);
        const std::int64_t size = call.input().dim(options.axes.empty() ? index : options.axes.at(index));
        const double exact = static_cast<double>(size) * scale;
        if (!(std::abs(exact) < INT32_MAX) || (size == dynamicDim && scale != 1)) {
            return; // The formula says what is wrong with it.
        }
        sizes.push_back(static_cast<std::int64_t>(scaledSize(static_cast<double>(size), scale)));
        isRounded = isRounded || exact - static_cast<double>(sizes.back()) > 1e-3;
    }
    if (isRounded && call.scope().producer() == "pytorch") {
        options.sizes = sizes;
        options.scales.clear();
    } else if (isRounded) {
        call.scope().session().note(
            "A Resize aligns corners with a scale that gives no whole size. It follows "
            "ONNX's specification there; ONNX Runtime gives other values.");
    }
}

Results lowerResize(OnnxCall& call) {
    if (call.opset() < 11) {
        return lowerUpsample(call);
    }
    if (call.flag("antialias")) {
        call.refuse("antialias");
    }
    // These lists are in the order of the builder's enumerations.
    const std::size_t coordinates =
        call.choice("coordinate_transformation_mode",
                    {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                     "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"});
    const std::size_t rounding =
        call.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
    const std::size_t aspect =
        call.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
    Resizing options{.axes = call.integers("axes"),
                     .mode = modeOf(call),
                     .coordinates = static_cast<Resizing::Coordinates>(coordinates),
                     .rounding = static_cast<Resizing::Rounding>(rounding),
                     .aspectRatio = static_cast<Resizing::AspectRatio>(aspect),
                     .cubicCoefficient = call.real("cubic_coeff_a", -0.75),
                     .excludeOutside = call.flag("exclude_outside"),
                     .extrapolationValue = call.real("extrapolation_value", 0)};
    if (isGiven(call, 1) && options.coordinates == Resizing::Coordinates::CropAndResize) {
        options.region = call.constantInput(1).toDoubles();
    }
    if (isGiven(call, 2)) {
        options.scales = call.constantInput(2).toDoubles();
    }
    const Sizes sizes = isGiven(call, 3) ? requestedSizes(call) : Sizes();
    if (!sizes.empty()) {
        options.sizes = knownSizes(sizes);
    } else if (options.coordinates == Resizing::Coordinates::AlignCorners) {
        settleCorners(call, options);
    }
    return applyResizing(call, options, sizes.empty() ? sizesOf(options.sizes) : sizes);
}

} // namespace

void addResizing(Registry& registry) {
    registry.add("Resize", lowerResize);
    registry.add("Upsample", lowerUpsample);
}

} // namespace circlet::lower::onnx

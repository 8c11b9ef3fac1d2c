#include "core/builder/formula/images.h"
#include "core/lower/onnx/registry.h"
#include "core/lower/onnx/scope.h"

#include <cmath>

namespace circlet::lower::onnx {
namespace {

using Resizing = build::ResizeOptions;

Value applyResizing(OnnxCall& call, const Resizing& options) {
    const Value x = cast(call.input(),
                         options.mode == Resizing::Mode::Nearest ? call.input().type() : TensorType::FLOAT32);
    if (x.type() != call.input().type()) {
        fail("only floats can be interpolated");
    }
    return resize(x, options);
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

Shape requestedSizes(OnnxCall& call, const Axes& axes) {
    Shape sizes;
    for (const Size& size : call.sizes(3)) {
        // A dynamic batch is passed on through Shape.
        const bool isBatch = sizes.empty() && axes.empty() && call.input().dim(0) == dynamicDim;
        if (!size.isFixed() && !isBatch) {
            call.refuseComputed(3);
        }
        sizes.push_back(size.isFixed() ? size.fixed() : dynamicDim);
    }
    return sizes;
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
    if (isGiven(call, 3)) {
        options.sizes = requestedSizes(call, options.axes);
    } else if (options.coordinates == Resizing::Coordinates::AlignCorners) {
        settleCorners(call, options);
    }
    return applyResizing(call, options);
}

} // namespace

void addResizing(Registry& registry) {
    registry.add("Resize", lowerResize);
    registry.add("Upsample", lowerUpsample);
}

} // namespace circlet::lower::onnx

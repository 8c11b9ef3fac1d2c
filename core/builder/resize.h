#pragma once

#include "core/builder/shapes.h"

namespace [[gnu::visibility("default")]] circlet {
namespace build {

/// The choices and their defaults are those of ONNX's Resize.
struct ResizeOptions {
    enum class Mode : std::uint8_t { Nearest, Linear, Cubic };
    enum class Coordinates : std::uint8_t {
        HalfPixel,
        HalfPixelSymmetric,
        PytorchHalfPixel,
        AlignCorners,
        Asymmetric,
        TfHalfPixelForNearest,
        CropAndResize,
    };
    enum class Rounding : std::uint8_t { PreferFloor, PreferCeil, Floor, Ceil };
    enum class AspectRatio : std::uint8_t { Stretch, NotLarger, NotSmaller };

    /// Empty for all.
    Axes axes;
    /// One for each axis. With scales alone the sizes are rounded down; with both, the scales place the
    /// samples. A dynamic dimension can only stay as it is: by a scale of 1 or a size of `dynamicDim`.
    Shape sizes;
    std::vector<double> scales;
    Mode mode = Mode::Nearest;
    Coordinates coordinates = Coordinates::HalfPixel;
    Rounding rounding = Rounding::PreferFloor;
    AspectRatio aspectRatio = AspectRatio::Stretch;
    double cubicCoefficient = -0.75;
    bool excludeOutside = false;
    /// For `CropAndResize`: the start along each axis, then each end, as fractions of the input.
    std::vector<double> region;
    double extrapolationValue = 0;
};

/// Resizing the last two dimensions of NCHW, or the middle two of NHWC, uses Circle's resize operators
/// where they compute the same; anything else is gathered and weighted axis by axis.
TensorId resize(Builder& b, TensorId x, const ResizeOptions& options, TensorId output = {});

} // namespace build
} // namespace circlet

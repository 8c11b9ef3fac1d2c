#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/builder/formula/images.h"

#include <algorithm>
#include <cmath>

namespace circlet::formula {
namespace {

using build::ResizeOptions;
using Mode = ResizeOptions::Mode;
using Coordinates = ResizeOptions::Coordinates;

constexpr double resizedSideLimit = 1 << 24;

struct ResizedAxis {
    std::int64_t axis = 0;
    std::int64_t from = 0;
    std::int64_t to = 0;
    double scale = 1;
    double regionStart = 0;
    double regionEnd = 1;

    /// Whether the scale is the ratio of the two sizes, as far as FLOAT32 can tell.
    bool fitsExactly() const {
        return static_cast<float>(scale) ==
               static_cast<float>(static_cast<double>(to) / static_cast<double>(from));
    }
};

void keepAspectRatio(std::vector<ResizedAxis>& axes, ResizeOptions::AspectRatio policy) {
    const auto byScale = [](const ResizedAxis& a, const ResizedAxis& b) { return a.scale < b.scale; };
    const auto [least, most] = std::minmax_element(axes.begin(), axes.end(), byScale);
    const double scale = policy == ResizeOptions::AspectRatio::NotLarger ? least->scale : most->scale;
    for (ResizedAxis& axis : axes) {
        axis.scale = scale;
        axis.to = std::llround(std::min(scale * static_cast<double>(axis.from), resizedSideLimit));
    }
}

std::vector<ResizedAxis> resizedAxes(const Value& x, const ResizeOptions& options) {
    const Axes named = options.axes.empty() ? axesFrom(0, x.rank()) : options.axes;
    const bool crops = options.coordinates == Coordinates::CropAndResize;
    const auto fits = [&](std::size_t count) { return count == 0 || count == named.size(); };
    if (!fits(options.sizes.size()) || !fits(options.scales.size()) ||
        (options.sizes.empty() && options.scales.empty()) ||
        (crops && options.region.size() != 2 * named.size())) {
        fail("resizing {} needs a size or a scale for each{}", counted(std::ssize(named), "axis", "axes"),
             crops ? ", and a region" : "");
    }
    std::vector<ResizedAxis> axes;
    for (std::size_t i = 0; i < named.size(); ++i) {
        ResizedAxis axis{.axis = x.properAxis(named[i])};
        if (x.dims()[axis.axis] == dynamicDim &&
            (options.sizes.empty() ? options.scales[i] == 1 : options.sizes[i] == dynamicDim)) {
            continue;
        }
        axis.from = x.staticDim(axis.axis);
        axis.regionStart = crops ? options.region[i] : 0;
        axis.regionEnd = crops ? options.region[named.size() + i] : 1;
        const auto from = static_cast<double>(axis.from);
        const double to = options.sizes.empty()
                              ? scaledSize(from * (axis.regionEnd - axis.regionStart), options.scales[i])
                              : static_cast<double>(options.sizes[i]);
        axis.scale = options.scales.empty() ? to / from : options.scales[i];
        if (axis.from == 0 || !std::isfinite(to) || to < 1 || to > resizedSideLimit ||
            !std::isnormal(axis.scale)) {
            fail("a dimension of {} cannot be resized to {}", axis.from, formatNumber(to));
        }
        axis.to = static_cast<std::int64_t>(to);
        axes.push_back(axis);
    }
    if (options.scales.empty() && options.aspectRatio != ResizeOptions::AspectRatio::Stretch &&
        !axes.empty()) {
        keepAspectRatio(axes, options.aspectRatio);
    }
    std::erase_if(axes, [](const ResizedAxis& a) {
        return a.from == a.to && a.scale == 1 && a.regionStart == 0 && a.regionEnd == 1;
    });
    return axes;
}

template <class Real>
Real sourceCoordinate(Coordinates coordinates, const ResizedAxis& axis, std::int64_t index) {
    const auto i = static_cast<Real>(index);
    const auto from = static_cast<Real>(axis.from);
    const auto to = static_cast<Real>(axis.to);
    const auto scale = static_cast<Real>(axis.scale);
    const auto start = static_cast<Real>(axis.regionStart);
    const auto extent = static_cast<Real>(axis.regionEnd) - start;
    const Real half = 0.5;
    const Real halfPixel = (i + half) / scale - half;
    switch (coordinates) {
    case Coordinates::HalfPixel: return halfPixel;
    case Coordinates::HalfPixelSymmetric: return halfPixel + from / 2 * (1 - to / (scale * from));
    case Coordinates::PytorchHalfPixel: return axis.to > 1 ? halfPixel : 0;
    // ONNX takes the size that the scale asks for, before it is rounded.
    case Coordinates::AlignCorners:
        return axis.to > 1 ? i * (from - 1) / ((axis.fitsExactly() ? to : scale * from) - 1) : 0;
    case Coordinates::Asymmetric: return i / scale;
    case Coordinates::TfHalfPixelForNearest: return (i + half) / scale;
    default: return (start + extent * (axis.to > 1 ? i / (to - 1) : half)) * (from - 1);
    }
}

double nearestTo(ResizeOptions::Rounding rounding, double coordinate) {
    switch (rounding) {
    case ResizeOptions::Rounding::PreferFloor: return std::ceil(coordinate - 0.5);
    case ResizeOptions::Rounding::PreferCeil: return std::floor(coordinate + 0.5);
    case ResizeOptions::Rounding::Floor: return std::floor(coordinate);
    default: return std::ceil(coordinate);
    }
}

double cubicWeight(double a, double distance) {
    return distance <= 1 ? ((a + 2) * distance - (a + 3)) * distance * distance + 1
                         : ((distance - 5) * distance + 8) * distance * a - 4 * a;
}

/// Output element i is the sum, over the taps, of `weights[i]` times input element `indices[i]`.
struct Tap {
    Shape indices;
    std::vector<double> weights;
};

std::vector<Tap> tapsOf(const ResizedAxis& axis, const ResizeOptions& options) {
    std::vector<Tap> taps(options.mode == Mode::Nearest ? 1 : options.mode == Mode::Linear ? 2 : 4);
    const auto last = static_cast<double>(axis.from - 1);
    for (std::int64_t i = 0; i < axis.to; ++i) {
        // Runtimes compute in FLOAT32, and which element is nearest can hang on that rounding.
        const double coordinate = options.mode == Mode::Nearest
                                      ? sourceCoordinate<float>(options.coordinates, axis, i)
                                      : sourceCoordinate<double>(options.coordinates, axis, i);
        double position = options.mode == Mode::Nearest
                              ? nearestTo(options.rounding, coordinate)
                              : std::floor(coordinate) - (options.mode == Mode::Cubic ? 1 : 0);
        double total = 0;
        for (Tap& tap : taps) {
            const double distance = std::fabs(position - coordinate);
            const double weight =
                options.mode == Mode::Cubic ? cubicWeight(options.cubicCoefficient, distance) : 1 - distance;
            tap.weights.push_back(options.excludeOutside && (position < 0 || position > last) ? 0 : weight);
            tap.indices.push_back(static_cast<std::int64_t>(std::clamp(position, 0.0, last)));
            total += tap.weights.back();
            position += 1;
        }
        for (Tap& tap : taps) {
            tap.weights.back() /= total != 0 ? total : 1;
        }
    }
    return taps;
}

Value interpolate(const Value& x, const ResizedAxis& axis, const ResizeOptions& options) {
    Value sum;
    for (const Tap& tap : tapsOf(axis, options)) {
        Value part = gather(x, axis.axis, x.indices(tap.indices));
        if (options.mode != Mode::Nearest) {
            part = part * x.constant(Array::ofReals(x.type(), shapeAlong(axis.axis, x.rank(), axis.to),
                                                    tap.weights));
        }
        sum = sum ? sum + part : part;
    }
    return sum;
}

Value fillOutside(const Value& x, const ResizedAxis& axis, double value) {
    Array inside(TensorType::BOOL, shapeAlong(axis.axis, x.rank(), axis.to));
    bool allInside = true;
    for (std::int64_t i = 0; i < axis.to; ++i) {
        const double coordinate = sourceCoordinate<double>(Coordinates::CropAndResize, axis, i);
        inside.setInteger(i, coordinate >= 0 && coordinate <= static_cast<double>(axis.from - 1) ? 1 : 0);
        allInside = allInside && inside.integer(i) != 0;
    }
    return allInside ? x : where(x.constant(inside), x, value);
}

/// Whether Circle's operator, which works out its scale from the two sizes, samples this axis as asked.
bool operatorMatches(const ResizedAxis& axis, const ResizeOptions& options) {
    if (options.mode == Mode::Nearest) {
        // The other flags are left alone, since ONE drops `half_pixel_centers` from this operator.
        const Shape wanted = tapsOf(axis, options).front().indices;
        const float step = static_cast<float>(axis.from) / static_cast<float>(axis.to);
        std::int64_t i = 0;
        return std::all_of(wanted.begin(), wanted.end(), [&](std::int64_t index) {
            return index == static_cast<std::int64_t>(static_cast<float>(i++) * step);
        });
    }
    switch (options.mode == Mode::Linear ? options.coordinates : Coordinates::CropAndResize) {

    case Coordinates::PytorchHalfPixel: return axis.fitsExactly() && axis.to > 1;
    case Coordinates::AlignCorners:
    case Coordinates::HalfPixel:
    case Coordinates::Asymmetric: return axis.fitsExactly();
    default: return false;
    }
}

/// None if Circle's operators cannot do it.
Value resizeImage(const Value& x, const std::vector<ResizedAxis>& axes, const ResizeOptions& options) {
    const auto within = [&](int first) {
        return std::all_of(axes.begin(), axes.end(), [&](const ResizedAxis& a) {
            return (a.axis == first || a.axis == first + 1) && operatorMatches(a, options);
        });
    };
    if (x.rank() != 4 || x.type() != TensorType::FLOAT32 ||
        options.coordinates == Coordinates::CropAndResize) {
        return {};
    }
    const int height = within(2) ? 2 : 1;
    Shape size{x.dims()[height], x.dims()[height + 1]};
    if (!within(height) || !isStatic(size)) {
        return {};
    }
    for (const ResizedAxis& axis : axes) {
        size[axis.axis - height] = axis.to;
    }
    const bool corners = options.coordinates == Coordinates::AlignCorners;
    const Values inputs{height == 2 ? moveAxis(x, 1, 3) : x, x.indices(size)};
    const Value resized =
        options.mode == Mode::Nearest
            ? emit(Opcode::RESIZE_NEAREST_NEIGHBOR, inputs)
            : emit(Opcode::RESIZE_BILINEAR, inputs,
                   {{"align_corners", corners},
                    {"half_pixel_centers", !corners && options.coordinates != Coordinates::Asymmetric}});
    return height == 2 ? moveAxis(resized, 3, 1) : resized;
}

} // namespace

double scaledSize(double size, double scale) {
    return std::floor(static_cast<float>(size) * static_cast<float>(scale));
}

Value resize(Value x, const ResizeOptions& options) {
    const std::vector<ResizedAxis> axes = resizedAxes(x, options);
    if (const Value image = axes.empty() ? x : resizeImage(x, axes, options); image) {
        return image;
    }
    for (const ResizedAxis& axis : axes) {
        x = interpolate(x, axis, options);
    }
    for (const ResizedAxis& axis : axes) {
        x = options.coordinates == Coordinates::CropAndResize
                ? fillOutside(x, axis, options.extrapolationValue)
                : x;
    }
    return x;
}

Value depthToSpace(const Value& x, std::int64_t blockSize, build::BlockOrder order) {
    const std::int64_t cells = checkedMultiply(blockSize, blockSize).value_or(0);
    if (x.rank() != 4 || blockSize < 1 || cells == 0 || x.staticDim(1) % cells != 0) {
        fail("depth to space cannot make blocks of {} from {}", blockSize, formatShape(x.dims()));
    }
    if (blockSize == 1) {
        return x;
    }
    Value image = moveAxis(x, 1, 3);
    if (order == build::BlockOrder::ColumnRowDepth && x.dim(1) > cells) {
        const std::int64_t channels = x.dim(1);
        const Array inOrder =
            Array::ofIntegers(TensorType::INT32, {channels / cells, cells}, axesFrom(0, channels));
        image = gather(image, 3, x.constant(inOrder.transposed({1, 0}).reshaped({channels})));
    }
    return moveAxis(emit(Opcode::DEPTH_TO_SPACE, {image}, {{"block_size", blockSize}}), 3, 1);
}

} // namespace circlet::formula

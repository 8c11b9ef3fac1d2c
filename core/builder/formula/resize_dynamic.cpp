// Resizing to a size that is known only when the model runs. The model works out where each sample lies.

#include "core/builder/formula/images.h"
#include "core/builder/formula/slicing.h"

namespace circlet::formula {
namespace {

using build::ResizeOptions;

Value placesOf(const Value& index, const Value& from, const Value& to, double givenScale,
               const ResizeOptions& options) {
    using enum ResizeOptions::Coordinates;
    const Value scale = givenScale > 0 ? index.scalar(givenScale) : to / from;
    switch (options.coordinates) {
    case HalfPixel: return (index + 0.5) / scale + -0.5;
    case PytorchHalfPixel: return ((index + 0.5) / scale + -0.5) * minimum(to + -1, 1);
    case AlignCorners: return index * (from + -1) / maximum(to + -1, 1);
    case Asymmetric: return index / scale;
    case TfHalfPixelForNearest: return (index + 0.5) / scale;
    default: fail("this way of placing samples needs static sizes");
    }
}

Value nearestPlaces(const Value& places, ResizeOptions::Rounding rounding) {
    using enum ResizeOptions::Rounding;
    const double shift = rounding == PreferFloor ? -0.5 : rounding == PreferCeil ? 0.5 : 0;
    return emit(rounding == PreferCeil || rounding == Floor ? Opcode::FLOOR : Opcode::CEIL, {places + shift});
}

} // namespace

Value entriesAt(const Value& x, std::int64_t axis, const Value& places) {
    const Value last = (sizeOf(x, axis) + -1).toValue(x);
    return gather(x, axis, minimum(maximum(cast(places, TensorType::INT32), 0), last));
}

Value resizeAlong(const Value& x, std::int64_t axis, const Size& size, double scale,
                  const ResizeOptions& options) {
    if (options.mode == ResizeOptions::Mode::Cubic ||
        options.aspectRatio != ResizeOptions::AspectRatio::Stretch) {
        fail("resizing that is cubic or keeps the aspect ratio needs static sizes");
    }
    constexpr TensorType real = TensorType::FLOAT32;
    const Value places = placesOf(cast(iota(x, size), real), sizeOf(x, axis).toValue(x, real),
                                  size.toValue(x, real), scale, options);
    if (options.mode == ResizeOptions::Mode::Nearest) {
        return entriesAt(x, axis, nearestPlaces(places, options.rounding));
    }
    const Value whole = emit(Opcode::FLOOR, {places});
    const Value fraction = alongAxis(places + -whole, x.axis(axis), x.rank());
    return entriesAt(x, axis, whole) * (-fraction + 1) + entriesAt(x, axis, whole + 1) * fraction;
}

} // namespace circlet::formula

// How the input of a model holds a picture, and the usual ranges of its values.
#pragma once

#include "core/formats/tflite_metadata.h"
#include "core/model/array.h"
#include "core/model/parts.h"

namespace circlet {

struct ImageLayout {
    std::int64_t height = 0;
    std::int64_t width = 0;
    /// 1 or 3.
    std::int64_t channels = 3;
    bool channelsFirst = false;
};

/// Nothing unless the shape is a picture's, with or without a batch. A dynamic size is `dynamicDim`.
std::optional<ImageLayout> imageLayoutOf(const Shape& dims);
/// Throws, saying what an image input looks like, if the tensor is none.
ImageLayout imageLayoutOf(const Tensor& input);

enum class PixelRange : std::uint8_t {
    ZeroToOne,
    MinusOneToOne,
    ZeroTo255,
    /// From 0 to 1, then by the mean and deviation of ImageNet's channels.
    ImageNet,
};

meta::Normalization normalizationFor(PixelRange range);

/// The first picture of these values, to look at, with their range spread over 0 to 255. Nothing if they
/// have no picture's shape.
std::optional<Array> pictureOfValues(const Array& real);

} // namespace circlet

// A picture as the input of a model. Decoding and resizing it is the caller's part.
#pragma once

#include "core/formats/tflite_metadata.h"
#include "core/model/array.h"
#include "core/model/parts.h"

namespace circlet {

/// How an input holds a picture.
struct ImageLayout {
    std::int64_t height = 0;
    std::int64_t width = 0;
    /// 1 or 3.
    std::int64_t channels = 3;
    bool channelsFirst = false;
};

/// Throws, saying what an image input looks like, if the tensor is none. A dynamic size is `dynamicDim`.
ImageLayout imageLayoutOf(const Tensor& input);

enum class PixelRange : std::uint8_t {
    ZeroToOne,
    MinusOneToOne,
    ZeroTo255,
    /// From 0 to 1, then by the mean and deviation of ImageNet's channels.
    ImageNet,
};

meta::Normalization normalizationFor(PixelRange range);

/// `pixels` is UINT8 [height, width, 3], in RGB. It is quantised if the input is, and repeated to fill
/// a batch. An input of plain integers gets the pixels as they are.
Array imageAsInput(const Array& pixels, const Tensor& input, PixelRange range);
/// The same, scaled as the model's metadata says.
Array imageAsInput(const Array& pixels, const Tensor& input, const meta::Normalization& normalization);

} // namespace circlet

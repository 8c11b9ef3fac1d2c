#include "core/data/image_input.h"

#include "core/analysis/real_values.h"
#include "core/base/error.h"
#include "core/base/text.h"

namespace circlet {

meta::Normalization normalizationFor(PixelRange range) {
    switch (range) {
    case PixelRange::ZeroToOne: return {{0}, {255}};
    case PixelRange::MinusOneToOne: return {{127.5F}, {127.5F}};
    case PixelRange::ImageNet: return {{123.675F, 116.28F, 103.53F}, {58.395F, 57.12F, 57.375F}};
    default: return {{0}, {1}};
    }
}

std::optional<ImageLayout> imageLayoutOf(const Shape& dims) {
    const auto isChannels = [](std::int64_t size) { return size == 1 || size == 3; };
    if (dims.size() != 3 && dims.size() != 4) {
        return std::nullopt;
    }
    const auto last = std::span(dims).last(3);
    if (isChannels(last[2])) {
        return ImageLayout{last[0], last[1], last[2], false};
    }
    return isChannels(last[0]) ? std::optional(ImageLayout{last[1], last[2], last[0], true}) : std::nullopt;
}

ImageLayout imageLayoutOf(const Tensor& input) {
    if (const auto layout = imageLayoutOf(input.dims())) {
        return *layout;
    }
    fail("input {} has shape {}, but an image needs N×H×W×C or N×C×H×W with 1 or 3 channels",
         inQuotes(input.name), formatShape(input.dims()));
}

std::optional<Array> pictureOfValues(const Array& real) {
    const auto layout = imageLayoutOf(real.shape());
    if (!layout || real.size() == 0 || layout->height < 2 || layout->width < 2 ||
        (!isFloat(real.type()) && !isInteger(real.type()))) {
        return std::nullopt;
    }
    const auto [height, width, channels, channelsFirst] = *layout;
    Shape strides = channelsFirst ? Shape{width, 1, height * width} : Shape{width * channels, channels, 1};
    strides[2] = channels == 1 ? 0 : strides[2];
    Array picture = real.strided({height, width, 3}, strides).converted(TensorType::FLOAT32);
    const ValueSummary range = summarizeValues(Tensor(), picture);
    const double spread = range.maximum > range.minimum ? range.maximum - range.minimum : 1;
    for (float& value : picture.mutableValues<float>()) {
        value = static_cast<float>((value - range.minimum) / spread * 255);
    }
    return picture.converted(TensorType::UINT8);
}

} // namespace circlet

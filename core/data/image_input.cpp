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

ImageLayout imageLayoutOf(const Tensor& input) {
    const Shape dims = input.dims();
    const auto isChannels = [](std::int64_t size) { return size == 1 || size == 3; };
    if (dims.size() == 3 || dims.size() == 4) {
        const auto last = std::span(dims).last(3);
        if (isChannels(last[2])) {
            return {last[0], last[1], last[2], false};
        }
        if (isChannels(last[0])) {
            return {last[1], last[2], last[0], true};
        }
    }
    fail("input {} has shape {}, but an image needs N×H×W×C or N×C×H×W with 1 or 3 channels",
         inQuotes(input.name), formatShape(dims));
}

Array imageAsInput(const Array& pixels, const Tensor& input, PixelRange range) {
    return imageAsInput(pixels, input, normalizationFor(range));
}

Array imageAsInput(const Array& pixels, const Tensor& input, const meta::Normalization& normalization) {
    const ImageLayout layout = imageLayoutOf(input);
    const meta::Normalization scaling = isFloat(input.type) || holdsQuantizedValues(input)
                                            ? normalization
                                            : normalizationFor(PixelRange::ZeroTo255);
    std::vector<float> values;
    for (auto rest = pixels.values<std::uint8_t>(); rest.size() >= 3; rest = rest.subspan(3)) {
        const auto grey = static_cast<float>(0.299 * rest[0] + 0.587 * rest[1] + 0.114 * rest[2]);
        for (std::size_t channel = 0; std::cmp_less(channel, layout.channels); ++channel) {
            values.push_back(
                scaling.apply(layout.channels == 1 ? grey : static_cast<float>(rest[channel]), channel));
        }
    }
    Array image = Array::of({pixels.shape().at(0), pixels.shape().at(1), layout.channels}, values);
    image = layout.channelsFirst ? image.transposed({2, 0, 1}) : image;
    Shape shape = image.shape();
    Shape strides = stridesOf(shape);
    if (input.shape.size() == 4) {
        shape.insert(shape.begin(), input.shape.front());
        strides.insert(strides.begin(), 0);
    }
    return valuesAsStoredIn(input, Tensor(), image.strided(shape, strides));
}

} // namespace circlet

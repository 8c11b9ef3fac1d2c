#include "core/data/preprocessing.h"

#include "core/analysis/real_values.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/ports/record.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace circlet {
namespace {

/// The usual range that is nearest to what a quantised input can hold.
PixelRange rangeHeldBy(const Tensor& input, bool hasColors) {
    const IntegerRange whole = rangeOf(input.type);
    const Quantization& grid = *input.quantization;
    const auto realOf = [&](std::int64_t stored) {
        return grid.scale.front() *
               static_cast<float>(stored - (grid.zeroPoint.empty() ? 0 : grid.zeroPoint.front()));
    };
    const auto distance = [&](PixelRange range) {
        const meta::Normalization scaling = normalizationFor(range);
        return std::abs(scaling.apply(0, 0) - realOf(whole.minimum)) +
               std::abs(scaling.apply(255, 2) - realOf(whole.maximum));
    };
    using enum PixelRange;
    return std::ranges::min({MinusOneToOne, ZeroToOne, ZeroTo255, hasColors ? ImageNet : MinusOneToOne}, {},
                            distance);
}

std::string_view wordsFor(PixelRange range) {
    switch (range) {
    case PixelRange::ZeroToOne: return "from 0 to 1";
    case PixelRange::MinusOneToOne: return "from -1 to 1";
    case PixelRange::ZeroTo255: return "from 0 to 255";
    default: return "by ImageNet's mean and deviation";
    }
}

std::string listText(const std::vector<float>& numbers) {
    return numbers.size() == 1 ? fmt::format("{:g}", numbers.front())
                               : fmt::format("[{:g}]", fmt::join(numbers, ", "));
}

/// With the picture's proportions, and one side as long as that of `least`.
PictureSize covering(PictureSize own, PictureSize least) {
    return own.width * least.height > least.width * own.height
               ? PictureSize{own.width * least.height / own.height, least.height}
               : PictureSize{least.width, own.height * least.width / own.width};
}

float greyOf(std::span<const std::uint8_t> pixel) {
    return static_cast<float>(0.299 * pixel[0] + 0.587 * pixel[1] + 0.114 * pixel[2]);
}

} // namespace

std::optional<meta::Normalization> statedScaling(const DataOptions& options) {
    if (options.mean.empty() && options.deviation.empty()) {
        return options.pixels ? std::optional(normalizationFor(*options.pixels)) : std::nullopt;
    }
    if (options.pixels) {
        fail("give the range of the pixels, or a mean and a deviation, not both");
    }
    return meta::Normalization{options.mean.empty() ? std::vector{0.0F} : options.mean,
                               options.deviation.empty() ? std::vector{1.0F} : options.deviation};
}

Array normalized(const Array& values, const meta::Normalization& scaling) {
    const ImageLayout layout = imageLayoutOf(values.shape()).value_or(ImageLayout{.channels = 1});
    const std::size_t listed = std::max(scaling.mean.size(), scaling.deviation.size());
    if (listed > 1 && std::cmp_not_equal(listed, layout.channels)) {
        fail("the mean and deviation are for {} channels, which an input of {} does not have", listed,
             formatShape(values.shape()));
    }
    Array result = values.converted(TensorType::FLOAT32);
    const std::int64_t run = layout.channelsFirst ? layout.height * layout.width : 1;
    for (std::int64_t index = 0; float& value : result.mutableValues<float>()) {
        value = scaling.apply(value, index++ / run % layout.channels);
    }
    return result;
}

Preprocessing::Preprocessing(const Model& model, TensorId input, DataOptions options)
    : input_(model.tensor(input)), layout_(imageLayoutOf(input_)), options_(std::move(options)) {
    chooseSize(model, input);
    chooseScaling(model, input);
}

void Preprocessing::chooseSize(const Model& model, TensorId input) {
    const auto metadata = meta::read(model);
    const meta::TensorMetadata* said =
        metadata ? meta::find(*metadata, model, meta::End::Inputs, input) : nullptr;
    const auto* image =
        said != nullptr && said->content ? std::get_if<meta::Image>(&said->content->properties) : nullptr;
    if (image != nullptr && image->defaultSize && !options_.size) {
        layout_.width = layout_.width == dynamicDim ? image->defaultSize->width : layout_.width;
        layout_.height = layout_.height == dynamicDim ? image->defaultSize->height : layout_.height;
    }
    for (const std::int64_t side : {layout_.width, layout_.height}) {
        if (side != dynamicDim && (side < 1 || side > longestPictureSide)) {
            fail("input {} takes pictures with a side of {}; Circlet makes them from 1 to {}",
                 inQuotes(input_.name), side, formatCount(longestPictureSide));
        }
    }
    if (const auto size = options_.size;
        size &&
        (size->width < layout_.width || (size->height == 0 ? size->width : size->height) < layout_.height)) {
        fail("the size for pictures is too small to cut out what input {} takes, which is {}",
             inQuotes(input_.name), formatShape(Shape{layout_.width, layout_.height}));
    }
}

void Preprocessing::chooseScaling(const Model& model, TensorId input) {
    const auto stated = statedScaling(options_);
    const auto described = meta::normalizationOf(model, input);
    const bool isQuantised = holdsQuantizedValues(input_);
    if (!isFloat(input_.type) && !isQuantised) {
        scaling_ = normalizationFor(PixelRange::ZeroTo255);
        note_ =
            stated ? "The input holds plain integers, so it gets the pixels as they are, from 0 to 255." : "";
    } else if (stated || described) {
        scaling_ = stated ? *stated : *described;
        followsMetadata_ = !stated;
    } else if (!ports::recordOf(model, Side::Inputs, input).scaling.isIdentity()) {
        scaling_ = normalizationFor(PixelRange::ZeroTo255);
    } else {
        const PixelRange range =
            isQuantised ? rangeHeldBy(input_, layout_.channels == 3) : PixelRange::MinusOneToOne;
        scaling_ = normalizationFor(range);
        note_ = fmt::format(
            "The model does not say how its pixels are scaled, so they were scaled {}{}. If it was "
            "trained otherwise, set pixels, or mean and deviation.",
            wordsFor(range), isQuantised ? ", which is nearest to what its input holds" : "");
    }
    // No model wants pixels of 0 to 255 made larger still, and torchvision states both for pixels of 0 to 1.
    if (!options_.deviation.empty() && std::ranges::max(scaling_.deviation) < 1 &&
        std::ranges::max(scaling_.mean) <= 1) {
        for (std::vector<float>* list : {&scaling_.mean, &scaling_.deviation}) {
            std::ranges::for_each(*list, [](float& number) { number *= 255; });
        }
        note_ = "The deviation is below 1, so it and the mean were taken to be for pixels from 0 to 1.";
    }
}

Array Preprocessing::fitted(const Array& picture) const {
    const PictureSize own{picture.shape().at(1), picture.shape().at(0)};
    const DataOptions::Size size = options_.size.value_or(DataOptions::Size{own.width, own.height});
    const PictureSize asked{size.width, size.height == 0 ? size.width : size.height};
    const PictureSize scaled = size.height == 0 ? covering(own, asked) : asked;
    // A dynamic side takes what there is, or with a crop what was asked for.
    const PictureSize open = options_.crops ? asked : scaled;
    const PictureSize kept{layout_.width == dynamicDim ? open.width : layout_.width,
                           layout_.height == dynamicDim ? open.height : layout_.height};
    if (options_.size && size.height == 0) {
        return scaledPicture(picture, scaled, kept);
    }
    const PictureSize filled = options_.size ? scaled : kept;
    return scaledPicture(picture, options_.crops ? covering(own, filled) : filled, kept);
}

Array Preprocessing::valuesOf(const Array& picture) const {
    const std::int64_t height = picture.shape().at(0);
    const std::int64_t width = picture.shape().at(1);
    const std::int64_t channels = layout_.channels;
    Array image(TensorType::FLOAT32, {1, height, width, channels});
    float* next = image.mutableValues<float>().data();
    for (auto rest = picture.values<std::uint8_t>(); rest.size() >= 3; rest = rest.subspan(3)) {
        if (channels == 1) {
            *next++ = greyOf(rest);
        } else {
            next = options_.isBgr ? std::reverse_copy(rest.data(), rest.data() + 3, next)
                                  : std::copy_n(rest.data(), 3, next);
        }
    }
    image = normalized(image, scaling_);
    image = layout_.channelsFirst ? image.transposed({0, 3, 1, 2}) : image;
    Shape shape = image.shape();
    if (input_.shape.size() == 3) {
        image = image.reshaped({shape.begin() + 1, shape.end()});
    } else if (copies() > 1) {
        Shape strides = stridesOf(shape);
        shape.front() = copies();
        strides.front() = 0;
        image = image.strided(shape, strides);
    }
    return holdsQuantizedValues(input_) ? image : image.converted(input_.type);
}

std::int64_t Preprocessing::copies() const {
    return input_.shape.size() == 4 ? std::max<std::int64_t>(input_.dims().front(), 1) : 1;
}

Array Preprocessing::shown(const Array& picture) const {
    Array result = fitted(picture);
    for (auto rest = result.mutableValues<std::uint8_t>(); layout_.channels == 1 && !rest.empty();
         rest = rest.subspan(3)) {
        std::ranges::fill(rest.first(3), static_cast<std::uint8_t>(std::lround(greyOf(rest))));
    }
    return result;
}

std::string Preprocessing::text() const {
    const bool isFixed = layout_.width != dynamicDim && layout_.height != dynamicDim;
    const std::string target = formatShape(Shape{layout_.width, layout_.height});
    std::string size =
        isFixed ? fmt::format("{} to {}", options_.crops ? "scaled and cropped" : "stretched", target)
                : "at their own size";
    if (const auto asked = options_.size) {
        size = asked->height == 0 ? fmt::format("scaled to a shorter side of {}", asked->width)
                                  : fmt::format("scaled to {}×{}", asked->width, asked->height);
        size += isFixed ? ", cropped to " + target : "";
    }
    return fmt::format("{}, {}, (pixel − {}) / {}{}", size,
                       layout_.channels == 1 ? "grey" : (options_.isBgr ? "BGR" : "RGB"),
                       listText(scaling_.mean), listText(scaling_.deviation),
                       followsMetadata_ ? " as the metadata says" : "");
}

} // namespace circlet

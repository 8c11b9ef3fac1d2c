#include "core/data/picture.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <spng.h>
#include <turbojpeg.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>

namespace circlet {
namespace {

Array blankPicture(std::int64_t width, std::int64_t height, std::int64_t channels = 3) {
    if (width < 1 || height < 1 || width > mostPicturePixels / height) {
        fail("it has {}×{} pixels, and Circlet's limit is {} in all", width, height,
             formatCount(mostPicturePixels));
    }
    return {TensorType::UINT8, {height, width, channels}};
}

Array decodePng(ByteSpan bytes) {
    const std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> decoder(spng_ctx_new(0), spng_ctx_free);
    const auto check = [](int status) {
        if (status != 0) {
            fail("it is a damaged PNG: {}", spng_strerror(status));
        }
    };
    constexpr std::size_t mostBesidesPixels = 64 << 20;
    spng_ihdr header{};
    check(spng_set_chunk_limits(decoder.get(), mostBesidesPixels, mostBesidesPixels));
    check(spng_set_png_buffer(decoder.get(), bytes.data(), bytes.size()));
    check(spng_get_ihdr(decoder.get(), &header));
    Array picture = blankPicture(header.width, header.height);
    const auto pixels = picture.mutableValues<std::uint8_t>();
    check(spng_decode_image(decoder.get(), pixels.data(), pixels.size(), SPNG_FMT_RGB8, 0));
    return picture;
}

/// JPEG stores how much ink is absent.
Array withoutInks(const Array& cmyk) {
    Array picture = blankPicture(cmyk.shape()[1], cmyk.shape()[0]);
    const auto inks = cmyk.values<std::uint8_t>();
    for (std::size_t index = 0; std::uint8_t & value : picture.mutableValues<std::uint8_t>()) {
        const auto pixel = inks.subspan(index / 3 * 4, 4);
        value = static_cast<std::uint8_t>((pixel[index++ % 3] * pixel[3] + 127) / 255);
    }
    return picture;
}

Array decodeJpeg(ByteSpan bytes) {
    const std::unique_ptr<void, decltype(&tjDestroy)> decoder(tjInitDecompress(), tjDestroy);
    const auto check = [&](int status) {
        // Cameras leave stray bytes between the parts of a file, which harm no pixel.
        const std::string_view cause = status == 0 ? "" : tjGetErrorStr2(decoder.get());
        if (status != 0 && (tjGetErrorCode(decoder.get()) == TJERR_FATAL ||
                            cause.find("extraneous") == std::string_view::npos)) {
            fail("it is a damaged JPEG: {}", cause);
        }
    };
    int width = 0;
    int height = 0;
    int sampling = 0;
    int colors = 0;
    check(
        tjDecompressHeader3(decoder.get(), bytes.data(), bytes.size(), &width, &height, &sampling, &colors));
    const bool hasInks = colors == TJCS_CMYK || colors == TJCS_YCCK;
    Array picture = blankPicture(width, height, hasInks ? 4 : 3);
    check(tjDecompress2(decoder.get(), bytes.data(), bytes.size(),
                        picture.mutableValues<std::uint8_t>().data(), width, 0, height,
                        hasInks ? TJPF_CMYK : TJPF_RGB, TJFLAG_ACCURATEDCT | TJFLAG_LIMITSCANS));
    return hasInks ? withoutInks(picture) : picture;
}

/// The source pixels that make one pixel of the result, along one axis.
struct Taps {
    std::size_t first = 0;
    std::vector<float> weights;
};

std::vector<Taps> tapsAlong(std::int64_t from, std::int64_t scaled, std::int64_t kept) {
    const double step = static_cast<double>(from) / static_cast<double>(scaled);
    const double reach = std::max(step, 1.0);
    // A half goes to the even side, as in torchvision.
    double position = std::nearbyint(static_cast<double>(scaled - kept) / 2);
    std::vector<Taps> all(kept);
    for (Taps& taps : all) {
        const double centre = (position++ + 0.5) * step;
        taps.first = std::lround(std::max(centre - reach, 0.0));
        const auto end = std::min<std::size_t>(std::lround(centre + reach), from);
        for (std::size_t source = taps.first; source < end; ++source) {
            const double distance = std::abs(static_cast<double>(source) + 0.5 - centre) / reach;
            taps.weights.push_back(static_cast<float>(std::max(1 - distance, 0.0)));
        }
        const float sum = std::reduce(taps.weights.begin(), taps.weights.end());
        std::ranges::for_each(taps.weights, [&](float& weight) { weight /= sum; });
    }
    return all;
}

} // namespace

bool namesPicture(std::string_view path) {
    const std::string ending = lowercased(std::filesystem::path(path).extension().string());
    return ending == ".png" || ending == ".jpg" || ending == ".jpeg";
}

Array decodePicture(const Bytes& content, const std::string& name) {
    const Block block = content.load();
    try {
        if (asText(block.bytes()).starts_with("\x89PNG")) {
            return decodePng(block.bytes());
        }
        if (asText(block.bytes()).starts_with("\xFF\xD8")) {
            return decodeJpeg(block.bytes());
        }
        fail("{}", content.empty() ? "it is empty" : "it is neither a PNG nor a JPEG");
    } catch (const Error& error) {
        fail<FileError>("cannot read {}: {}", printable(name), error.what());
    }
}

Array scaledPicture(const Array& picture, PictureSize scaled, PictureSize kept) {
    const std::vector<Taps> columns = tapsAlong(picture.shape()[1], scaled.width, kept.width);
    const auto source = picture.values<std::uint8_t>();
    Array result = blankPicture(kept.width, kept.height);
    std::uint8_t* next = result.mutableValues<std::uint8_t>().data();
    std::vector<float> line(3 * picture.shape()[1]);
    for (const Taps& rows : tapsAlong(picture.shape()[0], scaled.height, kept.height)) {
        std::ranges::fill(line, 0.0F);
        for (std::size_t row = rows.first; const float weight : rows.weights) {
            std::ranges::transform(
                line, source.subspan(row++ * line.size(), line.size()), line.begin(),
                [weight](float sum, std::uint8_t value) { return sum + weight * static_cast<float>(value); });
        }
        for (const Taps& taps : columns) {
            for (std::size_t channel = 0; channel < 3; ++channel) {
                float sum = 0.5F;
                for (std::size_t column = taps.first; const float weight : taps.weights) {
                    sum += weight * line[3 * column++ + channel];
                }
                *next++ = static_cast<std::uint8_t>(std::min(sum, 255.0F));
            }
        }
    }
    return result;
}

} // namespace circlet

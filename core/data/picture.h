// Reading and resizing pictures. A picture is an array of UINT8 [height, width, 3], in RGB.
#pragma once

#include "core/base/bytes.h"
#include "core/model/array.h"

namespace circlet {

inline constexpr std::int64_t longestPictureSide = 16'384;
inline constexpr std::int64_t mostPicturePixels = 128'000'000;

/// By its ending, since raw data may begin like a picture.
bool namesPicture(std::string_view path);
/// A PNG or JPEG, by its content. Transparency, colour profiles and orientation tags are ignored, as Pillow
/// and TensorFlow ignore them. Throws a `FileError` that calls it `name`.
Array decodePicture(const Bytes& content, const std::string& name);

struct PictureSize {
    std::int64_t width = 0;
    std::int64_t height = 0;
};

/// The middle `kept` of the picture as scaled to `scaled`. The filter is bilinear and widens when it shrinks,
/// like that of Pillow and torchvision.
Array scaledPicture(const Array& picture, PictureSize scaled, PictureSize kept);

} // namespace circlet

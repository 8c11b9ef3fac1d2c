// What a person may say about a data set, besides its path. docs/data.md explains each setting.
#pragma once

#include "core/data/image_input.h"

namespace circlet {

struct DataOptions {
    /// With no `height`, the `width` is that of the shorter side.
    struct Size {
        std::int64_t width = 0;
        std::int64_t height = 0;
        bool operator==(const Size&) const = default;
    };

    /// A file with a label for each sample.
    std::string labels;
    /// A file with the name of each class, one on a line.
    std::string classes;
    /// The name or position of the output that scores the classes, if several could.
    std::string scores;
    /// Only so many samples, spread evenly over all. 0 for no limit.
    std::size_t limit = 0;

    /// What a picture is scaled to before its middle is cut out.
    std::optional<Size> size;
    /// Cuts the middle out of a picture of other proportions, instead of stretching it.
    bool crops = false;
    /// Without this, `mean` and `deviation`, the model's metadata counts.
    std::optional<PixelRange> pixels;
    /// One value, or one for each channel in the model's order.
    std::vector<float> mean;
    std::vector<float> deviation;
    bool isBgr = false;

    /// An array that fits its input as it is stays one sample, however large its batch, and may hold NaN.
    bool keepsArraysWhole = false;

    bool operator==(const DataOptions&) const = default;
};

/// A data set as a person chose it.
struct DataChoice {
    /// Empty for none.
    std::string path;
    DataOptions options;

    bool operator==(const DataChoice&) const = default;
};

/// One setting as text: `--NAME TEXT` on the command line, `NAME=TEXT` in a script, and a field in the
/// window.
struct DataSetting {
    std::string_view name;
    std::string_view help;
    /// Throws an `Error` that says what was expected.
    void (*read)(DataOptions& options, std::string_view text);
    /// Empty for the default.
    std::string (*text)(const DataOptions& options);
    bool isFile = false;
};

std::span<const DataSetting> dataSettings();

} // namespace circlet

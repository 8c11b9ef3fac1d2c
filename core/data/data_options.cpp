#include "core/data/data_options.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/data/picture.h"

#include <algorithm>
#include <cmath>

namespace circlet {
namespace {

/// In the order of `PixelRange`.
constexpr std::array<std::string_view, 4> pixelRangeNames{"0..1", "-1..1", "0..255", "imagenet"};

std::size_t choiceOf(std::string_view text, std::span<const std::string_view> choices) {
    const auto found = std::ranges::find(choices, lowercased(trimmed(text)));
    if (found == choices.end()) {
        const std::vector<std::string> others(choices.begin(), choices.end() - 1);
        fail("expected {} or {}, not {}", joined(others, ", "), choices.back(), inQuotes(text));
    }
    return found - choices.begin();
}

bool isSecondOf(std::string_view text, std::string_view first, std::string_view second) {
    return choiceOf(text, std::array{first, second}) == 1;
}

std::vector<float> parseNumbers(std::string_view text) {
    std::string_view list = trimmed(text);
    if ((list.starts_with('[') && list.ends_with(']')) || (list.starts_with('(') && list.ends_with(')'))) {
        list = list.substr(1, list.size() - 2);
    }
    std::vector<float> numbers;
    for (const std::string_view item : split(list, ',')) {
        numbers.push_back(parseFloat(item).value_or(NAN));
    }
    if ((numbers.size() != 1 && numbers.size() != 3) ||
        !std::ranges::all_of(numbers, [](float number) { return std::isfinite(number); })) {
        fail("expected one number, or three with commas between them, not {}", inQuotes(text));
    }
    return numbers;
}

std::string numbersText(const std::vector<float>& numbers) {
    std::vector<std::string> items(numbers.size());
    std::ranges::transform(numbers, items.begin(), [](float number) { return formatNumber(number); });
    return joined(items, ",");
}

void readSize(DataOptions& options, std::string_view text) {
    std::string plain = lowercased(text);
    if (const std::size_t cross = plain.find("×"); cross != std::string::npos) {
        plain.replace(cross, std::string_view("×").size(), "x");
    }
    Shape sides;
    for (const std::string_view side : split(plain, 'x')) {
        sides.push_back(parseInteger(side).value_or(0));
    }
    if (sides.empty() || sides.size() > 2 || std::ranges::min(sides) < 1 ||
        std::ranges::max(sides) > longestPictureSide) {
        fail("expected a shorter side such as 256, or a width and height such as 320x240, from 1 to {}, not "
             "{}",
             formatCount(longestPictureSide), inQuotes(text));
    }
    options.size = {sides[0], sides.size() == 2 ? sides[1] : 0};
}

std::string sizeText(const DataOptions& options) {
    if (!options.size) {
        return "";
    }
    const auto [width, height] = *options.size;
    return height == 0 ? std::to_string(width) : fmt::format("{}x{}", width, height);
}

void readDeviation(DataOptions& options, std::string_view text) {
    options.deviation = parseNumbers(text);
    if (std::ranges::min(options.deviation) <= 0) {
        fail("expected numbers above 0, not {}", inQuotes(text));
    }
}

void readLimit(DataOptions& options, std::string_view text) {
    const std::int64_t limit = parseInteger(text).value_or(0);
    if (limit < 1) {
        fail("expected a whole number, 1 or more, not {}", inQuotes(text));
    }
    options.limit = limit;
}

} // namespace

std::span<const DataSetting> dataSettings() {
    using Options = DataOptions;
    using Text = std::string_view;
    static const auto settings = std::to_array<DataSetting>({
        {"labels", "A text or .npy file with a label for each sample",
         [](Options& options, Text text) { options.labels = text; },
         [](const Options& options) { return options.labels; }, true},
        {"classes", "A file with the names of the classes, one on a line (default: the model's metadata)",
         [](Options& options, Text text) { options.classes = text; },
         [](const Options& options) { return options.classes; }, true},
        {"scores", "The output that scores the classes, by name or position, if several could",
         [](Options& options, Text text) { options.scores = text; },
         [](const Options& options) { return options.scores; }},
        {"limit", "Use only so many samples, spread evenly over all", readLimit,
         [](const Options& options) { return options.limit == 0 ? "" : std::to_string(options.limit); }},
        {"size", "Scale a picture's shorter side to N, or the picture to WxH, then cut out its middle",
         readSize, sizeText},
        {"crop", "none stretches a picture to fit (the default), and center keeps its proportions",
         [](Options& options, Text text) {
             options.crops = isSecondOf(text == "centre" ? "center" : text, "none", "center");
         },
         [](const Options& options) { return std::string(options.crops ? "center" : ""); }},
        {"pixels", "Scale pixels to 0..1, -1..1, 0..255 or imagenet (default: the model's metadata)",
         [](Options& options, Text text) {
             options.pixels = static_cast<PixelRange>(choiceOf(text, pixelRangeNames));
         },
         [](const Options& options) {
             return std::string(options.pixels ? pixelRangeNames.at(static_cast<std::size_t>(*options.pixels))
                                               : "");
         }},
        {"mean", "Subtract this from each pixel: one number, or three such as 123.7,116.3,103.5",
         [](Options& options, Text text) { options.mean = parseNumbers(text); },
         [](const Options& options) { return numbersText(options.mean); }},
        {"deviation", "Then divide by this: one number, or three", readDeviation,
         [](const Options& options) { return numbersText(options.deviation); }},
        {"channels", "The order in which the model takes colours: rgb (the default) or bgr",
         [](Options& options, Text text) { options.isBgr = isSecondOf(text, "rgb", "bgr"); },
         [](const Options& options) { return std::string(options.isBgr ? "bgr" : ""); }},
    });
    return settings;
}

} // namespace circlet

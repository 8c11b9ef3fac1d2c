#include "core/scene/plates.h"

#include <cmath>

namespace circlet::scene {
namespace {

// In pixels. Whole sizes keep the painter's cache of glyphs small.
constexpr double largestLetters = 11;
constexpr double smallestLetters = 8;
constexpr double lowestPlate = 13;
constexpr double inset = 2;
/// In points.
constexpr double mostGrowth = 9;
constexpr std::size_t captionsRemembered = 32;

/// The underscore or blank nearest to the middle; npos if there is none.
std::size_t breakIn(const std::string& title) {
    const std::size_t middle = title.size() / 2;
    const std::size_t before = title.find_last_of("_ ", middle);
    const std::size_t after = title.find_first_of("_ ", middle);
    return before == std::string::npos || (after != std::string::npos && after - middle < middle - before)
               ? after
               : before;
}

double lettersFor(const Rect& plate, std::span<const std::string> lines, double pixel) {
    double size =
        std::min(largestLetters, (plate.height / pixel - inset) / static_cast<double>(lines.size()));
    for (const std::string& line : lines) {
        const double ems = usualMeasure().widthOf(line, TextStyle::Title) / fontSize(TextStyle::Title);
        size = std::min(size, (plate.width / pixel - inset) / std::max(1.0, ems));
    }
    return std::floor(size);
}

} // namespace

Rect plateOf(const Rect& card, double pixel) {
    const double up = std::clamp((lowestPlate * pixel - card.height) / 2, 0.0, mostGrowth);
    return {card.x - mostGrowth, card.y - up, card.width + 2 * mostGrowth, card.height + 2 * up};
}

bool paintTitleOn(const Rect& plate, const std::string& title, Rgb color, double pixel, Surface& surface) {
    std::vector<std::string> lines{title};
    double size = lettersFor(plate, lines, pixel);
    if (const std::size_t cut = breakIn(title); size < largestLetters && cut != std::string::npos) {
        std::vector<std::string> two{title.substr(0, cut), title.substr(cut + 1)};
        if (const double larger = lettersFor(plate, two, pixel); larger > size) {
            lines = std::move(two);
            size = larger;
        }
    }
    if (size < smallestLetters) {
        return false;
    }
    double y = plate.center().y - static_cast<double>(lines.size() - 1) * size * pixel / 2;
    for (const std::string& line : lines) {
        surface.scaledText({plate.center().x, y}, line, TextStyle::Title,
                           size * pixel / fontSize(TextStyle::Title), Align::Center, color);
        y += size * pixel;
    }
    return true;
}

void Captions::paint(const Rect& plate, const std::string& title, Rgb color) {
    const double width = usualMeasure().widthOf(title, TextStyle::Label) * pixel_;
    const double height = (fontSize(TextStyle::Label) - 1) * pixel_;
    const double gap = 2 * inset * pixel_;
    const Rect rect = horizontal_ ? Rect{plate.center().x - width / 2, plate.bottom() + gap, width, height}
                                  : Rect{plate.right() + gap, plate.center().y - height / 2, width, height};
    const auto recent = std::span(taken_).last(std::min(taken_.size(), captionsRemembered));
    if (std::ranges::none_of(recent, [&](const Rect& other) { return other.touches(rect); }) &&
        cards_.query(rect).empty()) {
        taken_.push_back(rect);
        surface_.scaledText({rect.x, rect.center().y}, title, TextStyle::Label, pixel_, Align::Left, color);
    }
}

} // namespace circlet::scene

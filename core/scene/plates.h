// From afar a card is a plate of one colour, with nothing but its title, in letters that can still be read.
#pragma once

#include "core/scene/surface.h"

namespace circlet::scene {

/// The card, grown a little into the gaps around it. `pixel` is the size of one in points.
Rect plateOf(const Rect& card, double pixel);

/// On one line or two, as large as fits. False, with nothing painted, if that would be too small to read.
bool paintTitleOn(const Rect& plate, const std::string& title, Rgb color, double pixel, Surface& surface);

/// For the titles that do not fit on their cards: each goes to the right of its card, or under it, where
/// neither a card nor another title is.
class Captions {
public:
    Captions(const SpatialIndex& cards, bool horizontal, double pixel, Surface& surface)
        : cards_(cards), horizontal_(horizontal), pixel_(pixel), surface_(surface) {}

    /// To be called along the flow.
    void paint(const Rect& plate, const std::string& title, Rgb color);

private:
    const SpatialIndex& cards_;
    bool horizontal_;
    double pixel_;
    Surface& surface_;
    std::vector<Rect> taken_;
};

} // namespace circlet::scene

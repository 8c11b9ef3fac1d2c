#pragma once

#include "core/scene/palette.h"

#include <functional>
#include <unordered_map>

namespace circlet::scene {

/// Colours for the operators of a model, in place of their families': by class, or by an amount.
struct Coloring {
    struct Class {
        /// Plain text. Without a name it is not in the legend.
        std::string name;
        Hue hue;
        /// Its operators are marked at every zoom.
        bool standsOut = false;
    };
    struct Mark {
        /// An index into `classes`, or -1. It counts if there is no heat.
        int kind = -1;
        /// An amount, in any unit. The largest on show is the hottest.
        std::optional<double> heat;
        /// A few characters of plain text. If empty, `describe` gives it from the heat.
        std::string badge;
    };

    /// Heads the legend.
    std::string title;
    /// A card that holds several, as a closed group or a WHILE does, takes the one that comes first.
    std::vector<Class> classes;
    /// Of any subgraphs. Operators without a mark turn grey.
    std::unordered_map<OpId, Mark> marks;
    /// An amount as text, for badges and the ends of the legend's scale.
    std::function<std::string(double)> describe;
    /// The heat of a card that holds several is their sum, or else their maximum.
    bool heatAdds = true;
    /// The heat of an IF or WHILE covers its subgraphs already.
    bool heatCoversCalls = false;
};

/// What the colours of a picture mean.
struct Legend {
    struct Entry {
        /// `printable`.
        std::string name;
        Hue hue;
        /// Of operators, in the whole model.
        std::int64_t count = 0;
        /// The index of its class.
        int kind = 0;
    };

    std::string title;
    std::vector<Entry> entries;
    /// The ends of the scale of heat; both empty if there is none.
    std::string coldest;
    std::string hottest;
};

/// With the classes that have operators, and a scale up to `hottest` if that is given.
Legend legendOf(const Coloring& coloring, std::optional<double> hottest);

} // namespace circlet::scene

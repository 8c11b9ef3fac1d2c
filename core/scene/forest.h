// Groups while they are being found.
#pragma once

#include "core/scene/wiring.h"

namespace circlet::scene {

struct Branch {
    std::string title;
    /// Places in an `Arrangement`.
    int begin = 0;
    int end = 0;
    /// How many like blocks it is made of, or 0.
    int repeats = 0;
    /// In order.
    std::vector<Branch> children;
    /// Of a run of named blocks: a title by their names, "block2b–2g".
    std::string range;

    int size() const { return end - begin; }
};

using Forest = std::vector<Branch>;

/// Adds groups for the norms, attention and MLPs of a transformer that no name has marked. `forest` holds the
/// groups that lie between the places `begin` and `end` of `order`, and none of them is cut.
void addLayerParts(Forest& forest, const Wiring& wiring, const std::vector<int>& order, int begin, int end);

} // namespace circlet::scene

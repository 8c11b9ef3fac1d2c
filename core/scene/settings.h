#pragma once

#include "core/model/model.h"

#include <set>

namespace circlet::scene {

enum class Grouping : std::uint8_t {
    None,
    /// None for a graph that reads well as it is; otherwise whichever of the other two folds it better.
    Automatic,
    Names,
    Blocks,
};

/// What cards and edges say.
struct Switches {
    bool names = false;
    bool shapes = true;
    bool constants = true;
    bool options = false;
    /// Under the shape, on the edges of quantised tensors.
    bool scales = false;

    bool operator==(const Switches&) const = default;
};

/// What to draw of a model, and how.
struct Settings {
    int subgraph = 0;
    Switches show;
    bool horizontal = false;
    Grouping grouping = Grouping::None;
    /// By `Group::key`.
    std::set<std::string> openGroups;
    /// If not empty: only these operators, sorted, with no groups, and stubs for the edges to the others.
    std::vector<OpId> only;

    bool operator==(const Settings&) const = default;
};

} // namespace circlet::scene

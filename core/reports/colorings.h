// The ways to colour a graph, for the window's Colour By menu and for `render --color`.
#pragma once

#include "core/analysis/cost.h"
#include "core/scene/coloring.h"

namespace circlet {

class Verification;

/// What colourings are made from. Each reads what it needs.
struct ColoringInputs {
    Model model;
    Target target = Target::Luci;
    /// Of this model and target, if it is at hand.
    std::shared_ptr<const Verification> verification;
    /// In the search language.
    std::string query;
};

struct ColoringKind {
    /// What it follows besides the model. A query may ask for problems, and so reads the target too.
    enum class Reads : std::uint8_t { Nothing, Target, Query };

    /// As on the command line.
    std::string name;
    /// "Element type"
    std::string title;
    /// It may throw an `Error`, and runs on any thread.
    std::function<scene::Coloring(const ColoringInputs&, const Progress&)> make;
    Reads reads = Reads::Nothing;
};

const std::vector<ColoringKind>& coloringKinds();
/// Null if there is none.
const ColoringKind* findColoring(std::string_view name);

} // namespace circlet

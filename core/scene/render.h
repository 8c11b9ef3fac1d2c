// Pictures of a model in one call, for the command line and reports.
#pragma once

#include "core/base/progress.h"
#include "core/scene/coloring.h"
#include "core/scene/settings.h"

namespace circlet::scene {

struct Picture {
    /// An `<svg>` element with no XML declaration, ids or style sheet: it is a file, and fits into HTML.
    std::string svg;
    /// Empty unless Graphviz failed and a plain layout took its place.
    std::string warning;
};

struct PictureStyle {
    bool dark = false;
    /// These get the mark of a problem.
    std::vector<OpId> errors;
    /// These get the selection's outline.
    std::vector<OpId> outlined;
    /// Null for the colours of the families. It comes with a legend.
    std::shared_ptr<const Coloring> coloring;
};

/// Throws if the model has subgraphs, but not `settings.subgraph`.
Picture renderSvg(const Model& model, const Settings& settings = {}, const PictureStyle& style = {},
                  const Progress& progress = {});
/// The same cards and edges in Graphviz's language, without positions or a legend.
std::string renderDot(const Model& model, const Settings& settings = {},
                      std::shared_ptr<const Coloring> coloring = {});

} // namespace circlet::scene

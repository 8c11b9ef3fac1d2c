#include "core/scene/render.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/scene/scene_maker.h"
#include "core/scene/svg.h"

#include <fmt/format.h>

#include <algorithm>

namespace circlet::scene {
namespace {

/// One for all pictures, so that a report starts one worker.
const SceneMaker& sharedMaker() {
    static const SceneMaker maker;
    return maker;
}

Order orderFor(const Model& model, const Settings& settings) {
    if (!model.hasSubgraph(settings.subgraph) && (model.subgraphCount() > 0 || settings.subgraph != 0)) {
        fail("there is no subgraph {}; the model has {}", settings.subgraph,
             counted(model.subgraphCount(), "subgraph"));
    }
    return {.model = model, .settings = settings};
}

class PictureLooks final : public Looks {
public:
    PictureLooks(const Scene& scene, const PictureStyle& style) {
        for (const OpId id : style.errors) {
            problems[scene.structure->nodeOf(id)] = Severity::Error;
        }
        problems.erase(-1);
        for (const OpId id : style.outlined) {
            outlined_.insert(scene.structure->nodeOf(id));
        }
    }

    NodeLook ofNode(int node) const override { return {.selected = outlined_.contains(node)}; }

private:
    std::set<int> outlined_;
};

/// For a quoted label, in which dot reads backslashes and HTML's entities.
std::string dotEscaped(std::string_view text) {
    std::string escaped;
    for (const char c : text) {
        escaped += c == '"' || c == '\\' ? "\\" : "";
        escaped += c;
        escaped += c == '&' ? "amp;" : "";
    }
    return escaped;
}

std::string dotNode(const Scene& scene, int node) {
    const Card& card = scene.card(node);
    std::string label = dotEscaped(trimmed(card.title + " " + card.detail));
    for (const Row& row : card.rows) {
        // dot draws the edges that stubs stand for.
        if (row.kind != Row::Kind::StubIn && row.kind != Row::Kind::StubOut) {
            label += "\\n" + dotEscaped(trimmed(row.label + "  " + row.value));
        }
    }
    const Palette& palette = paletteFor(false);
    const Rgb color = palette.of(card.family);
    return fmt::format("  n{} [label=\"{}\", color=\"#{:06x}\", fillcolor=\"#{:06x}\"{}];\n", node, label,
                       color, mix(palette.node, color, 0.15),
                       scene.node(node).isTerminal() ? ", shape=ellipse" : "");
}

} // namespace

Picture renderSvg(const Model& model, const Settings& settings, const PictureStyle& style,
                  const Progress& progress) {
    const Scene scene = sharedMaker().make(orderFor(model, settings), progress);
    return {svgOf(scene, paletteFor(style.dark), PictureLooks(scene, style)), layoutWarning(scene)};
}

std::string renderDot(const Model& model, const Settings& settings) {
    const Scene scene = sharedMaker().sketch(orderFor(model, settings));
    std::string dot = fmt::format("digraph {{\n  rankdir={};\n", settings.horizontal ? "LR" : "TB");
    dot += "  node [shape=box, style=\"rounded,filled\", fontname=\"sans-serif\", fontsize=11];\n"
           "  edge [fontname=\"sans-serif\", fontsize=9];\n";
    for (int node = 0; node < scene.nodeCount(); ++node) {
        dot += dotNode(scene, node);
    }
    for (int index = 0; index < countOf(scene.structure->edges); ++index) {
        const Link& link = scene.link(index);
        const std::string label = settings.show.shapes ? shapeLabel(model.tensor(link.tensor)) : "";
        dot += fmt::format("  n{} -> n{} [label=\"{}\"];\n", link.from, link.to, dotEscaped(label));
    }
    return dot + "}\n";
}

} // namespace circlet::scene

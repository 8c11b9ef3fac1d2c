#include "core/scene/render.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/scene/marks.h"
#include "core/scene/scene_maker.h"
#include "core/scene/svg.h"

#include <fmt/format.h>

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

class PictureLooks final : public Marks {
public:
    PictureLooks(const std::shared_ptr<const Scene>& scene, const PictureStyle& style) : Marks(scene) {
        std::vector<Problem> errors;
        errors.reserve(style.errors.size());
        for (const OpId id : style.errors) {
            errors.push_back({Object::of(id)});
        }
        setProblems(errors);
        setColoring(style.coloring);
        for (const OpId id : style.outlined) {
            outlined_.insert(scene->structure->nodeOf(id));
        }
    }

    NodeLook ofNode(int node, const Palette& palette) const override {
        NodeLook look = Marks::ofNode(node, palette);
        look.selected = outlined_.contains(node);
        return look;
    }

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

std::string dotNode(const Scene& scene, const Looks& looks, int node) {
    const Card& card = scene.card(node);
    std::string label = dotEscaped(trimmed(card.title + " " + card.detail));
    for (const Row& row : card.rows) {
        // dot draws the edges that stubs stand for.
        if (row.kind != Row::Kind::StubIn && row.kind != Row::Kind::StubOut) {
            label += "\\n" + dotEscaped(trimmed(row.label + "  " + row.value));
        }
    }
    const Palette& palette = paletteFor(false);
    const Rgb color = looks.ofNode(node, palette).tint.value_or(palette.of(card.family));
    return fmt::format("  n{} [label=\"{}\", color=\"#{:06x}\", fillcolor=\"#{:06x}\"{}];\n", node, label,
                       color, mix(palette.node, color, 0.15),
                       scene.node(node).isTerminal() ? ", shape=ellipse" : "");
}

std::string dotEdge(const Scene& scene, const Link& link) {
    const Tensor& tensor = scene.model.tensor(link.tensor);
    std::string label = scene.settings.show.shapes ? dotEscaped(shapeLabel(tensor)) : "";
    if (scene.settings.show.scales && tensor.isQuantized()) {
        label += (label.empty() ? "" : "\\n") + scaleLabel(tensor);
    }
    const std::string mark = scene.card(link.to).markOf(link.slot);
    return fmt::format("  n{} -> n{} [label=\"{}\"{}];\n", link.from, link.to, label,
                       mark.empty() ? "" : ", headlabel=\"" + mark + "\"");
}

} // namespace

Picture renderSvg(const Model& model, const Settings& settings, const PictureStyle& style,
                  const Progress& progress) {
    const auto scene = std::make_shared<const Scene>(sharedMaker().make(orderFor(model, settings), progress));
    return {svgOf(*scene, paletteFor(style.dark), PictureLooks(scene, style)), layoutWarning(*scene)};
}

std::string renderDot(const Model& model, const Settings& settings,
                      std::shared_ptr<const Coloring> coloring) {
    const auto sketch = std::make_shared<const Scene>(sharedMaker().sketch(orderFor(model, settings)));
    const Scene& scene = *sketch;
    Marks marks(sketch);
    marks.setColoring(std::move(coloring));
    std::string dot = fmt::format("digraph {{\n  rankdir={};\n", settings.horizontal ? "LR" : "TB");
    dot += "  node [shape=box, style=\"rounded,filled\", fontname=\"sans-serif\", fontsize=11];\n"
           "  edge [fontname=\"sans-serif\", fontsize=9];\n";
    for (int node = 0; node < scene.nodeCount(); ++node) {
        dot += dotNode(scene, marks, node);
    }
    for (int index = 0; index < countOf(scene.structure->edges); ++index) {
        dot += dotEdge(scene, scene.link(index));
    }
    return dot + "}\n";
}

} // namespace circlet::scene

#include "core/scene/render.h"

#include "app/cli/model_arguments.h"
#include "app/cli/target_argument.h"
#include "app/cli/terminal.h"
#include "core/base/atomic_file.h"
#include "core/base/text.h"
#include "core/reports/colorings.h"

#include <algorithm>
#include <climits>
#include <map>

namespace circlet::cli {
namespace {

scene::Grouping groupingNamed(const std::string& name) {
    const std::map<std::string, scene::Grouping> groupings{{"none", scene::Grouping::None},
                                                           {"auto", scene::Grouping::Automatic},
                                                           {"names", scene::Grouping::Names},
                                                           {"blocks", scene::Grouping::Blocks}};
    if (!groupings.contains(name)) {
        fail<UsageError>("--groups takes none, auto, names or blocks, not {}", inQuotes(name));
    }
    return groupings.at(name);
}

std::string coloringNames() {
    std::vector<std::string> names;
    for (const ColoringKind& kind : coloringKinds()) {
        names.push_back(kind.name);
    }
    return joined(names, ", ");
}

class Render : public Command {
public:
    void declare(Arguments& arguments) override {
        input_.declare(arguments);
        arguments.required("-o,--output", output_, "The picture: NAME.svg, or NAME.dot for Graphviz");
        arguments.optional("--subgraph", subgraph_, "Which subgraph to draw (default: 0)");
        arguments.optional("--groups", groups_, "Fold the graph: none (default), auto, names or blocks");
        arguments.optional("--color", color_, "Colour by one of these, with a legend: " + coloringNames());
        arguments.optional("--search", query_, "Colour what matches this query");
        target_.declare(arguments);
        arguments.flag("--horizontal", settings_.horizontal, "Flow from left to right");
        arguments.flag("--names", settings_.show.names, "Show the names of operators");
        arguments.flag("--options", settings_.show.options, "Show the options of operators");
        arguments.flag("--scales", settings_.show.scales, "Show scales and zero points on edges");
        arguments.flag("--dark", style_.dark, "Use the dark theme");
    }

    Status run() override {
        const bool asDot = lowercased(output_).ends_with(".dot");
        if (!asDot && !lowercased(output_).ends_with(".svg")) {
            fail<UsageError>("the name of the picture must end in .svg or .dot: {}", printable(output_));
        }
        settings_.grouping = groupingNamed(groups_);
        settings_.subgraph =
            static_cast<int>(std::clamp<std::int64_t>(subgraph_.value_or(0), INT_MIN, INT_MAX));
        const ColoringKind* coloring = chosenColoring();
        const Model model = input_.open();
        if (coloring != nullptr) {
            style_.coloring = std::make_shared<const scene::Coloring>(
                coloring->make({.model = model, .target = target_.get(), .query = query_}, {}));
        }
        if (asDot) {
            writeFile(output_, scene::renderDot(model, settings_, style_.coloring));
            return Status::Success;
        }
        const scene::Picture picture = scene::renderSvg(model, settings_, style_);
        writeFile(output_, picture.svg);
        if (!picture.warning.empty()) {
            printMessage(printable(picture.warning));
        }
        return Status::Success;
    }

private:
    /// A query or a target is enough to choose the colouring that reads it.
    const ColoringKind* chosenColoring() const {
        using Reads = ColoringKind::Reads;
        const std::string name = !color_.empty()   ? color_
                                 : !query_.empty() ? "search"
                                 : target_.given() ? "target"
                                                   : "";
        const ColoringKind* kind = findColoring(name);
        if (kind == nullptr && !name.empty()) {
            fail<UsageError>("--color takes {}, not {}", coloringNames(), inQuotes(name));
        }
        const Reads reads = kind == nullptr ? Reads::Nothing : kind->reads;
        if (query_.empty() == (reads == Reads::Query)) {
            fail<UsageError>("--color search and --search QUERY go together");
        }
        if (target_.given() && reads == Reads::Nothing) {
            fail<UsageError>("--target has no effect on --color {}", name);
        }
        return kind;
    }

    ModelInput input_;
    TargetArgument target_;
    std::string color_;
    std::string query_;
    std::string output_;
    std::optional<std::int64_t> subgraph_;
    std::string groups_ = "none";
    scene::Settings settings_;
    scene::PictureStyle style_;
};

const Registration<Render> renderRegistration("render", "Draw a model as SVG or DOT");

} // namespace
} // namespace circlet::cli

#include "app/cli/model_arguments.h"
#include "app/cli/target_argument.h"
#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/passes/passes.h"

#include <fmt/format.h>

namespace circlet::cli {
namespace {

void printPassList() {
    std::vector<std::vector<std::string>> rows{{"PASS", "GROUP", "WHAT IT DOES"}};
    for (const Pass* pass : allPasses()) {
        rows.push_back({std::string(pass->name),
                        nameOf(pass->group) + (pass->onRequest ? ", by name only" : ""),
                        std::string(pass->help)});
    }
    printTable(rows);
    printLine(fmt::format("\nPresets: {}", fmt::join(presetNames(), ", ")));
}

class OptimizeModel : public Command {
public:
    void declare(Arguments& arguments) override {
        // FILE is not needed with --list.
        arguments.optional("FILE", input_.path, "The model");
        arguments.optional("--model", input_.packageModel,
                           "Which model of an nnpackage: its path or its position");
        output_.declare(arguments, "Print the table, and write nothing");
        target_.declare(arguments, TargetArgument::readerOfOutput);
        arguments.optional("--passes", passes_,
                           "Passes and presets, separated by commas. Without it, the preset default");
        arguments.flag("--list", list_, "List the passes and presets");
        arguments.flag("--changes", changes_, "Print each place that a pass changed");
        arguments.flag("--no-compare", noCompare_, "Verify each step, but do not run the model");
        arguments.optional("--seed", seed_, "Of the inputs on which outputs are compared");
    }

    Status run() override {
        if (list_) {
            printPassList();
            return Status::Success;
        }
        if (input_.path.empty() || (output_.path.empty() && !output_.dryRun)) {
            fail<UsageError>("give FILE with -o OUT or --dry-run, or give --list");
        }
        const std::vector<std::string_view> names = split(passes_, ',');
        const auto passes = parsedArgument(
            [&] {
                return passesNamed({names.begin(), names.end()});
            },
            "", "; --list shows them");
        const std::string line = fmt::format("optimize {} seed={} compare={}{}", nameOfPasses(passes),
                                             seed_.value_or(0), !noCompare_, changes_ ? " list-changes" : "");
        const std::optional<Target> target = target_.given();
        Recipe recipe = output_.start(input_.open(), target);
        runLines(recipe, line);
        output_.finish(recipe);
        return Status::Success;
    }

private:
    ModelInput input_;
    ModelOutput output_;
    TargetArgument target_;
    std::string passes_ = "default";
    std::optional<std::int64_t> seed_;
    bool list_ = false;
    bool changes_ = false;
    bool noCompare_ = false;
};

const Registration<OptimizeModel>
    optimizeRegistration("optimize", "Apply rewrite passes, checking each by verification and by value");

} // namespace
} // namespace circlet::cli

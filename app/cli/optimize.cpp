#include "app/cli/model_arguments.h"
#include "app/cli/target_argument.h"
#include "app/cli/terminal.h"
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

void printSteps(const Optimization& result) {
    for (const PassStep& step : result.steps) {
        printLine(fmt::format("{}{}", step.pass->name, step.kept() ? "" : " (rolled back)"));
        for (const PassChange& change : step.changes) {
            const std::string place =
                change.op.valid() ? objectName(step.before, Object::of(change.op)) + " " : "";
            printLine("  " + place + change.text);
        }
    }
}

void printSummaries(const Optimization& result) {
    std::vector<std::vector<std::string>> rows{{"PASS", "PLACES", "OPERATORS", "CHECK"}};
    for (const PassSummary& row : result.summaries) {
        if (!row.check.empty()) {
            rows.push_back({std::string(row.pass->name), formatCount(static_cast<std::int64_t>(row.places)),
                            row.operatorChange == 0 ? "0" : fmt::format("{:+}", row.operatorChange),
                            row.check});
        }
    }
    if (rows.size() > 1) {
        printTable(rows);
    }
    printLine(result.summary());
    if (!result.notCompared.empty()) {
        printLine("outputs were not compared: " + result.notCompared);
    }
    printNotes(result.notes);
}

class OptimizeModel : public Command {
public:
    void declare(Arguments& arguments) override {
        // FILE is not needed with --list.
        arguments.optional("FILE", input_.path, "The model");
        arguments.optional("--model", input_.packageModel,
                           "Which model of an nnpackage: its path or its position");
        output_.declare(arguments, false);
        target_.declare(arguments, TargetArgument::readerOfOutput);
        arguments.optional("--passes", passes_,
                           "Passes and presets, separated by commas. Without it, the preset default");
        arguments.flag("--list", list_, "List the passes and presets");
        arguments.flag("--changes", changes_, "Print each place that a pass changed");
        arguments.flag("--dry-run", dryRun_, "Print the table, and write nothing");
        arguments.flag("--no-compare", noCompare_, "Verify each step, but do not run the model");
        arguments.optional("--seed", seed_, "Of the inputs on which outputs are compared");
    }

    Status run() override {
        if (list_) {
            printPassList();
            return Status::Success;
        }
        if (input_.path.empty() || (output_.path.empty() && !dryRun_)) {
            fail<UsageError>("give FILE with -o OUT or --dry-run, or give --list");
        }
        const std::vector<const Pass*> passes = chosenPasses();
        const std::optional<Target> target = target_.given();
        const Model model = input_.open();
        const OptimizeOptions options{.passes = passes,
                                      .target = target.value_or(output_.reader(model)),
                                      .compare = !noCompare_,
                                      .seed = static_cast<std::uint64_t>(seed_.value_or(0))};
        const Optimization result = optimize(model, options);
        if (!dryRun_) {
            output_.save(model, result.model, target);
        }
        if (changes_) {
            printSteps(result);
        }
        printSummaries(result);
        return Status::Success;
    }

private:
    std::vector<const Pass*> chosenPasses() const {
        const std::vector<std::string_view> names = split(passes_, ',');
        try {
            return passesNamed({names.begin(), names.end()});
        } catch (const Error& error) {
            fail<UsageError>("{}; --list shows them", error.what());
        }
    }

    ModelInput input_;
    ModelOutput output_;
    TargetArgument target_;
    std::string passes_ = "default";
    std::optional<std::int64_t> seed_;
    bool list_ = false;
    bool changes_ = false;
    bool dryRun_ = false;
    bool noCompare_ = false;
};

const Registration<OptimizeModel>
    optimizeRegistration("optimize", "Apply rewrite passes, checking each by verification and by value");

} // namespace
} // namespace circlet::cli

#include "app/cli/model_arguments.h"
#include "app/cli/target_argument.h"
#include "app/cli/terminal.h"
#include "core/base/input_file.h"
#include "core/base/text.h"

#include <filesystem>
#include <iostream>

namespace circlet::cli {
namespace {

template <class IdType>
void printChanges(const Changes<IdType>& changes, std::string_view noun) {
    if (!changes.empty()) {
        printLine(fmt::format("{}: {} changed, {} added, {} removed", noun, changes.changed.size(),
                              changes.added.size(), changes.removed.size()));
    }
}

class Edit : public Command {
public:
    void declare(Arguments& arguments) override {
        input_.declare(arguments);
        output_.declare(arguments, "Say what would change, and write nothing");
        target_.declare(arguments, TargetArgument::readerOfOutput);
        arguments.repeated("-e", sources_, "A line of an edit script, such as 'set op:12.stride_w 2'");
        arguments.repeated("--script", sources_, "A file of such lines, or - for standard input");
        arguments.flag("--force", force_, "Make the edit even if it adds errors");
        arguments.flag("--keep-shapes", keepShapes_, "Leave the shapes downstream as they are");
    }

    Status run() override {
        if (sources_.empty()) {
            fail<UsageError>("nothing to do: give -e COMMAND or --script FILE");
        }
        const std::optional<Target> target = target_.given();
        Recipe recipe = output_.start(input_.open(), target);
        recipe.force = force_;
        std::vector<std::string> lines;
        for (std::size_t i = 0; i < sources_.size(); ++i) {
            std::ranges::move(apply(recipe, i).script, std::back_inserter(lines));
        }
        // A `save` line has made its own check.
        if (!output_.path.empty() || recipe.writes.empty()) {
            refuseAddedErrors(recipe);
        }
        if (!output_.dryRun && recipe.remarks.empty() && recipe.model.isSameValue(recipe.original)) {
            printNotes({lines.empty() ? "the script has no commands" : "the commands changed nothing"});
        }
        output_.finish(recipe);
        if (output_.dryRun) {
            report(lines, changesBetween(recipe.original, recipe.model));
        }
        return Status::Success;
    }

private:
    EditResult apply(Recipe& recipe, std::size_t index) const {
        const std::string& value = sources_[index].value;
        EditSettings settings{.followShapes = !keepShapes_, .source = value};
        if (sources_[index].option == "-e") {
            settings.source = sources_.size() == 1 ? "-e" : fmt::format("-e #{}", index + 1);
            return runLines(recipe, value, settings);
        }
        if (value == "-") {
            settings.source = "standard input";
            return runLines(recipe, std::string(std::istreambuf_iterator<char>(std::cin), {}), settings);
        }
        settings.folder = std::filesystem::path(value).parent_path();
        return runLines(recipe, readFile(value), settings);
    }

    static void report(const std::vector<std::string>& lines, const ChangeSet& changes) {
        for (const std::string& line : lines) {
            printLine(printable(line));
        }
        printChanges(changes.operators, "operators");
        printChanges(changes.tensors, "tensors");
        printChanges(changes.buffers, "buffers");
        printLine(changes.empty() ? "nothing would change" : "nothing was written");
    }

    ModelInput input_;
    ModelOutput output_;
    std::vector<Arguments::Occurrence> sources_;
    TargetArgument target_;
    bool force_ = false;
    bool keepShapes_ = false;
};

const Registration<Edit> editRegistration("edit", "Change a model with script lines, or run a whole recipe");

} // namespace
} // namespace circlet::cli

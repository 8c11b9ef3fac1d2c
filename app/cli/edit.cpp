#include "app/cli/model_arguments.h"
#include "app/cli/terminal.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/recipes/checked_edit.h"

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
        output_.declare(arguments, false);
        arguments.repeated("-e", sources_, "A line of an edit script, such as 'set op:12.stride_w 2'");
        arguments.repeated("--script", sources_, "A file of such lines, or - for standard input");
        arguments.flag("--force", force_, "Make the edit even if it adds errors");
        arguments.flag("--keep-shapes", keepShapes_, "Leave the shapes downstream as they are");
        arguments.flag("--dry-run", dryRun_, "Say what would change, and write nothing");
    }

    Status run() override {
        if (sources_.empty()) {
            fail<UsageError>("nothing to do: give -e COMMAND or --script FILE");
        }
        if (output_.path.empty() && !dryRun_) {
            fail<UsageError>("give -o OUT, or --dry-run");
        }
        const Model original = input_.open();
        Model model = original;
        std::vector<std::string> lines;
        for (std::size_t i = 0; i < sources_.size(); ++i) {
            const EditResult result = apply(model, i);
            printRemarks(result);
            model = result.model;
            lines.insert(lines.end(), result.script.begin(), result.script.end());
        }
        if (!force_) {
            refuseAddedErrors(original, model);
        }
        if (dryRun_) {
            report(lines, changesBetween(original, model));
            return Status::Success;
        }
        if (model.isSameValue(original)) {
            printNotes({lines.empty() ? "the script has no commands" : "the commands changed nothing"});
        }
        output_.save(original, model);
        return Status::Success;
    }

private:
    EditResult apply(const Model& model, std::size_t index) const {
        const std::string& value = sources_[index].value;
        EditSettings settings{.followShapes = !keepShapes_, .source = value};
        if (sources_[index].option == "-e") {
            settings.source = sources_.size() == 1 ? "-e" : fmt::format("-e #{}", index + 1);
            return applyScript(model, value, settings);
        }
        if (value == "-") {
            settings.source = "standard input";
            return applyScript(model, std::string(std::istreambuf_iterator<char>(std::cin), {}), settings);
        }
        settings.folder = std::filesystem::path(value).parent_path();
        return applyScript(model, readFile(value), settings);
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
    bool force_ = false;
    bool keepShapes_ = false;
    bool dryRun_ = false;
};

const Registration<Edit> editRegistration("edit", "Change a model with edit commands or a script");

} // namespace
} // namespace circlet::cli

#include "app/cli/model_arguments.h"

#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/lower/lowering.h"
#include "core/verify/groups.h"

namespace circlet::cli {
namespace {

void printProblems(const CheckedSave& saved, const std::string& path) {
    constexpr std::size_t mostListed = 10;
    const Model& model = saved.verification.model();
    const std::vector<std::vector<std::size_t>> groups = groupAlike(model, saved.added);
    for (std::size_t i = 0; i < std::min(groups.size(), mostListed); ++i) {
        printMessage(trimmed(formatDiagnostic(model, saved.added[groups[i].front()], path)));
        if (groups[i].size() > 1) {
            printMessage(fmt::format("  and {} more like it", groups[i].size() - 1));
        }
    }
    if (groups.size() > mostListed) {
        printMessage(fmt::format("and {} more kinds of problem", groups.size() - mostListed));
    }
    printMessage(fmt::format("{}: {}", printable(path), saved.verdict()));
    printNotes({fmt::format("this command added {}; verify --target {} lists old and new ones",
                            saved.added.empty() ? "no problem" : counted(std::ssize(saved.added), "problem"),
                            nameOf(saved.verification.target()))});
}

} // namespace

void printNotes(const std::vector<std::string>& notes) {
    for (const std::string& note : notes) {
        printMessage("note: " + printable(note));
    }
}

void printRemarks(const EditResult& result) {
    printNotes(result.notes);
    for (const Assumption& assumption : result.assumptions) {
        if (!assumption.chosen) {
            printLine(assumption.text());
        }
    }
}

void ModelInput::declare(Arguments& arguments) {
    arguments.required("FILE", path, "The model");
    arguments.optional("--model", packageModel, "Which model of an nnpackage, by path or position");
}

Model ModelInput::open(OpenOptions options) const {
    options.packageModel = packageModel;
    const OpenedModel opened = openModel(path, options);
    printNotes(opened.lowering ? opened.lowering->notes : opened.notes);
    const FileFacts* facts = fileFacts(opened.model);
    if (facts != nullptr && facts->packageModels.size() > 1 && packageModel.empty()) {
        printNotes({fmt::format("this is {}, the first of the package's {} models; --model chooses another",
                                facts->packageModels.front(), facts->packageModels.size())});
    }
    return opened.model;
}

void ModelOutput::declare(Arguments& arguments, bool required) {
    const std::string help = "Where to write: .circle, .tflite, .json, or an nnpackage (.zip or FOLDER/)";
    if (required) {
        arguments.required("-o,--output", path, help);
    } else {
        arguments.optional("-o,--output", path, help);
    }
    arguments.flag("--drop-unknown", dropUnknown, "Write even if fields from a newer schema are lost");
}

Target ModelOutput::reader(const Model& model) const {
    return readerOf(model, kindToSave(model, path));
}

void ModelOutput::save(const Model& original, const Model& model, std::optional<Target> target) const {
    if (const CheckedSave saved = write(original, model, target); saved.isTroubling()) {
        printProblems(saved, path);
    }
}

CheckedSave ModelOutput::write(const Model& original, const Model& model,
                               std::optional<Target> target) const {
    if (path.empty()) {
        fail<UsageError>("say where to write with -o");
    }
    if (path.ends_with(".pt2") || path.ends_with(".onnx")) {
        fail<UsageError>(
            "PyTorch archives and ONNX models are read but not written; name a .circle file with -o");
    }
    try {
        CheckedSave saved = checkedSave(original, model, path, {.dropUnknown = dropUnknown}, target);
        printNotes(saved.notes);
        return saved;
    } catch (const UnknownFieldsError& error) {
        fail("{}\nNothing was written; --drop-unknown writes it without them.", error.what());
    }
}

} // namespace circlet::cli

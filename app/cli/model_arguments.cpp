#include "app/cli/model_arguments.h"

#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/lower/lowering.h"

namespace circlet::cli {

void printNotes(const std::vector<std::string>& notes) {
    for (const std::string& note : notes) {
        printMessage("note: " + printable(note));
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

void ModelOutput::save(const Model& model) const {
    if (path.empty()) {
        fail<UsageError>("say where to write with -o");
    }
    if (path.ends_with(".pt2") || path.ends_with(".onnx")) {
        fail<UsageError>(
            "PyTorch archives and ONNX models are read but not written; name a .circle file with -o");
    }
    try {
        printNotes(saveModel(model, path, {.dropUnknown = dropUnknown}).notes);
    } catch (const UnknownFieldsError& error) {
        fail("{}\nNothing was written; --drop-unknown writes it without them.", error.what());
    }
}

} // namespace circlet::cli

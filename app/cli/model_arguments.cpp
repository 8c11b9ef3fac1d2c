#include "app/cli/model_arguments.h"

#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/edit/privacy.h"
#include "core/edit/script/address.h"
#include "core/files/whole_package.h"
#include "core/lower/lowering.h"

#include <fstream>
#include <iostream>

namespace circlet::cli {

void printNotes(const std::vector<std::string>& notes) {
    for (const std::string& note : notes) {
        printMessage("note: " + printable(note));
    }
}

EditResult runLines(Recipe& recipe, std::string_view script, const EditSettings& settings) {
    EditResult result = recipe.run(script, settings);
    printNotes(result.notes);
    for (const Assumption& assumption : result.assumptions) {
        printLine(assumption.text());
    }
    return result;
}

void refuseAddedErrors(const Recipe& recipe) {
    constexpr std::size_t mostListed = 5;
    const std::vector<Diagnostic> errors =
        recipe.force ? std::vector<Diagnostic>() : addedErrors(recipe.original, recipe.model);
    std::string list;
    for (const Diagnostic& error : std::span(errors).first(std::min(errors.size(), mostListed))) {
        list.append("\n").append(trimmed(formatDiagnostic(recipe.model, error)));
    }
    if (!errors.empty()) {
        fail("this edit would add {}; --force makes it all the same{}", counted(std::ssize(errors), "error"),
             list);
    }
}

TensorId tensorArgument(const Model& model, const std::string& text, std::span<const TensorId> numbered) {
    if (const std::optional<std::int64_t> index = parseInteger(text)) {
        if (*index < 0 || *index >= std::ssize(numbered) ||
            !model.contains(numbered[static_cast<std::size_t>(*index)])) {
            fail("{} is not among the {} there are", *index, numbered.size());
        }
        return numbered[static_cast<std::size_t>(*index)];
    }
    script::NameIndex names(model);
    const std::string reference = script::looksLikeReference(text) ? text : "tensor:" + inQuotes(text);
    const std::vector<script::Subject> subjects = script::readAddress(names, reference).subjects;
    if (subjects.size() != 1) {
        fail("{} stands for {} tensors, not one", printable(text), subjects.size());
    }
    return script::tensorOf(model, subjects[0]);
}

std::pair<std::optional<std::string>, Shape> shapeRequest(const std::string& request) {
    const std::size_t sign = request.rfind('=');
    return {sign == std::string::npos ? std::nullopt : std::optional(request.substr(0, sign)),
            parsedArgument([&] { return parseShape(request.substr(sign + 1)); },
                           "--input " + printable(request) + ": ")};
}

void ModelInput::declare(Arguments& arguments) {
    arguments.required("FILE", path, "The model");
    arguments.optional("--model", packageModel,
                       "Which model of an nnpackage, or which program of a .pt2, by name or position; all "
                       "joins the connected models of a package");
}

Model ModelInput::open(OpenOptions options) const {
    options.packageModel = packageModel;
    const OpenedModel opened = openModel(path, options);
    printNotes(opened.lowering ? opened.lowering->notes : opened.notes);
    const FileFacts* facts = fileFacts(opened.model);
    if (facts != nullptr && facts->packageModels.size() > 1 && packageModel.empty()) {
        printNotes({fmt::format("this is {}, the first of the package's {} models; --model chooses another{}",
                                facts->packageModels.front(), facts->packageModels.size(),
                                isPartOfWhole(opened.model) ? ", and --model all joins them" : "")});
    }
    return opened.model;
}

void ModelOutput::declare(Arguments& arguments, const std::string& dryRunHelp) {
    const std::string help = "Where to write: .circle, .tflite, .json, or an nnpackage (.zip or FOLDER/)";
    if (dryRunHelp.empty()) {
        arguments.required("-o,--output", path, help);
    } else {
        arguments.optional("-o,--output", path, help);
        arguments.flag("--dry-run", dryRun, dryRunHelp);
    }
    declareFlags(arguments);
}

void ModelOutput::declareFlags(Arguments& arguments) {
    arguments.flag("--drop-unknown", dropUnknown, "Write even if fields from a newer schema are lost");
    arguments.flag("--strip-provenance", stripsProvenance,
                   "Leave out the paths and lines of the source code that a lowered model holds");
}

void ModelOutput::requirePathOrDryRun() const {
    if (path.empty() && !dryRun) {
        fail<UsageError>("give -o OUT, or --dry-run");
    }
}

Recipe ModelOutput::start(const Model& model, std::optional<Target> target) const {
    return {.original = model,
            .target = target,
            .defaultTarget = readerOf(model, kindToSave(model, path)),
            .dropUnknown = dropUnknown,
            .dryRun = dryRun};
}

Model ModelOutput::toWrite(const Model& model) const {
    return stripsProvenance ? withoutProvenance(model) : model;
}

void ModelOutput::finish(Recipe& recipe) const {
    if (recipe.writes.empty()) {
        requirePathOrDryRun();
    }
    if (!path.empty() && !dryRun) {
        if (const CheckedSave saved = planSave(recipe, toWrite(recipe.model), path, dropUnknown);
            saved.isTroubling()) {
            recipe.remarks.push_back({saved.trouble(path), true});
        }
    }
    writeAndReport(recipe);
}

void writeAndReport(Recipe& recipe) {
    try {
        printNotes(recipe.writeFiles());
    } catch (const UnknownFieldsError& error) {
        fail("{}\nThe file was not written; --drop-unknown writes it without them.", error.what());
    }
    for (const Remark& remark : recipe.remarks) {
        printTable(remark.details);
        remark.isWarning ? printMessage(remark.text) : printLine(remark.text);
    }
}

std::string readLog(const std::string& path) {
    std::ifstream file;
    if (path != "-") {
        file.open(path, std::ios::binary);
    }
    std::istream& stream = path == "-" ? std::cin : file;
    std::string log;
    for (std::string line; std::getline(stream, line);) {
        log += line + '\n';
    }
    if (!stream.eof()) {
        fail<FileError>("cannot read the log {}", path);
    }
    return log;
}

} // namespace circlet::cli

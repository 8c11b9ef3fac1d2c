#include "core/files/open.h"

#include "core/analysis/size.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/files/checked_save.h"
#include "core/files/whole_package.h"
#include "core/formats/npy.h"
#include "core/lower/finishing/finish.h"
#include "core/lower/onnx/onnx.h"
#include "core/lower/torch/torch.h"

#include <fmt/format.h>

#include <algorithm>

namespace circlet {

namespace {

OpenedModel openLowered(const std::string& path, FileKind kind, const OpenOptions& options) {
    const std::shared_ptr<const InputFile> file = InputFile::open(path);
    LoweringOptions lowering{options.boundInputs, options.forViewing, options.progress, options.choices};
    if (lowering.choices.program.empty()) {
        lowering.choices.program = options.packageModel;
    }
    Lowered lowered = kind == FileKind::Torch ? lowerTorch(path, lowering) : lowerOnnx(path, lowering);
    if (!options.forViewing) {
        requireComplete(lowered.report, path);
    }
    // Passes would drop a placeholder that nothing reads.
    if (!options.raw && lowered.report.complete()) {
        finishLowering(lowered, {options.choices.target.value_or(readerOf(options.destination)),
                                 options.comparePasses, options.progress});
    }
    lowered.report.sourceFile = Bytes(file, 0, file->size());
    lowered.report.path = path;
    lowered.report.choices = lowering.choices;
    return {.model = lowered.model,
            .kind = kind,
            .lowering = std::make_shared<LoweringReport>(std::move(lowered.report))};
}

} // namespace

std::string packageModelOf(const Model& model) {
    const FileFacts* facts = fileFacts(model);
    return facts == nullptr || facts->packageModels.empty() ? "" : facts->packageModels[facts->packageIndex];
}

Array readValueToBind(const std::string& name, const std::string& path) {
    if (detectArrayFileKind(path) == ArrayFileKind::Other) {
        return readOnnxTensor(path);
    }
    const std::vector<NamedArray> arrays = readArrays(path);
    const auto named =
        arrays.size() == 1 ? arrays.begin() : std::ranges::find(arrays, name, &NamedArray::name);
    if (named == arrays.end()) {
        fail<FileError>("{} holds {}, and none is called {}", printable(path),
                        counted(std::ssize(arrays), "array"), inQuotes(name));
    }
    return named->array;
}

OpenedModel openModel(const std::string& path, const OpenOptions& options) {
    if (const FileKind kind = detectFileKind(path); kind == FileKind::Torch || kind == FileKind::Onnx) {
        return openLowered(path, kind, options);
    }
    if (!options.boundInputs.empty()) {
        fail("{} is not a PyTorch archive or an ONNX model, so its inputs cannot be bound", printable(path));
    }
    if (!options.choices.inputShapes.empty()) {
        fail("{} is not a PyTorch archive or an ONNX model; resize changes the inputs of such a file",
             printable(path));
    }
    OpenedModel opened;
    const bool wantsAll = options.packageModel == "all";
    const Model first =
        loadModel(path, {.packageModel = wantsAll ? "" : options.packageModel, .progress = options.progress});
    const FileFacts& facts = *fileFacts(first);
    opened.model = first;
    opened.kind = facts.kind;
    opened.notes = facts.notes;
    if (wantsAll || (options.prefersWhole && options.packageModel.empty() && isPartOfWhole(first))) {
        try {
            opened.model = wholePackageOf(first, options.progress);
            opened.joinedModels = facts.packageModels;
        } catch (const FileError& error) {
            // One of its models is still worth looking at.
            if (!options.forViewing || wantsAll) {
                throw;
            }
            opened.notes.emplace_back(error.what());
        }
    }
    return opened;
}

} // namespace circlet

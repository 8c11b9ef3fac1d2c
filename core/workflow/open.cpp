#include "core/workflow/open.h"

#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/formats/npy.h"
#include "core/lower/onnx/onnx.h"
#include "core/lower/tidy.h"
#include "core/lower/torch/torch.h"
#include "core/passes/passes.h"

#include <fmt/format.h>

#include <algorithm>

namespace circlet {

namespace {

void applyDefaultPasses(Lowered& lowered, const OpenOptions& options) {
    const Target target = options.destination == Format::Tflite ? Target::Tflite : Target::Luci;
    const Optimization result =
        optimize(lowered.model, {.target = target, .compare = false, .progress = options.progress});
    Editor editor(result.model);
    dropBorrowedOrigins(editor);
    lowered.model = editor.model();
    for (const PassStep& step : result.steps) {
        if (!step.kept()) {
            lowered.report.notes.push_back(
                fmt::format("The pass {} was rolled back: {}", step.pass->name, step.failure));
        }
    }
}

OpenedModel openLowered(const std::string& path, FileKind kind, const OpenOptions& options) {
    const std::shared_ptr<const InputFile> file = InputFile::open(path);
    const LoweringOptions lowering{options.boundInputs, options.forViewing, options.progress};
    Lowered lowered = kind == FileKind::Torch ? lowerTorch(path, lowering) : lowerOnnx(path, lowering);
    if (!options.forViewing) {
        requireComplete(lowered.report, path);
    }

    // Passes would drop a placeholder that nothing reads.
    if (!options.raw && lowered.report.complete()) {
        applyDefaultPasses(lowered, options);
    }
    lowered.report.sourceFile = Bytes(file, 0, file->size());
    return {.model = lowered.model,
            .kind = kind,
            .lowering = std::make_shared<LoweringReport>(std::move(lowered.report))};
}

} // namespace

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
    OpenedModel opened;
    opened.model = loadModel(path, {.packageModel = options.packageModel, .progress = options.progress});
    const FileFacts& facts = *fileFacts(opened.model);
    opened.kind = facts.kind;
    opened.notes = facts.notes;
    return opened;
}

} // namespace circlet

#include "core/files/open.h"

#include "core/analysis/size.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/formats/npy.h"
#include "core/lower/onnx/onnx.h"
#include "core/lower/tidy.h"
#include "core/lower/torch/torch.h"
#include "core/ops/definition.h"
#include "core/passes/passes.h"

#include <fmt/format.h>

#include <algorithm>

namespace circlet {

namespace {

/// A run holds the weights two or three times over, where lowering leaves most of them in the file.
constexpr std::uint64_t mostComparedWeights = 256 << 20;
constexpr std::uint64_t mostComparedMemory = 1 << 30;
constexpr double mostComparedOperations = 1e11;

/// Empty if it is small enough to be run without being asked.
std::string whyTooLargeToCompare(const Model& model) {
    if (const std::uint64_t weights = bufferBytes(model); weights > mostComparedWeights) {
        return fmt::format("a run would have to load {} of weights", formatBytes(weights));
    }
    double operations = 0;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const OpId id : model.operators(subgraph)) {
            operations += static_cast<double>(costOf(model, id).operations);
        }
    }
    return operations > mostComparedOperations ? fmt::format("a run takes {:.1e} operations", operations)
                                               : "";
}

void applyDefaultPasses(Lowered& lowered, const OpenOptions& options) {
    const Target target = options.destination == Format::Tflite ? Target::Tflite : Target::Luci;
    const std::string tooLarge = options.comparePasses ? "" : whyTooLargeToCompare(lowered.model);
    const Optimization result =
        optimize(lowered.model, {.target = target,
                                 .compare = options.comparePasses.value_or(tooLarge.empty()),
                                 .compareAtEnd = true,
                                 .memoryLimit = options.comparePasses ? 0 : mostComparedMemory,
                                 .progress = options.progress});
    if (!result.notCompared.empty()) {
        lowered.report.notes.push_back(fmt::format(
            "The passes were verified, but not compared by value: {}.",
            tooLarge.empty() ? result.notCompared : tooLarge + "; convert --compare does it anyway"));
    }
    std::ranges::copy(result.notes, std::back_inserter(lowered.report.notes));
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
    OpenedModel opened;
    opened.model = loadModel(path, {.packageModel = options.packageModel, .progress = options.progress});
    const FileFacts& facts = *fileFacts(opened.model);
    opened.kind = facts.kind;
    opened.notes = facts.notes;
    return opened;
}

} // namespace circlet

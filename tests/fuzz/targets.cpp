#include "tests/fuzz/targets.h"

#include "core/builder/builder.h"
#include "core/builder/samples.h"
#include "core/data/evaluation.h"
#include "core/edit/command.h"
#include "core/files/open.h"
#include "core/formats/metadata.h"
#include "core/formats/npy.h"
#include "core/formats/zip.h"
#include "core/lower/torch/pickle.h"
#include "core/model/editor.h"
#include "core/ops/definition.h"
#include "core/partition/part_file.h"
#include "core/partition/part_models.h"
#include "core/quantize/one_config.h"
#include "core/run/inputs.h"
#include "core/scene/scene_maker.h"
#include "core/scene/svg.h"
#include "core/targets/profile.h"
#include "core/verify/log_answer.h"
#include "core/verify/repair.h"
#include "tests/support/scratch.h"
#include "tests/support/torch_archive.h"

#include <array>

namespace circlet::test {
namespace {

constexpr std::uint64_t runMemory = 16 << 20;
constexpr std::int64_t runOperations = 2'000'000;

const Scratch& folder() {
    static const Scratch scratch;
    return scratch;
}

template <class Step>
void allowingErrors(Step&& step) {
    try {
        step();
    } catch (const Error&) {
        return;
    }
}

void checkVerification(const Model& model) {
    // One target for each input keeps the fuzzer quick.
    const Target target = allTargets()[model.tensorCount() % allTargets().size()];
    const Verification verification = verify(model, target);
    for (const Diagnostic& diagnostic : verification.diagnostics()) {
        formatDiagnostic(model, diagnostic);
    }
    if (applySafeFixes(verification).verification.counts().errorsForEverybody > 0 &&
        verification.counts().errorsForEverybody == 0) {
        throw std::logic_error("a safe fix added an error");
    }
}

void checkSaving(const Model& model, FileKind kind) {
    Editor editor(model);
    editor.changeInfo([](ModelInfo& info) { info.description += " (edited)"; });
    Bytes saved;
    allowingErrors([&] { saved = saveToBytes(editor.model(), {.kind = kind, .dropUnknown = true}); });
    if (saved.empty()) {
        return;
    }
    try {
        if (const auto difference = firstDifference(asSaved(editor.model()), loadModel(saved, "saved"))) {
            throw std::logic_error("saving changed " + *difference);
        }
    } catch (const FileError& error) {
        throw std::logic_error(std::string("a saved model does not open: ") + error.what());
    }
}

void runBounded(const Model& model) {
    std::int64_t operations = 0;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const OpId id : model.operators(subgraph)) {
            operations += std::min(costOf(model, id).operations, runOperations);
        }
    }
    if (operations >= runOperations || !blockingErrors(model).empty()) {
        return;
    }
    for (const TensorId input : model.subgraph(0).inputs) {
        if (elementCount(model.tensor(input).shape).value_or(runOperations) >= runOperations) {
            return;
        }
    }
    const std::vector<Array> inputs = randomInputs(model, 1);
    for (const bool reference : {true, false}) {
        runModel(model, inputs,
                 {.threads = 1, .referenceKernels = reference, .memoryLimit = runMemory, .maxIterations = 8});
    }
}

void feedModelBytes(std::string_view input) {
    allowingErrors([&] { exerciseModel(loadModel(Bytes::copyOf(asBytes(input)), "input")); });
}

void feedPath(const std::string& path) {
    allowingErrors([&] { exerciseModel(openModel(path).model); });
}

void feedFile(std::string_view input) {
    feedPath(folder().write("input", input));
}

/// The graph of a .pt2, which changes far more freely outside its zip.
void feedTorchGraph(std::string_view input) {
    static const TorchArchive::Entries others = TorchArchive().entries();
    TorchArchive::Entries entries = others;
    entries[TorchArchive::programEntry] = Bytes::copyOf(asBytes(input));
    feedPath(TorchArchive::save(entries, folder().path("input")));
}

void feedPickle(std::string_view input) {
    allowingErrors([&] { lower::torch::readPickledTensors(asBytes(input)); });
}

/// A zip, or else the manifest of a folder.
void feedPackage(std::string_view input) {
    if (ZipArchive::startsLikeZip(asBytes(input))) {
        feedFile(input);
        return;
    }
    static const std::string model(asText(saveToBytes(sampleBrokenModel()).load().bytes()));
    folder().write("package/model.circle", model);
    folder().write("package/metadata/MANIFEST", input);
    allowingErrors([] { openModel(folder().path("package"), {.prefersWhole = true}); });
}

/// The first byte picks the entry's name.
void feedMetadata(std::string_view input) {
    constexpr std::array names{
        "ONE_source_table",        "ONE_op_table",         "ONE_execution_plan_table", "CIRCLE_TRAINING",
        "OfflineMemoryAllocation", "COMPRESSION_METADATA", "min_runtime_version",      "TFLITE_METADATA",
        "CIRCLET_provenance"};
    if (input.empty()) {
        return;
    }
    static const Model base = sampleBrokenModel();
    Editor editor(base);
    const BufferId content = editor.addBuffer({.data = Bytes::copyOf(asBytes(input.substr(1)))});
    editor.changeInfo([&](ModelInfo& info) {
        info.metadata.push_back({names[static_cast<std::uint8_t>(input[0]) % names.size()], content});
    });
    decodeMetadata(editor.model(), editor.model().info().metadata.back());
    allowingErrors([&] {
        const Model loaded = loadModel(saveToBytes(editor.model()), "input");
        verify(loaded);
        // An edit that moves operators and tensors has the writer renumber the entry.
        Editor change(loaded);
        const OpId first = loaded.operators(0).front();
        change.moveOperator(first, {});
        change.addTensor(0, {.name = "added"});
        checkSaving(change.model(), FileKind::Circle);
    });
}

void feedArrays(std::string_view input) {
    const std::string path = folder().write("arrays", input);
    allowingErrors([&] {
        // HDF5 is read by its own library.
        if (detectArrayFileKind(path) != ArrayFileKind::Hdf5) {
            for (const NamedArray& named : readArrays(path)) {
                formatValues(named.array);
            }
        }
    });
}

/// As a file of arrays, as a picture and as a file of labels.
void feedDataSet(std::string_view input) {
    static const Model model = [] {
        Builder b;
        b.output(b.add(Opcode::MEAN, {b.input("x", TensorType::FLOAT32, {1, 2, 2, 3}), b.integers({1, 2})}));
        return b.finish();
    }();
    static const std::string sample = folder().write("a.raw", std::string(48, '\0'));
    const std::string path = folder().write("data", input);
    const auto evaluate = [](const std::string& data, const DataOptions& options) {
        allowingErrors([&] {
            evaluateModel(model, data, options,
                          {.against = model, .keepsSamples = true, .run = {.threads = 1}});
        });
    };
    // HDF5 is read by its own library, and a list could name any file.
    if (const ArrayFileKind kind = detectArrayFileKind(path);
        kind == ArrayFileKind::Npy || kind == ArrayFileKind::Npz) {
        evaluate(path, {.limit = 4});
    }
    evaluate(folder().write("data.png", input), {.crops = true});
    evaluate(sample, {.labels = path});
}

void feedScript(std::string_view input) {
    static const std::array models{sampleBrokenModel(), sampleTransformer(1)};
    for (const Model& model : models) {
        allowingErrors([&] {
            const EditResult result = applyScript(model, input, {.folder = folder().path()});
            if (!result.changes.empty()) {
                exerciseModel(result.model);
            }
        });
    }
}

void feedProfile(std::string_view input) {
    // Limits are never freed, so only the first profiles that are understood go on to judge a model.
    static int toApply = 20'000;
    static const Model model = sampleBrokenModel();
    allowingErrors([&] {
        const Profile profile = parseProfile(input, "input.profile");
        if (toApply > 0) {
            --toApply;
            const TargetRecord target = recordFrom(profile);
            std::vector<Diagnostic> found;
            for (const OpId id : model.operators(0)) {
                target.check(model, id, found);
            }
        }
    });
}

void feedOneConfig(std::string_view input) {
    static const Model model = sampleBrokenModel();
    allowingErrors([&] { quantizer::parseOneConfig(model, input, "input.json"); });
}

void feedPartFile(std::string_view input) {
    static const Model model = sampleTransformer(1);
    allowingErrors([&] {
        partsForOne(partitionModel(model, assignByRules(model, parsePartFile(input, "input.part"))),
                    "model.circle");
    });
}

void feedLog(std::string_view input) {
    static const Model model = sampleBrokenModel();
    const ToolLog log = readToolLog(input);
    const LogAnswer answer = answerLog(verify(model, targetFor(log, Target::Luci)), log);
    for (const Diagnostic& diagnostic : answer.diagnostics) {
        if (!exists(model, diagnostic.place.object())) {
            throw std::logic_error("a log selected what the model does not have");
        }
        formatDiagnostic(model, diagnostic);
    }
}

} // namespace

std::span<const FuzzTarget> fuzzTargets() {
    // Targets that share a function differ in their seeds, and so in the parser that the content picks.
    static constexpr std::array<FuzzTarget, 16> targets{{
        {"circle", feedModelBytes},
        {"tflite", feedModelBytes},
        {"json", feedModelBytes},
        {"nnpackage", feedPackage},
        {"metadata", feedMetadata},
        {"npy", feedArrays},
        {"data", feedDataSet},
        {"pt2", feedFile},
        {"pt2_graph", feedTorchGraph},
        {"pickle", feedPickle},
        {"onnx", feedFile},
        {"script", feedScript},
        {"profile", feedProfile},
        {"quant_config", feedOneConfig},
        {"part", feedPartFile},
        {"log", feedLog},
    }};
    return targets;
}

void exerciseModel(const Model& model) {
    checkVerification(model);
    // One maker for all inputs keeps its Graphviz worker running.
    static const scene::SceneMaker maker;
    scene::svgOf(maker.make({.model = model}), scene::paletteFor(false));
    checkSaving(model, model.format() == Format::Circle ? FileKind::Circle : FileKind::Tflite);
    allowingErrors([&] { runBounded(model); });
}

} // namespace circlet::test

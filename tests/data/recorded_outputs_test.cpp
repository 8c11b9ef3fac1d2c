// The corpus against the outputs that TFLite and PyTorch gave.
#include "core/analysis/checked_run.h"
#include "core/data/data_set.h"
#include "core/data/tensor_files.h"
#include "core/formats/model_file.h"
#include "core/model/editor.h"
#include "core/run/fast/families.h"
#include "core/run/inputs.h"
#include "core/verify/repair.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"

#include <filesystem>
#include <map>
#include <set>

using namespace circlet;
using namespace circlet::test;

namespace {

/// Empty if every output is as recorded.
std::string whyNotAsRecorded(const Model& model, const EntryPoint& entry, const std::string& recording,
                             bool reference) {
    std::string reasons;
    const std::string error = errorOf([&] {
        const std::vector<Array> inputs = readInputs(model, entry, {recording});
        const RunOptions options{.threads = 1, .referenceKernels = reference};
        for (const OutputCheck& check : checkOutputs({model,
                                                      entry,
                                                      inputs,
                                                      checkedRun(model, entry, inputs, options).outputs,
                                                      readRecordedOutputs(model, entry, recording),
                                                      {},
                                                      options})) {
            reasons += check.matches ? "" : check.verdict + "; ";
        }
    });
    return error + reasons;
}

/// NAME.npz goes with NAME.circle. NAME.CASE.npz is a signature of NAME.tflite, or else another input.
std::string whyNotAsRecorded(const std::string& recording, bool reference) {
    std::filesystem::path path(recording);
    const std::string variant = path.replace_extension().extension().string();
    const Model model = loadModel(path.replace_extension(variant.empty() ? ".circle" : ".tflite").string());
    const bool isSignature = !variant.empty() && std::ranges::count(model.info().signatures,
                                                                    variant.substr(1), &Signature::key) > 0;
    return whyNotAsRecorded(model,
                            isSignature ? EntryPoint::ofSignature(model, variant.substr(1))
                                        : EntryPoint::ofSubgraph(model),
                            recording, reference);
}

/// Some recordings are settled only by XNNPACK's way of rounding. Returns how many it has added.
std::size_t addUnlessXnnpack(std::map<std::string, std::string>& exceptions,
                             const std::vector<std::string>& names) {
    if (run::hasXnnpack()) {
        return 0;
    }
    for (const std::string& name : names) {
        exceptions.emplace(name, "cannot tell");
    }
    return names.size();
}

} // namespace

class RecordedOutputsTest : public QObject {
    Q_OBJECT

private slots:
    void operatorsAndNetworks() {
        REQUIRE_CORPUS();
        // docs/running.md gives the cause of each.
        std::map<std::string, std::string> exceptions{
            {"FullyConnected_U8_000", "differs"}, {"LocalResponseNormalization_000", "differs"},
            {"mobilenet_v3_int8", "cannot tell"}, {"resnet8_dynamic_range", "cannot tell"},
            {"resnet8_int16x8", "cannot tell"},   {"mobilenet_v2_int8", "cannot tell"},
            {"unet_int8", "cannot tell"}};
        const std::size_t unsettled = addUnlessXnnpack(exceptions, {"resnet8_uint8_io"});
        std::size_t count = 0;
        std::string report;
        for (const char* folder : {"operators", "networks"}) {
            for (const std::string& recording : corpusFiles(folder, ".npz")) {
                const std::string name = std::filesystem::path(recording).stem().string();
                for (const bool reference : {true, false}) {
                    const std::string reason = whyNotAsRecorded(recording, reference);
                    if (exceptions.contains(name) ? !reason.starts_with(exceptions.at(name))
                                                  : !reason.empty()) {
                        report += fmt::format("\n{} ({}): {}", name, reference ? "reference" : "fast",
                                              reason.empty() ? "no longer an exception" : reason);
                    }
                }
                ++count;
            }
        }
        QVERIFY2(report.empty(), report.c_str());
        qInfo("%zu of %zu recordings match", count - exceptions.size(), count);
        QVERIFY(count - exceptions.size() + unsettled >= 491);
    }

    void publishedModels() {
        REQUIRE_CORPUS();
        // docs/running.md gives the cause of each.
        std::map<std::string, std::string> exceptions{
            {"ex_planestrike_tf_agents", "there is no kernel for Flex"},
            {"litert_softplus_flex", "there is no kernel for Flex"}};
        const std::size_t unsettled = addUnlessXnnpack(
            exceptions, {"lyra_lyragan", "support_coco_ssd_mobilenet_v1_1.0_quant_2018_06_29",
                         "support_yamnet_audio_classifier_with_metadata"});
        // One step picks another box or key point in these, so the fast kernels drift too far to tell.
        const std::set<std::string> needExactRounding{"coral_movenet_single_pose_lightning_ptq",
                                                      "coral_traffic_model"};
        std::size_t matching = 0;
        std::string report;
        for (const std::string& recording : corpusFiles("published", ".npz")) {
            std::filesystem::path path(recording);
            const std::string name = path.stem().string();
            const Model model = loadModel(path.replace_extension(".tflite").string());
            const std::string reason = whyNotAsRecorded(model, EntryPoint::ofSubgraph(model), recording,
                                                        needExactRounding.contains(name));
            if (exceptions.contains(name) ? !reason.starts_with(exceptions.at(name)) : !reason.empty()) {
                report += fmt::format("\n{}: {}", name, reason.empty() ? "no longer an exception" : reason);
            }
            matching += reason.empty() ? 1 : 0;
        }
        QVERIFY2(report.empty(), report.c_str());
        QVERIFY(matching + unsettled >= 31);
    }

    void aWrongSignatureStopsOnlyARunThatStartsFromIt() {
        REQUIRE_CORPUS();
        const std::string stem = corpusPath("faults/runtimes/stale-signature-a");
        Editor editor(loadModel(stem + ".tflite"));
        const TensorId output = editor.model().subgraph(0).outputs.at(0);
        editor.changeInfo([&](ModelInfo& info) { info.signatures.at(0).inputs.at(0).tensor = output; });
        const Model& model = editor.model();
        QVERIFY(!blockingErrors(model).empty());
        QCOMPARE(whyNotAsRecorded(model, EntryPoint::ofSubgraph(model), stem + ".npz", false), std::string());
        VERIFY_FAILS(EntryPoint::ofSignature(model, "serving_default"), "is no input of subgraph 0");
    }

    /// A float convolution on INT8 weights rounds its input, so other values after it prove no fault.
    void aRecordedTensorBlamesOnlyWhatItProves() {
        REQUIRE_CORPUS();
        const Model model = loadModel(corpusPath("networks/resnet8_dynamic_range.tflite"));
        const EntryPoint entry = EntryPoint::ofSubgraph(model);
        const std::vector<Array> inputs = randomInputs(model, 0);
        const RunResult run =
            checkedRun(model, entry, inputs, {.referenceKernels = true, .keepTensors = true});
        const auto nudged = [](const Array& array) {
            std::vector<double> values = array.toDoubles();
            *std::ranges::max_element(values) *= 1.002;
            return Array::ofReals(array.type(), array.shape(), values);
        };
        const auto verdictWithNudged = [&](OpId id) {
            std::unordered_map<TensorId, Array> tensors = run.tensors;
            Array& result = tensors.at(model.op(id).output());
            result = nudged(result);
            return checkOutputs(
                       {model, entry, inputs, run.outputs, {nudged(run.outputs[0])}, {}, {}, tensors})[0]
                .verdict;
        };
        VERIFY_CONTAINS(verdictWithNudged(model.operators(0)[3]), "op:3 ADD is the first to differ");
        VERIFY_CONTAINS(verdictWithNudged(model.operators(0)[4]), "cannot tell");
    }

    void aFixedLlamaGivesPyTorchsOutputs() {
        REQUIRE_CORPUS();
        const Model broken = loadModel(corpusPath("torch/net_llama_kv.circle"));
        VERIFY_FAILS(requireRunnable(broken), "cannot run");
        const Model fixed = applySafeFixes(verify(broken)).verification.model();
        QCOMPARE(whyNotAsRecorded(fixed, EntryPoint::ofSubgraph(fixed), corpusPath("torch/net_llama_kv.npz"),
                                  false),
                 std::string());
    }

    void packagesGiveTheirTestData() {
        REQUIRE_CORPUS();
        for (const std::string name : {"if_dynamic", "while_dynamic"}) {
            const std::string package = corpusPath("wild/nnpackage/v1.0.0/" + name);
            const Model model = loadModel(package);
            const EntryPoint entry = EntryPoint::ofSubgraph(model);
            const std::vector<Array> inputs = readInputs(model, entry, {package + "/metadata/tc/input.h5"});
            const OutputCheck check =
                checkOutputs({model, entry, inputs, runModel(model, inputs),
                              readRecordedOutputs(model, entry, package + "/metadata/tc/expected.h5")})
                    .at(0);
            QVERIFY2(check.matches, check.verdict.c_str());
        }
    }

    /// With no verification in front, the kernels themselves must refuse what they cannot compute.
    void brokenModelsRunOrAreRefused() {
        REQUIRE_CORPUS();
        int ran = 0;
        int refused = 0;
        for (const std::string& path : corpusFiles("mistakes", ".circle")) {
            const std::string error = errorOf([&] {
                const Model model = loadModel(path);
                runModel(model, randomInputs(model, 0),
                         {.threads = 1, .memoryLimit = 64 << 20, .maxIterations = 1000});
            });
            ++(error.empty() ? ran : refused);
        }
        QVERIFY(ran > 100 && refused > 100);
    }

    void aSpoiledScaleRanksItsOperatorFirst() {
        REQUIRE_CORPUS();
        const Model real = loadModel(corpusPath("networks/unet_float.circle"));
        const Model quantized = loadModel(corpusPath("networks/unet_int8.circle"));
        const CompareOptions options{
            .samples = openSamples(real, EntryPoint::ofSubgraph(real), corpusPath("networks/unet_float.npz"))
                           .stream(),
            .ownErrors = true,
            .run = {.threads = 1}};
        for (const OpId id : quantized.operators(0)) {
            for (const float factor : {8.0F, 1 / 8.0F}) {
                Editor editor(quantized);
                editor.changeTensor(quantized.op(id).output(),
                                    [&](Tensor& tensor) { tensor.quantization.edit().scale[0] *= factor; });
                const ValueComparison values = checkedComparison(real, editor.model(), options);
                QVERIFY2(values.rankedByOwnError().at(0)->op == id,
                         fmt::format("op:{} times {}", quantized.indexOf(id), factor).c_str());
            }
        }
    }
};

QTEST_GUILESS_MAIN(RecordedOutputsTest)
#include "recorded_outputs_test.moc"

// ONNX's own test data, and the networks of the corpus.
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/formats/model_file.h"
#include "core/lower/onnx/onnx.h"
#include "core/lower/onnx/reader.h"
#include "core/run/interpreter.h"
#include "core/verify/verify.h"
#include "tests/lower/recorded.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "tests/support/scratch.h"

#include <onnx/onnx-data_pb.h>

#include <algorithm>
#include <filesystem>

using namespace circlet;
using namespace circlet::test;

namespace {

/// Where Debian's libonnx-testdata puts it.
const std::string testData = "/usr/share/libonnx-testdata/data/";

class ConformanceCase {
public:
    explicit ConformanceCase(const std::string& folder)
        : folder_(folder), graph_(lower::onnx::readProgram(path()).graph) {
        std::erase_if(graph_.inputs, [this](const lower::onnx::ValueInfo& input) {
            return std::ranges::count(graph_.initializers, input.name, &lower::onnx::Constant::name) > 0;
        });
    }

    /// Binds the inputs that a refusal asks for; where it names none, every input but the first.
    Lowered lowered() {
        while (true) {
            Lowered result = lowerOnnx(path(), options_);
            const std::string refusal = errorOf([&] { requireComplete(result.report, ""); });
            const std::size_t before = options_.boundInputs.size();
            for (std::size_t index = 0; index < graph_.inputs.size(); ++index) {
                const lower::onnx::ValueInfo& input = graph_.inputs[index];
                const bool computed = refusal.find("computed when the model runs") != std::string::npos &&
                                      (index > 0 || graph_.inputs.size() == 1);
                if (lower::onnx::typeOfCode(input.typeCode) &&
                    (computed || refusal.find("--bind " + input.name + "=") != std::string::npos)) {
                    options_.boundInputs.emplace(input.name, tensor("input", index, input));
                }
            }
            if (options_.boundInputs.size() == before) {
                return result;
            }
        }
    }

    std::string mismatches(const Model& model) const {
        std::vector<Array> inputs;
        for (std::size_t index = 0; index < graph_.inputs.size(); ++index) {
            if (!options_.boundInputs.contains(graph_.inputs[index].name)) {
                inputs.push_back(tensor("input", index, graph_.inputs[index]));
            }
        }
        const std::vector<Array> outputs = runModel(model, inputs, {.threads = 1, .referenceKernels = true});
        std::string found;
        std::size_t next = 0;
        for (std::size_t index = 0; index < graph_.outputs.size(); ++index) {
            const lower::onnx::ValueInfo& output = graph_.outputs[index];
            const auto tolerance =
                toleranceFor(lower::onnx::typeOfCode(output.typeCode).value_or(TensorType::FLOAT32));
            for (const Array& expected :
                 output.typeCode == 0 ? sequence(index) : std::vector{tensor("output", index, output)}) {
                found += mismatchOf(expected, outputs.at(next++), tolerance);
            }
        }
        return next == outputs.size() ? found : "it has too many outputs";
    }

private:
    std::string path() const { return folder_ + "/model.onnx"; }

    Array tensor(std::string_view role, std::size_t index, const lower::onnx::ValueInfo& info) const {
        const Array stored = readOnnxTensor(fmt::format("{}/test_data_set_0/{}_{}.pb", folder_, role, index));
        if (role == "input" && info.name == "like" && info.dims) {
            // Only its type counts, and some cases store it with another shape than they declare.
            return {stored.type() == TensorType::UINT16 ? TensorType::FLOAT32 : stored.type(), *info.dims};
        }
        // These are stored as their bits.
        const bool isBfloat = lower::onnx::typeOfCode(info.typeCode) == TensorType::BFLOAT16;
        return isBfloat ? Array(TensorType::BFLOAT16, stored.shape(), stored.block())
                              .converted(TensorType::FLOAT32)
                        : stored;
    }

    std::vector<Array> sequence(std::size_t output) const {
        ::onnx::SequenceProto stored;
        stored.ParseFromString(readFile(fmt::format("{}/test_data_set_0/output_{}.pb", folder_, output)));
        const Scratch scratch;
        std::vector<Array> arrays;
        for (const ::onnx::TensorProto& each : stored.tensor_values()) {
            arrays.push_back(
                readOnnxTensor(scratch.write(std::to_string(arrays.size()), each.SerializeAsString())));
        }
        return arrays;
    }

    std::string folder_;
    lower::onnx::Graph graph_;
    LoweringOptions options_;
};

/// Cases of ONNX 1.17 in which ONNX Runtime 1.24 gives our values and not the recorded ones. The products
/// were recorded wrapping around instead of saturating.
bool hasFaultyRecording(std::string_view name) {
    return name == "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True" ||
           name.starts_with("test_qlinearmatmul_2D_int8_") || name.starts_with("test_qlinearmatmul_3D_int8_");
}

struct Tally {
    int cases = 0;
    int passed = 0;
    int wrong = 0;
    /// Of those that passed.
    int refusedByLuci = 0;
};

void runCase(const std::filesystem::path& folder, Tally& tally) {
    const bool verbose = qEnvironmentVariableIsSet("CIRCLET_VERBOSE");
    std::string problems;
    const std::string failure = errorOf([&] {
        ConformanceCase conformance(folder);
        const Lowered lowered = conformance.lowered();
        if (!lowered.report.complete()) {
            verbose
                ? qInfo("%s: %s", folder.filename().c_str(), summarize(lowered.report.unsupported[0]).c_str())
                : void();
            return;
        }
        const Model saved = loadModel(saveToBytes(lowered.model), folder);
        for (const Diagnostic& error : blockingErrors(saved)) {
            problems += error.message;
        }
        problems += conformance.mismatches(saved);
        tally.passed += problems.empty() ? 1 : 0;
        if (const std::string errors = luciErrors(saved); problems.empty() && !errors.empty()) {
            ++tally.refusedByLuci;
            verbose ? qInfo("%s for luci: %s", folder.filename().c_str(), errors.c_str()) : void();
        }
    });
    problems += failure;
    ++tally.cases;
    if (!problems.empty()) {
        ++tally.wrong;
        qWarning("%s: %s", folder.filename().c_str(), problems.c_str());
    }
}

} // namespace

class OnnxConformanceTest : public QObject {
    Q_OBJECT

private slots:
    void corpusVerifiesAndMatches() {
        REQUIRE_CORPUS();
        const std::vector<std::string> paths = corpusFiles("onnx", ".onnx");
        QVERIFY(paths.size() >= 8);
        for (const std::string& path : paths) {
            std::string problems;
            const std::string failure = errorOf([&] {
                const Lowered lowered = lowerOnnx(path);
                requireComplete(lowered.report, path);
                // Wherever they spell out a GELU, it is recognised, so nothing is approximated.
                problems = joined(lowered.report.notes, " ") + luciErrors(lowered.model);
                problems +=
                    outputMismatches(lowered.model, path.substr(0, path.rfind('.')) + ".npz", std::nullopt);
            });
            QVERIFY2(problems.empty() && failure.empty(),
                     fmt::format("{}: {}{}", path, problems, failure).c_str());
        }
    }

    void originsComeFromMetadataOrNames() {
        REQUIRE_CORPUS();
        const auto hasOrigin = [](const char* name, const std::string& module, const std::string& file) {
            const Model model = lowerOnnx(corpusPath(fmt::format("onnx/{}.onnx", name))).model;
            return std::ranges::any_of(model.operators(0), [&](OpId id) {
                const Origin& origin = *model.op(id).origins.at(0);
                return origin.modulePath == module && origin.location.starts_with(file);
            });
        };
        QVERIFY(hasOrigin("llama_opset18", "model.model.layers.0.self_attn",
                          "transformers/models/llama/modeling_llama.py:"));
        QVERIFY(hasOrigin("resnet18_opset11", "layer1.1.bn1", ""));
    }

    void casesPassOrAreRefusedByName_data() {
        QTest::addColumn<int>("least");
        QTest::newRow("node") << 880;
        QTest::newRow("pytorch-converted") << 81;
        QTest::newRow("pytorch-operator") << 30;
    }

    void casesPassOrAreRefusedByName() {
        QFETCH(int, least);
        Tally tally;
        for (const auto& entry : std::filesystem::directory_iterator(testData + QTest::currentDataTag())) {
            if (!hasFaultyRecording(entry.path().filename().string())) {
                runCase(entry.path(), tally);
            }
        }
        qInfo("%d of %d pass, %d are refused and %d wrong; luci refuses %d of those that pass", tally.passed,
              tally.cases, tally.cases - tally.passed - tally.wrong, tally.wrong, tally.refusedByLuci);
        QCOMPARE(tally.wrong, 0);
        QVERIFY(tally.passed >= least);
    }
};

QTEST_GUILESS_MAIN(OnnxConformanceTest)
#include "onnx_conformance_test.moc"

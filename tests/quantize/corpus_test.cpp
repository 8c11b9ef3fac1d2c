// The line and the command, held against what ONE and TensorFlow's converter made of the same models.
#include "core/base/text.h"
#include "core/data/evaluation.h"
#include "core/files/open.h"
#include "core/formats/npy.h"
#include "core/model/constants.h"
#include "core/quantize/sharing.h"
#include "core/recipes/recipe.h"
#include "core/verify/verify.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"
#include "tests/support/uneven_network.h"

using namespace circlet;
using namespace circlet::quantizer;
using namespace circlet::test;

namespace {

Model corpusModel(const std::string& name) {
    return openModel(corpusPath(name)).model;
}

Model after(const Model& model, const std::string& line) {
    return Recipe{model}.run(line).model;
}

std::string dataOf(const std::string& name) {
    return inQuotes(corpusPath(name));
}

bool areStoredAlike(const Model& ours, TensorId a, const Model& ones, TensorId b) {
    const Tensor& x = ours.tensor(a);
    const Tensor& y = ones.tensor(b);
    const auto parameters = [](const Tensor& tensor) {
        return tensor.isQuantized() ? std::pair(tensor.quantization->scale, tensor.quantization->zeroPoint)
                                    : std::pair<std::vector<float>, std::vector<std::int64_t>>();
    };
    return x.type == y.type && parameters(x) == parameters(y) && ours.data(a) == ones.data(b);
}

/// The types of the operators that read what they do in ONE's model, and yet differ.
std::set<std::string> firstDifferences(const Model& ours, const Model& ones) {
    std::map<std::string_view, OpId> byName;
    std::ranges::for_each(allOperators(ours), [&](OpId id) { byName[ours.name(id)] = id; });
    std::set<std::string> types;
    for (const OpId id : allOperators(ones)) {
        const Operator& theirs = ones.op(id);
        const Operator& mine = ours.op(byName.at(ones.name(id)));
        bool inherits = false;
        bool differs = !areStoredAlike(ours, mine.output(), ones, theirs.output());
        for (std::size_t slot = 0; slot < theirs.inputs.size(); ++slot) {
            if (mine.input(slot).valid() &&
                !areStoredAlike(ours, mine.input(slot), ones, theirs.input(slot))) {
                (ones.producer(theirs.input(slot)).valid() ? inherits : differs) = true;
            }
        }
        if (differs && !inherits) {
            types.insert(ones.typeName(id));
        }
    }
    return types;
}

} // namespace

class QuantizeCorpusTest : public QObject {
    Q_OBJECT

private slots:
    void minMaxGivesWhatOneDoes() {
        REQUIRE_CORPUS();
        std::map<std::string, int> exceptions;
        int equal = 0;
        for (const Row& row : readIndex(corpusPath("quantised.tsv"))) {
            const std::string& mode = row.at("mode");
            const std::string words = mode.starts_with('w')
                                          ? "weights-int" + mode.substr(1)
                                          : fmt::format("{0} input-type={0} output-type={0}", mode);
            const Model ours =
                after(corpusModel("quantised/" + row.at("input")), "quantize method=minmax " + words);
            const std::set<std::string> types =
                firstDifferences(ours, corpusModel("quantised/" + row.at("file")));
            std::ranges::for_each(types, [&](const std::string& type) { ++exceptions[type]; });
            equal += types.empty() ? 1 : 0;
        }
        QCOMPARE(equal, 116);
        // Their kernels copy stored numbers, so the scale of its own that ONE gives their result is wrong.
        // The convolution feeds such a RESIZE_BILINEAR, and here takes the scale of the CONCATENATION behind
        // it.
        QCOMPARE(exceptions, (std::map<std::string, int>{
                                 {"AVERAGE_POOL_2D", 6}, {"CONV_2D", 2}, {"MAX_POOL_2D", 4}, {"SLICE", 2}}));
    }

    void eachSchemeAddsNoErrorToANetwork() {
        REQUIRE_CORPUS();
        int networks = 0;
        for (const std::string& path : corpusFiles("networks", ".circle")) {
            const Model model = openModel(path).model;
            if (errorOf([&] { after(model, "quantize float16"); }).find("quantised already") !=
                std::string::npos) {
                continue;
            }
            ++networks;
            for (const Scheme& scheme : allSchemes()) {
                const Target target = scheme.isOnes ? Target::Luci : Target::Tflite;
                const std::string data = inQuotes(path.substr(0, path.rfind('.')) + ".npz");
                const Model result = after(
                    model, fmt::format("quantize {} data={} target={}", scheme.name, data, nameOf(target)));
                QVERIFY2(verify(result, target).counts().errors <= verify(model, target).counts().errors,
                         (path + " " + std::string(scheme.name)).c_str());
            }
        }
        QVERIFY(networks >= 13);
    }

    void eachSignatureAndBranchIsQuantisedOnItsOwnSamples() {
        REQUIRE_CORPUS();
        const auto integerLayers = [](const Model& model) {
            return std::ranges::count_if(allOperators(model), [&](OpId id) {
                return findDefinition(model, id)->family == Family::Matrix &&
                       model.tensor(model.op(id).output()).type == TensorType::INT8;
            });
        };
        const Model model = corpusModel("networks/two_signatures.tflite");
        const std::string first =
            "quantize int8 signature=encode data=" + dataOf("networks/two_signatures.encode.npz");
        const EditResult half = Recipe{model}.run(first);
        QCOMPARE(integerLayers(half.model), 1);
        VERIFY_CONTAINS(joined(half.notes, " "), "The signature \"decode\" was given no data");
        const Model whole =
            after(model, first + " data.decode=" + dataOf("networks/two_signatures.decode.npz"));
        QCOMPARE(integerLayers(whole), 2);
        QCOMPARE(whole.info().signatures, model.info().signatures);

        const EditResult branch = Recipe{corpusModel("networks/cond_if.tflite")}.run(
            "quantize data=" + dataOf("networks/cond_if.npz"));
        QCOMPARE(integerLayers(branch.model), 1);
        VERIFY_CONTAINS(joined(branch.notes, " "), "no sample reached it");
    }

    void trainedNetworksBeatTheConverter() {
        REQUIRE_CORPUS();
        for (const Row& row : readIndex(corpusPath("trained.tsv"))) {
            const Model model = corpusModel("trained/" + row.at("name") + ".tflite");
            const Model result = after(model, "quantize int8 data=" + dataOf("trained/calibration.npz"));
            QCOMPARE(std::ranges::count(allOperators(result), Opcode::DEQUANTIZE,
                                        [&](OpId id) { return result.opcode(id); }),
                     1);
            const double reached =
                evaluateModel(result, corpusPath("trained/test.npz"), {}, {.against = model})
                    .signalToNoise.value_or(0);
            const double needed = std::stod(row.at("tf_int8_snr_db")) + (row.at("class") == "hard" ? 12 : 0);
            QVERIFY2(reached >= needed, fmt::format("{}: {} dB", row.at("name"), reached).c_str());
        }
    }

    void theCommandWritesNothingAfterABadStart() {
        const Scratch scratch;
        const auto quantizeOn = [&](const std::string& model, const std::optional<Array>& samples,
                                    std::vector<std::string> more = {}) {
            more.insert(more.begin(), {"quantize", scratch.path(model), "-o", scratch.path("out.tflite"),
                                       "--write-config", scratch.path("out.json")});
            if (samples) {
                writeNpy(scratch.path("data.npy"), *samples);
                more.insert(more.end(), {"--data", scratch.path("data.npy")});
            }
            return runCli(more);
        };
        saveModel(unevenNetwork(), scratch.path("float.tflite"));
        const Array good = noiseArray({40, 8, 8, 3}, 1);
        Array withNan = good;
        withNan.setReal(8 * 8 * 3 * 5, std::nan(""));
        VERIFY_CONTAINS(quantizeOn("float.tflite", {}).messages, "Give it data");
        VERIFY_CONTAINS(quantizeOn("float.tflite", withNan).messages, "sample 5");
        VERIFY_CONTAINS(quantizeOn("float.tflite", Array(good.type(), good.shape())).messages,
                        "is 0 throughout");
        VERIFY_FAILS(after(unevenNetwork(), "quantize write-config \"float.tflite\""), "must end in .json");
        QCOMPARE(quantizeOn("float.tflite", good, {"--goal", "loud"}).status, 2);
        QVERIFY(!std::filesystem::exists(scratch.path("out.tflite")) &&
                !std::filesystem::exists(scratch.path("out.json")));

        VERIFY_CONTAINS(
            quantizeOn("float.tflite", good, {"--16-bits", "type:FULLY_CONNECTED", "--float", "op:0"}).output,
            "int8: 1 operator in 8 bits, 3 in 16 bits, 1 in float");
        std::filesystem::rename(scratch.path("out.tflite"), scratch.path("small.tflite"));
        VERIFY_CONTAINS(quantizeOn("small.tflite", good).messages, "quantised already");
        QVERIFY(!std::filesystem::exists(scratch.path("out.tflite")));
    }
};

QTEST_GUILESS_MAIN(QuantizeCorpusTest)
#include "corpus_test.moc"

// Splitting a model, the files of its parts, and packages of several models as a whole.
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/files/open.h"
#include "core/partition/part_file.h"
#include "core/partition/part_models.h"
#include "core/recipes/hand_over.h"
#include "core/run/inputs.h"
#include "core/targets/profile.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <random>

using namespace circlet;
using namespace circlet::test;

namespace {

constexpr std::array profiles{
    "operators = CONV_2D, DEPTHWISE_CONV_2D, FULLY_CONNECTED, BATCH_MATMUL",
    "base = none\nwithout = ADD, RESHAPE, TANH, CONCATENATION, DEQUANTIZE",
    "base = tflite-micro\ntypes = INT8, INT16, INT32\n[CONV_2D]\nstride_w = 1",
};

QJsonObject jsonOf(const std::string& text) {
    return QJsonDocument::fromJson(QByteArray::fromStdString(text)).object();
}

std::vector<Array> plainRun(const Model& model, const std::vector<Array>& inputs) {
    return runModel(model, inputs, {.threads = 1, .referenceKernels = true});
}

/// As ONE's driver does: it knows only the connection file, and hands tensors on by their names. A part that
/// reads from a later one throws.
std::vector<Array> runByNames(const std::string& folder, const std::string& connections,
                              const std::vector<Array>& inputs) {
    const QJsonObject root = jsonOf(readFile(folder + "/" + connections));
    std::map<QString, Array> values;
    const auto take = [&](const QJsonValue& names) {
        std::vector<Array> taken;
        for (const QJsonValue name : names.toArray()) {
            taken.push_back(values.at(name.toString()));
        }
        return taken;
    };
    const auto give = [&](const QJsonValue& names, const std::vector<Array>& given) {
        for (std::size_t index = 0; const QJsonValue name : names.toArray()) {
            values[name.toString()] = given.at(index++);
        }
    };
    give(root["source"]["inputs"], inputs);
    for (const QJsonValue part : root["parts"].toArray()) {
        give(part["outputs"],
             plainRun(loadModel(folder + "/" + part["file"].toString().toStdString()), take(part["inputs"])));
    }
    return take(root["source"]["outputs"]);
}

/// What is wrong with the partition, once it is written in both forms and run; empty if nothing is.
std::string faultOf(const Partition& partition, const std::vector<Array>& inputs,
                    const std::vector<Array>& outputs) {
    if (std::ranges::any_of(partition.crossings,
                            [](const Partition::Crossing& each) { return each.from >= each.to; })) {
        return "a part reads from a later one";
    }
    const Scratch scratch;
    Recipe recipe{.original = Model(), .model = partition.model};
    // Unless it is forced, this refuses a part in which its back end finds an error.
    if (std::string refusal = errorOf([&] { planParts(recipe, partition, scratch.path("parts"), {}); });
        !refusal.empty()) {
        return refusal;
    }
    planParts(recipe, partition, scratch.path("whole.zip"), {});
    recipe.writeFiles();
    if (runByNames(scratch.path("parts"), "model.conn.json", inputs) != outputs) {
        return "ONE's parts give other values";
    }
    const Model whole = openModel(scratch.path("whole.zip"), {.prefersWhole = true}).model;
    return plainRun(whole, inputs) == outputs ? "" : "the package gives other values";
}

/// x → NEG → TANH → ADD, where ADD also reads the result of NEG. Joining NEG and ADD would make a cycle.
Model diamond() {
    Builder b;
    const TensorId negated = b.add(Opcode::NEG, {b.input("x", TensorType::FLOAT32, {8})}, {},
                                   b.tensor("a;b:0", TensorType::FLOAT32, {8}));
    b.output(b.add(Opcode::ADD, {negated, b.add(Opcode::TANH, {negated})}), "y");
    return b.finish();
}

Model randomGraph(std::minstd_rand& random) {
    Builder b;
    std::vector<TensorId> values;
    for (const char* name : {"x", "z", "unread"}) {
        values.push_back(b.input(name, TensorType::FLOAT32, {4}));
    }
    values.back() = b.constant(Array::filled(TensorType::FLOAT32, {4}, 0.5));
    const auto any = [&] { return values[random() % values.size()]; };
    for (int count = 0; count < 12; ++count) {
        values.push_back(random() % 2 == 0 ? b.add(Opcode::TANH, {any()})
                                           : b.add(Opcode::SUB, {any(), any()}));
    }
    for (const TensorId id : std::set{values.back(), any(), any()}) {
        b.output(id);
    }
    return b.finish();
}

constexpr std::string_view byType =
    "[partition]\nbackends=cpu,npu\ndefault=cpu\ncomply=opcode\n[OPCODE]\nNEG=npu\nADD=npu\n";

} // namespace

class PartitionTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    const std::string model_ = scratch_.path("net.circle");
    const std::string npu_ = scratch_.write("npu.profile", "version = 1\noperators = NEG, ADD");

    Target device(const std::string& keys) const {
        return loadProfile(scratch_.write("device.profile", "version = 1\n" + keys));
    }

private slots:
    void initTestCase() { saveModel(diamond(), model_); }

    void partsOfEveryNetworkVerifyAndGiveItsValues() {
        REQUIRE_CORPUS();
        std::vector<std::string> paths = corpusFiles("networks", ".circle");
        paths.push_back(corpusPath("published/wake_okay_nabu.tflite"));
        std::size_t splits = 0;
        for (const std::string& path : paths) {
            const Model model = loadModel(path);
            const std::vector<Array> inputs = randomInputs(model, 1);
            const std::vector<Array> outputs = plainRun(model, inputs);
            for (const char* keys : profiles) {
                Assignment assignment = assignToDevice(model, device(keys));
                if (verify(model, readerOf(model.format())).counts().errors > 0) {
                    // What the reader has against the whole, it has against a part too.
                    assignment.backends[0].target = Target::None;
                }
                const Partition partition = partitionModel(model, assignment);
                const std::string fault = faultOf(partition, inputs, outputs);
                QVERIFY2(fault.empty(), fmt::format("{} by {}: {}", path, keys, fault).c_str());
                splits += partition.parts.size() > 1 ? 1 : 0;
            }
        }
        QVERIFY(splits >= 40);
    }

    void anyAssignmentOfAnyGraphWorks() {
        std::minstd_rand random(3);
        for (int round = 0; round < 40; ++round) {
            const Model model = randomGraph(random);
            Assignment assignment{
                .backends = {{"cpu", Target::None}, {"npu", Target::None}, {"dsp", Target::None}}};
            for (std::size_t index = 0; index < model.operatorCount(); ++index) {
                assignment.choices.push_back({random() % 3});
            }
            const std::vector<Array> inputs = randomInputs(model, 1);
            QCOMPARE(faultOf(partitionModel(model, assignment), inputs, plainRun(model, inputs)), "");
        }
    }

    void countsCutsAndNamesTheirCause() {
        const Model model = diamond();
        Assignment assignment = assignToDevice(model, loadProfile(npu_));
        const Partition partition = partitionModel(model, assignment);
        QCOMPARE(partition.summary(), "3 parts: 2 operators on npu, 1 on cpu. 3 cuts carry 96 B.");
        QCOMPARE(describePartition(partition).at(1).text,
                 "TANH at op:1: 2 cuts of 64 B; npu does not have the operator TANH");
        assignment.move(model, {model.operators(0)[2]}, "cpu");
        QCOMPARE(partitionModel(model, assignment).parts.size(), 2U);
        VERIFY_FAILS(assignment.move(model, {}, "gpu"), "those are cpu, npu");
    }

    void operatorsThatShareAVariableStayTogether() {
        REQUIRE_CORPUS();
        const Model model = loadModel(corpusPath("published/wake_okay_nabu.tflite"));
        const Partition partition = partitionModel(model, assignToDevice(model, device(profiles[0])));
        std::set<std::size_t> parts;
        for (const OpId id : model.operators(0)) {
            if (model.opcode(id) == Opcode::READ_VARIABLE || model.opcode(id) == Opcode::ASSIGN_VARIABLE) {
                parts.insert(partition.partOf[model.indexOf(id)]);
            }
        }
        QCOMPARE(parts.size(), 1U);
        QVERIFY(partition.parts.size() > 1);
    }

    void readsAPartFileHoweverItWasSaved() {
        const PartFile clean = parsePartFile(byType, "p");
        QVERIFY(clean.notes.empty() && clean.rules.size() == 2 && clean.rules.at("NEG") == 1);
        std::string wide = "\xff\xfe";
        std::string windows = "\xef\xbb\xbf";
        std::string spaced;
        for (const char c : byType) {
            wide += {c, '\0'};
            windows += c == '\n' ? "\r\n" : std::string(1, c);
            spaced += c == '=' || c == ',' ? fmt::format(" {} ", c) : std::string(1, c);
        }
        for (const std::string& text : {wide, windows, spaced}) {
            const PartFile read = parsePartFile(text, "p");
            QVERIFY(read.rules == clean.rules && read.backends == clean.backends);
            QCOMPARE(read.notes.size(), text == spaced ? 1U : 0U);
        }
    }

    void assignsByName() {
        const PartFile file = parsePartFile("[partition]\nbackends=cpu,npu\ndefault=cpu\ncomply=opname\n["
                                            "OPNAME]\n_=npu\na\\;b:0=cpu\ngone=cpu\n",
                                            "p");
        const Partition partition = partitionModel(diamond(), assignByRules(diamond(), file));
        QCOMPARE(partition.backendOf(partition.parts.at(0)).name, "cpu");
        QCOMPARE(partition.parts.at(1).operators.size(), 2U);
        VERIFY_CONTAINS(partition.assignment.notes.at(0), "such as \"gone\"");
    }

    void aWrongPartFileNamesItsLine() {
        const std::string head(byType);
        VERIFY_FAILS(parsePartFile(head + "CONV2D=npu", "p"),
                     "p:8: \"CONV2D\" is not an operator; did you mean CONV_2D?");
        VERIFY_FAILS(parsePartFile(head + "MUL=gpu", "p"), "p:8: \"gpu\" is not among the backends");
        VERIFY_FAILS(parsePartFile(head + "MUL", "p"), "p:8: expected KEY=VALUE");
        VERIFY_FAILS(parsePartFile("", "p"), "needs the key comply");
        VERIFY_FAILS(parsePartFile("[partition]\nbackends=a/b\ncomply=opcode", "p"),
                     "cannot name a back end");
    }

    void tensorsOfOneNameAreToldApart() {
        const Model model = applyScript(diamond(), "set tensors(*).name \"same\\n\"").model;
        const Partition partition = partitionModel(model, assignToDevice(model, loadProfile(npu_)));
        const PartModels parts = partsForOne(partition, "net.circle");
        VERIFY_CONTAINS(parts.notes.at(0), "4 tensors got a new name");
        VERIFY_CONTAINS(asText(parts.connections[0].pieces[0].load().bytes()),
                        "[source]\nfile=net.circle\ni1=same_\no1=same__1\n");
    }

    void theCommandWritesOnesFiles() {
        const Outcome outcome = runCli({"partition", model_, "--part", scratch_.write("net.part", byType),
                                        "--json", "-o", scratch_.path("one")});
        QCOMPARE(jsonOf(outcome.output)["crossing_bytes"].toInt(), 96);
        const std::string connections = readFile(scratch_.path("one/net.conn.ini"));
        VERIFY_CONTAINS(
            connections,
            "[models]\nm1=net.00001_npu.circle\nm2=net.00002_cpu.circle\nm3=net.00003_npu.circle\n");
        VERIFY_CONTAINS(connections, "[net.00001_npu.circle]\nfile=net.00001_npu.circle\ni1=x\no1=a;b:0\n");
        VERIFY_CONTAINS(runCli({"partition", model_, "--target", npu_, "--move", "ops(type:ADD)=cpu"}).output,
                        "2 parts");
        QCOMPARE(runCli({"partition", model_}).status, 2);
        QCOMPARE(runCli({"partition", model_, "--target", npu_, "--move", "op:1"}).status, 2);
    }

    void theLineWritesAPackageThatRuns() {
        Recipe recipe{diamond()};
        const EditSettings here{.folder = scratch_.path()};
        VERIFY_FAILS(Recipe(recipe).run("partition target=npu.profile op:1 to npu \"no.zip\"", here),
                     "does not have the operator TANH");
        recipe.run("target npu.profile\npartition op:0 to cpu \"split.nnpackage\" seed=2", here);
        recipe.writeFiles();
        const std::string package = scratch_.path("split.nnpackage");
        const Outcome outcome = runCli({"run", package, "--expect", package});
        QCOMPARE(outcome.status, 0);
        VERIFY_CONTAINS(outcome.output, "matches");
        VERIFY_CONTAINS(runCli({"info", package, "--model", "all"}).output, "3 operators");
    }

    void aPublishedPackageRunsAsAWhole() {
        REQUIRE_CORPUS();
        const std::string package = corpusPath("wild/nnpackage/v1.3.0/two_tflites");
        VERIFY_CONTAINS(runCli({"run", package, "--expect", package}).output, "matches");
    }

    void aManifestThatDoesNotAddUpIsRefused() {
        const auto opened = [&](const std::string& inputs, const std::string& connections) {
            const Scratch scratch;
            const auto manifest = fmt::format(
                R"({{"models": ["a", "b"], "pkg-inputs": [{}], "pkg-outputs": ["1:0:0"], "model-connect": [{}]}})",
                inputs, connections);
            const Bytes model = saveToBytes(diamond());
            formats::writeFolder(
                scratch.path(),
                {{"a", {model}}, {"b", {model}}, formats::textFile("metadata/MANIFEST", manifest)}, {});
            return openModel(scratch.path(), {.packageModel = "all"}).model;
        };
        const std::string forward = R"({"from": "0:0:0", "to": ["1:0:0"]})";
        QCOMPARE(opened(R"("0:0:0")", forward).operatorCount(), 6U);
        VERIFY_FAILS(opened(R"("0:0:0")", ""), "nothing feeds the input 1:0:0");
        VERIFY_FAILS(opened(R"("0:0:0", "1:0:0")", forward), "the input 1:0:0 is fed twice");
        VERIFY_FAILS(opened(R"("0:0:7")", forward), "there is no input 0:0:7");
        VERIFY_FAILS(opened(R"("0:x")", forward), "MODEL:0:POSITION");
        VERIFY_FAILS(opened("", forward + R"(, {"from": "1:0:0", "to": ["0:0:0"]})"), "cycle");
    }
};

QTEST_GUILESS_MAIN(PartitionTest)
#include "partition_test.moc"

// What the commands that write files keep, convert and refuse.
#include "core/base/input_file.h"
#include "core/builder/builder.h"
#include "core/formats/hdf5.h"
#include "core/formats/metadata/entries.h"
#include "core/formats/model_file.h"
#include "core/formats/npy.h"
#include "core/formats/zip.h"
#include "tests/support/checks.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

#include <filesystem>

using namespace circlet;
using namespace circlet::test;
using namespace circlet::formats;
using enum BuiltinOperator;
using enum TensorType;

namespace {

Model unary(Opcode opcode, TensorType type, int outputs = 1) {
    Builder b;
    const TensorId x = b.input("x", type, {2, 2});
    for (int index = 0; index < outputs; ++index) {
        b.output(b.add(opcode, {x}));
    }
    return b.finish();
}

Bytes bytesOf(std::string_view text) {
    return Bytes::copyOf(asBytes(text));
}

/// Two layers whose weights have the same indices into different tables, behind a tensor and a buffer that
/// nothing needs.
Model compressedLayers() {
    Builder b;
    Editor& editor = b.editor();
    editor.addTensor(0, {.name = "unused", .buffer = editor.addBuffer({.data = bytesOf("junk")})});
    TensorId x = b.input("x", FLOAT32, {1, 2});
    Compression compression{.subgraphs = {{}}};
    for (const char* table : {"table #0", "table #1"}) {
        const TensorId weights = b.weights(table, Array::filled(FLOAT32, {2, 2}, 1));
        x = b.add(FULLY_CONNECTED, {x, weights, TensorId::none()});
        editor.setData(weights, bytesOf("\x50"));
        const BufferId values = editor.addBuffer({.data = bytesOf(table)});
        compression.subgraphs[0].push_back({static_cast<std::int32_t>(b.model().indexOf(weights)),
                                            static_cast<std::uint32_t>(b.model().indexOf(values)), 1});
    }
    b.output(x);
    storeMetadata(editor, compressionName, writeCompression(compression));
    return b.finish();
}

/// For each entry, the name of its tensor and the content of its table.
std::string lookupTablesOf(const std::string& path) {
    const Model model = loadModel(path);
    std::string text;
    if (const std::optional<Bytes> content = metadataContent(model, compressionName)) {
        const Compression compression = readCompression(*content);
        for (const Compression::Entry& entry : compression.subgraphs.at(0)) {
            text +=
                model.tensor(model.tensors(0)[entry.tensor]).name + "=" +
                std::string(asText(model.buffer(model.buffers()[entry.valueBuffer]).data.load().bytes())) +
                ";";
        }
    }
    return text;
}

} // namespace

class SavingTest : public QObject {
    Q_OBJECT

    std::string saved(const Model& model, const std::string& name) const {
        saveModel(model, scratch_.path(name));
        return scratch_.path(name);
    }

    /// With one bit changed in the last of the bytes that spell `content`.
    std::string damaged(const std::string& path, std::string_view content) const {
        std::string file = readFile(path);
        file.at(file.find(content) + content.size() - 1) ^= 1;
        return scratch_.write("damaged", file);
    }

    Scratch scratch_;

private slots:
    void aVersionThatIsSetStaysEvenIfItWasThatAlready() {
        Builder b;
        b.output(b.add(RESIZE_BILINEAR, {b.input("x", FLOAT32, {1, 2, 2, 1}), b.integers({4, 4})},
                       {{"half_pixel_centers", false}}));
        const std::string in = saved(b.finish(), "resize.tflite");
        const std::string out = scratch_.path("out.tflite");
        const auto versionAfter = [&](const std::string& line) {
            runCli({"edit", in, "-o", out, "-e", "set op:0.half_pixel_centers true", "-e", line});
            const Model model = loadModel(out);
            return model.codes().size() == 1 ? model.code(model.codes()[0]).version : -1;
        };
        QCOMPARE(versionAfter("set op:0.name y"), 3);
        QCOMPARE(versionAfter("set op:0.version 1"), 1);
        QCOMPARE(versionAfter("set op:0.version 2"), 2);
    }

    void circlesOperatorsAreWrittenOutForTflite() {
        Builder b;
        const TensorId x = b.input("x", FLOAT32, {1, 3, 3, 2});
        const TensorId gamma = b.weights("gamma", Array::ofReals(FLOAT32, {2}, {0.5, 2}));
        const TensorId normal = b.add(INSTANCE_NORM, {x, gamma, gamma}, {{"epsilon", 1e-3}});
        b.output(b.add(RMS_NORM, {b.add(RMS_NORM, {normal, gamma}, {{"epsilon", 1e-3}}), gamma},
                       {{"epsilon", 0.5}}));
        const std::string in = saved(b.finish(), "norms.circle");
        const Outcome converted = runCli({"convert", in, "-o", scratch_.path("norms.tflite")});
        QCOMPARE(converted.status, 0);
        VERIFY_CONTAINS(converted.messages, "TFLite has no RMS_NORM, so 2 such operators were written out");
        QCOMPARE(runCli({"run", in, "-o", scratch_.path("norms.npz")}).status, 0);
        QCOMPARE(
            runCli({"run", scratch_.path("norms.tflite"), "--expect", scratch_.path("norms.npz")}).status, 0);
    }

    void whatCannotBeWrittenOutIsRefusedWithTheReason() {
        Builder b;
        const TensorId table = b.input("table", FLOAT32, {1, 1, 3, 4});
        b.output(b.add(ROPE, {b.input("x", FLOAT32, {1, 1, 3, 4}), table, table}));
        const Outcome refused =
            runCli({"convert", saved(b.finish(), "rope.circle"), "-o", scratch_.path("rope.tflite")});
        QCOMPARE(refused.status, 1);
        VERIFY_CONTAINS(
            refused.messages,
            "ROPE (op:0), which cannot be written out in simpler ones: its tables have several rows");
        QVERIFY(!std::filesystem::exists(scratch_.path("rope.tflite")));
    }

    void onesOtherOrderOfInputsIsNoted() {
        const auto messagesFor = [&](const char* first, const char* second) {
            Builder b;
            const std::vector inputs{b.input("x", FLOAT32, {1}), b.input("y", FLOAT32, {1})};
            const TensorId difference = b.add(SUB, inputs);
            b.output(difference);
            b.editor().changeInfo([&](ModelInfo& info) {
                info.signatures = {{.key = "k",
                                    .inputs = {{first, inputs[0]}, {second, inputs[1]}},
                                    .outputs = {{"d", difference}}}};
            });
            return runCli({"convert", saved(b.finish(), "order.tflite"), "-o", scratch_.path("order.circle")})
                .messages;
        };
        VERIFY_CONTAINS(messagesFor("b", "a"), "tflite2circle would order them");
        QCOMPARE(messagesFor("a", "b"), "");
    }

    void lookupTablesCountAsUsedAndAreRenumbered() {
        const std::string in = saved(compressedLayers(), "lut.tflite");
        const std::string out = scratch_.path("out.tflite");
        const std::string both = "table #0=table #0;table #1=table #1;";
        QCOMPARE(lookupTablesOf(in), both);
        for (std::vector<std::string> command : std::vector<std::vector<std::string>>{
                 {"optimize"}, {"edit", "-e", "prune"}, {"edit", "-e", "delete tensor:0"}, {"fix"}}) {
            std::filesystem::remove(out);
            command.insert(command.end(), {in, "-o", out});
            const Outcome outcome = runCli(command);
            QVERIFY2(std::filesystem::exists(out), (outcome.output + outcome.messages).c_str());
            QCOMPARE(lookupTablesOf(out), both);
            QCOMPARE(loadModel(out).tensorCount(), 5U);
        }
        VERIFY_CONTAINS(runCli({"edit", in, "-o", out, "-e", "extract op:1"}).messages, "is compressed");
    }

    void storedEntriesAreHeldToTheirChecksums() {
        const std::string text = "some bytes of data";
        writeNpz(scratch_.path("a.npz"),
                 {{"x", Array(UINT8, {std::ssize(text)}, Block::copyOf(asBytes(text)))}});
        VERIFY_FAILS(readNpz(damaged(scratch_.path("a.npz"), text)), "does not match its checksum");

        const ZipArchive archive = ZipArchive::open(scratch_.path("damaged"));
        QVERIFY(!archive.read("x.npy", UINT64_MAX, 8).empty() && !archive.isChecked("x.npy"));
        VERIFY_FAILS(archive.check("x.npy"), "does not match its checksum");

        Editor editor(unary(ABS, FLOAT32));
        editor.changeInfo([&](ModelInfo& info) { info.description = text; });
        VERIFY_FAILS(loadModel(damaged(saved(editor.model(), "package.zip"), text)),
                     "does not match its checksum");
    }

    void h5HoldsEveryTypeAndBoolAsBytes() {
        std::vector<Array> arrays;
        for (const TensorType type : {INT8, UINT8, INT16, INT32, UINT32, INT64, FLOAT32, FLOAT64}) {
            arrays.push_back(Array::ofReals(type, {1, 3}, {0, 1, 100}));
        }
        arrays.push_back(Array::ofReals(INT16, {}, {-300}));
        arrays.emplace_back(FLOAT32, Shape{0, 2});
        arrays.push_back(Array::ofReals(FLOAT32, {1}, {0.25}));
        writeHdf5(scratch_.path("all.h5"), arrays);
        const std::vector<NamedArray> read = readArrays(scratch_.path("all.h5"));
        QCOMPARE(read.size(), arrays.size());
        for (std::size_t index = 0; index < read.size(); ++index) {
            QVERIFY(read[index].array.type() == arrays[index].type() &&
                    read[index].array.shape() == arrays[index].shape());
            QCOMPARE(formatValues(read[index].array), formatValues(arrays[index]));
        }
        writeHdf5(scratch_.path("bytes.h5"), {Array::ofIntegers(UINT8, {2, 2}, {0, 1, 255, 0})});
        const Outcome run = runCli({"run", saved(unary(LOGICAL_NOT, BOOL), "not.circle"), "--inputs",
                                    scratch_.path("bytes.h5"), "-o", scratch_.path("not.h5")});
        QCOMPARE(run.status, 0);
        QCOMPARE(formatValues(readArrays(scratch_.path("not.h5")).at(0).array.reshaped({4})), "[1, 0, 0, 1]");
    }

    void h5NumbersMayHaveGaps() {
        writeHdf5(scratch_.path("three.h5"), std::vector(3, Array::filled(FLOAT32, {1}, 1)));
        // The names lie in a heap, each padded to 8 bytes, and no checksum covers them.
        std::string file = readFile(scratch_.path("three.h5"));
        const std::string padding(7, '\0');
        file.at(file.find("1" + padding + "2" + padding) + 8) = '5';
        const std::vector<NamedArray> read = readArrays(scratch_.write("gap.h5", file));
        QCOMPARE(read.size(), 3U);
        QCOMPARE(read.back().name, "5");
    }

    void runWritesWhatTheEndingNames() {
        const std::string model = saved(unary(ABS, FLOAT32), "abs.circle");
        const std::string other = saved(unary(NEG, FLOAT32), "neg.circle");
        for (const auto& [name, kind] : {std::pair("o.npz", ArrayFileKind::Npz),
                                         {"o.npy", ArrayFileKind::Npy},
                                         {"o.H5", ArrayFileKind::Hdf5},
                                         {"o.bin", ArrayFileKind::Other}}) {
            const std::string path = scratch_.path(name);
            QCOMPARE(runCli({"run", model, "-o", path}).status, 0);
            QCOMPARE(detectArrayFileKind(path), kind);
            QCOMPARE(runCli({"run", model, "--expect", path}).status, 0);
            const std::string failed = scratch_.path(std::string("failed-") + name);
            QCOMPARE(runCli({"run", other, "--expect", path, "-o", failed}).status, 1);
            QCOMPARE(runCli({"run", other, "--expect", failed}).status, 0);
        }
        const std::string two = saved(unary(ABS, FLOAT32, 2), "two.circle");
        VERIFY_CONTAINS(runCli({"run", two, "-o", scratch_.path("two.npy")}).messages,
                        "the model has 2 outputs");
        VERIFY_CONTAINS(runCli({"run", two, "-o", scratch_.path("two.json")}).messages,
                        "cannot be written as .json");
        QVERIFY(!std::filesystem::exists(scratch_.path("two.npy")));
    }
};

QTEST_GUILESS_MAIN(SavingTest)
#include "saving_test.moc"

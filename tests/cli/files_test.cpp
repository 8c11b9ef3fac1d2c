// info, dump, convert and values.
#include "core/base/input_file.h"
#include "core/builder/builder.h"
#include "core/formats/model_file.h"
#include "core/formats/npy.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <filesystem>

using namespace circlet;
using namespace circlet::test;

namespace {

std::string savedLayer(const Scratch& scratch) {
    Builder builder;
    const TensorId x = builder.input("x\x1b[2J", TensorType::FLOAT32, {1, 2});
    const TensorId weights = builder.weights("w", Array::ofIntegers(TensorType::INT8, {2, 2}, {2, 0, -4, 6}),
                                             Quantization{.scale = {0.5F}, .zeroPoint = {0}});
    builder.output(builder.add(Opcode::FULLY_CONNECTED, {x, weights, TensorId::none()}), "y");
    saveModel(builder.finish(), scratch.path("m.circle"));
    return scratch.path("m.circle");
}

} // namespace

class FilesTest : public QObject {
    Q_OBJECT

private slots:
    void infoSummarises() {
        const Scratch scratch;
        const std::string path = savedLayer(scratch);
        VERIFY_CONTAINS(runCli({"info", path}).output, "tensor:0  x\\x1b[2J  FLOAT32  1×2");
        const QJsonDocument json = QJsonDocument::fromJson(runCli({"info", path, "--json"}).output.c_str());
        QCOMPARE(json["multiply_adds"].toInt(), 4);
        QCOMPARE(json["peak_activation_bytes"].toInt(), 16);
        QCOMPARE(json["outputs"][0]["name"].toString(), "y");
        QCOMPARE(json["operators"][0]["type"].toString(), "FULLY_CONNECTED");
    }

    void dumpPrintsTextJsonAndCsv() {
        const Scratch scratch;
        const std::string path = savedLayer(scratch);
        const std::string text = runCli({"dump", path}).output;
        VERIFY_CONTAINS(text, "fused_activation_function=NONE");
        VERIFY_CONTAINS(text, "values [2, 0, -4, 6]");
        QVERIFY(text.find('\x1b') == std::string::npos);
        QVERIFY(equalModels(loadModel(scratch.write("m.json", runCli({"dump", path, "--json"}).output)),
                            loadModel(path)));
        VERIFY_CONTAINS(runCli({"dump", path, "--csv", "tensors"}).output,
                        "tensor:1,INT8,w,2×2,constant,4,1,");
        QCOMPARE(runCli({"dump", path, "--csv", "edges"}).status, 2);
    }

    void convertGoesRoundEveryKind() {
        const Scratch scratch;
        const std::string first = savedLayer(scratch);
        std::string path = first;
        for (const char* next : {"a.json", "b.zip", "c/", "d.circle", "e.tflite", "f.json", "g.zip", "h/",
                                 "i.circle", "j.tflite"}) {
            const Outcome outcome = runCli({"convert", path, "-o", scratch.path(next)});
            QVERIFY2(outcome.status == 0, outcome.messages.c_str());
            path = scratch.path(next);
        }
        QVERIFY(equalModels(loadModel(scratch.path("d.circle")), loadModel(first)));
        // The first TFLite file gains its operator versions and the runtime that they need.
        QVERIFY(equalModels(loadModel(path), loadModel(scratch.path("e.tflite"))));
        QCOMPARE(runCli({"run", first, "-o", scratch.path("first.npz")}).status, 0);
        QCOMPARE(runCli({"run", path, "--expect", scratch.path("first.npz")}).status, 0);
        const Outcome refused = runCli({"convert", scratch.write("empty.circle", ""), "-o", path});
        QCOMPARE(refused.status, 2);
        VERIFY_CONTAINS(refused.messages, "is empty");
    }

    void unknownFieldsNeedTheFlag() {
        REQUIRE_CORPUS();
        const Scratch scratch;
        const std::string path = corpusPath("unusual/newer_fields.circle");
        const Outcome refused = runCli({"convert", path, "-o", scratch.path("m.json")});
        QCOMPARE(refused.status, 1);
        VERIFY_CONTAINS(refused.messages, "--drop-unknown");
        QVERIFY(std::filesystem::is_empty(scratch.path()));
        QCOMPARE(runCli({"convert", path, "-o", scratch.path("m.json"), "--drop-unknown"}).status, 0);
        QCOMPARE(runCli({"convert", path, "-o", scratch.path("m.circle")}).status, 0);
        QVERIFY(readFile(scratch.path("m.circle")) == readFile(path));
    }

    void valuesSummarisesAndExports() {
        const Scratch scratch;
        const std::string path = savedLayer(scratch);
        VERIFY_CONTAINS(runCli({"values", path, "w", "--dequantize", "-o", scratch.path("w.npy")}).output,
                        "min -2, max 3");
        QCOMPARE(formatValues(readNpy(scratch.path("w.npy"))), std::string("[1, 0, -2, 3]"));
        VERIFY_CONTAINS(runCli({"values", path, "op:0.inputs[1]", "--json"}).output, "\"minimum\": -4");
        QCOMPARE(runCli({"values", path, "y"}).status, 1);
    }
};

QTEST_GUILESS_MAIN(FilesTest)
#include "files_test.moc"

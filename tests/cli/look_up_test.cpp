#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

#include <QJsonArray>
#include <QJsonDocument>

using namespace circlet::test;

namespace {

std::string browsing(const std::string& name) {
    return corpusPath("faults/browsing/" + name);
}

std::size_t matchesOf(const std::string& path, const std::string& query) {
    return static_cast<std::size_t>(std::ranges::count(runCli({"find", path, query}).output, '\n'));
}

} // namespace

class LookUpTest : public QObject {
    Q_OBJECT

private slots:
    void init() { REQUIRE_CORPUS(); }

    void metadataIsPrintedInFull() {
        const std::string path = browsing("metadata-a.tflite");
        for (const char* command : {"info", "dump"}) {
            const std::string output = runCli({command, path}).output;
            for (const char* part :
                 {"mean 127.5, deviation 127.5", "RGB", "labels.txt: apple, pear, plum", "real range"}) {
                VERIFY_CONTAINS(output, part);
            }
        }
        const auto json =
            QJsonDocument::fromJson(QByteArray::fromStdString(runCli({"info", path, "--json"}).output));
        QCOMPARE(json["inputs"][0]["std"][0].toDouble(), 127.5);
        QCOMPARE(json["outputs"][0]["labels"][2].toString(), "plum");
        VERIFY_CONTAINS(runCli({"run", path}).output, "classes of output_0: ");
    }

    void labelsFollowAnEdit() {
        const Scratch scratch;
        const std::string edited = scratch.path("edited.tflite");
        const std::string script = "set sg:0.outputs [tensor:168, tensor:167]";
        QCOMPARE(
            runCli({"edit", corpusPath("published/support_coco_ssd_mobilenet_v1_1.0_quant_2018_06_29.tflite"),
                    "-e", script, "-o", edited})
                .status,
            0);
        const auto json =
            QJsonDocument::fromJson(QByteArray::fromStdString(runCli({"info", edited, "--json"}).output));
        QCOMPARE(json["outputs"][0]["labels"][0].toString(), "person");
        QVERIFY(json["outputs"][1]["labels"].isUndefined());
    }

    void searchTakesPlainWords() {
        const std::string path = browsing("encoder-a.tflite");
        QCOMPARE(matchesOf(path, "float32"), 30U);
        QCOMPARE(matchesOf(path, "INT8"), matchesOf(path, "dtype:i8"));
        for (const char* shape : {"1x16x32", "[1,16,32]", "[1, 16, 32]", "1×16×32"}) {
            QVERIFY(matchesOf(path, shape) > 10);
            QCOMPARE(matchesOf(path, shape), matchesOf(path, "shape:1x16x32"));
        }
        VERIFY_CONTAINS(runCli({"find", path, "output_0"}).output, "StatefulPartitionedCall");
        QCOMPARE(matchesOf(path, "serving_default"), 2U);
        VERIFY_CONTAINS(runCli({"find", path, "scale=0.003919489 zero_point<0"}).output, "QUANTIZE");
        QCOMPARE(matchesOf(path, "scale>1000"), 0U);
    }

    void searchFindsProblemsOfTheTarget() {
        const std::string path = corpusPath("torch/cat_mixed_dtypes.circle");
        VERIFY_CONTAINS(runCli({"find", path, "is:error", "--target", "none"}).output, "CONCATENATION");
        QCOMPARE(matchesOf(path, "is:error"), 1U);
        QCOMPARE(matchesOf(path, "is:warning"), 0U);
    }

    void notesFailNoStrictVerification() {
        const Outcome weights = runCli({"verify", "--weights", "--warnings-as-errors", "--target", "none",
                                        browsing("weights-a.circle")});
        VERIFY_CONTAINS(weights.output, "note[zero-weights]");
        VERIFY_CONTAINS(weights.output, "note[weight-outlier]");
        QCOMPARE(weights.status, 0);
        const Outcome leftover =
            runCli({"verify", "--warnings-as-errors", corpusPath("networks/resnet8_float.circle")});
        VERIFY_CONTAINS(leftover.output, "note[unused-buffer]");
        QCOMPARE(leftover.status, 0);
    }
};

QTEST_GUILESS_MAIN(LookUpTest)
#include "look_up_test.moc"

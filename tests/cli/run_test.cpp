// The run and diff commands.
#include "core/builder/collectives.h"
#include "core/builder/samples.h"
#include "core/formats/model_file.h"
#include "core/formats/npy.h"
#include "core/run/fast/families.h"
#include "tests/support/checks.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <filesystem>

using namespace circlet;
using namespace circlet::test;

namespace {

Array pairOf(float first, float second) {
    return Array::of<float>({2}, {first, second});
}

/// The square root of x times a factor, summed over the ranks if it is distributed.
Model scaledRoot(double factor, bool distributed = false) {
    Builder b;
    const TensorId x = b.add(Opcode::SQRT, {b.input("x", TensorType::FLOAT32, {2})});
    const TensorId y = b.add(Opcode::MUL, {x, b.scalar(TensorType::FLOAT32, factor)});
    b.output(distributed ? build::allReduce(b, y) : y, "y");
    return b.finish();
}

} // namespace

#define VERIFY_CLI(expectedStatus, part, ...)                                                                \
    do {                                                                                                     \
        const Outcome outcome = runCli({__VA_ARGS__});                                                       \
        VERIFY_CONTAINS(outcome.output + outcome.messages, part);                                            \
        QCOMPARE(outcome.status, expectedStatus);                                                            \
    } while (false)

class RunTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

    std::string saved(const std::string& name, const Model& model) const {
        saveModel(model, scratch_.path(name));
        return scratch_.path(name);
    }
    std::string saved(const std::string& name, const Array& array) const {
        writeNpy(scratch_.path(name), array);
        return scratch_.path(name);
    }

private slots:
    void aSavedRunCanBeExpected() {
        const std::string twice = saved("twice.circle", scaledRoot(2));
        const std::string run = scratch_.path("run.npz");
        VERIFY_CLI(0, "[4, 6]", "run", twice, "--inputs", saved("x.npy", pairOf(4, 9)), "-o", run);
        VERIFY_CLI(0, "matches exactly", "run", twice, "--expect", run);
        const std::string more = saved("more.circle", scaledRoot(2.1));
        VERIFY_CLI(1, "differs: largest error 0.3", "run", more, "--expect", run);
        VERIFY_CLI(0, "matches", "run", more, "--expect", run, "--tolerance", "0.06");
        VERIFY_CLI(0, circlet::run::hasXnnpack() ? "XNNPACK" : "reference", "run", twice, "--profile");
    }

    void repeatedRunsAreTimedAndStillChecked() {
        const std::string twice = saved("twice.circle", scaledRoot(2));
        const std::string run = scratch_.path("timed.npz");
        VERIFY_CLI(0, " ms of 3 runs", "run", twice, "--repeat", "3", "-o", run);
        VERIFY_CLI(0, "matches exactly", "run", twice, "--expect", run);
        VERIFY_CLI(1, "best ", "run", saved("more.circle", scaledRoot(2.1)), "--repeat", "1", "--expect",
                   run);
        VERIFY_CLI(2, "--repeat", "run", twice, "--repeat", "0");
        VERIFY_CLI(2, "--repeat takes one model", "run", twice, twice, "--repeat", "2");
    }

    void inputsComeByNameOrRaw() {
        const std::string model = saved("twice.circle", scaledRoot(2));
        writeNpz(scratch_.path("named.npz"), {{"other", pairOf(0, 0)}, {"x", pairOf(1, 4)}});
        VERIFY_CLI(0, "[2, 4]", "run", model, "--inputs", scratch_.path("named.npz"));
        VERIFY_CLI(0, "[6, 2]", "run", model, "--inputs",
                   scratch_.write("x.bin", asText(pairOf(9, 1).block().bytes())));
    }

    void wrongInputsAreExplained() {
        const std::string model = saved("twice.circle", scaledRoot(2));
        VERIFY_CLI(1, "must be FLOAT32 [2], but is given FLOAT64 [3]", "run", model, "--inputs",
                   saved("wide.npy", Array(TensorType::FLOAT64, {3})));
        VERIFY_CLI(1, "holds 3 bytes of raw data", "run", model, "--inputs",
                   scratch_.write("short.bin", "abc"));
        VERIFY_CLI(2, "absent.npz", "run", model, "--inputs", scratch_.path("absent.npz"));
        VERIFY_CLI(2, "--threads", "run", model, "--threads", "-1");
        VERIFY_CLI(1, "no signature", "run", model, "--signature", "other");
        VERIFY_CLI(1, "SQRT", "run", model, "--find-nan", "--inputs", saved("negative.npy", pairOf(1, -1)));
    }

    void aWrongModelDoesNotRun() {
        VERIFY_CLI(1, "cannot run", "run", saved("broken.circle", sampleBrokenModel()));
    }

    void ranksRunTogether() {
        const std::string first = saved("first.circle", scaledRoot(1, true));
        VERIFY_CLI(0, "[22, 33]", "run", first, saved("second.circle", scaledRoot(10, true)), "--inputs",
                   saved("x.npy", pairOf(4, 9)), "-o", scratch_.path("ranks.npz"));
        QVERIFY(readNpz(scratch_.path("ranks.1.npz")).back().array == pairOf(22, 33));
        VERIFY_CLI(1, "deadlock", "run", first, saved("twice.circle", scaledRoot(2)));
    }

    void diffTellsStructureAndValues() {
        const std::string twice = saved("twice.circle", scaledRoot(2));
        const std::string thrice = saved("thrice.circle", scaledRoot(3));
        VERIFY_CLI(0, "no differences", "diff", twice, twice);
        VERIFY_CLI(1, "values: 2 -> 3", "diff", twice, thrice);
        VERIFY_CLI(1, "first divergence: op:1 MUL", "diff", twice, thrice, "--values");
        VERIFY_CLI(0, "the outputs agree", "diff", twice, thrice, "--values", "--tolerance", "0.6");
        VERIFY_CLI(2, "need --values", "diff", twice, thrice, "--seed", "1");
    }

    void diffReadsAFolderAndWritesJson() {
        std::filesystem::create_directory(scratch_.path("samples"));
        saved("samples/a.npy", pairOf(1, 1));
        saved("samples/b.npy", pairOf(1, 16));
        const Outcome outcome =
            runCli({"diff", saved("twice.circle", scaledRoot(2)), saved("thrice.circle", scaledRoot(3)),
                    "--json", "--values", "--inputs", scratch_.path("samples")});
        const QJsonDocument json = QJsonDocument::fromJson(QByteArray::fromStdString(outcome.output));
        QCOMPARE(json["operators"][0]["changes"][0]["kind"].toString(), "weights");
        QCOMPARE(json["values"]["samples"].toInt(), 2);
        QCOMPARE(json["values"]["first_divergence"]["operator"].toInt(), 1);
        QCOMPARE(json["values"]["outputs"][0]["max_error"].toDouble(), 4.0);
    }
};

QTEST_GUILESS_MAIN(RunTest)
#include "run_test.moc"

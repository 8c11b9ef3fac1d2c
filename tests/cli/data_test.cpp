// Data sets on the command line and in recipes.
#include "core/builder/builder.h"
#include "core/formats/model_file.h"
#include "core/recipes/data_arguments.h"
#include "tests/support/checks.h"
#include "tests/support/data_files.h"
#include "tests/support/paths.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <filesystem>

using namespace circlet;
using namespace circlet::test;

namespace {

/// Scores each class by its input, times a factor.
Model scaled(double factor, std::int64_t classes = 2) {
    Builder b;
    b.output(b.add(Opcode::MUL,
                   {b.input("x", TensorType::FLOAT32, {1, classes}), b.scalar(TensorType::FLOAT32, factor)}),
             "y");
    return b.finish();
}

} // namespace

class DataTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

    /// In the scratch folder: the status, then all that it printed.
    std::string cli(const std::string& arguments, const std::string& before = {}) const {
        const Outcome outcome =
            runProgram("bash", {"-c", "cd \"$1\"; " + before + " \"$2\" " + arguments + " 2>&1", "bash",
                                scratch_.path(), programPath("circlet-cli")});
        return fmt::format("status {}\n{}", outcome.status, outcome.output);
    }

private slots:
    void initTestCase() {
        saveModel(scaled(1), scratch_.path("float.circle"));
        saveModel(scaled(1.1), scratch_.path("near.circle"));
        writeNpz(scratch_.path("data.npz"), {{"x", Array::of<double>({4, 2}, {0, 0, 1, 2, 4, 3, 5, 6})},
                                             {"labels", Array::of<std::int64_t>({4}, {0, 1, 1, 1})}});
    }

    void evaluatePrintsFiguresAndFailsBelowALimit() {
        const std::string text =
            cli("evaluate near.circle --data data.npz --against float.circle --min-snr 21");
        for (const char* part :
             {"status 1", "were converted to FLOAT32", "75.0%", "20.0 dB", "which is below 21 dB"}) {
            VERIFY_CONTAINS(text, part);
        }
        VERIFY_CONTAINS(cli("evaluate near.circle --data data.npz --min-top1 75"), "status 0");
    }

    void evaluateWritesJson() {
        const Outcome outcome =
            runCli({"evaluate", scratch_.path("near.circle"), "--data", scratch_.path("data.npz"), "--json"});
        const QJsonObject json = QJsonDocument::fromJson(QByteArray::fromStdString(outcome.output)).object();
        QCOMPARE(json["samples"].toInt(), 4);
        QCOMPARE(json["top1"].toDouble(), 0.75);
        QVERIFY(json["snr_db"].isNull());
        QCOMPARE(json["worst"].toArray().size(), 1);
        QCOMPARE(json["worst"].toArray().first().toObject()["sample"].toInt(), 2);
        QCOMPARE(json["notes"].toArray().size(), 1);
    }

    void runAndDiffTakeADataSet() {
        const std::string run = cli("run float.circle --data data.npz --sample 2 --classes names.txt",
                                    "printf 'cat\\ndog' >names.txt;");
        for (const char* part : {"status 0", "sample 2, labelled 1 (dog)", "[4, 3]", "cat 4, dog 3"}) {
            VERIFY_CONTAINS(run, part);
        }
        const std::string diff = cli("diff float.circle near.circle --data data.npz --limit 2");
        for (const char* part : {"status 1", "over 2 samples", "(sample 2)", "were converted"}) {
            VERIFY_CONTAINS(diff, part);
        }
        writeNpy(scratch_.path("wide.npy"), Array::of<double>({1, 2}, {1, 2}));
        VERIFY_CONTAINS(cli("run float.circle --inputs wide.npy"), "note: The FLOAT64 values");
    }

    void wrongUsageIsExplained() {
        for (const auto& [arguments, part] : std::initializer_list<std::pair<const char*, const char*>>{
                 {"run float.circle --mean 1", "--mean needs --data"},
                 {"run float.circle --data data.npz --sample 4", "there is no sample 4"},
                 {"run float.circle --data data.npz --seed 1", "does not go with"},
                 {"diff float.circle float.circle --data data.npz --samples 2", "--limit"},
                 {"evaluate float.circle --data data.npz --deviation 0",
                  "--deviation: expected numbers above 0"},
                 {"evaluate float.circle --data data.npz --size 0x3", "--size: expected"},
                 {"evaluate float.circle --data data.npz --pixels 0..1 --mean 1", "not both"},
                 {"evaluate float.circle --data absent", "absent"}}) {
            VERIFY_CONTAINS(cli(arguments), part);
            VERIFY_CONTAINS(cli(arguments), "status 2");
        }
    }

    void aRecipeStopsBelowALimitAndWritesNothing() {
        const std::string start = "edit float.circle -o out.circle -e 'insert NEG op:0' -e 'evaluate "
                                  "data=data.npz against=original";
        VERIFY_CONTAINS(cli(start + " min-top1=60%'"), "top-1 is 50%, which is below 60%");
        VERIFY_CONTAINS(cli(start + " limt=2'"), "does not take \"limt=2\"");
        QVERIFY(!std::filesystem::exists(scratch_.path("out.circle")));
        VERIFY_CONTAINS(cli(start + " min-snr=-7dB'"),
                        "on 4 samples: top-1 50.0% (float 75.0%), agreement 25.0%, signal to noise -6.0 dB");
        QVERIFY(std::filesystem::exists(scratch_.path("out.circle")));
    }

    void aChoiceIsReadBackFromItsText() {
        const DataChoice choice{"/my \"photos\"",
                                {.labels = "/a b.csv",
                                 .classes = "/c#.txt",
                                 .scores = "Out:0",
                                 .limit = 7,
                                 .size = {{32, 24}},
                                 .crops = true,
                                 .pixels = PixelRange::MinusOneToOne,
                                 .mean = {0.485F, -1, 1e-9F},
                                 .deviation = {58.395F},
                                 .isBgr = true}};
        DataChoice read;
        const std::array commands{
            EditCommand{.name = "take", .run = [&](EditCall& call) { read = takeDataChoice(call); }}};
        applyScript(scaled(1), "take " + dataArgumentsText(choice), {}, commands);
        QVERIFY(read == choice);
        // A history must not copy a data set along with its script.
        QVERIFY(applyScript(scaled(1), "take data=photos", {.folder = "/work"}, commands).files.empty());
        QCOMPARE(read.path, "/work/photos");
    }

    void dataLargerThanTheMemoryIsRead() {
        constexpr std::int64_t width = 1 << 20;
        saveModel(scaled(1, width), scratch_.path("wide.circle"));
        writeCompressedNpz(scratch_.path("large.npz"), {{"x", Array(TensorType::FLOAT32, {1, width})}}, 64);
        const std::string text =
            cli("run wide.circle --data large.npz --sample 63 --threads 1", "ulimit -v 200000;");
        VERIFY_CONTAINS(text, "status 0\n64 samples");
    }
};

QTEST_GUILESS_MAIN(DataTest)
#include "data_test.moc"

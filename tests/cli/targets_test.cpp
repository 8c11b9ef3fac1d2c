// Device profiles in commands and recipes, and the table of operators against targets.
#include "core/base/input_file.h"
#include "core/builder/builder.h"
#include "core/formats/model_file.h"
#include "tests/support/checks.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

using namespace circlet;
using namespace circlet::test;

class TargetsTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    const std::string model_ = scratch_.path("model.circle");
    const std::string profile_ =
        scratch_.write("My board.profile", "version = 1\noperators = MINIMUM, MAXIMUM\n[NEG]\nrank = 1\n");

private slots:
    void initTestCase() {
        Builder b;
        b.output(b.add(Opcode::RELU_0_TO_1, {b.add(Opcode::NEG, {b.input("x", TensorType::FLOAT32, {2})})}));
        b.output(b.add(Opcode::NEG, {b.input("z", TensorType::FLOAT32, {2, 2})}));
        saveModel(b.finish(), model_);
    }

    void theTableCountsOperators() {
        QCOMPARE(runCli({"targets", model_, "--target", "luci", "--target", profile_, "--csv"}).output,
                 "Operator,Count,luci,My board\nWhole model,,yes,2 errors\nNEG,2,yes,1 "
                 "refused\nRELU_0_TO_1,1,yes,no\n");
        VERIFY_CONTAINS(runCli({"targets", model_, "--target", profile_, "--why"}).output,
                        "My board needs rank 1");
        VERIFY_CONTAINS(runCli({"targets"}).output, "tflite-micro");
    }

    void theReportHasTheTable() {
        QCOMPARE(runCli({"report", model_, "--target", profile_, "-o", scratch_.path("r.html")}).status, 0);
        const std::string page = readFile(scratch_.path("r.html"));
        VERIFY_CONTAINS(page, "<th>My board</th>");
        VERIFY_CONTAINS(page, ">1 refused<");
    }

    void aRecipeFindsAProfileBesideItself() {
        const std::string recipe = scratch_.write("r.circlet", "target \"My board.profile\"\nfix\n");
        const std::string fixed = scratch_.path("fixed.circle");
        runCli({"edit", model_, "--script", recipe, "-o", fixed});
        VERIFY_CONTAINS(runCli({"targets", fixed, "--target", profile_, "--csv"}).output, "MINIMUM,1,yes");
    }

    void aWrongProfileIsWrongUsage() {
        const Outcome outcome = runCli(
            {"verify", model_, "--target", scratch_.write("bad.profile", "version = 1\nbsae = luci\n")});
        QCOMPARE(outcome.status, 2);
        VERIFY_CONTAINS(outcome.messages,
                        "bad.profile:2: \"bsae\" is not a key of the device; did you mean base?");
        QCOMPARE(runCli({"verify", model_, "--target", model_}).status, 2);
    }
};

QTEST_GUILESS_MAIN(TargetsTest)
#include "targets_test.moc"

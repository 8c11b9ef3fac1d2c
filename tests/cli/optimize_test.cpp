#include "core/builder/builder.h"
#include "core/formats/model_file.h"
#include "tests/support/checks.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

using namespace circlet;
using namespace circlet::test;

class OptimizeTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        Builder b;
        const TensorId x = b.input("x", TensorType::FLOAT32, {4});
        b.output(b.add(Opcode::HARD_SWISH, {b.add(Opcode::RELU, {b.add(Opcode::ADD, {x, x})}, {},
                                                  b.tensor("a\x1b[0m", TensorType::FLOAT32, {4}))}));
        saveModel(b.finish(), input_);
    }

    void printsTheTableAndWritesTheModel() {
        const Outcome outcome = runCli({"optimize", input_, "-o", output_, "--changes"});
        QCOMPARE(outcome.status, 0);
        VERIFY_CONTAINS(outcome.output, "  op:1 RELU \"a\\x1b[0m\" goes into ADD");
        VERIFY_CONTAINS(
            outcome.output,
            "fuse-activations  1       -1         outputs equal\n3 operators before, 2 after, in 1 step\n");
        QCOMPARE(loadModel(output_).operatorCount(), 2U);
    }

    void legalisesForATarget() {
        const Outcome outcome = runCli(
            {"optimize", input_, "-o", output_, "--passes", "legalize", "--target", "onert", "--no-compare"});
        VERIFY_CONTAINS(outcome.output, "outputs were not compared");
        QCOMPARE(runCli({"verify", input_, "--target", "onert"}).status, 1);
        QCOMPARE(runCli({"verify", output_, "--target", "onert"}).status, 0);
    }

    void listsPassesAndRefusesOtherNames() {
        VERIFY_CONTAINS(runCli({"optimize", "--list"}).output, "push-transposes");
        QCOMPARE(runCli({"optimize", input_, "--dry-run", "--passes", "fusion,nonsense"}).status, 2);
        QCOMPARE(runCli({"optimize", input_}).status, 2);
    }

private:
    Scratch scratch_;
    std::string input_ = scratch_.path("in.circle");
    std::string output_ = scratch_.path("out.circle");
};

QTEST_GUILESS_MAIN(OptimizeTest)
#include "optimize_test.moc"

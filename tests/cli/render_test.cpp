#include "core/base/input_file.h"
#include "core/builder/samples.h"
#include "core/formats/model_file.h"
#include "tests/support/checks.h"
#include "tests/support/paths.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

#include <filesystem>

using namespace circlet;
using namespace circlet::test;

class RenderTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    std::string model_ = scratch_.path("model.circle");

private slots:
    void initTestCase() { saveModel(sampleTransformer(300), model_); }

    void writesSvgAndDot() {
        const Outcome outcome = runCli({"render", model_, "-o", scratch_.path("all.svg")});
        QCOMPARE(outcome.status, 0);
        QCOMPARE(outcome.output + outcome.messages, std::string());
        VERIFY_CONTAINS(readFile(scratch_.path("all.svg")), ">SOFTMAX</text>");

        QCOMPARE(
            runCli({"render", model_, "-o", scratch_.path("top.DOT"), "--groups", "names", "--horizontal"})
                .status,
            0);
        VERIFY_CONTAINS(readFile(scratch_.path("top.DOT")), "rankdir=LR");
        VERIFY_CONTAINS(readFile(scratch_.path("top.DOT")), " × layers");
    }

    void coloursWithALegend() {
        const auto picture = [&](std::vector<std::string> arguments) {
            arguments.insert(arguments.begin(), {"render", model_, "-o", scratch_.path("colour.svg")});
            const Outcome outcome = runCli(arguments);
            return outcome.status == 0 ? readFile(scratch_.path("colour.svg")) : outcome.messages;
        };
        VERIFY_CONTAINS(picture({"--color", "type"}), ">Element type</text>");
        VERIFY_CONTAINS(picture({"--color", "multiply-adds", "--groups", "auto"}), ">Multiply-adds</text>");
        VERIFY_CONTAINS(picture({"--target", "tflite:2.1"}), ">The target refuses it</text>");
        VERIFY_CONTAINS(picture({"--search", "type:SOFTMAX"}), ">Matches</text>");
        VERIFY_CONTAINS(picture({"--search", "is:error", "--target", "tflite:2.1"}), ">Matches</text>");
        VERIFY_CONTAINS(picture({"--color", "search"}), "go together");
        VERIFY_CONTAINS(picture({"--color", "size"}), "--color takes family, type");
    }

    void writesNothingIfItCannotDraw() {
        const std::string picture = scratch_.path("none.svg");
        QCOMPARE(runCli({"render", model_, "-o", scratch_.path("none.gif")}).status, 2);
        QCOMPARE(runCli({"render", model_, "-o", picture, "--groups", "some"}).status, 2);
        const Outcome outcome = runCli({"render", model_, "-o", picture, "--subgraph", "4"});
        QCOMPARE(outcome.status, 1);
        VERIFY_CONTAINS(outcome.messages, "no subgraph 4");
        QVERIFY(!std::filesystem::exists(picture));
    }

    void findsTheWorkerWhereItIsInstalled() {
        namespace fs = std::filesystem;
        fs::create_directories(scratch_.path("bin"));
        fs::copy_file(programPath("circlet-cli"), scratch_.path("bin/circlet-cli"));
        const auto render = [&] {
            return runProgram(scratch_.path("bin/circlet-cli"),
                              {"render", model_, "-o", scratch_.path("copy.svg")});
        };
        const Outcome without = render();
        QCOMPARE(without.status, 0);
        VERIFY_CONTAINS(without.messages, "drawn in plain rows: cannot start");

        fs::create_directories(scratch_.path("libexec/circlet"));
        fs::create_symlink(programPath("circlet-layout"), scratch_.path("libexec/circlet/circlet-layout"));
        QCOMPARE(render().messages, std::string());
    }
};

QTEST_GUILESS_MAIN(RenderTest)
#include "render_test.moc"

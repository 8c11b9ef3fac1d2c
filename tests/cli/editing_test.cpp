// edit, find, resize and extract.
#include "core/base/input_file.h"
#include "core/builder/samples.h"
#include "core/formats/model_file.h"
#include "tests/support/checks.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <filesystem>

using namespace circlet;
using namespace circlet::test;

class EditingCliTest : public QObject {
    Q_OBJECT

    const Scratch scratch_;
    const std::string in_ = scratch_.path("in.circle");
    const std::string out_ = scratch_.path("out.circle");

    std::int64_t firstStride() const {
        const Model model = loadModel(out_);
        return model.op(model.operators(0)[0]).options.integer("stride_w");
    }

private slots:
    void initTestCase() { saveModel(sampleMobileNet({.width = 0.35, .resolution = 32, .classes = 4}), in_); }
    void init() { std::filesystem::remove(out_); }

    void linesAndScriptsRunInOrder() {
        const std::string script = scratch_.write("s.circlet", "set op:0.stride_w 3\r\n");
        QCOMPARE(runCli({"edit", in_, "-o", out_, "-e", "set op:0.stride_w 0", "--script", script}).status,
                 0);
        QCOMPARE(firstStride(), 3);
    }

    void anAddedErrorNeedsForce() {
        const Outcome refused = runCli({"edit", in_, "-o", out_, "-e", "set op:0.stride_w 0"});
        QCOMPARE(refused.status, 1);
        VERIFY_CONTAINS(refused.messages, "--force");
        QVERIFY(!std::filesystem::exists(out_));
        QCOMPARE(runCli({"edit", in_, "-o", out_, "-e", "set op:0.stride_w 0", "--force"}).status, 0);
        QCOMPARE(firstStride(), 0);
    }

    void aScriptErrorAndADryRunWriteNothing() {
        const std::string script = scratch_.write("bad.circlet", "set op:0.stride_w 1\n  bypass op:999\n");
        VERIFY_CONTAINS(runCli({"edit", in_, "-o", out_, "--script", script}).messages,
                        "bad.circlet:2:10: there is no op:999");
        VERIFY_CONTAINS(runCli({"edit", in_, "-o", out_, "--dry-run", "-e", "set op:0.stride_w 1"}).output,
                        "operators: 1 changed");
        QVERIFY(!std::filesystem::exists(out_));
        QCOMPARE(runCli({"edit", in_, "-o", out_}).status, 2);
    }

    void finds() {
        const Outcome outcome = runCli({"find", in_, "type:CONV_2D stride_w=2", "--json"});
        const QJsonArray matches = QJsonDocument::fromJson(outcome.output.c_str())["matches"].toArray();
        QCOMPARE(matches.size(), 1);
        QCOMPARE(matches[0].toObject()["object"].toString(), "op:0");
        QCOMPARE(runCli({"find", in_, "nothing-like-this"}).status, 1);
        QCOMPARE(runCli({"find", in_, "dtype:ODD"}).status, 2);
    }

    void resizes() {
        VERIFY_CONTAINS(runCli({"resize", in_, "-o", out_, "--input", "0=[5, 64, 64, 3]"}).output, ": 5×4");
        VERIFY_CONTAINS(runCli({"resize", in_, "-o", out_, "--input", "0=1x32x32x5"}).messages,
                        "stops at op:0");
    }

    void extracts() {
        QCOMPARE(runCli({"extract", in_, "-o", out_, "--ops", "1-3,3"}).output,
                 "3 operators, 1 input, 1 output\n");
        QCOMPARE(runCli({"verify", out_}).status, 0);
        QCOMPARE(runCli({"extract", in_, "-o", out_, "--to", "op:1", "--strip-weights"}).output,
                 "2 operators, 5 inputs, 1 output\n");
        saveModel(sampleBrokenModel(), scratch_.path("broken.circle"));
        VERIFY_CONTAINS(
            runCli({"extract", scratch_.path("broken.circle"), "-o", out_, "--problem", "1"}).output,
            "1 operator,");
        QCOMPARE(runCli({"verify", out_}).status, 1);
        QCOMPARE(runCli({"extract", in_, "-o", out_, "--ops", "3-1"}).status, 2);
    }
};

QTEST_GUILESS_MAIN(EditingCliTest)
#include "editing_test.moc"

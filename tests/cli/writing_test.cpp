// What the commands that write a model say about the problems that they added.
#include "core/builder/samples.h"
#include "core/formats/model_file.h"
#include "tests/support/checks.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

using namespace circlet;
using namespace circlet::test;

class WritingCliTest : public QObject {
    Q_OBJECT

    const Scratch scratch_;
    const std::string in_ = scratch_.path("in.circle");
    const std::string circle_ = scratch_.path("out.circle");
    const std::string tflite_ = scratch_.path("out.tflite");

    std::string edit(const std::string& from, const std::string& to, const std::string& line) const {
        const Outcome outcome = runCli({"edit", from, "-o", to, "-e", line});
        return outcome.status == 0 ? outcome.messages : "failed";
    }

private slots:
    void initTestCase() { saveModel(sampleMobileNet({.width = 0.35, .resolution = 32, .classes = 4}), in_); }

    void aHarmlessEditSaysNothing() {
        QCOMPARE(edit(in_, circle_, "set op:0.name \"first\""), "");
        QCOMPARE(edit(in_, tflite_, "set op:0.name \"first\""), "");
    }

    void anAddedWarningIsReportedOnce() {
        VERIFY_CONTAINS(edit(in_, circle_, "add ABS op:0.outputs[0]"), "warning[dead-operator]");
        QCOMPARE(edit(circle_, circle_, "rename ops(type:ABS) /.+/ \"other\""), "");
        QCOMPARE(edit(circle_, circle_, "insert NEG op:0.inputs[0]"), "");
    }

    void theVerdictSaysWhatWasLost() {
        const std::string messages = edit(in_, circle_, "insert ATAN2 sg:0.outputs[0]");
        VERIFY_CONTAINS(messages, "error[target-operator]");
        VERIFY_CONTAINS(messages, "before: ONE's importer will take this model");
        const std::string later = edit(circle_, circle_, "set op:0.name \"first\"");
        VERIFY_CONTAINS(later, "ONE's importer will refuse");
        VERIFY_CONTAINS(later, "added no problem");
    }

    void theTargetFollowsTheKindOfFile_data() {
        QTest::addColumn<QString>("line");
        QTest::addColumn<QString>("code");
        QTest::addRow("tanh") << "set op:0.fused_activation_function TANH"
                              << "[option-dropped]";
        QTest::addRow("sign") << "insert ADD sg:0.outputs[0] fused_activation_function=SIGN_BIT"
                              << "[option-dropped]";
        QTest::addRow("half") << "cast op:0.filter FLOAT16"
                              << "[target-type]";
        QTest::addRow("double") << "cast op:1.filter FLOAT64"
                                << "[target-type]";
        QTest::addRow("bias") << "remove-input op:0.bias"
                              << "[target-inputs]";
    }
    void theTargetFollowsTheKindOfFile() {
        QFETCH(QString, line);
        QFETCH(QString, code);
        const std::string messages = edit(in_, tflite_, line.toStdString());
        VERIFY_CONTAINS(messages, code.toStdString());
        VERIFY_CONTAINS(messages, "--target tflite");
    }

    void everyCommandThatWritesGivesTheVerdict() {
        const std::string made = scratch_.path("made.tflite");
        QCOMPARE(edit(in_, made, "insert ATAN2 op:0.outputs[0]\nconnect op:1.inputs[1] op:0.outputs[0]"), "");
        for (std::vector<std::string> command :
             std::vector<std::vector<std::string>>{{"convert"},
                                                   {"optimize"},
                                                   {"fix"},
                                                   {"extract", "--ops", "0-2"},
                                                   {"resize", "--input", "1x32x32x3"}}) {
            command.insert(command.begin() + 1, {made, "-o", tflite_});
            const Outcome kept = runCli(command);
            QCOMPARE(kept.status, 0);
            QVERIFY2((kept.output + kept.messages).find("error") == std::string::npos, command[0].c_str());
            command[3] = circle_;
            const Outcome converted = runCli(command);
            if (command[0] == "fix") {
                VERIFY_CONTAINS(converted.output, "applied 1 fix");
                VERIFY_CONTAINS(converted.output, "ONE's importer will take");
                continue;
            }
            VERIFY_CONTAINS(converted.output + converted.messages, "error[target-operator]");
            VERIFY_CONTAINS(converted.output + converted.messages, "ONE's importer will refuse");
        }
    }
};

QTEST_GUILESS_MAIN(WritingCliTest)
#include "writing_test.moc"

#include "core/builder/samples.h"
#include "core/edit/command.h"
#include "core/formats/model_file.h"
#include "tests/support/checks.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

using namespace circlet;
using namespace circlet::test;

namespace {

QJsonDocument parsed(const Outcome& outcome) {
    return QJsonDocument::fromJson(QByteArray::fromStdString(outcome.output));
}

} // namespace

class VerifyTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        const Model right = sampleMobileNet({.width = 0.25, .resolution = 32, .classes = 4});
        saveModel(sampleBrokenModel(), broken_);
        saveModel(right, right_);
        saveModel(applyScript(right, "set op:0.filter.values[0] nan").model, poisoned_);
    }

    void printsText() {
        const Outcome outcome = runCli({"verify", right_, broken_});
        QCOMPARE(outcome.status, 1);
        VERIFY_CONTAINS(outcome.output, "right.circle: ONE's importer will take this model\n");
        VERIFY_CONTAINS(outcome.output, "error[input-type]: block_shape of BATCH_TO_SPACE_ND is FLOAT32; it "
                                        "must be INT32 or INT64 (INT32 for luci)");
        VERIFY_CONTAINS(outcome.output, "broken model.circle  op:3 \"decoder/to_space\", input 1, tensor:");
        VERIFY_CONTAINS(outcome.output, "\"Invalid operator: BATCH_TO_SPACE_ND\"");
        VERIFY_CONTAINS(outcome.output,
                        "to INT32  (safe)\n          cast op:\"decoder/to_space\".inputs[1] INT32\n");
        QCOMPARE(runCli({"verify", right_}).status, 0);
    }

    void printsJsonPastAnUnreadableFile() {
        const Outcome outcome =
            runCli({"verify", "--json", scratch_.write("page.circle", "<html>"), broken_});
        QCOMPARE(outcome.status, 2);
        const QJsonValue files = parsed(outcome)["files"];
        QVERIFY(files[0]["importer"].isNull());
        QCOMPARE(files[0]["diagnostics"][0]["code"].toString(), "unreadable-file");
        QCOMPARE(files[1]["importer"]["release_verdict"].toString(), "reject");
        QCOMPARE(files[1]["importer"]["message"].toString(), "Invalid operator: BATCH_TO_SPACE_ND");
        const QJsonValue diagnostics = files[1]["diagnostics"];
        QVERIFY(diagnostics[0]["target"].isNull());
        QCOMPARE(diagnostics[0]["operator"].toInt(), 3);
        QVERIFY(diagnostics[0]["fixes"][0]["safe"].toBool());
        QCOMPARE(diagnostics[1]["target"].toString(), "luci");
    }

    void printsSarif() {
        const QJsonValue run = parsed(runCli({"verify", "--sarif", "--target", "none", broken_}))["runs"][0];
        QCOMPARE(run["results"].toArray().size(), 2);
        const QJsonValue location = run["results"][0]["locations"][0];
        QVERIFY(location["physicalLocation"]["artifactLocation"]["uri"].toString().endsWith(
            "/broken%20model.circle"));
        QCOMPARE(location["logicalLocations"][0]["name"].toString(), "op:3");
        QCOMPARE(run["tool"]["driver"]["rules"][0]["id"].toString(), "input-type");
    }

    void readsWeightsOnRequest() {
        QCOMPARE(runCli({"verify", poisoned_, "--warnings-as-errors"}).status, 0);
        QCOMPARE(runCli({"verify", poisoned_, "--weights"}).status, 0);
        const Outcome outcome = runCli({"verify", poisoned_, "--weights", "--warnings-as-errors"});
        QCOMPARE(outcome.status, 1);
        VERIFY_CONTAINS(outcome.output, "warning[non-finite-weights]");
    }

    void findsWhatALogIsAbout() {
        const std::string log = scratch_.write(
            "log", "circle2circle: /one/Rule.cpp:1339: infer_transpose(): "
                   "Assertion `perm_node->dtype() == loco::DataType::S32' failed.\r\nAborted\r\n");
        const QJsonValue found =
            parsed(runCli({"verify", broken_, "--json", "--log", log}))["files"][0]["diagnostics"];
        QCOMPARE(found.toArray().size(), 1);
        QCOMPARE(found[0]["operator"].toInt(), 6);
        VERIFY_CONTAINS(runCli({"verify", right_, "--log", log}).messages,
                        "no problem of this model fits the log");
    }

    void findsTheToolOfALog() {
        const std::string log =
            scratch_.write("tflite.log", "ERROR: Node number 0 (CONV_2D) failed to invoke.");
        const Outcome outcome = runCli({"verify", right_, "--log", log});
        QCOMPARE(outcome.status, 1);
        VERIFY_CONTAINS(outcome.output, "note[logged]: TFLite reports on op:0 (CONV_2D)");
        VERIFY_CONTAINS(outcome.messages, "but Circlet sees no error there");
        const QJsonValue found =
            parsed(runCli({"verify", right_, "--target", "tflite", "--json", "--log", log}))["files"][0];
        QCOMPARE(found["diagnostics"][0]["operator"].toInt(-1), 0);
    }

    void refusesWrongUsage() {
        QCOMPARE(runCli({"verify", right_, "--json", "--sarif"}).status, 2);
        QCOMPARE(runCli({"verify", right_, "--log", scratch_.path("absent")}).status, 2);
        QCOMPARE(runCli({"fix", right_}).status, 2);
        VERIFY_CONTAINS(runCli({"verify", right_, "--target", "npu"}).messages,
                        "luci, luci-interpreter, onert");
    }

    void fixesAModelInPlace() {
        const std::string path = scratch_.path("fixed.circle");
        saveModel(sampleBrokenModel(), path);
        const Outcome script = runCli({"fix", path, "--dry-run"});
        QCOMPARE(runCli({"verify", path}).status, 1);
        const Outcome outcome = runCli({"fix", path, "-o", path});
        QCOMPARE(outcome.status, 0);
        VERIFY_CONTAINS(outcome.output, "fixed op:3");
        QCOMPARE(runCli({"verify", path, "--warnings-as-errors"}).status, 0);
        QVERIFY(equalModels(loadModel(path), applyScript(loadModel(broken_), script.output).model));
    }

    void explainsCodes() {
        VERIFY_CONTAINS(runCli({"explain", "input-type"}).output, "Example: block_shape");
        VERIFY_CONTAINS(runCli({"explain"}).output, "importer-shape");
        const Outcome unknown = runCli({"explain", "shape"});
        QCOMPARE(unknown.status, 2);
        VERIFY_CONTAINS(unknown.messages, "output-shape");
    }

private:
    Scratch scratch_;
    std::string broken_ = scratch_.path("broken model.circle");
    std::string right_ = scratch_.path("right.circle");
    std::string poisoned_ = scratch_.path("poisoned.circle");
};

QTEST_GUILESS_MAIN(VerifyTest)
#include "verify_test.moc"

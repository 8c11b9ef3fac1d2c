// The figures of docs/verification.md. Each test prints its figure and the files that miss.
#include "core/edit/command.h"
#include "core/formats/model_file.h"
#include "core/formats/npy.h"
#include "core/ops/codes.h"
#include "core/run/inputs.h"
#include "core/verify/repair.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "tests/verify/damage.h"

#include <cmath>
#include <set>

using namespace circlet;
using namespace circlet::test;

namespace {

class Score {
public:
    explicit Score(std::string name) : name_(std::move(name)) {}

    void add(bool hit, const std::string& what) {
        ++total_;
        hits_ += hit ? 1 : 0;
        if (!hit) {
            qInfo("%s misses %s", name_.c_str(), what.c_str());
        }
    }

    /// Prints the figure. There may be more cases than the manual says, but no more misses.
    bool reaches(int hits, int total) const {
        qInfo("%s: %d of %d, %.1f%%", name_.c_str(), hits_, total_, 100.0 * hits_ / total_);
        return total_ >= total && total_ - hits_ <= total - hits;
    }

private:
    std::string name_;
    int hits_ = 0;
    int total_ = 0;
};

struct Case {
    Row row;
    Verification verification;

    const std::string& operator[](const char* column) const { return row.at(column); }
    std::string label() const {
        return row.at("file") + (row.contains("change") ? " " + row.at("change") : "");
    }
};

Verification verifyFile(const std::string& relative, Target target = Target::Luci) {
    return verify(loadModel(corpusPath(relative)), target);
}

std::vector<Case> casesOf(const std::string& index) {
    std::vector<Case> cases;
    for (Row& row : readIndex(corpusPath(index + ".tsv"))) {
        Verification verification = verifyFile(row.at("file"));
        cases.push_back({std::move(row), std::move(verification)});
    }
    return cases;
}

/// The models of the other folders, with the importer's verdict or "-".
std::vector<Case> realCases() {
    std::vector<Case> cases;
    for (const std::string folder : {"networks", "large", "torch", "wild"}) {
        for (const Row& row : readIndex(corpusPath(folder + ".tsv"))) {
            std::string file = folder + '/' + row.at("file");
            std::string verdict = row.at("importer_verdict");
            file.resize(file.size() - (file.ends_with(".zst") ? 4 : 0));
            verdict.erase(0, verdict.starts_with("after ") ? verdict.find(": ") + 2 : 0);
            if (file.ends_with(".circle") || file.ends_with(".tflite")) {
                cases.push_back(
                    {{{"file", file}, {"verdict", verdict.substr(0, verdict.find(' '))}}, verifyFile(file)});
            }
        }
    }
    return cases;
}

std::string stopText(const std::optional<ImporterStop>& stop) {
    return stop ? " | predicted " + nameOf(stop->stage) + ' ' + stop->message : " | predicted accept";
}

std::string errorsText(const Verification& verification) {
    std::string text;
    for (const Diagnostic& diagnostic : verification.diagnostics()) {
        if (diagnostic.severity == Severity::Error && text.size() < 400) {
            text += " | " + objectName(verification.model(), diagnostic.place.object()) + ' ' +
                    diagnostic.code + ": " + diagnostic.message;
        }
    }
    return text;
}

bool isAt(const Case& mistake, const Place& place, bool orTensor) {
    const Model& model = mistake.verification.model();
    return std::to_string(place.subgraph) == mistake["subgraph"] &&
           ((place.op.valid() && std::to_string(model.indexOf(place.op)) == mistake["operator"]) ||
            (orTensor && place.tensor.valid() &&
             std::to_string(model.indexOf(place.tensor)) == mistake["tensor"]));
}

std::set<std::string> errorCodes(const Verification& verification) {
    std::set<std::string> codes;
    for (const Diagnostic& diagnostic : verification.diagnostics()) {
        if (diagnostic.severity == Severity::Error) {
            codes.insert(diagnostic.code);
        }
    }
    return codes;
}

bool haveEqualValues(const std::vector<Array>& found, const std::vector<Array>& expected) {
    const auto areClose = [](double a, double b) {
        return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= 1e-4 * (1 + std::abs(b));
    };
    return std::ranges::equal(found, expected, [&](const Array& a, const Array& b) {
        return a.shape() == b.shape() && std::ranges::equal(a.toDoubles(), b.toDoubles(), areClose);
    });
}

/// Whether the model gives the outputs that are recorded in this file for the inputs beside them.
bool reproduces(const Model& model, const std::string& recorded) {
    std::map<std::pair<std::size_t, std::string>, Array> sorted;
    for (NamedArray& entry : readNpz(recorded)) {
        sorted.emplace(std::pair(entry.name.size(), entry.name), std::move(entry.array));
    }
    std::vector<Array> inputs;
    std::vector<Array> outputs;
    for (const auto& [name, array] : sorted) {
        (name.second.starts_with("input") ? inputs : outputs).push_back(array);
    }
    return haveEqualValues(runModel(model, inputs), outputs);
}

} // namespace

class VerifyCorpusTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        REQUIRE_CORPUS();
        mistakes_ = casesOf("mistakes");
        operators_ = casesOf("operators");
        unusual_ = casesOf("unusual");
        real_ = realCases();
    }

    void predictsTheVerdictOnMistakes() {
        Score debug("verdict");
        Score release("release verdict");
        Score stage("stage");
        for (const Case& mistake : mistakes_) {
            const ImporterVerdict& predicted = mistake.verification.importer();
            debug.add(!predicted.withAssertions == (mistake["verdict"] == "accept"),
                      mistake.label() + stopText(predicted.withAssertions) + " | " + mistake["message"]);
            release.add(!predicted.release == (mistake["release_verdict"] == "accept"),
                        mistake.label() + stopText(predicted.release) + " | " + mistake["release_message"]);
            if (predicted.withAssertions && mistake["verdict"] != "accept") {
                stage.add(nameOf(predicted.withAssertions->stage) == mistake["stage"] &&
                              predicted.withAssertions->crashes == (mistake["verdict"] == "crash"),
                          mistake.label() + stopText(predicted.withAssertions) + " | " + mistake["message"]);
            }
        }
        const std::array figures{debug.reaches(1662, 1662), release.reaches(1662, 1662),
                                 stage.reaches(1087, 1087)};
        QVERIFY(std::ranges::all_of(figures, std::identity()));
    }

    void predictsEveryOtherVerdict() {
        Score score("other verdicts");
        for (const auto* cases : {&operators_, &unusual_, &real_}) {
            for (const Case& known : *cases) {
                const ImporterVerdict& predicted = known.verification.importer();
                const bool releaseFits = !known.row.contains("release_verdict") ||
                                         !predicted.release == (known["release_verdict"] == "accept");
                if (known["verdict"] != "-") {
                    score.add(!predicted.withAssertions == (known["verdict"] == "accept") && releaseFits,
                              known.label() + stopText(predicted.withAssertions));
                }
            }
        }
        QVERIFY(score.reaches(797, 797));
    }

    void givesAnErrorForEachRefusal() {
        for (const auto* cases : {&mistakes_, &operators_, &unusual_, &real_}) {
            for (const Case& known : *cases) {
                const Verification& verification = known.verification;
                const bool hasLimit = verification.counts().errors > verification.counts().errorsForEverybody;
                QVERIFY2(verification.importer().withAssertions ? verification.counts().errors > 0
                                                                : !hasLimit,
                         known.label().c_str());
            }
        }
    }

    void findsAndPlacesWrongModels() {
        Score found("found");
        Score placed("placed");
        Score single("one root");
        for (const Case& mistake : mistakes_) {
            if (mistake["still_valid"] != "no") {
                continue;
            }
            const Verification& verification = mistake.verification;
            const std::string label = mistake.label() + errorsText(verification);
            found.add(verification.counts().errorsForEverybody > 0, label);
            single.add(verification.counts().errorsForEverybody <= 1, label);
            if (mistake["operator"] != "-" || mistake["tensor"] != "-") {
                placed.add(std::ranges::any_of(verification.diagnostics(),
                                               [&](const Diagnostic& diagnostic) {
                                                   return diagnostic.isWrongForEverybody() &&
                                                          isAt(mistake, diagnostic.place, true);
                                               }),
                           label);
            }
        }
        const std::array figures{found.reaches(1175, 1181), placed.reaches(1164, 1170),
                                 single.reaches(1176, 1181)};
        QVERIFY(std::ranges::all_of(figures, std::identity()));
    }

    void findsNoErrorInRightModels() {
        // docs/verification.md says what is wrong with each.
        const std::set<std::string> wrong{
            "operators/Net_Dangle_001.circle",
            "operators/PadV2_000.circle",
            "operators/Reshape_003.circle",
            "operators/Slice_001.circle",
            "operators/UnidirectionalSequenceLSTM_000.circle",
            "operators/While_003.circle",
            "torch/cat_legacy_empty.circle",
            "torch/cat_mixed_dtypes.circle",
            "torch/net_llama_kv.circle",
        };
        Score clean("right models");
        for (const auto* cases : {&mistakes_, &operators_, &unusual_, &real_}) {
            for (const Case& known : *cases) {
                if (!known.row.contains("still_valid") || known["still_valid"] == "yes") {
                    clean.add((known.verification.counts().errorsForEverybody > 0) ==
                                  wrong.contains(known["file"]),
                              known.label() + errorsText(known.verification));
                }
            }
        }
        QVERIFY(clean.reaches(1281, 1281));
    }

    void goesFromTheLogToTheOperator() {
        Score debug("log");
        Score release("release log");
        for (const Case& mistake : mistakes_) {
            const auto selects = [&](const std::string& log) {
                const std::vector<std::size_t> matches = matchImporterLog(mistake.verification, log);
                return looksLikeImporterLog(log) && !matches.empty() &&
                       isAt(mistake, mistake.verification.diagnostics()[matches[0]].place, false);
            };
            if (mistake["operator"] != "-" && mistake["verdict"] != "accept") {
                debug.add(selects(mistake["message"]),
                          mistake.label() + stopText(mistake.verification.importer().withAssertions) + " | " +
                              mistake["message"]);
            }
            if (mistake["operator"] != "-" && mistake["release_verdict"] != "accept") {
                release.add(selects(mistake["release_message"]),
                            mistake.label() + stopText(mistake.verification.importer().release) + " | " +
                                mistake["release_message"]);
            }
        }
        const std::array figures{debug.reaches(1030, 1030), release.reaches(921, 921)};
        QVERIFY(std::ranges::all_of(figures, std::identity()));
    }

    void fixNeverAddsAnError() {
        int rejected = 0;
        int repaired = 0;
        for (const auto* cases : {&mistakes_, &operators_, &unusual_, &real_}) {
            for (const Case& known : *cases) {
                const Verification& before = known.verification;
                const Repair repair = applySafeFixes(before);
                const Verification& after = repair.verification;
                QVERIFY2(after.counts().errors <= before.counts().errors, known.label().c_str());
                QVERIFY2(std::ranges::includes(errorCodes(before), errorCodes(after)),
                         (known.label() + errorsText(after)).c_str());
                for (const AppliedFix& skipped : repair.skipped) {
                    qInfo("%s skips %s", known.label().c_str(), skipped.title.c_str());
                }
                if (known["verdict"] == "reject" || known["verdict"] == "crash") {
                    ++rejected;
                    repaired += after.counts().errors == 0 ? 1 : 0;
                }
            }
        }
        qInfo("repaired: %d of %d, %.1f%%", repaired, rejected, 100.0 * repaired / rejected);
        QVERIFY(rejected >= 1101 && repaired >= 187);
    }

    void safeFixesKeepTheValues() {
        // These mistakes leave the meaning alone, so the repaired model must equal the one that was spoilt.
        const std::set<std::string> kinds{
            "index_type_float",      "index_type_int64",       "declared_shape_wrong",
            "declared_type_wrong",   "operators_out_of_order", "produced_twice",
            "count_option_mismatch", "name_duplicate",         "options_missing"};
        Score score("same values");
        for (const Case& mistake : mistakes_) {
            if (!kinds.contains(mistake["kind"]) || mistake["base"] == "-" ||
                (mistake["kind"] == "options_missing" && mistake["still_valid"] != "yes")) {
                continue;
            }
            const Repair repair = applySafeFixes(mistake.verification);
            // Without its table an operator loses its activation.
            const Model base = mistake["kind"] == "options_missing" ? mistake.verification.model()
                                                                    : loadModel(corpusPath(mistake["base"]));
            std::vector<Array> inputs;
            std::vector<Array> expected;
            const auto runBase = [&] {
                inputs = randomInputs(base, 1);
                expected = runModel(base, inputs, {.maxIterations = 100});
            };
            if (!repair.applied.empty() && repair.verification.counts().errors == 0 &&
                errorOf(runBase).empty()) {
                const Model& fixed = repair.verification.model();
                for (std::size_t index = 0; index < inputs.size(); ++index) {
                    inputs[index] =
                        inputs[index].converted(fixed.tensor(fixed.subgraph(0).inputs[index]).type);
                }
                bool same = false;
                const std::string error =
                    errorOf([&] { same = haveEqualValues(runModel(fixed, inputs), expected); });
                score.add(same, mistake.label() + ' ' + error);
            }
        }
        QVERIFY(score.reaches(167, 167));
    }

    void everyFixRunsAndRemovesItsProblem() {
        Score score("fixes that work");
        for (const Case& mistake : mistakes_) {
            for (const Diagnostic& problem : mistake.verification.diagnostics()) {
                QVERIFY2(findCode(problem.code) != nullptr, problem.code.c_str());
                for (const Fix& fix : problem.fixes) {
                    Model fixed;
                    const std::string error = errorOf(
                        [&] { fixed = applyLines(mistake.verification.model(), fix.commands).model; });
                    const Verification after = verify(fixed);
                    const bool remains =
                        std::ranges::any_of(after.diagnostics(), [&](const Diagnostic& other) {
                            return other.message == problem.message && other.place == problem.place;
                        });
                    score.add(error.empty() && !remains,
                              mistake.label() + " | " + fix.commands[0] + " | " + error);
                }
            }
        }
        QVERIFY(score.reaches(1497, 1497));
    }

    void followsRandomEditsOfEveryOperator() {
        QVERIFY(operators_.size() >= 552);
        std::uint32_t seed = static_cast<std::uint32_t>(qEnvironmentVariableIntValue("CIRCLET_SEED")) * 1000;
        for (const Case& known : operators_) {
            const Target target =
                ++seed % 2 == 0 ? Target::Luci : allTargets()[seed / 2 % allTargets().size()];
            const std::string difference = followRandomEdits(known.verification.model(), target, seed, 40);
            QVERIFY2(difference.empty(), (known.label() + ' ' + difference).c_str());
        }
    }

    void repairsRealFailures_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("code");
        QTest::addColumn<bool>("isSafe");
        QTest::newRow("key cache") << "torch/net_llama_kv.circle"
                                   << "empty-input" << true;
        QTest::newRow("legacy empty") << "torch/cat_legacy_empty.circle"
                                      << "empty-input" << true;
        QTest::newRow("micro speech") << "wild/tflite/micro_speech_quantized.tflite"
                                      << "importer-shape" << true;
        QTest::newRow("mixed types") << "torch/cat_mixed_dtypes.circle"
                                     << "type-mismatch" << false;
    }

    void repairsRealFailures() {
        QFETCH(QString, file);
        QFETCH(QString, code);
        QFETCH(bool, isSafe);
        const Verification before = verifyFile(file.toStdString());
        QVERIFY2(errorCodes(before) == std::set{code.toStdString()}, errorsText(before).c_str());
        QCOMPARE(before.diagnostics()[0].fixes.at(0).safe, isSafe);
        const Repair repair =
            isSafe ? applySafeFixes(before) : applyFix(before, std::array<std::size_t, 1>{0}, 0);
        const Verification reopened = verify(loadModel(saveToBytes(repair.verification.model()), "repaired"));
        QCOMPARE(errorsText(reopened), std::string());
        QVERIFY(!reopened.importer().withAssertions);
        if (file.endsWith(".circle")) {
            QVERIFY(reproduces(reopened.model(), corpusPath(file.chopped(6).toStdString() + "npz")));
        } else {
            const std::vector<Array> inputs = randomInputs(before.model(), 1);
            QVERIFY(haveEqualValues(runModel(reopened.model(), inputs), runModel(before.model(), inputs)));
        }
        QVERIFY(equalModels(applyLines(before.model(), repair.script).model, repair.verification.model()));
    }

    void blamesTheOperatorWhereShapesPart() {
        const Verification verification = verifyFile("wild/tflite/micro_speech_quantized.tflite");
        const Diagnostic& cause = verification.diagnostics().at(0);
        QCOMPARE(circlet::objectName(verification.model(), cause.place.object()), std::string("op:2"));
        QCOMPARE(verification.importer().withAssertions.value_or(ImporterStop()).stage,
                 ImporterStage::Validate);
        QCOMPARE(matchImporterLog(verification, "ERROR: Optimized graph is invalid"),
                 std::vector<std::size_t>{0});
    }

private:
    std::vector<Case> mistakes_;
    std::vector<Case> operators_;
    std::vector<Case> unusual_;
    std::vector<Case> real_;
};

QTEST_GUILESS_MAIN(VerifyCorpusTest)
#include "corpus_test.moc"

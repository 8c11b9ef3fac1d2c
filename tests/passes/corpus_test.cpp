// The presets on real models.

#include "core/formats/model_file.h"
#include "core/passes/passes.h"
#include "tests/passes/complaints.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"

using namespace circlet;

class PassesCorpusTest : public QObject {
    Q_OBJECT

private slots:
    void needsNoRollBackAndSettles_data() {
        QTest::addColumn<std::string>("folder");
        QTest::addColumn<std::string>("preset");
        QTest::addColumn<Target>("target");
        QTest::addColumn<int>("leastCompared");
        for (const auto& [folder, least] : {std::pair("operators", 69),
                                            {"networks", 26},
                                            {"torch", 47},
                                            {"unusual", 1},
                                            {"wild", 10},
                                            {"mistakes", 81}}) {
            QTest::newRow(folder) << std::string(folder) << std::string("default") << Target::Luci << least;
        }
        for (const auto& [target, least] :
             {std::pair(Target::LuciInterpreter, 75), {Target::Onert, 83}, {Target::Tflite, 72}}) {
            QTest::newRow(nameOf(target).c_str())
                << std::string("operators") << std::string("all") << target << least;
        }
    }

    void needsNoRollBackAndSettles() {
        REQUIRE_CORPUS();
        QFETCH(std::string, folder);
        QFETCH(std::string, preset);
        QFETCH(Target, target);
        QFETCH(int, leastCompared);
        const OptimizeOptions options{.passes = passesNamed({preset}), .target = target};
        std::string complaints;
        int changed = 0;
        int compared = 0;
        for (const char* ending : {".circle", ".tflite"}) {
            for (const std::string& path : test::corpusFiles(folder, ending)) {
                const Model model = loadModel(path);
                const Optimization result = optimize(model, options);
                changed += result.steps.empty() ? 0 : 1;
                compared += !result.steps.empty() && result.notCompared.empty() ? 1 : 0;
                if (const std::string complaint = test::complaintAbout(model, result, options);
                    !complaint.empty()) {
                    complaints += fmt::format("\n{}: {}", path.substr(path.rfind('/') + 1), complaint);
                }
            }
        }
        qInfo("%d models changed, %d of them compared by value", changed, compared);
        QVERIFY2(complaints.empty(), complaints.c_str());
        QCOMPARE_GE(compared, leastCompared);
    }

    void aTransposedResNetComesOutClean() {
        REQUIRE_CORPUS();
        const Optimization result =
            optimize(loadModel(test::corpusPath("torch/net_resnet18.circle")), {.target = Target::Luci});
        QCOMPARE(result.notCompared, "");
        const auto isTranspose = [&](OpId id) { return result.model.opcode(id) == Opcode::TRANSPOSE; };
        QCOMPARE(std::ranges::count_if(result.model.operators(0), isTranspose), 1);
    }
};

QTEST_GUILESS_MAIN(PassesCorpusTest)
#include "corpus_test.moc"

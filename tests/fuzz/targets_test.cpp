// Feeds the fuzzer's targets fixed inputs. A target throws when one of its own checks fails.
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/builder/samples.h"
#include "core/formats/model_file.h"
#include "tests/fuzz/targets.h"
#include "tests/support/checks.h"
#include "tests/support/paths.h"

#include <random>

using namespace circlet;

namespace {

std::string findingOf(std::string_view targetName, std::string_view input) {
    const auto targets = test::fuzzTargets();
    try {
        std::ranges::find(targets, targetName, &test::FuzzTarget::name)->feed(input);
    } catch (const std::exception& finding) {
        return finding.what();
    }
    return {};
}

} // namespace

class TargetsTest : public QObject {
    Q_OBJECT
private slots:
    void damagedModelsGoThroughEveryStage() {
        const std::string whole(asText(saveToBytes(sampleTransformer(1)).load().bytes()));
        std::mt19937 random(1);
        for (int round = 0; round < 100; ++round) {
            std::string damaged = whole;
            damaged[random() % damaged.size()] = static_cast<char>(random());
            QCOMPARE(findingOf("circle", damaged), "");
        }
    }

    void theSeedScriptsGoThroughEveryStage() {
        const std::string seeds = readFile(test::sourcePath("tests/fuzz/seeds.circlet"));
        for (const std::string_view line : split(seeds, '\n')) {
            QCOMPARE(findingOf("script", line), "");
        }
    }
};

QTEST_GUILESS_MAIN(TargetsTest)
#include "targets_test.moc"

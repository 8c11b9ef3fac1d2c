// The corpus as `convert` writes it: lowered, then optimised.
#include "core/files/open.h"
#include "core/formats/model_file.h"
#include "core/lower/lowering.h"
#include "tests/lower/recorded.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"

#include <algorithm>

using namespace circlet;
using namespace circlet::test;

namespace {

std::string stemOf(const std::string& path) {
    return path.substr(0, path.rfind('.'));
}

std::string problemsAfterPasses(const std::string& path) {
    const OpenedModel opened = openModel(path);
    const Model saved = loadModel(saveToBytes(opened.model), path);
    std::string problems =
        luciErrors(saved) + outputMismatches(saved, stemOf(path) + ".npz", toleranceFor(*opened.lowering));
    for (const std::string& note : opened.lowering->notes) {
        problems += note.starts_with("The pass") ? note : "";
    }
    return problems;
}

} // namespace

class OptimizedTest : public QObject {
    Q_OBJECT

private slots:
    void theCorpusVerifiesAndMatchesAfterThePasses() {
        REQUIRE_CORPUS();
        std::vector<std::string> paths = corpusFiles("torch", ".pt2");
        std::ranges::copy(corpusFiles("onnx", ".onnx"), std::back_inserter(paths));
        QVERIFY(paths.size() >= 235);
        std::string problems;
        for (const std::string& path : paths) {
            const std::string found = problemsAfterPasses(path);
            problems += found.empty() ? "" : fmt::format("\n{}: {}", path, found);
        }
        QVERIFY2(problems.empty(), problems.c_str());
    }

    void networksAreNoLargerThanTicos() {
        REQUIRE_CORPUS();
        int networks = 0;
        for (const std::string& tico : corpusFiles("torch", ".circle")) {
            if (tico.find("/net_") != std::string::npos) {
                const std::size_t ours = openModel(stemOf(tico) + ".pt2").model.operatorCount();
                const std::size_t theirs = loadModel(tico).operatorCount();
                QVERIFY2(ours <= theirs, fmt::format("{}: {} against {}", tico, ours, theirs).c_str());
                ++networks;
            }
        }
        QVERIFY(networks >= 11);
    }

    void resnetsKeepAtMostTwoTransposesAndAllOrigins() {
        REQUIRE_CORPUS();
        for (const char* name :
             {"torch/net_resnet18.pt2", "torch/net_resnet18_core.pt2", "torch/net_resnet10_strict.pt2",
              "torch/net_resnet_dynamic_batch.pt2", "onnx/resnet18_opset11.onnx"}) {
            const OpenedModel opened = openModel(corpusPath(name), {.forViewing = true});
            const Model saved = loadModel(saveToBytes(opened.model), name);
            int transposes = 0;
            for (const OpId id : saved.operators(0)) {
                transposes += saved.opcode(id) == Opcode::TRANSPOSE ? 1 : 0;
                const std::size_t nodes = counterparts(saved, {id}, opened.lowering->sourceGraph).size();
                QVERIFY2(nodes >= (saved.opcode(id) == Opcode::CONV_2D ? 2U : 1U), name);
                QVERIFY2(nodes == 1 || saved.opcode(id) != Opcode::MAX_POOL_2D, name);
            }
            QVERIFY2(transposes <= 2, name);
        }
    }
};

QTEST_GUILESS_MAIN(OptimizedTest)
#include "optimized_test.moc"

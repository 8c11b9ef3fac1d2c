// The sources that the corpus holds as hard to lower.
#include "core/base/text.h"
#include "core/files/open.h"
#include "core/formats/model_file.h"
#include "core/ops/definition.h"
#include "core/verify/verify.h"
#include "tests/lower/recorded.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"

#include <algorithm>

using namespace circlet;
using namespace circlet::test;

namespace {

Model converted(const std::string& name, const LoweringChoices& choices = {}) {
    return openModel(corpusPath("faults/" + name), {.choices = choices}).model;
}

std::int64_t countOf(const Model& model, Opcode opcode) {
    return std::ranges::count_if(model.operators(0), [&](OpId id) { return model.opcode(id) == opcode; });
}

} // namespace

class FaultsTest : public QObject {
    Q_OBJECT

private slots:
    void eachMatchesItsSourceAndSuitsTheImporter() {
        REQUIRE_CORPUS();
        std::vector<std::string> paths = corpusFiles("faults/lowering", ".pt2");
        std::ranges::copy(corpusFiles("faults/lowering", ".onnx"), std::back_inserter(paths));
        QVERIFY(paths.size() >= 33);
        std::vector<std::string> differing;
        std::vector<std::string> refused;
        for (const std::string& path : paths) {
            const Model model = loadModel(saveToBytes(openModel(path).model), path);
            const std::string name = path.substr(path.rfind('/') + 1);
            if (!outputMismatches(model, path.substr(0, path.rfind('.')) + ".npz", std::nullopt).empty()) {
                differing.push_back(name);
            }
            if (!luciErrors(model).empty()) {
                refused.push_back(name);
            }
        }
        // The one has a note. The others convolve along a dynamic size, which the importer never takes.
        QCOMPARE(joined(differing, " "), "scatter-duplicates-a.pt2");
        QCOMPARE(joined(refused, " "), "dynamic-conv1d-luci-a.pt2 dynamic-upsample-a.pt2");
    }

    void givenSizesMakeAStaticModel() {
        REQUIRE_CORPUS();
        const Model model =
            converted("lowering/dynamic-upsample-a.pt2", {.inputShapes = {{"0", {1, 2, 3, 5}}}});
        QCOMPARE(model.tensor(model.subgraph(0).outputs.at(0)).dims(), (Shape{1, 2, 6, 10}));
        QCOMPARE(countOf(model, Opcode::RESIZE_NEAREST_NEIGHBOR), 1);
        QCOMPARE(luciErrors(model), "");
        // The mask has the shape of the tokens.
        const Model text = converted("lowering/dynamic-repeat-a.pt2", {.inputShapes = {{"a_0", {3, 7}}}});
        QCOMPARE(text.tensor(text.subgraph(0).inputs.at(1)).dims(), (Shape{3, 7}));
        QVERIFY(
            errorOf([] {
                converted("lowering/dynamic-repeat-a.pt2", {.inputShapes = {{"0", {3, 7}}, {"1", {3, 8}}}});
            }).ends_with("the program ties it to another size, which makes it 7"));
    }

    void quantisedSourcesGiveIntegerLayers() {
        REQUIRE_CORPUS();
        for (const std::string name : {"pt2e-a.pt2", "qdq-a.onnx", "qoperator-a.onnx"}) {
            const Model model = converted("lowering/" + name);
            QVERIFY2(model.operatorCount() <= 21, name.c_str());
            int layers = 0;
            for (const OpId id : model.operators(0)) {
                if (findDefinition(model, id)->accumulates()) {
                    QVERIFY(model.tensor(model.op(id).output()).isQuantized());
                    ++layers;
                }
            }
            QCOMPARE(layers, 4);
        }
        const Model model = converted("lowering/int4-a.onnx");
        QCOMPARE(
            std::ranges::count_if(model.tensors(0),
                                  [&](TensorId id) { return model.tensor(id).type == TensorType::INT4; }),
            3);
    }

    void formsAreSmallAndCanBeQuantised() {
        REQUIRE_CORPUS();
        QVERIFY(converted("lowering/quality-lstm-a.pt2").operatorCount() <= 32);
        const Target quantizer = targetNamed("circle-quantizer").value();
        QCOMPARE(verify(converted("lowering/quality-lstm-a.pt2", {.target = quantizer}), quantizer)
                     .counts()
                     .errors,
                 0U);
        QCOMPARE(countOf(converted("lowering/quality-pixel-shuffle-a.pt2"), Opcode::DEPTH_TO_SPACE), 1);
        const Model sliced = converted("importer/quantise-slice-a.pt2");
        QCOMPARE(countOf(sliced, Opcode::SLICE), 0);
        QCOMPARE(countOf(sliced, Opcode::STRIDED_SLICE), 2);
        const Model sloped = converted("importer/quantise-prelu-a.pt2");
        QCOMPARE(sloped.tensor(sloped.op(sloped.operators(0)[1]).input(1)).shape, Shape{3});
    }
};

QTEST_GUILESS_MAIN(FaultsTest)
#include "faults_test.moc"

#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/edit/extract.h"
#include "core/formats/model_file.h"
#include "core/formats/npy.h"
#include "core/ops/definition.h"
#include "core/targets/record.h"
#include "tests/edit/small_models.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "tests/support/scratch.h"

using namespace circlet;
using namespace circlet::test;

namespace {

std::string boundaryOf(const Model& model) {
    std::string text;
    for (const auto* list : {&model.subgraph(0).inputs, &model.subgraph(0).outputs}) {
        for (const TensorId id : *list) {
            text += model.tensor(id).name + " ";
        }
        text += "| ";
    }
    return text.substr(0, text.size() - 3);
}

} // namespace

class SurgeryTest : public QObject {
    Q_OBJECT

    const Model model_ = twoConvolutions();

private slots:
    void insertsOnOneEdgeOrOnAll() {
        const Model forked = edited(model_, "add TANH tensor:\"a\" name=side");
        const Model one = edited(forked, "insert AveragePool2D op:\"b\".input stride_w=2");
        QCOMPARE(shapeAt(one, "y"), "[1, 128]");
        QCOMPARE(shapeAt(one, "side"), "[1, 8, 8, 4]");
        const Model all = edited(forked, "insert AVERAGE_POOL_2D tensor:\"a\" stride_w=2");
        QCOMPARE(typesOf(all), "CONV_2D AVERAGE_POOL_2D TANH CONV_2D RESHAPE RELU");
        QCOMPARE(shapeAt(all, "side"), "[1, 8, 4, 4]");
    }

    void anOutputKeepsItsName() {
        const Model longer = edited(model_, "insert SOFTMAX tensor:\"y\"");
        QCOMPARE(boundaryOf(longer), "x | y");
        QVERIFY(equalModels(edited(longer, "bypass op:4"), model_));
    }

    void defaultsMakeTheUsualOperatorsValid() {
        QStringList wrong;
        for (const OperatorDefinition& definition : definitions()) {
            const Model model = edited(model_, fmt::format("add {} {}", definition.name,
                                                           definition.inputs.empty() ? "" : "tensor:0"));
            const bool takesImages = !definition.inputs.empty() &&
                                     definition.inputs[0].types.contains(TensorType::FLOAT32) &&
                                     definition.inputs[0].minRank <= 4 && definition.inputs[0].maxRank >= 4;
            // Binary-coded weights have no neutral value.
            const bool isUsual = recordOf(Target::Luci).has(definition.opcode) &&
                                 definition.family <= Family::Indexing &&
                                 !definition.name.starts_with("BCQ_");
            if (takesImages && isUsual && !firstErrorOf(model).empty()) {
                wrong.push_back(QString::fromStdString(definition.name + ": " + firstErrorOf(model)));
            }
        }
        QVERIFY2(wrong.isEmpty(), qPrintable(wrong.join('\n')));
    }

    void deletingClosesTheGraph() {
        QCOMPARE(boundaryOf(edited(model_, "delete op:3")), "x | flat");
        const Model headless = edited(model_, "delete op:0");
        QCOMPARE(boundaryOf(headless), "x a | y");
        QCOMPARE(headless.tensorCount(), model_.tensorCount() - 1);
        QCOMPARE(boundaryOf(edited(headless, "delete tensor:\"x\"")), "a | y");
        VERIFY_FAILS(edited(model_, "delete tensor:\"w\""), "is read by");
    }

    void bypassingCarriesShapes() {
        const Model model = edited(model_, "bypass op:2");
        QCOMPARE(shapeAt(model, "y"), "[1, 8, 8, 4]");
        QCOMPARE(model.codes().size(), model_.codes().size() - 1);
    }

    void replacingKeepsWhatFits() {
        const Model model =
            edited(model_, "set op:0.stride_h 2\nreplace op:0 DEPTHWISE_CONV_2D\nreplace op:1 MAX_POOL_2D");
        QCOMPARE(typesOf(model), "DEPTHWISE_CONV_2D MAX_POOL_2D RESHAPE RELU");
        QCOMPARE(shapeAt(model, "b"), "[1, 4, 8, 4]");
        QCOMPARE(firstErrorOf(model), "");
    }

    void reconnectingKeepsExecutionOrder() {
        const Model model = edited(model_, "duplicate op:0,op:1\nconnect op:\"a\".input op:\"b_1\"");
        QCOMPARE(model.name(model.operators(0)[0]), "a_1");
        QCOMPARE(model.name(model.operators(0)[2]), "a");
        QCOMPARE(valuesAt(edited(model, "fill tensor:\"bias_a_1\" 0"), "bias_a"), "[1, 2, 3, 4]");
        VERIFY_FAILS(edited(model_, "connect op:0.input tensor:\"b\""), "its own result");
        QCOMPARE(typesOf(edited(model_, "duplicate op:0,op:1\nprune")), typesOf(model_));
    }

    void optionalInputsComeAndGo() {
        const Model without = edited(model_, "remove-input op:0.bias");
        QVERIFY(without.op(without.operators(0)[0]).inputs.at(2).isNone());
        QCOMPARE(valuesAt(edited(without, "add-input op:0"), "op:0.bias"), "[0, 0, 0, 0]");
        QCOMPARE(valuesAt(edited(without, "constant op:0.bias FLOAT32 [4] 2"), "op:0.bias"), "[2, 2, 2, 2]");
    }

    void inputsAndConstantsTurnIntoEachOther() {
        const Model open = edited(model_, "to-input tensor:\"bias_a\"");
        QCOMPARE(boundaryOf(open), "x bias_a | y");
        QCOMPARE(valuesAt(edited(open, "to-constant tensor:\"bias_a\" [4, 3, 2, 1]"), "bias_a"),
                 "[4, 3, 2, 1]");
        QCOMPARE(typesOf(edited(model_, "mark-input tensor:\"b\"\nprune")), "RESHAPE RELU");
    }

    void loadsAConstant() {
        const Scratch scratch;
        writeNpy(scratch.path("w.npy"), Array::filled(TensorType::FLOAT64, {4, 3, 3, 4}, 2));
        const EditResult result =
            applyScript(model_, "set op:0.padding VALID\nload op:0.filter w.npy", {.folder = scratch.path()});
        QCOMPARE(shapeAt(result.model, "y"), "[1, 144]");
        QCOMPARE(firstErrorOf(result.model), "");
        QCOMPARE(result.files, std::vector{scratch.path("w.npy")});
    }

    void renamesByPattern() {
        const Model model = edited(model_, "rename tensors(is:constant) /^bias_(.)$/ \"$1/bias\"");
        QCOMPARE(valuesAt(model, "b/bias"), "[1, 2, 3, 4]");
        VERIFY_FAILS(edited(model_, "rename tensors(*) /x/ \"$2\""), "names $2");
    }

    void pastesWithWeights() {
        const Scratch scratch;
        saveModel(edited(model_, "extract op:1"), scratch.path("clip.circle"));
        const Model model =
            applyScript(model_, "paste clip.circle tensor:\"b\"", {.folder = scratch.path()}).model;
        QCOMPARE(boundaryOf(model), "x | y b_1");
        QCOMPARE(valuesAt(model, "op:4.bias"), "[1, 2, 3, 4]");
    }

    void extractsWithoutWeights() {
        const Model part = edited(model_, "extract from tensor:\"a\" to tensor:\"flat\" strip-weights");
        QCOMPARE(boundaryOf(part), "a w bias_b | flat");
        QCOMPARE(valuesAt(part, "sizes"), "[1, -1]");
        QCOMPARE(part.buffers().size(), 2U);
        VERIFY_FAILS(edited(model_, "extract from tensor:\"b\" to tensor:\"a\""), "cannot be an input");
    }

    void aPartTakesTheSubgraphsThatItCalls() {
        REQUIRE_CORPUS();
        const Model loop = loadModel(corpusPath("networks/while_counter.circle"));
        const Model part = edited(loop, "extract ops(type:WHILE)");
        QCOMPARE(part.subgraphCount(), 3);
        QCOMPARE(firstErrorOf(part), "");
    }
};

QTEST_GUILESS_MAIN(SurgeryTest)
#include "surgery_test.moc"

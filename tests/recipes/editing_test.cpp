// Edits judged by saving, verifying and running their results.
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/builder/samples.h"
#include "core/edit/command.h"
#include "core/edit/extract.h"
#include "core/formats/model_file.h"
#include "core/formats/npy.h"
#include "core/model/constants.h"
#include "core/run/inputs.h"
#include "core/verify/minimal_model.h"
#include "core/verify/verify.h"
#include "tests/recipes/random_edits.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "tests/support/scratch.h"

#include <filesystem>
#include <set>

using namespace circlet;
using namespace circlet::test;

namespace {

std::string fileNameOf(const std::string& path) {
    return std::filesystem::path(path).filename();
}

std::vector<Array> outputsOf(const Model& model, const std::vector<Array>& inputs) {
    return Interpreter(model, {.threads = 1}).run(inputs).outputs;
}

Array rowOf(const Array& batch, std::int64_t row, const Shape& shape) {
    return batch.strided(shape, stridesOf(shape), row * elementCount(shape).value_or(0));
}

double largestGap(const Array& a, const Array& b) {
    double gap = a.shape() == b.shape() ? 0 : INFINITY;
    for (std::int64_t i = 0; i < a.size() && a.size() == b.size(); ++i) {
        const double difference = std::abs(a.real(i) - b.real(i));
        gap = difference <= gap ? gap : difference;
    }
    return gap;
}

/// The result, nearest the middle, that alone links what comes before it to what comes after.
TensorId narrowestCut(const Model& model) {
    const IdList<OpId> operators = model.operators(0);
    for (std::size_t distance = 0; distance < operators.size(); ++distance) {
        const std::size_t middle = operators.size() / 2;
        const TensorId id =
            model.op(operators[distance % 2 == 0 ? middle + distance / 2 : middle - distance / 2 - 1])
                .output();
        if (!model.isOutput(id) && partBetween(model, {id}, {}).inputs.size() == 1) {
            return id;
        }
    }
    fail("the model has no cut");
}

struct History {
    std::vector<Model> models;
    std::vector<std::string> script;
};

History randomHistory(const Model& model, std::mt19937& random, std::set<std::string>& commands) {
    History history{{model}, {}};
    for (int attempt = 0; attempt < 24; ++attempt) {
        const std::string line = randomEdit(history.models.back(), random);
        try {
            const EditResult result = applyScript(history.models.back(), line);
            history.models.push_back(result.model);
            history.script.insert(history.script.end(), result.script.begin(), result.script.end());
            commands.insert(line.substr(0, line.find(' ')));
        } catch (const ScriptError&) {
            continue;
        }
    }
    return history;
}

bool isInExecutionOrder(const Model& model) {
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const OpId id : model.operators(subgraph)) {
            const auto comesLate = [&](TensorId input) {
                return model.producer(input).valid() && !model.precedes(model.producer(input), id);
            };
            if (std::ranges::any_of(model.op(id).inputs, comesLate)) {
                return false;
            }
        }
    }
    return true;
}

std::string firstDifferentLine(const std::vector<std::string>& a, const std::vector<std::string>& b) {
    const auto ends = std::ranges::mismatch(a, b);
    return ends.in1 != a.end() ? *ends.in1 : ends.in2 != b.end() ? *ends.in2 : "";
}

EditResult checkedEdit(const Model& model, const std::string& script) {
    EditResult result = applyScript(model, script);
    if (const std::vector<Diagnostic> errors = addedErrors(model, result.model); !errors.empty()) {
        fail("it would add {}: {}", counted(std::ssize(errors), "error"), errors.front().message);
    }
    return result;
}

} // namespace

class EditingTest : public QObject {
    Q_OBJECT

    static void addNetworks() {
        QTest::addColumn<QString>("path");
        for (const std::string& path :
             hasCorpus() ? corpusFiles("networks", ".circle") : std::vector<std::string>{""}) {
            const auto starts = [&](const char* prefix) { return fileNameOf(path).starts_with(prefix); };
            if (path.empty() ||
                std::ranges::any_of(std::array{"dilated_", "mobilenet_", "resnet8_", "transformer_", "unet_"},
                                    starts)) {
                QTest::newRow(fileNameOf(path).c_str()) << QString::fromStdString(path);
            }
        }
    }

private slots:
    void randomEditsUndoSaveAndReplay() {
        REQUIRE_CORPUS();
        std::vector<std::string> paths = corpusFiles("networks", ".circle");
        const std::vector<std::string> small = corpusFiles("operators", ".circle");
        for (std::size_t i = 0; i < small.size(); i += 6) {
            paths.push_back(small[i]);
        }
        std::mt19937 random(qEnvironmentVariableIntValue("CIRCLET_SEED"));
        std::set<std::string> commands;
        std::size_t replayedByName = 0;
        for (const std::string& path : paths) {
            const History history = randomHistory(loadModel(path), random, commands);
            const Model& original = history.models.front();
            const Model& last = history.models.back();
            const std::string script = scriptText(history.script);
            const auto told = [&](const std::string& what) {
                return fmt::format("{}: {}\n{}", fileNameOf(path), what, script);
            };
            QVERIFY2(isInExecutionOrder(last) || !isInExecutionOrder(original), told("order").c_str());
            const auto reopened = firstDifference(loadModel(saveToBytes(last), "saved"), asSaved(last));
            QVERIFY2(!reopened, told(reopened.value_or("")).c_str());
            QVERIFY2(asText(saveToBytes(original).load().bytes()) == readFile(path), told("undo").c_str());
            QVERIFY2(equalModels(applyScript(loadModel(path), script).model, last), told("replay").c_str());
            const Model other = renumbered(original, random);
            if (const std::string refusal = errorOf([&] { applyScript(other, script); }); !refusal.empty()) {
                // Only a guarded index, which stands where a name is not unique, may stop the script.
                QVERIFY2(refusal.find(", not ") != std::string::npos, told(refusal).c_str());
                continue;
            }
            const std::string line = firstDifferentLine(describedByNames(applyScript(other, script).model),
                                                        describedByNames(last));
            QVERIFY2(line.empty(), told(line).c_str());
            ++replayedByName;
        }
        qInfo("%zu of %zu replayed on a renumbered copy", replayedByName, paths.size());
        QVERIFY(paths.size() >= 115 && replayedByName * 10 > paths.size() * 9);
        QVERIFY(commands.size() >= 20);
    }

    void fourTimesTheBatchGivesTheSameRows_data() {
        addNetworks();
        for (const char* name : {"llama", "llama_eager", "bert_no_mask", "vit", "resnet18", "mobilenet_v3"}) {
            if (hasCorpus()) {
                QTest::newRow(name) << QString::fromStdString(
                    corpusPath(fmt::format("torch/net_{}.circle", name)));
            }
        }
    }
    void fourTimesTheBatchGivesTheSameRows() {
        REQUIRE_CORPUS();
        QFETCH(const QString, path);
        const Model model = loadModel(path.toStdString());
        const Shape shape = model.tensor(model.subgraph(0).inputs.at(0)).shape;
        Shape larger = shape;
        larger[0] *= 4;
        const Model resized = checkedEdit(model, "resize sg:0.inputs[0] " + formatList(larger)).model;
        const std::vector<Array> inputs = randomInputs(resized, 1);
        const Array all = outputsOf(resized, inputs).at(0);
        QCOMPARE(all.shape(), resized.tensor(resized.subgraph(0).outputs[0]).dims());
        for (std::int64_t row = 0; row < 4; ++row) {
            const Array one = outputsOf(model, {rowOf(inputs[0], row, shape)}).at(0);
            QCOMPARE(all.size(), one.size() * 4);
            QCOMPARE_LE(largestGap(rowOf(all, row, one.shape()), one), 1e-5);
        }
    }

    void halvesInSequenceGiveTheWhole_data() { addNetworks(); }
    void halvesInSequenceGiveTheWhole() {
        REQUIRE_CORPUS();
        QFETCH(const QString, path);
        const Model model = loadModel(path.toStdString());
        const std::string cut = circlet::objectName(model, Object::of(narrowestCut(model)));
        const Model front = loadModel(saveToBytes(checkedEdit(model, "extract to " + cut).model), "front");
        const Model back = loadModel(saveToBytes(checkedEdit(model, "extract from " + cut).model), "back");
        QCOMPARE(front.operatorCount() + back.operatorCount(), model.operatorCount());
        const std::vector<Array> inputs = randomInputs(model, 2);
        QCOMPARE(largestGap(outputsOf(back, outputsOf(front, inputs)).at(0), outputsOf(model, inputs).at(0)),
                 0);
    }

    void otherSizesGoThroughAndRun() {
        REQUIRE_CORPUS();
        for (const char* name :
             {"unet_float", "dilated_space_to_batch", "dilated_conv1d", "mobilenet_v3_float", "lstm_fused"}) {
            const Model model = loadModel(corpusPath(fmt::format("networks/{}.circle", name)));
            Shape shape = model.tensor(model.subgraph(0).inputs[0]).shape;
            shape[0] = 2;
            shape[1] += std::string_view(name).starts_with("dilated") ? 1 : shape[1];
            const Model resized = checkedEdit(model, "resize sg:0.inputs[0] " + formatList(shape)).model;
            QCOMPARE(outputsOf(resized, randomInputs(resized, 3)).at(0).shape(),
                     resized.tensor(resized.subgraph(0).outputs[0]).shape);
        }
    }

    void weightsAndLoopStateStopAResize() {
        REQUIRE_CORPUS();
        VERIFY_FAILS(
            checkedEdit(loadModel(corpusPath("networks/lstm_while.circle")), "resize sg:0.inputs[0] 2x12x8"),
            "the new size stops at");
        VERIFY_FAILS(checkedEdit(loadModel(corpusPath("networks/resnet8_float.circle")),
                                 "resize sg:0.inputs[0] 1x64x32x3"),
                     "stops at op:14 (FULLY_CONNECTED");
    }

    void randomEditsOfBrokenModelsSaveAndReplay() {
        REQUIRE_CORPUS();
        const std::vector<std::string> paths = corpusFiles("mistakes", ".circle");
        std::mt19937 random(qEnvironmentVariableIntValue("CIRCLET_SEED"));
        std::set<std::string> commands;
        std::size_t made = 0;
        for (std::size_t i = random() % 3; i < paths.size(); i += 3) {
            const History history = randomHistory(loadModel(paths[i]), random, commands);
            const Model& last = history.models.back();
            const std::string script = scriptText(history.script);
            const auto difference = firstDifference(loadModel(saveToBytes(last), "saved"),
                                                    asSaved(applyScript(loadModel(paths[i]), script).model));
            QVERIFY2(!difference, (paths[i] + ": " + difference.value_or("") + script).c_str());
            made += history.models.size() - 1;
        }
        QVERIFY2(made > 3000, std::to_string(made).c_str());
    }

    void originsAndSharedBuffersSurviveAnEditAndASave() {
        REQUIRE_CORPUS();
        const auto afterSaving = [](const char* file, const char* line) {
            return loadModel(saveToBytes(checkedEdit(loadModel(corpusPath(file)), line).model), "saved");
        };
        const Model bypassed = afterSaving("unusual/origin_metadata.circle", "bypass ops(type:ABS)");
        QCOMPARE(bypassed.op(resolveObjects(bypassed, "ops(type:NEG)")[0].op).origins.at(0)->node, "neg");
        const Model filled = afterSaving("unusual/shared_buffer.circle", "fill tensor:\"a\" 0");
        QCOMPARE(formatValues(readConstant(filled, resolveObjects(filled, "tensor:\"b\"")[0].tensor)),
                 "[5, 6]");
    }

    void aSelectionRunsInFloat() {
        REQUIRE_CORPUS();
        const Model model = loadModel(corpusPath("networks/resnet8_int8.circle"));
        const Model mixed = checkedEdit(model, "float ops(op:0-3)").model;
        QCOMPARE(mixed.operatorCount(), model.operatorCount() + 2);
        QCOMPARE(mixed.tensor(resolveObjects(mixed, "op:2.filter")[0].tensor).type, TensorType::FLOAT32);
        const std::vector<Array> inputs = randomInputs(model, 4);
        QCOMPARE_LE(largestGap(outputsOf(mixed, inputs).at(0), outputsOf(model, inputs).at(0)), 4);
    }

    void onlyAddedErrorsBlockAnEdit() {
        const Model model = sampleMobileNet({.width = 0.35, .resolution = 32, .classes = 4});
        VERIFY_FAILS(checkedEdit(model, "set op:0.stride_w 0"), "would add 1 error");
        const Model broken = applyScript(model, "set op:0.stride_w 0").model;
        QVERIFY(!checkedEdit(broken, "set op:1.fused_activation_function RELU").changes.empty());
    }

    void theSmallestModelStillShowsTheProblem() {
        REQUIRE_CORPUS();
        const std::vector<std::string> paths = corpusFiles("mistakes", ".circle");
        std::size_t tried = 0;
        std::size_t single = 0;
        for (std::size_t i = 0; i < paths.size(); i += 5) {
            const Verification all = verify(loadModel(paths[i]));
            if (all.diagnostics().empty()) {
                continue;
            }
            const Diagnostic& problem = all.diagnostics()[0];
            const Model smallest = loadModel(
                saveToBytes(smallestModelShowing(all.model(), problem, Target::Luci, true)), "smallest");
            const Verification again = verify(smallest);
            QVERIFY2(std::ranges::count(again.diagnostics(), problem.code, &Diagnostic::code) > 0,
                     paths[i].c_str());
            single += smallest.operatorCount() <= 1 ? 1 : 0;
            ++tried;
        }
        qInfo("%zu of %zu have one operator", single, tried);
        QVERIFY(tried >= 270 && single * 10 > tried * 9);
    }

    void aProblemIsShownWithoutWeights() {
        const Model broken =
            applyScript(sampleMobileNet({.width = 0.35, .resolution = 32}), "set op:2.stride_w 0").model;
        const Model smallest =
            smallestModelShowing(broken, verify(broken).diagnostics().at(0), Target::Luci, false);
        QCOMPARE(smallest.operatorCount(), 1U);
        QCOMPARE(smallest.buffers().size(), 1U);
    }
};

QTEST_GUILESS_MAIN(EditingTest)
#include "editing_test.moc"

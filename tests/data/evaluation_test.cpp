#include "core/base/quiet_progress.h"
#include "core/base/text.h"
#include "core/data/comparison.h"
#include "core/data/evaluation_text.h"
#include "core/edit/command.h"
#include "core/formats/model_file.h"
#include "core/formats/npy.h"
#include "tests/data/data_models.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "tests/support/scratch.h"

using namespace circlet;
using namespace circlet::test;

namespace {

std::string worstOf(const Evaluation& evaluation) {
    std::string text;
    for (const SampleResult& sample : evaluation.worst) {
        text += std::to_string(sample.index);
    }
    return text;
}

Model negation(const Shape& dims) {
    Builder b;
    b.output(b.add(Opcode::NEG, {b.input("x", TensorType::FLOAT32, dims)}));
    return b.finish();
}

} // namespace

class EvaluationTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    /// Class 0 leads, by 1, 1, 2 and nothing.
    Array scores_ =
        Array::of<float>({4, 6}, {6, 5, 4, 3, 2, 1, 6, 5, 4, 3, 2, 1, 7, 5, 4, 3, 2, 1, 5, 5, 4, 3, 2, 1});

    std::string data(const Array& samples, const std::optional<Array>& labels = {}) const {
        std::vector<NamedArray> arrays{{"x", samples}};
        if (labels) {
            arrays.push_back({"labels", *labels});
        }
        writeNpz(scratch_.path("data.npz"), arrays);
        return scratch_.path("data.npz");
    }

private slots:
    void labelsGiveTopOneAndTopFive() {
        const std::string path = data(scores_, Array::of<std::int64_t>({4}, {0, 5, 4, 1}));
        for (const Shape& dims : {Shape{1, 6}, Shape{6}, Shape{1, 1, 1, 6}, Shape{2, 6}}) {
            QCOMPARE(evaluateModel(passThrough(dims), path).figures(), "top-1 25.0%, top-5 75.0%");
        }
        QCOMPARE(worstOf(evaluateModel(passThrough({1, 6}), path)), "123");
        QCOMPARE(worstOf(evaluateModel(passThrough({1, 6}), path, {}, {.worstKept = 1})), "1");
    }

    void labelsMayBeOneHotOrNames() {
        const Model model = passThrough({1, 2});
        const Array samples = Array::of<float>({2, 2}, {1, 0, 1, 0});
        QCOMPARE(evaluateModel(model, data(samples, Array::of<float>({2, 2}, {1, 0, 0, 1}))).figures(),
                 "top-1 50.0%");
        const std::string named = data(samples, Array::ofStrings({2}, {"no", "no"}));
        QCOMPARE(evaluateModel(model, named, {.classes = scratch_.write("classes.txt", "no\nyes")}).figures(),
                 "top-1 100.0%");
        VERIFY_FAILS(evaluateModel(model, named), "sample 0: its label \"no\" is not the name of a class");
        VERIFY_FAILS(evaluateModel(model, data(samples, Array::of<float>({2}, {0, 2}))),
                     "sample 1: its label is 2, but the model's classes go from 0 to 1");
        VERIFY_FAILS(evaluateModel(model, data(samples, Array::of<float>({2}, {0.5, 0}))),
                     "its label is 0.5");
    }

    /// Steps of 1 make (3, 3), (10, 0) and (0, 1) of these: the signal is 119.8 and the noise 0.4.
    void aModelWithQuantisedEndsIsHeldAgainstItsFloatOne() {
        const Array samples = Array::of<float>({3, 2}, {2.8F, 3.4F, 10, 0, 0.2F, 0.6F});
        const Model rounding = passThrough({1, 2}, TensorType::INT8, stepsOf(1, -7));
        const EvaluationOptions options{.against = passThrough({1, 2})};
        const Evaluation result =
            evaluateModel(rounding, data(samples, Array::of<float>({3}, {1, 0, 1})), {}, options);
        QCOMPARE(result.figures(), "top-1 66.7% (float 100.0%), agreement 66.7%, signal to noise 24.8 dB");
        QVERIFY(std::abs(result.signalToNoise.value_or(0) - 10 * std::log10(119.8 / 0.4)) < 1e-4);
        QCOMPARE(worstOf(result), "02");
        QCOMPARE(
            evaluateModel(rounding, samplesIn(passThrough({1, 2}), data(samples)), options).signalToNoise,
            result.signalToNoise);
        QCOMPARE(evaluateModel(rounding, data(Array::of<std::int8_t>({1, 2}, {3, 9})), {}, options).figures(),
                 "agreement 100.0%, no noise");
    }

    void anInputOfAnotherFormGetsTheSameValues() {
        const Model original = negation({1, 2, 4, 3});
        const Model turned = applyScript(original, "interface sg:0.inputs[0] mean=2 deviation=4").model;
        const Evaluation result = evaluateModel(
            turned, data(Array::filled(TensorType::FLOAT32, {2, 2, 4, 3}, 0.5)), {}, {.against = original});
        QCOMPARE(result.figures(), "no noise");
        VERIFY_CONTAINS(joined(result.notes, " "), "as the float model takes it");
    }

    void whatCannotBeMeasuredIsSaid() {
        const Array labels = Array::of<float>({4}, {0, 0, 0, 0});
        VERIFY_FAILS(evaluateModel(passThrough({1, 6}), data(scores_)), "the data has no labels");
        VERIFY_FAILS(evaluateModel(passThrough({1, 2, 3}), data(scores_.reshaped({4, 2, 3}), labels)),
                     "is not one score for each class");
        Builder b;
        const TensorId x = b.input("x", TensorType::FLOAT32, {1, 6});
        b.output(b.add(Opcode::NEG, {x}), "low");
        b.output(b.add(Opcode::ABS, {x}), "high");
        const Model two = b.finish();
        VERIFY_FAILS(evaluateModel(two, data(scores_, labels)), "which output scores the classes");
        VERIFY_CONTAINS(evaluateModel(two, data(scores_, labels), {.scores = "high"}).figures(),
                        "top-1 100.0%");
        VERIFY_CONTAINS(evaluateModel(two, data(scores_, labels), {.scores = "0"}).figures(), "top-1 0.0%");
        VERIFY_FAILS(evaluateModel(passThrough({1, 6}), data(scores_), {}, {.against = passThrough({1, 5})}),
                     "sample 0: the float model: input 0");
    }

    void aSignatureOrdersTheInputsOfEvaluationAndComparison() {
        const auto difference = [](double factor) {
            Builder b;
            const TensorId p = b.input("p", TensorType::FLOAT32, {1, 2});
            const TensorId q = b.input("q", TensorType::FLOAT32, {1, 2});
            const TensorId y =
                b.add(Opcode::SUB, {b.add(Opcode::MUL, {p, b.scalar(TensorType::FLOAT32, factor)}), q});
            b.output(y, "y");
            Editor editor(b.finish());
            editor.changeInfo([&](ModelInfo& info) {
                info.signatures.push_back(
                    {.key = "turned", .inputs = {{"q", q}, {"p", p}}, .outputs = {{"y", y}}});
            });
            return editor.model();
        };
        const std::string path = scratch_.path("two.npz");
        writeNpz(path, {{"input_0", Array::of<float>({1, 2}, {5, 1})},
                        {"input_1", Array(TensorType::FLOAT32, {1, 2})},
                        {"labels", Array::of<float>({1}, {1})}});
        const Model first = difference(1);
        QCOMPARE(evaluateModel(difference(3), path, {}, {.against = first, .signature = "turned"}).figures(),
                 "top-1 100.0% (float 100.0%), agreement 100.0%, no noise");
        QVERIFY(compareOnSamples(first, difference(3), EntryPoint::ofSignature(first, "turned"), {path},
                                 {.signature = "turned"})
                    .outputsAgree());
        QVERIFY(!compareOnSamples(first, difference(3), EntryPoint::ofSubgraph(first), {path}, {})
                     .outputsAgree());
    }

    void anOutputOfNanIsWrongAndNamed() {
        Builder b;
        b.output(b.add(Opcode::LOG, {b.input("x", TensorType::FLOAT32, {1, 2})}));
        const Evaluation result = evaluateModel(
            b.finish(), data(Array::of<float>({2, 2}, {2, 1, -1, -1}), Array::of<float>({2}, {0, 0})));
        QCOMPARE(result.figures(), "top-1 50.0%");
        VERIFY_CONTAINS(result.notes.at(0), "first for sample 1");
        QCOMPARE(worstOf(result), "1");
    }

    void limitsAreChecked() {
        const Evaluation result{.accuracy = Accuracy{0.876}, .signalToNoise = 30};
        EvaluationLimits{87.6, 30}.check(result);
        VERIFY_FAILS((EvaluationLimits{87.7, {}}.check(result)), "top-1 is 87.6%, which is below 87.7%");
        VERIFY_FAILS((EvaluationLimits{{}, 31}.check(result)), "below 31 dB");
        VERIFY_FAILS((EvaluationLimits{1, {}}.check({})), "cannot be measured");
    }

    void itReportsProgressAndStopsOnRequest() {
        std::vector<double> seen;
        Progress progress;
        progress = Progress::cancellable([&](std::string_view, double fraction) {
            if (seen.emplace_back(fraction) >= 0.5) {
                progress.cancel();
            }
        });
        const Model model = negation({1, 6});
        QVERIFY_THROWS_EXCEPTION(Cancelled, evaluateModel(model, data(scores_), {},
                                                          {.against = model, .run = {.progress = progress}}));
        QCOMPARE(seen, (std::vector{0.0, 0.25, 0.5}));
        QVERIFY(quietly(progress).cancelled());
    }

    void trainedNetworksScoreAsInTflite() {
        REQUIRE_CORPUS();
        int scored = 0;
        for (const Row& row : readIndex(corpusPath("trained.tsv"))) {
            if (row.at("float_top1") != "-") {
                const Model model = loadModel(corpusPath("trained/" + row.at("name") + ".tflite"));
                VERIFY_CONTAINS(evaluateModel(model, corpusPath("trained/test.npz")).figures(),
                                "top-1 " + row.at("float_top1") + "%");
                ++scored;
            }
        }
        QVERIFY(scored >= 4);
    }
};

QTEST_GUILESS_MAIN(EvaluationTest)
#include "evaluation_test.moc"

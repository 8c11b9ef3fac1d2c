#include "core/analysis/deviation.h"
#include "core/builder/builder.h"
#include "core/builder/layers.h"
#include "core/formats/model_file.h"
#include "core/model/constants.h"
#include "core/quantize/equalizer.h"
#include "core/quantize/one_config.h"
#include "core/quantize/outcome.h"
#include "core/quantize/requantize.h"
#include "core/targets/profile.h"
#include "core/targets/record.h"
#include "core/verify/verify.h"
#include "tests/support/checks.h"
#include "tests/support/uneven_network.h"

using namespace circlet;
using namespace circlet::quantizer;
using namespace circlet::test;
using enum TensorType;

namespace {

std::vector<std::vector<Array>> samplesFor(const Model& model, unsigned count, unsigned firstSeed = 100) {
    std::vector<std::vector<Array>> samples(count);
    for (std::vector<Array>& sample : samples) {
        for (const TensorId id : model.subgraph(0).inputs) {
            sample.push_back(noiseArray(model.tensor(id).shape, firstSeed++));
        }
    }
    return samples;
}

StudyOptions optionsFor(const Model& model, const char* scheme = "int8", Method method = Method::Best) {
    return {.scheme = &schemeNamed(scheme),
            .target = schemeNamed(scheme).isOnes ? Target::Luci : Target::Tflite,
            .data = {{"", samplesOf(samplesFor(model, 64))}},
            .method = method};
}

Model quantizedBy(const Model& model, const StudyOptions& options, const Wishes& wishes = {}) {
    return outcomeOf(study(model, options), wishes).model;
}

/// On samples that no study has seen.
double decibelsAgainst(const Model& floats, const Model& model, std::size_t output = 0) {
    Deviation deviation;
    for (const std::vector<Array>& sample : samplesFor(floats, 32, 9000)) {
        deviation.add(runModel(floats, sample)[output], runModel(model, sample)[output]);
    }
    return deviation.signalToNoise();
}

OpId writerOf(const Model& model, std::string_view name) {
    const std::vector<OpId> ids = allOperators(model);
    return *std::ranges::find(ids, name, [&](OpId id) { return model.name(id); });
}

const Tensor& resultOf(const Model& model, OpId id) {
    return model.tensor(model.op(id).output());
}

std::int64_t countOf(const Model& model, Opcode opcode) {
    return std::ranges::count(allOperators(model), opcode, [&](OpId id) { return model.opcode(id); });
}

/// Has each kind of operator that carries a factor, and some that must stop one.
Model tangledNetwork() {
    Builder b;
    unsigned seed = 0;
    const auto constant = [&](const Shape& shape) { return b.weights({}, noiseArray(shape, ++seed)); };
    const auto conv = [&](TensorId x, std::int64_t channels, Activation activation, std::int64_t groups = 1) {
        return b.add(Opcode::CONV_2D,
                     {x, constant({channels, 1, 1, b.dims(x).back() / groups}), constant({channels})},
                     {{"fused_activation_function", activation}});
    };
    const TensorId a = conv(b.input("x", FLOAT32, {1, 4, 4, 2}), 4, Activation::RELU);
    const TensorId doubled =
        b.add(Opcode::DEPTHWISE_CONV_2D, {a, constant({1, 1, 1, 8}), constant({8})},
              {{"depth_multiplier", 2}, {"fused_activation_function", Activation::RELU6}});
    const TensorId sum =
        b.add(Opcode::ADD, {conv(doubled, 4, Activation::RELU, 2), b.add(Opcode::SUB, {a, constant({4})})});
    const TensorId padded =
        b.add(Opcode::PADV2, {sum, b.constant(Array::ofIntegers(INT32, {4, 2}, {0, 0, 1, 0, 0, 0, 0, 0})),
                              b.scalar(FLOAT32, std::numeric_limits<float>::lowest())});
    const TensorId pooled = b.add(Opcode::MAX_POOL_2D, {padded},
                                  {{"padding", Padding::VALID},
                                   {"filter_height", 2},
                                   {"filter_width", 1},
                                   {"stride_h", 1},
                                   {"stride_w", 1}});
    const TensorId gate = b.add(Opcode::LOGISTIC, {conv(pooled, 4, Activation::NONE)});
    const TensorId joined =
        b.add(Opcode::CONCATENATION, {b.add(Opcode::MUL, {gate, sum}), gate}, {{"axis", 3}});
    const TensorId normal =
        build::layerNorm(b, conv(joined, 6, Activation::NONE), {constant({6}), constant({6})});
    const TensorId rms = b.add(Opcode::RMS_NORM, {conv(normal, 3, Activation::NONE), constant({3})});
    const TensorId flat =
        b.add(Opcode::RESHAPE, {b.add(Opcode::MEAN, {rms, b.integers({1})}), b.integers({1, 12})});
    b.output(b.add(Opcode::FULLY_CONNECTED, {flat, constant({5, 12}), constant({5})}));
    return b.finish();
}

} // namespace

class QuantizerTest : public QObject {
    Q_OBJECT

    const Model uneven_ = unevenNetwork();

private slots:
    void gridsAreThoseOfEachTool() {
        QCOMPARE(schemeNamed("uint8").encodingFor({-1, 3}, UINT8).grid, (Grid{0.015686275F, 64}));
        QCOMPARE(schemeNamed("int16").encodingFor({-1, 5}, INT16).grid, (Grid{0.00015259255F, 0}));
        QCOMPARE(schemeNamed("uint8").encodingFor({0, 0}, UINT8).grid, (Grid{1e-5F, 0}));
        QCOMPARE(schemeNamed("int8").encodingFor({2, 255}, INT8).grid, (Grid{1, -128}));
        QCOMPARE(defaultScheme(Target::Luci, Format::Tflite).name, "uint8");
        QCOMPARE(defaultScheme(Target::OnertMicro, Format::Circle).name, "int8");
    }

    void equalisingKeepsWhatAModelComputes() {
        const Model model = tangledNetwork();
        const auto lanes = observe(model, optionsFor(model).data, Detail::Channels, {});
        const Equalized result = equalized(model, linkChannels(model), merged(lanes[0], lanes[1]), 0.5);
        QVERIFY(result.tensorCount >= 10);
        Deviation deviation;
        for (const std::vector<Array>& sample : samplesFor(model, 64)) {
            deviation.add(runModel(model, sample)[0], runModel(result.model, sample)[0]);
        }
        QVERIFY(deviation.signalToNoise() > 90);
        const auto again = observe(result.model, optionsFor(model).data, Detail::None, {});
        for (const auto& [id, range] : rangesOf(merged(again[0], again[1]))) {
            QVERIFY(std::abs(result.observation.at(id).range.highest - range.highest) <
                        1e-3 * (1 + range.width()) ||
                    range.highest < 0);
        }
    }

    void theBestMethodMendsUnevenChannels() {
        const Model plain = quantizedBy(uneven_, optionsFor(uneven_, "int8", Method::MinMax));
        const Model best = quantizedBy(uneven_, optionsFor(uneven_));
        QVERIFY(decibelsAgainst(uneven_, best) > decibelsAgainst(uneven_, plain) + 12);
        QCOMPARE(best.operatorCount(), uneven_.operatorCount() + 2);
        QCOMPARE(saveToBytes(best), saveToBytes(quantizedBy(uneven_, optionsFor(uneven_))));
    }

    void eachSchemeSuitsItsTarget() {
        const Model model = tangledNetwork();
        for (const Scheme& scheme : allSchemes()) {
            const StudyOptions options = optionsFor(model, scheme.name.data());
            const Model result = quantizedBy(model, options);
            // ONE's importer knows no groups.
            QCOMPARE(verify(result, options.target).counts().errors, scheme.isOnes ? 1U : 0U);
            QVERIFY2(decibelsAgainst(model, result) > (scheme.storedAs == INT4 ? 5 : 15), scheme.name.data());
        }
    }

    void aPercentileLeavesOutTheRareSample() {
        Builder b;
        b.output(b.add(Opcode::RELU, {b.input("x", FLOAT32, {2})}));
        const Model model = b.finish();
        std::vector<std::vector<Array>> samples(200, {Array::of<float>({2}, {0, 255})});
        samples[7] = {Array::of<float>({2}, {0, 2550})};
        const auto scaleBy = [&](Method method) {
            const Model result = quantizedBy(
                model, {.scheme = &schemeNamed("int8"), .data = {{"", samplesOf(samples)}}, .method = method},
                {.inputType = INT8});
            return result.tensor(result.subgraph(0).inputs[0]).quantization->scale[0];
        };
        QCOMPARE(scaleBy(Method::MinMax), 10.0F);
        QCOMPARE(scaleBy(Method::Percentile), 1.0F);
    }

    void endsKeepTheirNamesAndTakeTheTypeAskedFor() {
        const Model result =
            quantizedBy(uneven_, optionsFor(uneven_), {.inputType = UINT8, .outputType = INT8});
        QCOMPARE(result.subgraph(0), uneven_.subgraph(0));
        const Tensor& input = result.tensor(result.subgraph(0).inputs[0]);
        const Tensor& output = result.tensor(result.subgraph(0).outputs[0]);
        QVERIFY(input.type == UINT8 && input.name == "image" && output.type == INT8 &&
                output.name == "scores");
        QCOMPARE(countOf(result, Opcode::DEQUANTIZE), 0);
        VERIFY_FAILS(quantizedBy(uneven_, optionsFor(uneven_, "dynamic"), {.inputType = INT8}),
                     "changes only weights");
    }

    void sixteenBitsReachBackToTheProducer() {
        const Study studied = study(uneven_, optionsFor(uneven_, "int8", Method::MinMax));
        const Model result = outcomeOf(studied, {.wide = {writerOf(uneven_, "second")}}).model;
        for (const char* name : {"first", "pool", "second"}) {
            QCOMPARE(resultOf(result, writerOf(uneven_, name)).type, INT16);
        }
        QCOMPARE(resultOf(result, writerOf(uneven_, "flat")).type, INT8);
        const Model inFloats = outcomeOf(studied, {.floats = {writerOf(uneven_, "second")}}).model;
        QCOMPARE(resultOf(inFloats, writerOf(uneven_, "second")).type, FLOAT32);
        QCOMPARE(resultOf(inFloats, writerOf(uneven_, "pool")).type, INT8);
    }

    void aConversionThatTheTargetLacksGoesThroughFloat() {
        for (const auto& [target, dequantizes] : {std::pair("tflite", 2), {"tflite-micro", 1}}) {
            StudyOptions options = optionsFor(uneven_);
            options.target = targetNamed(target).value_or(Target::None);
            const Model result = quantizedBy(uneven_, options, {.wide = {writerOf(uneven_, "scores")}});
            QCOMPARE(countOf(result, Opcode::DEQUANTIZE), dequantizes);
            QCOMPARE(verify(result, options.target).counts().errors, 0U);
        }
    }

    void aGoalRaisesOnlyWhatItMust() {
        StudyOptions options = optionsFor(uneven_, "uint8", Method::MinMax);
        options.explains = true;
        const Study studied = study(uneven_, options);
        const Outcome plain = outcomeOf(studied, {});
        const auto loudest =
            std::ranges::max_element(plain.noise, {}, [](const auto& entry) { return entry.second; });
        QCOMPARE(loudest->first, writerOf(uneven_, "second"));
        const Outcome mixed = outcomeOf(studied, {.goal = 30});
        QVERIFY(plain.decibels < 25 && mixed.decibels >= 30);
        QCOMPARE(mixed.plan.precisionOf(writerOf(uneven_, "first")), Precision::Bits16);
        QCOMPARE(mixed.plan.precisionOf(writerOf(uneven_, "scores")), Precision::Bits8);
        VERIFY_FAILS(outcomeOf(studied, {.goal = 120}), "only the float model reaches 120 dB");
    }

    void theFigureCoversTheEndsAndTheWorstOutput() {
        StudyOptions options = optionsFor(uneven_, "int16");
        options.explains = true;
        const Study studied = study(uneven_, options);
        QVERIFY(outcomeOf(studied, {}).decibels > 60 &&
                outcomeOf(studied, {.outputType = UINT8}).decibels < 50);
        VERIFY_FAILS(outcomeOf(studied, {.goal = 60, .inputType = UINT8}),
                     "no choice of precisions reaches 60 dB");

        Builder b;
        const TensorId x = b.input("x", FLOAT32, {1, 64});
        b.output(b.add(Opcode::SIN, {x}));
        b.output(b.add(Opcode::TANH, {x}));
        const Model model = b.finish();
        const Outcome outcome = outcomeOf(study(model, optionsFor(model)), {});
        QVERIFY(std::abs(outcome.decibels.value_or(0) - decibelsAgainst(model, outcome.model, 1)) < 1);
    }

    void nothingIsRaisedToWhatTheTargetLacks() {
        const Model halves =
            quantizedBy(uneven_, {.scheme = &schemeNamed("float16"), .target = findTarget("tflite-micro")});
        QCOMPARE(halves.operatorCount(), uneven_.operatorCount());

        TargetRecord device = recordOf(Target::Tflite);
        device.name = "bytes-only";
        device.takes({Opcode::CONV_2D, Opcode::FULLY_CONNECTED}, {targets::typeIn(0, INT8)});
        StudyOptions options = optionsFor(uneven_);
        options.target = addTarget(device);
        options.explains = true;
        VERIFY_FAILS(quantizedBy(uneven_, options, {.goal = 55}), "no choice of precisions reaches 55 dB");
    }

    void boxesAndScoresDoNotShareAScale() {
        Builder b;
        const TensorId x = b.input("x", FLOAT32, {1, 16});
        const TensorId boxes = b.add(Opcode::MUL, {x, b.scalar(FLOAT32, 640)});
        b.output(b.add(Opcode::CONCATENATION, {boxes, b.add(Opcode::LOGISTIC, {x})}, {{"axis", 1}}));
        const Model model = b.finish();
        const std::vector<Array> sample = samplesFor(model, 1)[0];
        const Study studied = study(model, optionsFor(model));
        QVERIFY(std::abs(runModel(outcomeOf(studied, {}).model, sample)[0].real(20) -
                         runModel(model, sample)[0].real(20)) < 0.01);
        VERIFY_CONTAINS(outcomeOf(studied, {.outputType = INT8}).warnings.at(0), "very different ranges");
    }

    void whatCannotBeQuantisedStaysFloatAndIsListed() {
        Builder b;
        const TensorId scores = b.add(Opcode::TANH, {b.add(Opcode::SIN, {b.input("x", FLOAT32, {1, 2})})});
        b.output(b.add(Opcode::SOFTMAX,
                       {b.add(Opcode::ADD, {scores, b.constant(Array::of<float>({2}, {0, -1e9F}))})}));
        const Model model = b.finish();
        const std::vector<std::string> notes =
            floatOperatorNotes(model, outcomeOf(study(model, optionsFor(model)), {}));
        QCOMPARE(notes.size(), 3U);
        VERIFY_CONTAINS(notes[0], "ADD stays float (op:2): it handles a mask");
        VERIFY_CONTAINS(notes[1], "SIN stays float (op:0): TFLite has no INT8 kernel");
    }

    void anOddNumberOfInt4WeightsIsPacked() {
        Builder b;
        b.output(b.add(
            Opcode::FULLY_CONNECTED,
            {b.input("x", FLOAT32, {1, 3}), b.weights("w", Array::of<float>({1, 3}, {7, -2, 0.6F})), {}}));
        const Model result = quantizedBy(b.finish(), {.scheme = &schemeNamed("weights-int4")});
        const Array stored = readConstant(result, result.op(allOperators(result)[0]).input(1));
        QCOMPARE(stored, Array::ofIntegers(INT4, {1, 3}, {7, -2, 1}));
    }

    void badStartsAreExplained() {
        StudyOptions options = optionsFor(uneven_);
        VERIFY_FAILS(study(quantizedBy(uneven_, options), options), "quantised already");
        VERIFY_FAILS(study(uneven_, {.scheme = options.scheme}), "the model holds none. Give it data");
        options.data = {{"", samplesOf({{Array(FLOAT32, {1, 8, 8, 3})}})}};
        VERIFY_FAILS(study(uneven_, options), "\"image\" is 0 throughout");
        options.allowsConstant = true;
        QCOMPARE(study(uneven_, options).plan.precisionOf(writerOf(uneven_, "first")), Precision::Float);

        const auto after = [](Opcode opcode, double shift) {
            Builder b;
            b.output(
                b.add(opcode, {b.add(Opcode::ADD, {b.input("x", FLOAT32, {4}), b.scalar(FLOAT32, shift)})}),
                "y");
            const Model model = b.finish();
            return study(model, optionsFor(model, "int8", Method::MinMax));
        };
        VERIFY_FAILS(after(Opcode::LOG, 0), "op:1 LOG \"y\" gives NaN or infinity");
        VERIFY_FAILS(after(Opcode::RELU, -5), "op:1 RELU \"y\" is 0 throughout");
    }

    void onesConfigurationIsReadAndWritten() {
        const Study studied = study(uneven_, optionsFor(uneven_, "uint8"));
        const auto read = [&](std::string_view text) { return parseOneConfig(uneven_, text, "q.json"); };
        const OneConfig config =
            read(R"({"default_quantization_dtype": "uint8", "layers": [{"names": ["gone"],
            "alternate": {"other": ["second"]}, "dtype": "int16", "granularity": "channel"},
            {"name": "first", "dtype": "uint8", "granularity": "layer"}]})");
        const Outcome outcome = outcomeOf(studied, {.exact = config.layers});
        QCOMPARE(resultOf(outcome.model, writerOf(uneven_, "second")).type, INT16);
        QCOMPARE(resultOf(outcome.model, writerOf(uneven_, "pool")).type, UINT8);
        QCOMPARE(outcome.model.tensor(outcome.model.op(writerOf(uneven_, "first")).input(1))
                     .quantization->scale.size(),
                 1U);
        const OneConfig written = read(oneConfigText(uneven_, outcome.plan));
        QCOMPARE(saveToBytes(outcomeOf(studied, {.exact = written.layers}).model),
                 saveToBytes(outcome.model));
        VERIFY_FAILS(read(R"({"layers": [{"name": "no", "dtype": "int16", "granularity": "layer"}]})"),
                     "q.json, layers[0]: no operator of the model writes a tensor named \"no\"");
        VERIFY_FAILS(read(R"({"layers": [{"name": "first", "dtype": "int8"}]})"), "must be uint8 or int16");
        VERIFY_FAILS(read(R"({"layer": []})"), "the key \"layer\" is unknown");
    }

    void requantisingKeepsRealValuesWhereTheTargetAllows() {
        const Model signedModel = quantizedBy(uneven_, optionsFor(uneven_));
        std::vector<std::string> notes;
        const Model unsignedModel = requantized(signedModel, UINT8, Target::Luci, notes);
        QVERIFY(notes.empty());
        QCOMPARE(resultOf(unsignedModel, writerOf(uneven_, "pool")).type, UINT8);
        QCOMPARE(saveToBytes(requantized(unsignedModel, INT8, Target::Luci, notes)),
                 saveToBytes(signedModel));

        const Model forTflite = requantized(signedModel, UINT8, Target::Tflite, notes);
        VERIFY_CONTAINS(notes.at(0), "The weights were rounded again");
        QCOMPARE(verify(forTflite, Target::Tflite).counts().errors, 0U);
        QVERIFY(decibelsAgainst(uneven_, forTflite) > 20);
        VERIFY_FAILS(requantized(uneven_, UINT8, Target::Luci, notes), "no quantised INT8 activation");
    }

    void roundingAgainKeepsWhatWasFinerThanEightBits() {
        const OpId scores = writerOf(uneven_, "scores");
        const OpId first = writerOf(uneven_, "first");
        const Model mixed = quantizedBy(uneven_, optionsFor(uneven_, "uint8"),
                                        {.floats = {first},
                                         .exact = {{writerOf(uneven_, "second"), {Precision::Bits16}}},
                                         .outputType = UINT8});
        std::vector<std::string> notes;
        const Model result = requantized(mixed, INT8, Target::Luci, notes);
        QCOMPARE(resultOf(result, first).type, FLOAT32);
        QCOMPARE(resultOf(result, writerOf(uneven_, "second")).type, INT16);
        QCOMPARE(result.tensor(result.subgraph(0).inputs[0]).type, FLOAT32);
        QCOMPARE(result.tensor(result.subgraph(0).outputs[0]).type, INT8);
        QCOMPARE(result.tensor(result.op(scores).input(1)).quantization->zeroPoint,
                 std::vector<std::int64_t>(4));
    }

    void backInFloatAnImpliedReluReturns() {
        Editor editor(quantizedBy(uneven_, optionsFor(uneven_)));
        editor.changeOperator(writerOf(uneven_, "first"), [](Operator& op) {
            op.options.set("fused_activation_function", Activation::NONE);
        });
        std::vector<std::string> notes;
        const Model floats = inFloat(editor.model(), notes);
        QCOMPARE(floats.operatorCount(), uneven_.operatorCount());
        QCOMPARE(fusedActivation(floats, writerOf(uneven_, "first")), Activation::RELU);
        QVERIFY(decibelsAgainst(uneven_, floats) > 30);
        QVERIFY(decibelsAgainst(uneven_, quantizedBy(floats, {.scheme = &schemeNamed("16x8")})) > 25);
        VERIFY_FAILS(inFloat(floats, notes), "nothing in the model is quantised");
    }
};

QTEST_GUILESS_MAIN(QuantizerTest)
#include "quantizer_test.moc"

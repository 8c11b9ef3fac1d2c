// Changes of inputs and outputs, and joins: each is held against values that are worked out by hand, and
// Compare must find the same.
#include "core/analysis/compare_values.h"
#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/builder/samples.h"
#include "core/edit/ports/record.h"
#include "core/formats/model_file.h"
#include "core/formats/tflite_metadata.h"
#include "core/model/constants.h"
#include "core/run/inputs.h"
#include "tests/edit/small_models.h"
#include "tests/support/checks.h"
#include "tests/support/scratch.h"

#include <fmt/format.h>

using namespace circlet;
using namespace circlet::test;
using enum TensorType;

namespace {

Array ramp(const Shape& shape, double step) {
    Array values(FLOAT32, shape);
    for (std::int64_t i = 0; i < values.size(); ++i) {
        values.setReal(i, step * static_cast<double>(i * 37 % 17 - 8));
    }
    return values;
}

/// "x" 1×6×6×3 and a first layer of this kind, whose result is "y".
Model firstLayer(const std::string& kind) {
    Builder b;
    TensorId x = b.input("x", FLOAT32, {1, 6, 6, 3});
    const auto convolve = [&](std::int64_t window, Padding padding, std::int64_t stride = 1) {
        return b.add(Opcode::CONV_2D,
                     {x, b.weights("w", ramp({4, window, window, 3}, 0.1)), b.weights("b", ramp({4}, 0.2))},
                     {{"padding", padding}, {"stride_h", stride}, {"stride_w", stride}});
    };
    if (kind == "padded") {
        x = b.add(Opcode::PAD, {x, b.constant(Array::ofIntegers(INT32, {4, 2}, {0, 0, 1, 1, 1, 1, 0, 0}))});
    } else if (kind == "rescaled") {
        x = b.add(Opcode::ADD, {b.add(Opcode::MUL, {x, b.scalar(FLOAT32, 2)}), b.scalar(FLOAT32, -1)});
    }
    b.output(kind == "same"      ? convolve(3, Padding::SAME)
             : kind == "patches" ? convolve(2, Padding::SAME, 2)
             : kind == "tanh"    ? b.add(Opcode::TANH, {x})
             : kind == "dense"
                 ? b.add(Opcode::FULLY_CONNECTED, {b.add(Opcode::RESHAPE, {x, b.integers({1, 108})}),
                                                   b.weights("w", ramp({5, 108}, 0.1)),
                                                   {}})
             : kind == "depthwise"
                 ? b.add(Opcode::DEPTHWISE_CONV_2D,
                         {x, b.weights("w", ramp({1, 3, 3, 6}, 0.1)), b.weights("b", ramp({6}, 0.2))},
                         {{"padding", Padding::VALID}, {"depth_multiplier", 2}})
                 : convolve(3, Padding::VALID),
             "y");
    return b.finish();
}

Model int8Network() {
    return sampleMobileNet({.width = 0.35, .resolution = 32, .classes = 10, .quantized = true});
}

const Tensor& inputOf(const Model& model) {
    return model.tensor(model.subgraph(0).inputs.at(0));
}

Array resultOf(const Model& model, const Array& input) {
    return runModel(model, {input}, {.threads = 1}).at(0);
}

double largestError(const Array& a, const Array& b) {
    double largest = a.shape() == b.shape() ? 0 : HUGE_VAL;
    for (std::int64_t i = 0; i < std::min(a.size(), b.size()); ++i) {
        largest = std::max(largest, std::abs(a.real(i) - b.real(i)));
    }
    return largest;
}

/// In both directions. Empty if they agree, with no tensor that diverges on the way.
std::string disagreement(const Model& a, const Model& b) {
    for (const ValueComparison& found : {compareValues(a, b), compareValues(b, a)}) {
        if (!found.outputsAgree() || found.firstDivergence() != nullptr) {
            return found.verdict() + "; " +
                   (found.outputsAgree() ? found.firstDivergence()->judgement.reason
                                         : found.judgement.reason);
        }
    }
    return {};
}

Model described(const Model& model) {
    meta::TensorMetadata image{
        .name = "x",
        .dimensionNames = {"n", "h", "w", "c"},
        .content = meta::Content{.properties = meta::Image{meta::ColorSpace::Rgb, meta::ImageSize{6, 6}}},
        .stats = meta::Stats{{1}, {-1}}};
    image.setNormalization(meta::Normalization{{127.5F}, {127.5F}});
    Editor editor(model);
    meta::store(editor, {.subgraphs = {{.inputs = {image}, .outputs = {{.name = "features"}}}}});
    return editor.model();
}

Model scaledIdentity(const char* input, const char* output, const Grid& grid) {
    Builder b;
    const TensorId x = b.input(input, INT8, {1, 8}, grid.quantization());
    b.output(b.add(Opcode::REVERSE_V2, {x, b.integers({1})}, {},
                   b.tensor(output, INT8, {1, 8}, grid.quantization())));
    return edited(b.finish(), "add-signature \"serve\"");
}

} // namespace

class PortsTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

    std::string joinLine(const Model& second, const std::string& wires = {}) {
        saveModel(second, scratch_.path("second.circle"));
        return "join " + inQuotes(scratch_.path("second.circle")) + " " + wires;
    }

private slots:
    void pixelsGiveWhatNormalisedValuesGave_data() {
        QTest::addColumn<QString>("kind");
        QTest::addColumn<bool>("perChannel");
        QTest::addColumn<QString>("operators");
        QTest::newRow("valid") << "valid" << true << "DEQUANTIZE CONV_2D";
        QTest::newRow("same") << "same" << false << "DEQUANTIZE SUB CONV_2D";
        QTest::newRow("patches") << "patches" << true << "DEQUANTIZE CONV_2D";
        QTest::newRow("one mean") << "padded" << false << "DEQUANTIZE PADV2 CONV_2D";
        QTest::newRow("three means") << "padded" << true << "DEQUANTIZE SUB PAD CONV_2D";
        QTest::newRow("depthwise") << "depthwise" << true
                                   << "DEQUANTIZE SUB MUL REVERSE_V2 DEPTHWISE_CONV_2D";
        QTest::newRow("dense") << "dense" << true << "DEQUANTIZE RESHAPE FULLY_CONNECTED";
        QTest::newRow("rescaled") << "rescaled" << true << "DEQUANTIZE CONV_2D";
        QTest::newRow("no layer") << "tanh" << true << "DEQUANTIZE SUB MUL REVERSE_V2 TANH";
    }

    void pixelsGiveWhatNormalisedValuesGave() {
        QFETCH(const QString, kind);
        QFETCH(const bool, perChannel);
        QFETCH(const QString, operators);
        const std::array<double, 3> mean =
            perChannel ? std::array{104.0, 116.5, 124.0} : std::array{127.5, 127.5, 127.5};
        const std::array<double, 3> deviation{57, 60, 64};
        const std::string line = fmt::format(
            "interface sg:0.inputs[0] type=uint8 channels=reversed mean=[{}, {}, {}] deviation=[57, 60, 64]",
            mean[0], mean[1], mean[2]);
        const Model old = firstLayer(kind.toStdString());
        const Model model = edited(old, line);
        QCOMPARE(typesOf(model), operators.toStdString());
        const Array pixels = randomInputs(model, 3).at(0);
        QCOMPARE(pixels.type(), UINT8);
        Array normalised(FLOAT32, pixels.shape());
        for (std::int64_t i = 0; i < pixels.size(); ++i) {
            const auto channel = static_cast<std::size_t>(i % 3);
            normalised.setReal(i + 2 - 2 * (i % 3), (pixels.real(i) - mean[channel]) / deviation[channel]);
        }
        QCOMPARE_LT(largestError(resultOf(model, pixels), resultOf(old, normalised)), 1e-4);
        QCOMPARE(disagreement(old, model), "");
        QVERIFY(edited(model, line).isSameValue(model));

        const Model back =
            edited(model, "interface sg:0.inputs[0] type=float32 channels=original mean=0 deviation=1");
        QCOMPARE_LT(largestError(resultOf(back, normalised), resultOf(old, normalised)), 1e-4);
        QCOMPARE_LE(back.operatorCount(), old.operatorCount());
        QVERIFY(back.info().metadata.empty());
    }

    void aDepthwiseLayerTakesTheScalingOfEachChannel() {
        const Model old = firstLayer("depthwise");
        const Model model = edited(old, "interface sg:0.inputs[0] mean=[1, 2, 3] deviation=[2, 4, 8]");
        QCOMPARE(typesOf(model), "DEPTHWISE_CONV_2D");
        const Array ones = Array::filled(FLOAT32, {1, 6, 6, 3}, 1);
        QCOMPARE_LT(
            largestError(
                resultOf(model, Array::of<float>({3}, {3, 6, 11}).strided(ones.shape(), {0, 0, 0, 1})),
                resultOf(old, ones)),
            1e-5);
    }

    void compareSaysHowItMappedAndStillFindsAFault() {
        const Model old = firstLayer("valid");
        const Model model =
            edited(old, "interface sg:0.inputs[0] type=uint8 mean=127.5 deviation=127.5 layout=NCHW");
        QCOMPARE(joined(compareValues(old, model).notes, " "),
                 "Input \"x\" was mapped: the first model takes FLOAT32, as NHWC; the second UINT8 with "
                 "scale 1 and zero point 0, "
                 "which it normalises by mean 127.5 and deviation 127.5, as NCHW.");
        QVERIFY(!compareValues(old, edited(model, "set tensor:\"b\".values[1] 0")).outputsAgree());
        QVERIFY(
            !compareValues(
                 old, edited(model,
                             R"(set model.metadata[0] "0 input 0 mean=127 deviation=127.5 turns=2 axis=1")"))
                 .outputsAgree());
    }

    void aQuantisedModelLosesAndGainsItsFloatEnds() {
        const Model integer = edited(int8Network(), "add-signature \"serve\"");
        const Model floating = edited(integer, "interface sg:0 type=FLOAT32");
        QCOMPARE(typesOf(floating), "QUANTIZE " + typesOf(integer) + " DEQUANTIZE");
        QCOMPARE(disagreement(integer, floating), "");
        QVERIFY(diffModels(integer, edited(floating, "interface sg:0 type=INT8")).empty());

        const Model bytes = edited(floating, "interface sg:0 type=UINT8");
        QCOMPARE(typesOf(bytes), "QUANTIZE " + typesOf(integer) + " QUANTIZE");
        QCOMPARE(inputOf(bytes).quantization->zeroPoint[0],
                 inputOf(integer).quantization->zeroPoint[0] + 128);
        QCOMPARE(bytes.info().signatures, integer.info().signatures);
        QCOMPARE(disagreement(floating, bytes), "");
    }

    void aQuantisedModelNormalisesWithoutFloats() {
        const Model old =
            edited(int8Network(),
                   "set sg:0.inputs[0].quantization {scale: [0.007843138], zero_point: [-1]} keep-values");
        // The second mean puts every pixel halfway between two steps.
        const Model model =
            edited(old, "interface sg:0.inputs[0] type=UINT8 mean=[120, 125, 130] deviation=[128, 130, 126]\n"
                        "interface sg:0.inputs[0] mean=127.5 deviation=127.5 channels=reversed");
        QCOMPARE(typesOf(model), "QUANTIZE DEPTHWISE_CONV_2D " + typesOf(old));
        const Array pixels = randomInputs(model, 1).at(0);
        const Array read = resultOf(edited(model, "extract op:0,op:1"), pixels);
        for (std::int64_t i = 0; i < pixels.size(); ++i) {
            QCOMPARE_LT(std::abs(read.real(i) + 1 - (pixels.real(i) - 127.5)), 0.52);
        }
        QCOMPARE(disagreement(old, model), "");
        QCOMPARE(disagreement(edited(old, "interface sg:0 type=FLOAT32"), model), "");
        QVERIFY(
            diffModels(
                old, edited(model, "interface sg:0.inputs[0] type=INT8 mean=0 deviation=1 channels=original"))
                .empty());
    }

    void aLayoutComesAndGoesEvenWhereShapesCannotTell() {
        const Model old = edited(firstLayer("same"), "resize sg:0.inputs[0] ?x3x3x3");
        const Model model = edited(old, "interface sg:0 layout=NCHW");
        QCOMPARE(typesOf(model), "TRANSPOSE CONV_2D TRANSPOSE");
        QCOMPARE(shapeAt(model, "sg:0.outputs[0]"), "[-1, 4, 3, 3]");
        const Array input = ramp({2, 3, 3, 3}, 0.1);
        QCOMPARE(resultOf(model, input.transposed({0, 3, 1, 2})),
                 resultOf(old, input).transposed({0, 3, 1, 2}));
        QCOMPARE(disagreement(old, model), "");
        QVERIFY(diffModels(old, edited(model, "interface sg:0 layout=NHWC")).empty());
    }

    void theRecordFollowsOrderAndNames() {
        Builder b;
        const TensorId left = b.input("a", FLOAT32, {4});
        b.output(b.add(Opcode::SUB, {left, b.input("b", FLOAT32, {4})}), "y");
        const Model old = b.finish();
        const Model model = edited(old, "interface tensor:\"a\" name=\"p\" mean=5\ninterface tensor:\"b\" "
                                        "name=\"q\" type=int8 range=[-2, 2]\n"
                                        "set sg:0.inputs [sg:0.inputs[1], sg:0.inputs[0]]");
        saveModel(model, scratch_.path("m.tflite"));
        const Model saved = loadModel(scratch_.path("m.tflite"));
        QCOMPARE(ports::recordOf(saved, Side::Inputs, saved.subgraph(0).inputs[1]).scaling.mean,
                 std::vector{5.0});
        QCOMPARE(disagreement(old, saved), "");
        for (const char* damage :
             {"x y z", "0 input 1 mean=[1,2] axis=7", "0 input 1 deviation=[]", "0 input -1 turns=1"}) {
            const Model damaged =
                edited(model, fmt::format("set model.metadata[\"CIRCLET_interface\"] \"{}\"", damage));
            QVERIFY(ports::recordOf(damaged, Side::Inputs, model.subgraph(0).inputs[1]).isBlank());
        }
    }

    void theMetadataFollows() {
        const Model model = edited(described(firstLayer("valid")),
                                   "resize sg:0.inputs[0] 1x8x10x3\n"
                                   "interface sg:0.inputs[0] type=UINT8 mean=127.5 deviation=127.5 "
                                   "channels=reversed layout=NCHW name=\"frame\"");
        const meta::TensorMetadata entry = meta::read(model).value().subgraphs[0].inputs[0];
        QCOMPARE(entry.name, "frame");
        QCOMPARE(entry.normalization().value().mean, std::vector{0.0F});
        QCOMPARE(entry.normalization().value().deviation, std::vector{1.0F});
        QCOMPARE(entry.stats.value().max, std::vector{255.0F});
        QCOMPARE(joined(entry.dimensionNames, ""), "nchw");
        const auto image = std::get<meta::Image>(entry.content.value().properties);
        QCOMPARE(image.colorSpace, meta::ColorSpace::Unknown);
        QCOMPARE(image.defaultSize.value().width, 10U);
        const meta::Normalization half =
            meta::normalizationOf(
                edited(model, "interface sg:0.inputs[0] mean=0.5 deviation=0.5 type=FLOAT32"),
                model.subgraph(0).inputs[0])
                .value();
        QCOMPARE_LT(std::abs(half.apply(255, 0) - 1) + std::abs(half.apply(0, 0)), 1e-6F);
    }

    void whatCannotBeKnownIsRefused() {
        const Model model = firstLayer("valid");
        VERIFY_FAILS(edited(model, "interface sg:0.inputs[0] type=INT8"), "input \"x\" needs a range");
        VERIFY_FAILS(edited(model, "interface sg:0.inputs[0] mean=[1, 2]"), "does not fit 2 means");
        VERIFY_FAILS(edited(model, "interface sg:0.inputs[0] deviation=0"), "above 0");
        VERIFY_FAILS(edited(model, "interface sg:0.inputs[0] type=INT8 rnage=[0, 1]"), "unexpected");
        VERIFY_FAILS(edited(model, "interface sg:0.inputs[0] name=\"y\""), "another tensor");
        VERIFY_FAILS(edited(model, "interface sg:0.outputs[0] mean=1"), "only inputs");
        VERIFY_FAILS(edited(model, "interface sg:0.outputs[0] channels=reversed"), "three channels");
        VERIFY_FAILS(edited(model, "interface tensor:\"w\" type=INT8"), "neither an input nor an output");
        VERIFY_FAILS(edited(int8Network(), "interface sg:0.inputs[0] mean=0.5 deviation=0.5"), "no pixels");
    }

    void aJoinComputesWhatTheTwoDoInTurn_data() {
        QTest::addColumn<QString>("given");
        QTest::addColumn<QString>("taken");
        for (const char* given : {"INT8", "UINT8", "FLOAT32"}) {
            for (const char* taken : {"INT8", "UINT8", "FLOAT32"}) {
                QTest::addRow("%s to %s", given, taken) << given << taken;
            }
        }
    }

    void aJoinComputesWhatTheTwoDoInTurn() {
        QFETCH(const QString, given);
        QFETCH(const QString, taken);
        const Model head =
            edited(scaledIdentity("x", "h", {0.5F, 0}), "interface sg:0.outputs type=" + given.toStdString());
        const auto tail = [&](const Grid& grid) {
            return edited(scaledIdentity("t", "y", grid),
                          "interface sg:0.inputs type=" + taken.toStdString());
        };
        QCOMPARE(typesOf(edited(head, joinLine(tail({0.5F, 0})))), "REVERSE_V2 REVERSE_V2");
        const EditResult result = applyScript(head, joinLine(tail({0.25F, 10})));
        QCOMPARE(typesOf(result.model), "REVERSE_V2 QUANTIZE REVERSE_V2");
        QCOMPARE(formatValues(resultOf(result.model,
                                       Array::ofIntegers(INT8, {1, 8}, {-100, -3, 0, 1, 2, 50, 58, 59}))),
                 "[-128, 4, 10, 12, 14, 110, 126, 127]");
        VERIFY_CONTAINS(joined(result.notes, "; "), "clips the rest of -64 to 63.5");
        QCOMPARE(result.model.info().signatures[0].outputs.size(), 1U);
        QCOMPARE(result.model.info().signatures[0].outputs[0].alias, "y");
    }

    void aJoinKeepsAConversionThatIsAllTheOtherModelDoes() {
        const Grid grid{0.5F, 0};
        Builder b;
        b.output(b.add(Opcode::DEQUANTIZE, {b.input("t", INT8, {1, 8}, grid.quantization())}), "y");
        const std::string line = joinLine(b.finish());
        for (const std::string given : {"INT8", "FLOAT32"}) {
            const Model model =
                edited(edited(scaledIdentity("x", "h", grid), "interface sg:0.outputs type=" + given), line);
            QCOMPARE(typesOf(model), "REVERSE_V2 DEQUANTIZE");
            QCOMPARE(model.subgraph(0).outputs.size(), 1U);
            QCOMPARE(model.tensor(model.subgraph(0).outputs[0]).name, "y");
        }
    }

    void aJoinWiresWhatItIsToldAndDescribesNothingWrongly() {
        Builder b;
        const TensorId left = b.input("a", FLOAT32, {1, 4, 4, 4});
        b.output(b.add(Opcode::SUB, {left, b.input("b", FLOAT32, {1, 4, 4, 4})}), "z");
        const Model second = b.finish();
        const Model first = described(firstLayer("valid"));
        VERIFY_FAILS(edited(first, joinLine(second)), "say it");
        VERIFY_FAILS(edited(first, joinLine(second, "sg:0.inputs[0] to a")),
                     "its shape is 1×6×6×3, not 1×4×4×4");
        const Model model = edited(first, joinLine(second, "sg:0.outputs[0] to \"b\""));
        const Array x = ramp({1, 6, 6, 3}, 0.1);
        QCOMPARE(runModel(model, {x, Array(FLOAT32, {1, 4, 4, 4})}).at(0).real(5),
                 -resultOf(first, x).real(5));
        QCOMPARE(meta::read(model).value().subgraphs[0].outputs.at(0).name, "");
        QCOMPARE(
            edited(first, joinLine(second, "sg:0.outputs[0] to 0 keep-outputs")).subgraph(0).outputs.size(),
            2U);
    }
};

QTEST_GUILESS_MAIN(PortsTest)
#include "ports_test.moc"

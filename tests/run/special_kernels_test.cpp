// Operators with an arithmetic or a form of their own. The quantised values are those of TFLite 2.19.1.
#include "core/builder/builder.h"
#include "core/ops/definition.h"
#include "core/ops/vision.h"
#include "core/run/inputs.h"
#include "core/run/interpreter.h"
#include "tests/support/checks.h"

#include <flatbuffers/flexbuffers.h>

#include <cmath>
#include <complex>
#include <map>
#include <random>

using namespace circlet;

namespace {

using enum TensorType;
using Reals = std::vector<double>;
using Integers = std::vector<std::int64_t>;
using Entries = std::map<std::string, double>;

Quantization grid(float scale, std::int64_t zeroPoint = 0) {
    return {.scale = {scale}, .zeroPoint = {zeroPoint}};
}

Array scattered(TensorType type, const Shape& shape, std::int64_t seed, std::int64_t gain = 1) {
    Integers values(static_cast<std::size_t>(elementCount(shape).value()));
    std::ranges::generate(values,
                          [&, at = 0]() mutable { return ((at++ * 37 + seed * 53) % 255 - 127) * gain; });
    return Array::ofIntegers(type, shape, values);
}

TensorId floats(Builder& b, const Shape& shape, const Reals& values) {
    return b.weights("floats", Array::ofReals(FLOAT32, shape, values));
}

Array resultOf(Builder& b, TensorId id) {
    b.output(id);
    return runModel(b.model(), {}).back();
}

bool isNear(const Array& actual, const Reals& expected) {
    return std::ranges::equal(actual.toDoubles(), expected,
                              [](double a, double b) { return std::abs(a - b) < 1e-5; });
}

/// Adds a custom operator, whose outputs become the model's.
std::vector<TensorId> addCustom(Builder& b, const char* code, std::vector<TensorId> inputs,
                                ByteSpan options) {
    Operator op{.code = b.editor().codeFor(Opcode::CUSTOM, code), .inputs = std::move(inputs)};
    op.editExtras().customOptions = {.data = Bytes::copyOf(options)};
    std::vector<TensorId> outputs = b.add(std::move(op));
    std::ranges::for_each(outputs, [&](TensorId id) { b.output(id); });
    return outputs;
}

std::vector<TensorId> addMediaPipe(Builder& b, const char* code, std::vector<TensorId> inputs,
                                   const Integers& fields) {
    const Array options = Array::ofIntegers(INT32, {std::ssize(fields)}, fields);
    return addCustom(b, code, std::move(inputs), {options.block().data(), options.block().size()});
}

/// Boxes 0 and 1 all but coincide, and box 2 lies apart and is twice as wide as its anchor.
std::vector<Array> detections(Entries entries, std::int64_t anchorCount = 3) {
    entries.merge(Entries{{"max_detections", 3},
                          {"max_classes_per_detection", 1},
                          {"num_classes", 2},
                          {"nms_score_threshold", 0.25},
                          {"nms_iou_threshold", 0.5},
                          {"y_scale", 10},
                          {"x_scale", 10},
                          {"h_scale", 5},
                          {"w_scale", 5}});
    flexbuffers::Builder map;
    map.Map([&] {
        for (const auto& [key, value] : entries) {
            value == std::floor(value) ? map.Int(key.c_str(), static_cast<std::int64_t>(value))
                                       : map.Double(key.c_str(), value);
        }
    });
    map.Finish();
    Reals anchors{0.5, 0.5, 1, 1, 0.5, 0.5, 1, 1, 0.5, 10, 1, 1};
    anchors.resize(static_cast<std::size_t>(4 * anchorCount));
    Builder b;
    addCustom(b, vision::detectionCode,
              {floats(b, {1, 3, 4}, {0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 5 * std::log(2)}),
               floats(b, {1, 3, 3}, {1, 0.8, 0.1, 1, 0.3, 0.9, 1, 0.4, 0.2}),
               floats(b, {anchorCount, 4}, anchors)},
              map.GetBuffer());
    return runModel(b.model(), {});
}

/// `withExtras` couples the gates, and adds peepholes, layer norms, a projection and a clip.
Model integerLstm(bool withExtras) {
    Builder b;
    Operator op{.code = b.editor().codeFor(Opcode::UNIDIRECTIONAL_SEQUENCE_LSTM),
                .inputs = {b.input("x", INT8, {2, 3, 2}, grid(0.01F, 5))},
                .outputs = {b.tensor("y", INT8, {2, 3, 4}, grid(0.006F, -9))},
                .options = definitionOf(Opcode::UNIDIRECTIONAL_SEQUENCE_LSTM).initialOptions};
    const auto add = [&](int count, bool present, TensorType type, const Shape& shape, float scale,
                         int gain) {
        for (int index = 0; index < count; ++index) {
            const bool isCoupled = withExtras && index == 0 && count > 1;
            op.inputs.push_back(
                present && !isCoupled
                    ? b.weights("w", scattered(type, shape, std::ssize(op.inputs), gain), grid(scale))
                    : TensorId::none());
        }
    };
    add(4, true, INT8, {4, 2}, 0.007F, 1);
    add(4, true, INT8, {4, 4}, 0.007F, 1);
    add(3, withExtras, INT16, {4}, 2e-5F, 200);
    add(4, true, INT32, {4}, 7e-5F, 50);
    add(1, withExtras, INT8, {4, 4}, 0.007F, 1);
    add(1, withExtras, INT32, {4}, 7e-5F, 50);
    for (const TensorId state : {b.tensor("output", INT8, {2, 4}, grid(0.006F, -9)),
                                 b.tensor("cell", INT16, {2, 4}, grid(0x1p-12F))}) {
        b.editor().changeTensor(state, [](Tensor& tensor) { tensor.isVariable = true; });
        op.inputs.push_back(state);
    }
    add(4, withExtras, INT16, {4}, 4e-5F, 200);
    op.editExtras().intermediates.assign(4, b.tensor("gate", INT16, {0}, grid(2e-4F)));
    op.editExtras().intermediates.push_back(b.tensor("hidden", INT8, {0}, grid(0.006F, -9)));
    op.options.set("cell_clip", withExtras ? 0.6 : 0.0);
    b.output(b.add(std::move(op)).front());
    return b.finish();
}

/// Two rows of two blocks, times a vector that 8 bits round to 255, 0, 100 and 10.
Array blockwiseProduct(std::int32_t blockSize, bool withZeroPoints, bool reference) {
    Builder b;
    const TensorId weights = b.weights(
        "w", Array::ofIntegers(INT4, {2, 4}, {1, 2, 3, 4, -8, 7, -1, 0}),
        Quantization{
            .details = {.kind = QuantizationDetails::Kind::Blockwise,
                        .scales = b.weights("scales", Array::ofReals(FLOAT16, {2, 2}, {1, 0.5, 0.25, 2})),
                        .zeroPoints = withZeroPoints ? b.weights("zeros", Array::ofIntegers(INT32, {2, 2},
                                                                                            {1, 0, 0, -1}))
                                                     : TensorId::none(),
                        .blockSize = blockSize}});
    b.output(b.add(Opcode::FULLY_CONNECTED, {b.input("x", FLOAT32, {1, 4}), weights, TensorId::none()}));
    return runModel(b.model(), {Array::ofReals(FLOAT32, {1, 4}, {255, 0.25, 100, 10})},
                    {.referenceKernels = reference})
        .front();
}

} // namespace

class SpecialKernelsTest : public QObject {
    Q_OBJECT

private slots:
    void detectionsSuppressTheirNeighbours() {
        const std::vector<Array> best = detections({});
        QCOMPARE(best[0].shape(), Shape({1, 3, 4}));
        QVERIFY(isNear(best[0], {0.1, 0, 1.1, 1, 0, 9, 1, 11, 0, 0, 0, 0}));
        QVERIFY(isNear(best[1], {1, 0, 0}) && isNear(best[2], {0.9, 0.4, 0}) && isNear(best[3], {2}));
        const std::vector<Array> byClass = detections({{"use_regular_nms", 1}});
        QVERIFY(isNear(byClass[1], {1, 0, 0}) && isNear(byClass[2], {0.9, 0.8, 0.4}) &&
                isNear(byClass[3], {3}));
        const std::vector<Array> wide = detections({{"max_detections", 2}, {"max_classes_per_detection", 3}});
        QVERIFY(isNear(wide[1], {1, 0, 0, 0, 1, 0}) && isNear(wide[2], {0.9, 0.3, 0, 0.4, 0.2, 0}));
    }

    void aWrongDetectorIsRefused() {
        VERIFY_FAILS(detections({{"num_classes", 4}}), "as num_classes says");
        VERIFY_FAILS(detections({{"max_detections", -1}}), "\"max_detections\" is -1");
        VERIFY_FAILS(detections({{"max_detections", 2e9}, {"max_classes_per_detection", 2e9}}), "32 bits");
        VERIFY_FAILS(detections({{"nms_iou_threshold", 0}}), "above 0");
        VERIFY_FAILS(detections({{"h_scale", 0}}), "divided by it");
        VERIFY_FAILS(detections({}, 2), "for each box");
    }

    void mediaPipeEnlargesAndPools() {
        Builder b;
        const TensorId image = addMediaPipe(b, vision::transposedConvolutionCode,
                                            {floats(b, {1, 1, 2, 1}, {1, -1}),
                                             floats(b, {1, 2, 2, 1}, {1, 2, 4, 3}), floats(b, {1}, {10})},
                                            {2, 2, 2})
                                   .front();
        const Integers window{1, 2, 2, 2, 2, 0};
        const std::vector<TensorId> pooled = addMediaPipe(b, vision::poolingCode, {image}, window);
        addMediaPipe(b, vision::unpoolingCode, pooled, window);
        addMediaPipe(b, vision::unpoolingCode,
                     {pooled[0], b.weights("flat", Array::ofIntegers(INT32, {1, 1, 2, 1}, {4, 2}))}, window);
        const std::vector<Array> outputs = runModel(b.model(), {});
        QVERIFY(isNear(outputs[0], {11, 12, 9, 8, 14, 13, 6, 7}));
        QVERIFY(isNear(outputs[1], {14, 9}) && isNear(outputs[2], {2.1, 0.1}));
        QVERIFY(isNear(outputs[3], {0, 0, 9, 0, 14, 0, 0, 0}));
        QCOMPARE(outputs[4], outputs[3]);
    }

    void anyMediaPipeOptionsRunOrAreRefused() {
        std::mt19937 random(1);
        const auto any = [&](const Integers& choices) { return choices[random() % choices.size()]; };
        int ran = 0;
        for (int round = 0; round < 1500; ++round) {
            Integers fields(static_cast<std::size_t>(any({2, 6, 6, 6, 10})));
            std::ranges::generate(fields, [&] { return any({1, 1, 1, 1, 2, 2, 2, 2, 3, 0, -1, INT32_MAX}); });
            const std::string error = test::errorOf([&] {
                Builder b;
                const Shape shape{any({1, 2}), any({0, 1, 2, 5}), any({1, 3}), 2};
                const TensorId x = b.input("x", FLOAT32, shape);
                if (round % 3 == 0) {
                    addMediaPipe(b, vision::poolingCode, {x}, fields);
                } else if (round % 3 == 1) {
                    addMediaPipe(b, vision::unpoolingCode,
                                 {x, b.constant(scattered(round % 2 == 0 ? INT32 : FLOAT32, shape, round))},
                                 fields);
                } else {
                    addMediaPipe(b, vision::transposedConvolutionCode,
                                 {x, b.constant(scattered(FLOAT32, {1, any({0, 1, 3}), any({1, 2}), 2}, 0)),
                                  floats(b, {1}, {1})},
                                 fields);
                }
                runModel(b.model(), randomInputs(b.model(), 0), {.threads = 1, .memoryLimit = 1 << 20});
            });
            ran += error.empty() ? 1 : 0;
        }
        QVERIFY2(ran > 150 && ran < 1350, std::to_string(ran).c_str());
    }

    void aCompositeRunsItsDecomposition() {
        Builder b;
        b.editor().addSubgraph();
        Builder body(b.editor(), 1);
        body.output(body.add(Opcode::NEG, {body.input("x", FLOAT32, {2})}));
        const std::vector<NamedValue> options{{"decomposition_subgraph_index", 1}};
        QVERIFY(isNear(resultOf(b, b.add(Opcode::STABLEHLO_COMPOSITE, {floats(b, {2}, {1, -2})}, options)),
                       {-1, 2}));
        VERIFY_FAILS(b.add(Opcode::STABLEHLO_COMPOSITE, {}, options), "it is given 0");
    }

    void aSpectrumIsTheSumOfItsWaves() {
        const Array signal = scattered(FLOAT32, {2, 3, 5}, 1);
        for (const auto& [height, width] : {std::pair(1, 1), {1, 8}, {2, 4}, {4, 2}}) {
            Builder b;
            const TensorId spectrum =
                b.add(Opcode::RFFT2D, {b.constant(signal), b.integers({height, width})});
            const Array real = resultOf(b, b.add(Opcode::REAL, {spectrum}));
            const Array imaginary = resultOf(b, b.add(Opcode::IMAG, {spectrum}));
            const Array power =
                resultOf(b, b.add(Opcode::COMPLEX_ABS, {b.add(Opcode::MUL, {spectrum, spectrum})}));
            const int bins = width / 2 + 1;
            QCOMPARE(real.shape(), Shape({2, height, bins}));
            for (int at = 0; at < real.size(); ++at) {
                std::complex<double> sum;
                const int plane = at / bins / height;
                for (int y = 0; y < std::min(height, 3); ++y) {
                    for (int x = 0; x < std::min(width, 5); ++x) {
                        const int down = at / bins % height * y;
                        const double turns = double(down) / height + double(at % bins * x) / width;
                        sum += signal.real(plane * 15 + y * 5 + x) * std::polar(1.0, -2 * M_PI * turns);
                    }
                }
                QVERIFY(std::abs(sum - std::complex(real.real(at), imaginary.real(at))) < 1e-3);
                QVERIFY(std::abs(std::norm(sum) - power.real(at)) < 0.1);
            }
        }
        Builder b;
        VERIFY_FAILS(resultOf(b, b.add(Opcode::RFFT2D, {b.constant(signal), b.integers({1, 6})})),
                     "power of two");
    }

    void blocksHaveScalesOfTheirOwn() {
        for (const bool reference : {true, false}) {
            QVERIFY(isNear(blockwiseProduct(2, false, reference), {425, -710}));
            QVERIFY(isNear(blockwiseProduct(2, true, reference), {170, -490}));
        }
        VERIFY_FAILS(blockwiseProduct(0, false, true), "do not divide");
        VERIFY_FAILS(blockwiseProduct(3, false, true), "do not divide");
        VERIFY_FAILS(blockwiseProduct(1, false, true), "each of its 8 blocks");
    }

    void theIntegerLstmKeepsItsState() {
        const std::vector<Array> inputs{scattered(INT8, {2, 3, 2}, 0)};
        Interpreter plain(integerLstm(false));
        QCOMPARE(plain.run(inputs).outputs[0].toIntegers(),
                 Integers({-14, -41, 3,   -22, -14, -43, 0,  -26, 8,  -39, -26, -17,
                           -10, 17,  -20, -25, -13, -24, -3, -30, -1, -37, -13, -27}));
        QCOMPARE(plain.run(inputs).outputs[0].toIntegers(),
                 Integers({-13, -55, -7,  -23, -14, -45, -7, -27, 7,  -39, -31, -18,
                           -10, 6,   -23, -30, -14, -30, -5, -31, -3, -38, -15, -28}));
        QCOMPARE(runModel(integerLstm(true), inputs)[0].toIntegers(),
                 Integers({6, -8,  39, 34, 11, 10,  41, 42, -9, 23, 17, 30,
                           5, -32, 48, 16, 14, -17, 55, 30, 6,  8,  40, 30}));
    }

    void functionsOfInt16AreInterpolated() {
        Builder b;
        const TensorId x =
            b.weights("x", Array::ofIntegers(INT16, {6}, {1, 33, 127, 128, 1000, 32767}), grid(3e-4F));
        const auto steps = [&](Opcode opcode) {
            return resultOf(b, b.add(opcode, {x}, {}, b.tensor("", INT16, {6}, grid(3e-4F)))).toIntegers();
        };
        QCOMPARE(steps(Opcode::RSQRT), Integers({32269, 28352, 16848, 16726, 6090, 1063}));
        QCOMPARE(steps(Opcode::LOG), Integers({-28320, -23900, -10918, -10780, -4016, 7618}));
        QCOMPARE(steps(Opcode::EXP), Integers({3333, 3366, 3461, 3462, 4498, 32767}));
    }

    void convolutionsRoundHalvesUp() {
        for (const Opcode opcode : {Opcode::CONV_2D, Opcode::DEPTHWISE_CONV_2D}) {
            const std::int64_t channels = opcode == Opcode::CONV_2D ? 1 : 8;
            const Shape shape{1, 1, 8 / channels, channels};
            Builder b;
            const std::vector<TensorId> inputs{
                b.weights("x", Array::ofIntegers(INT8, shape, {-10, -6, -3, -2, 2, 3, 6, 10}), grid(1)),
                b.weights("w", Array::filled(INT8, {1, 1, 1, channels}, 1), grid(1)),
                b.weights("bias", Array(INT32, {channels}), grid(1))};
            b.output(b.add(opcode, inputs, {}, b.tensor("y", INT8, shape, grid(4))));
            QCOMPARE(runModel(b.model(), {}, {.referenceKernels = true}).back().toIntegers(),
                     Integers({-2, -1, 0, 0, 1, 1, 2, 3}));
        }
    }

    void bytesAreResizedInFixedPoint() {
        Builder b;
        const TensorId x =
            b.weights("x", Array::ofIntegers(INT8, {1, 2, 3, 1}, {-100, 27, 120, -127, -4, 9}), grid(1));
        const TensorId y = b.add(Opcode::RESIZE_BILINEAR, {x, b.integers({3, 7})},
                                 {{"half_pixel_centers", true}}, b.tensor("y", INT8, {1, 3, 7, 1}, grid(1)));
        QCOMPARE(resultOf(b, y).toIntegers(),
                 Integers({-100, -82, -27, 27,   67,   107, 120, -114, -96, -42, 12,
                           34,   57,  65,  -127, -109, -57, -4,  2,    7,   9}));
    }

    void bytesAreRescaledInFixedPoint() {
        Builder b;
        const auto steps = [&](Opcode opcode, const Shape& shape, TensorId other, float scale) {
            const TensorId x = b.weights("x", scattered(INT8, shape, 1), grid(0.02F, 3));
            b.output(b.add(opcode, {x, other}, {}, b.tensor("", INT8, {12}, grid(scale, 1))));
            return runModel(b.model(), {}, {.referenceKernels = true}).back().toIntegers();
        };
        const TensorId y = b.weights("y", scattered(INT8, {12}, 2), grid(0.03F, -7));
        QCOMPARE(steps(Opcode::ADD, {12}, y, 0.04F),
                 Integers({-48, -2, 45, 91, 127, -8, -89, -43, 3, 50, 96, -49}));
        QCOMPARE(steps(Opcode::SUB, {12}, y, 0.04F),
                 Integers({-27, -36, -46, -55, -64, 118, -19, -28, -37, -46, -56, 126}));
        QCOMPARE(steps(Opcode::MUL, {12}, y, 0.0192F),
                 Integers({35, -28, -5, 104, 127, -128, 127, 24, -29, 3, 121, -128}));
        QCOMPARE(steps(Opcode::MEAN, {12, 3}, b.integers({1}), 0.017F),
                 Integers({-46, 85, -85, 46, -24, 7, 37, -32, 99, -71, 60, -10}));
    }
};

QTEST_GUILESS_MAIN(SpecialKernelsTest)
#include "special_kernels_test.moc"

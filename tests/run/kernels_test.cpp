// Kernels that the corpus has no recorded values for, against their formulas.
#include "core/builder/builder.h"
#include "core/ops/definition.h"
#include "core/run/evaluate.h"
#include "core/run/interpreter.h"
#include "core/targets/record.h"
#include "tests/support/checks.h"

#include <cmath>

using namespace circlet;

namespace {

using Reals = std::vector<double>;
using Integers = std::vector<std::int64_t>;

Array floats(Shape shape, const Reals& values) {
    return Array::ofReals(TensorType::FLOAT32, std::move(shape), values);
}

Array ints(Shape shape, const Integers& values, TensorType type = TensorType::INT32) {
    return Array::ofIntegers(type, std::move(shape), values);
}

Array wave(const Shape& shape, double phase) {
    Reals values(static_cast<std::size_t>(elementCount(shape).value()));
    std::ranges::generate(values, [&] { return std::sin(phase += 1.7); });
    return floats(shape, values);
}

/// A default-made one is an omitted input.
struct ValueOperand {
    ValueOperand() = default;
    ValueOperand(Array array, Shared<Quantization> parameters = {})
        : values(std::move(array)), quantization(std::move(parameters)) {}

    std::optional<Array> values;
    Shared<Quantization> quantization;
};

/// For where the tensors of a model matter: their scales, and the type of the result.
Array outputInModel(Opcode opcode, const std::vector<ValueOperand>& inputs, const Tensor& result,
                    const std::vector<NamedValue>& values = {}) {
    Builder b;
    Operator op{.code = b.editor().codeFor(opcode),
                .outputs = {b.editor().addTensor(0, result)},
                .options = definitionOf(opcode).initialOptions};
    for (const ValueOperand& input : inputs) {
        op.inputs.push_back(b.weights("input", input.values.value(), input.quantization));
    }
    for (const NamedValue& each : values) {
        op.options.set(each.name, each.value);
    }
    const OpId id = b.editor().addOperator(0, op);
    return evaluateOperator(b.model(), id).front();
}

std::vector<Array> outputsOf(Opcode opcode, const std::vector<ValueOperand>& inputs,
                             const std::vector<NamedValue>& values = {}) {
    Options options = definitionOf(opcode).initialOptions;
    for (const NamedValue& each : values) {
        options.set(each.name, each.value);
    }
    std::vector<const Array*> given(inputs.size());
    std::ranges::transform(inputs, given.begin(),
                           [](const ValueOperand& input) { return input.values ? &*input.values : nullptr; });
    return evaluateOperator(opcode, options, given);
}

Array outputOf(Opcode opcode, const std::vector<ValueOperand>& inputs,
               const std::vector<NamedValue>& values = {}) {
    return outputsOf(opcode, inputs, values).front();
}

bool isNear(const Array& actual, const Reals& expected) {
    return std::ranges::equal(actual.toDoubles(), expected,
                              [](double a, double b) { return std::abs(a - b) < 1e-5; });
}

double sigmoidOf(double x) {
    return 1 / (1 + std::exp(-x));
}

/// Row `row` of a matrix times a vector.
double rowTimes(const Array& matrix, std::int64_t row, const Reals& vector) {
    double sum = 0;
    for (std::int64_t column = 0; const double value : vector) {
        sum += matrix.real(row * std::ssize(vector) + column++) * value;
    }
    return sum;
}

} // namespace

class KernelsTest : public QObject {
    Q_OBJECT

private slots:
    void everyOperatorOfTheImporterHasAKernel() {
        std::string missing;
        for (const OperatorDefinition& definition : definitions()) {
            if (recordOf(Target::Luci).has(definition.opcode) && definition.opcode != Opcode::CUSTOM &&
                !hasKernel(definition.opcode)) {
                missing += definition.name + " ";
            }
        }
        QVERIFY2(missing == "BCQ_FULLY_CONNECTED BCQ_GATHER " || missing == "BCQ_GATHER BCQ_FULLY_CONNECTED ",
                 missing.c_str());
    }

    void rmsNorm() {
        const double scale = 1 / std::sqrt((9 + 16) / 2.0 + 0.5);
        QVERIFY(isNear(outputOf(Opcode::RMS_NORM, {floats({1, 1, 2}, {3, -4}), floats({2}, {2, 10})},
                                {{"epsilon", 0.5}}),
                       {6 * scale, -40 * scale}));
    }

    void instanceNormHasTwoLayouts() {
        const ValueOperand gamma = floats({2}, {1, 10});
        const ValueOperand beta = floats({2}, {0, 5});
        const std::vector<NamedValue> epsilon{{"epsilon", 3.0}};
        // Channel 0 holds 1 and 3, of variance 1; channel 1 holds 0 and 8, of variance 16.
        const double wide = 40 / std::sqrt(19);
        QVERIFY(isNear(
            outputOf(Opcode::INSTANCE_NORM, {floats({1, 2, 1, 2}, {1, 0, 3, 8}), gamma, beta}, epsilon),
            {-0.5, 5 - wide, 0.5, 5 + wide}));
        QVERIFY(
            isNear(outputOf(Opcode::INSTANCE_NORM, {floats({1, 2, 2}, {1, 3, 0, 8}), gamma, beta}, epsilon),
                   {-0.5, 0.5, 5 - wide, 5 + wide}));
    }

    void rope() {
        const Shape shape{1, 1, 1, 4};
        const std::vector<ValueOperand> inputs{floats(shape, {1, 2, 3, 4}), floats(shape, {.1, .2, .3, .4}),
                                               floats(shape, {.5, .6, .7, .8})};
        QVERIFY(isNear(outputOf(Opcode::ROPE, inputs), {.5 - .3, 1.2 - .8, .3 + 2.1, .8 + 3.2}));
        QVERIFY(isNear(outputOf(Opcode::ROPE, inputs, {{"mode", RoPEMode::GPT_J}}),
                       {.5 - .2, .2 + 1.2, 2.1 - 1.2, 1.2 + 3.2}));
    }

    void gru() {
        const Array x = wave({3, 1, 3}, 0);
        const Array inputWeights = wave({6, 3}, 1);
        const Array inputBias = wave({6}, 2);
        const Array stateWeights = wave({6, 2}, 3);
        const Array stateBias = wave({6}, 4);
        Reals state{0.3, -0.2};
        const Array result = outputOf(
            Opcode::GRU, {x, inputWeights, inputBias, stateWeights, stateBias, floats({1, 2}, state)});
        for (std::int64_t step = 0; step < 3; ++step) {
            const Reals input = x.strided({3}, {1}, 3 * step).toDoubles();
            const Reals before = state;
            const auto p = [&](std::int64_t row) {
                return rowTimes(inputWeights, row, input) + inputBias.real(row);
            };
            const auto q = [&](std::int64_t row) {
                return rowTimes(stateWeights, row, before) + stateBias.real(row);
            };
            for (std::int64_t unit = 0; double& h : state) {
                const double z = sigmoidOf(p(unit) + q(unit));
                h = z * h +
                    (1 - z) * std::tanh(p(4 + unit) + sigmoidOf(p(2 + unit) + q(2 + unit)) * q(4 + unit));
                ++unit;
            }
        }
        QVERIFY(isNear(result, state));
    }

    void bidirectionalLstmIsTwoLstms() {
        const Array x = wave({3, 1, 2}, 0);
        const Array state(TensorType::FLOAT32, {1, 2});
        const auto weights = [](double phase) {
            std::vector<ValueOperand> list(17);
            for (std::size_t slot = 0; slot < 15; ++slot) {
                list[slot] = wave(slot < 8 ? Shape{2, 2} : Shape{2}, phase++);
            }
            return list;
        };
        const auto joined = [](std::initializer_list<std::vector<ValueOperand>> parts) {
            std::vector<ValueOperand> all;
            std::ranges::for_each(parts,
                                  [&](const auto& part) { all.insert(all.end(), part.begin(), part.end()); });
            return all;
        };
        const std::vector<NamedValue> options{{"time_major", true},
                                              {"fused_activation_function", Activation::TANH}};
        const auto oneWay = [&](const Array& input, double phase) {
            return outputOf(Opcode::UNIDIRECTIONAL_SEQUENCE_LSTM,
                            joined({{input}, weights(phase), {state, state}}), options);
        };
        const auto reversed = [](const Array& sequence) {
            return sequence.strided({3, 1, 2}, {-2, 0, 1}, 4);
        };
        const auto both = outputsOf(
            Opcode::BIDIRECTIONAL_SEQUENCE_LSTM,
            joined(
                {{x}, weights(1), weights(50), {state, state, state, state}, std::vector<ValueOperand>(9)}),
            options);
        QVERIFY(both.at(0) == oneWay(x, 1));
        QVERIFY(both.at(1) == reversed(oneWay(reversed(x), 50)));
    }

    /// As in TFLite, 1e-8 is added to any variance. This one is 1e-8 itself, so each gate gets ±√½ and not
    /// ±1.
    void lstmLayerNormAddsItsConstantToASmallVariance() {
        std::vector<ValueOperand> operands(24);
        operands[0] = floats({1, 1, 1}, {1});
        for (std::size_t gate = 0; gate < 4; ++gate) {
            operands[1 + gate] = floats({2, 1}, {1e-4F, -1e-4F});
            operands[5 + gate] = Array(TensorType::FLOAT32, {2, 2});
            operands[12 + gate] = floats({2}, {0, 0});
            operands[20 + gate] = floats({2}, {1, 1});
        }
        operands[18] = operands[19] = Array(TensorType::FLOAT32, {1, 2});
        QVERIFY(isNear(outputOf(Opcode::UNIDIRECTIONAL_SEQUENCE_LSTM, operands,
                                {{"fused_activation_function", Activation::TANH}}),
                       {0.2589263, -0.0655199}));
    }

    void groupedConvolutionKeepsGroupsApart() {
        QVERIFY(isNear(
            outputOf(Opcode::CONV_2D, {floats({1, 1, 1, 4}, {1, 2, 3, 4}),
                                       floats({2, 1, 1, 2}, {1, 10, 100, 1000}), floats({2}, {0.5, 0})}),
            {21.5, 4300}));
    }

    void convolution3d() {
        const Array result = outputOf(
            Opcode::CONV_3D, {floats({1, 3, 1, 1, 1}, {1, 2, 3}), floats({2, 1, 1, 1, 2}, {1, 0, 10, 1})},
            {{"padding", Padding::VALID}});
        QVERIFY(isNear(result, {21, 2, 32, 3}));
    }

    void integersWrapAndRoundDown() {
        QCOMPARE(outputOf(Opcode::ADD, {ints({1}, {INT32_MAX}), ints({}, {1})}).integer(0), INT32_MIN);
        const std::vector<ValueOperand> pairs{ints({4}, {7, -7, 7, -7}), ints({4}, {2, 2, -2, -2})};
        QCOMPARE(outputOf(Opcode::DIV, pairs).toIntegers(), (Integers{3, -3, -3, 3}));
        QCOMPARE(outputOf(Opcode::FLOOR_DIV, pairs).toIntegers(), (Integers{3, -4, -4, 3}));
        QCOMPARE(outputOf(Opcode::FLOOR_MOD, pairs).toIntegers(), (Integers{1, 1, -1, -1}));
        QCOMPARE(outputOf(Opcode::BITWISE_XOR, pairs).toIntegers(), (Integers{5, -5, -7, 7}));
        QCOMPARE(outputOf(Opcode::RIGHT_SHIFT, {ints({2}, {-8, 9}), ints({}, {2})}).toIntegers(),
                 (Integers{-2, 2}));
        QCOMPARE(outputOf(Opcode::POW, {ints({2}, {-2, 3}), ints({}, {3})}).toIntegers(), (Integers{-8, 27}));
        const Array lowest = ints({1}, {INT64_MIN}, TensorType::INT64);
        QVERIFY(outputOf(Opcode::DIV, {lowest, ints({}, {-1}, TensorType::INT64)}) == lowest);
        VERIFY_FAILS(outputOf(Opcode::DIV, {ints({}, {1}), ints({}, {0})}), "divided by zero");
    }

    void doublesKeepTheirPrecision() {
        const Array tiny = Array::of<double>({1}, {1e-12});
        QVERIFY(outputOf(Opcode::ADD, {Array::of<double>({1}, {1}), tiny}).real(0) == 1 + 1e-12);
    }

    void smallOnes() {
        QVERIFY(isNear(outputOf(Opcode::ATAN2, {floats({2}, {1, -1}), floats({2}, {0, -1})}),
                       {M_PI / 2, -3 * M_PI / 4}));
        QVERIFY(isNear(outputOf(Opcode::FILL, {ints({1}, {2}), floats({}, {7})}), {7, 7}));
        QVERIFY(isNear(outputOf(Opcode::CUMSUM, {floats({3}, {1, 2, 4}), ints({}, {0})},
                                {{"exclusive", true}, {"reverse", true}}),
                       {6, 4, 0}));
        QCOMPARE(outputOf(Opcode::REDUCE_ALL, {ints({2, 2}, {1, 1, 1, 0}, TensorType::BOOL), ints({1}, {1})})
                     .toIntegers(),
                 (Integers{1, 0}));
        QVERIFY(isNear(outputOf(Opcode::UNSORTED_SEGMENT_MAX,
                                {floats({4}, {1, 5, 3, 9}), ints({4}, {1, 0, 1, -1}), ints({}, {2})}),
                       {5, 3}));
        QVERIFY(isNear(outputOf(Opcode::DYNAMIC_UPDATE_SLICE,
                                {floats({3}, {1, 2, 3}), floats({2}, {8, 9}), ints({1}, {5})}),
                       {1, 8, 9}));
        QVERIFY(isNear(outputOf(Opcode::MIRROR_PAD, {floats({3}, {1, 2, 3}), ints({1, 2}, {2, 1})},
                                {{"mode", MirrorPadMode::SYMMETRIC}}),
                       {2, 1, 1, 2, 3, 3}));
        QVERIFY(isNear(outputOf(Opcode::GATHER, {floats({2, 2}, {1, 2, 3, 4}), ints({2, 1}, {1, 0})},
                                {{"axis", 1}, {"batch_dims", 1}}),
                       {2, 3}));
    }

    void stringsMoveAndCompare() {
        const Array words = Array::ofStrings({3}, {"a", "", "ccc"});
        QVERIFY(outputOf(Opcode::GATHER, {words, ints({2}, {2, 1})}) == Array::ofStrings({2}, {"ccc", ""}));
        QCOMPARE(outputOf(Opcode::EQUAL, {words, Array::ofStrings({}, {"ccc"})}).toIntegers(),
                 (Integers{0, 0, 1}));
    }

    void extremesOfNothingAreTheLimitsOfTheType() {
        const std::vector<ValueOperand> segments{ints({2}, {-5, 7}), ints({2}, {0, 2}), ints({}, {3})};
        QCOMPARE(outputOf(Opcode::UNSORTED_SEGMENT_MAX, segments).toIntegers(), (Integers{-5, INT32_MIN, 7}));
        QCOMPARE(outputOf(Opcode::UNSORTED_SEGMENT_MIN, segments).toIntegers(), (Integers{-5, INT32_MAX, 7}));
        const std::vector<ValueOperand> empty{ints({1, 0}, {}, TensorType::INT16), ints({1}, {1})};
        QCOMPARE(outputOf(Opcode::REDUCE_MAX, empty).toIntegers(), Integers{INT16_MIN});
        QCOMPARE(outputOf(Opcode::REDUCE_MIN, empty).toIntegers(), Integers{INT16_MAX});
    }

    void aShiftStopsAtTheHighestBit() {
        const Array shifted = outputOf(Opcode::RIGHT_SHIFT, {ints({3}, {200, 200, 100}, TensorType::UINT8),
                                                             ints({3}, {2, 40, 40}, TensorType::UINT8)});
        QCOMPARE(shifted.toIntegers(), (Integers{50, 1, 0}));
    }

    void aComplexNumberIsCastLikeItsRealPart() {
        const Array numbers = floats({2}, {1.9, -1.9}).converted(TensorType::COMPLEX64);
        QCOMPARE(outputInModel(Opcode::CAST, {numbers}, {.type = TensorType::INT32}).toIntegers(),
                 (Integers{1, -1}));
    }

    void aHybridProductRoundsTheRowsOfItsTransposedSide() {
        const ValueOperand weights{ints({2, 1}, {1, 1}, TensorType::INT8),
                                   Quantization{.scale = {1}, .zeroPoint = {0}}};
        // Each column holds whole steps of its own scale, and the small one would vanish beside the large.
        const Array columns = floats({2, 2}, {127, 0.127, 2, 0.003});
        QVERIFY(isNear(outputInModel(Opcode::BATCH_MATMUL, {columns, weights}, {}, {{"adjoint_lhs", true}}),
                       {129, 0.13}));
    }

    void aHybridRecurrenceRoundsItsInput() {
        const Quantization unit{.scale = {1}, .zeroPoint = {0}};
        const Array zero = floats({1, 1}, {0});
        const Array result = outputInModel(Opcode::RNN,
                                           {floats({1, 2}, {127, 1.4}),
                                            {ints({1, 2}, {1, 1}, TensorType::INT8), unit},
                                            {ints({1, 1}, {1}, TensorType::INT8), unit},
                                            zero.reshaped({1}),
                                            zero},
                                           {}, {{"fused_activation_function", Activation::RELU}});
        QVERIFY(isNear(result, {128}));
    }

    void transposedConvolutionSpreadsAVolume() {
        const Array spread = outputOf(Opcode::CONV_3D_TRANSPOSE,
                                      {ints({5}, {1, 3, 1, 1, 2}), floats({2, 1, 1, 2, 1}, {1, 2, 3, 4}),
                                       floats({1, 2, 1, 1, 1}, {1, 10}), floats({2}, {0, 0.5})},
                                      {{"padding", Padding::VALID}});
        QVERIFY(isNear(spread, {1, 2.5, 3 + 10, 4 + 20.5, 30, 40.5}));
    }

    void indicesFromDataAreChecked() {
        const Array table = wave({3, 2}, 0);
        VERIFY_FAILS(outputOf(Opcode::GATHER, {table, ints({1}, {3})}), "index 3 is outside");
        VERIFY_FAILS(outputOf(Opcode::GATHER, {table, ints({1}, {-1})}), "index -1 is outside");
        VERIFY_FAILS(outputOf(Opcode::GATHER_ND, {table, ints({1, 2}, {0, 2})}), "index 2 is outside");
        VERIFY_FAILS(outputOf(Opcode::SCATTER_ND, {ints({1, 1}, {4}), floats({1}, {1}), ints({1}, {4})}),
                     "index 4 is outside");
        VERIFY_FAILS(outputOf(Opcode::SEGMENT_SUM, {table, ints({3}, {1, 0, 2})}), "segment");
    }

    void resultTypesDecideQuantisation() {
        const Quantization steps{.scale = {0.5F}, .zeroPoint = {10}};
        const Array stored = outputInModel(Opcode::QUANTIZE, {floats({3}, {-0.25, 1, 500})},
                                           {.type = TensorType::INT8, .quantization = steps});
        QCOMPARE(stored.toIntegers(), (Integers{9, 12, 127}));
        QVERIFY(isNear(outputInModel(Opcode::DEQUANTIZE, {{stored, steps}}, {}), {-0.5, 1, 58.5}));
        QCOMPARE(outputInModel(Opcode::CAST, {floats({2}, {-1.9, 1e20})}, {.type = TensorType::INT32})
                     .toIntegers(),
                 (Integers{-1, INT32_MAX}));
    }
};

QTEST_GUILESS_MAIN(KernelsTest)
#include "kernels_test.moc"

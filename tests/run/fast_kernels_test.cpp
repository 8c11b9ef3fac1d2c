// Random operators, run by the fast kernels and by the reference ones.
#include "core/builder/builder.h"
#include "core/model/constants.h"
#include "core/run/engine/bound_operator.h"
#include "core/run/engine/convert.h"
#include "core/run/fast/families.h"
#include "core/run/inputs.h"
#include "tests/support/checks.h"

#include <cmath>
#include <deque>
#include <map>
#include <random>

using namespace circlet;

namespace {

/// In a small geometry, windows and strides are as large as the image or larger, and tensors have few
/// elements.
enum class Geometry : std::uint8_t { Usual, Small };

/// Builds one random operator in one element type.
class Dice {
public:
    Dice(std::uint32_t seed, TensorType type, Geometry geometry = Geometry::Usual)
        : engine_(seed), type_(type), isSmall_(geometry == Geometry::Small) {}

    Builder b;

    std::int64_t between(std::int64_t least, std::int64_t most) {
        return least + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(most - least + 1));
    }
    template <class T>
    T oneOf(std::initializer_list<T> choices) {
        return choices.begin()[between(0, std::ssize(choices) - 1)];
    }
    std::int64_t size(std::int64_t least, std::int64_t most) {
        return isSmall_ ? between(1, 4) : between(least, most);
    }
    Shape image(std::int64_t channels) { return {between(1, 2), size(7, 12), size(7, 12), channels}; }
    NamedValue activation() {
        return {"fused_activation_function",
                oneOf({Activation::NONE, Activation::RELU, Activation::RELU6, Activation::RELU_N1_TO_1})};
    }
    /// VALID is for a window that fits into the image.
    std::vector<NamedValue> window(bool fits = true) {
        return {{"padding", fits ? oneOf({Padding::SAME, Padding::VALID}) : Padding::SAME},
                {"stride_h", between(1, isSmall_ ? 5 : 3)},
                {"stride_w", between(1, isSmall_ ? 5 : 3)},
                activation()};
    }

    TensorId input(const Shape& shape) { return b.input("", type_, shape, quantization(0.02F)); }

    /// Weights and bias. Signed ones have a scale for each channel half of the time.
    std::array<TensorId, 2> constants(TensorId x, const Shape& shape, int channelAxis) {
        const std::int64_t channels = shape[static_cast<std::size_t>(channelAxis)];
        if (type_ == TensorType::FLOAT32) {
            return {b.weights("", numbers(type_, shape, -100, 100, 0.01)),
                    b.weights("", numbers(type_, {channels}, -9, 9, 0.1))};
        }
        const bool isSigned = type_ != TensorType::UINT8;
        Quantization ofWeights{.quantizedDimension = channelAxis};
        Quantization ofBias;
        for (std::int64_t count = isSigned ? oneOf<std::int64_t>({1, channels}) : 1; count > 0; --count) {
            ofWeights.scale.push_back(static_cast<float>(between(2, 8)) / 1000);
            ofWeights.zeroPoint.push_back(isSigned ? 0 : between(120, 135));
            ofBias.scale.push_back(ofWeights.scale.back() * b.model().tensor(x).quantization->scale[0]);
            ofBias.zeroPoint.push_back(0);
        }
        return {b.weights("",
                          isSigned ? numbers(TensorType::INT8, shape, -127, 127, 1)
                                   : numbers(type_, shape, 0, 255, 1),
                          ofWeights),
                b.weights("",
                          numbers(type_ == TensorType::INT16 ? TensorType::INT64 : TensorType::INT32,
                                  {channels}, -2000, 2000, 1),
                          ofBias)};
    }

    /// Makes it the output, with a quantisation of its own if `rescales`, or else the input's.
    Model finish(TensorId y, bool rescales = true) {
        const Shared<Quantization> chosen =
            rescales ? quantization(0.05F) : b.model().tensor(b.model().subgraph(0).inputs[0]).quantization;
        b.editor().changeTensor(y, [&](Tensor& tensor) { tensor.quantization = chosen; });
        b.output(y);
        return b.finish();
    }

private:
    Shared<Quantization> quantization(float scale) {
        if (type_ == TensorType::FLOAT32) {
            return {};
        }
        if (type_ == TensorType::INT16) {
            return Quantization{.scale = {scale / 256}, .zeroPoint = {0}};
        }
        return Quantization{.scale = {scale * static_cast<float>(between(5, 20)) / 10},
                            .zeroPoint = {between(-20, 20) + (type_ == TensorType::UINT8 ? 128 : 0)}};
    }
    Array numbers(TensorType type, const Shape& shape, std::int64_t least, std::int64_t most, double unit) {
        std::vector<double> values(static_cast<std::size_t>(elementCount(shape).value()));
        std::ranges::generate(values, [&] { return static_cast<double>(between(least, most)) * unit; });
        return Array::ofReals(type, shape, values);
    }

    std::mt19937 engine_;
    TensorType type_;
    bool isSmall_;
};

Model randomConvolution(Dice& dice) {
    const bool depthwise = dice.between(0, 1) == 1;
    const std::int64_t groups = dice.between(1, depthwise ? 20 : 3);
    const std::int64_t depth = depthwise ? 1 : dice.between(1, 9);
    const std::int64_t channels = groups * dice.between(1, depthwise ? 2 : 9);
    const Shape in = dice.image(groups * depth);
    const TensorId x = dice.input(in);
    const Shape shape{depthwise ? 1 : channels, dice.between(1, 4), dice.between(1, 4),
                      depthwise ? channels : depth};
    const auto constants = dice.constants(x, shape, depthwise ? 3 : 0);
    const std::array dilation{dice.between(1, 2), dice.between(1, 2)};
    std::vector<NamedValue> options =
        dice.window((shape[1] - 1) * dilation[0] < in[1] && (shape[2] - 1) * dilation[1] < in[2]);
    options.insert(options.end(), {{"dilation_h_factor", dilation[0]}, {"dilation_w_factor", dilation[1]}});
    if (depthwise) {
        options.push_back({"depth_multiplier", channels / groups});
    }
    return dice.finish(dice.b.add(depthwise ? Opcode::DEPTHWISE_CONV_2D : Opcode::CONV_2D,
                                  {x, constants[0], constants[1]}, options));
}

/// With more channels than one vector holds.
Model randomDeepConvolution(Dice& dice) {
    const Shape in = dice.image(dice.between(1, 70));
    const TensorId x = dice.input(in);
    const auto constants =
        dice.constants(x, {dice.between(1, 70), dice.between(1, 3), dice.between(1, 3), in[3]}, 0);
    return dice.finish(dice.b.add(Opcode::CONV_2D, {x, constants[0], constants[1]}, dice.window(false)));
}

Model randomLongDepthwiseConvolution(Dice& dice) {
    const Shape in = dice.image(dice.between(1, 20));
    const TensorId x = dice.input(in);
    const auto constants = dice.constants(x, {1, dice.between(1, 3), dice.between(26, 33), in[3]}, 3);
    std::vector<NamedValue> options = dice.window(false);
    options.push_back({"depth_multiplier", 1});
    return dice.finish(dice.b.add(Opcode::DEPTHWISE_CONV_2D, {x, constants[0], constants[1]}, options));
}

Model randomTransposedConvolution(Dice& dice) {
    const Shape in = dice.image(dice.between(1, 6));
    const TensorId x = dice.input(in);
    const Shape filter{dice.between(1, 6), dice.between(1, 5), dice.between(1, 5), in[3]};
    const auto constants = dice.constants(x, filter, 0);
    const std::vector<NamedValue> options = dice.window();
    Shape out{in[0], 0, 0, filter[0]};
    for (const std::size_t axis : {1U, 2U}) {
        const std::int64_t stride = *options[axis].value.get<std::int64_t>();
        out[axis] = (in[axis] - 1) * stride + dice.between(0, stride - 1) +
                    (options[0].value == Padding::SAME ? 1 : filter[axis]);
    }
    return dice.finish(
        dice.b.add(Opcode::TRANSPOSE_CONV, {dice.b.integers(out), constants[0], x, constants[1]}, options));
}

Model randomFullyConnected(Dice& dice) {
    const std::int64_t depth = dice.size(1, 70);
    const TensorId x = dice.input({dice.between(1, 3), dice.between(1, 9), depth});
    const auto constants = dice.constants(x, {dice.size(1, 40), depth}, 0);
    return dice.finish(dice.b.add(Opcode::FULLY_CONNECTED,
                                  {x, constants[0], dice.oneOf({constants[1], TensorId()})},
                                  {dice.activation(), {"keep_num_dims", dice.between(0, 1)}}));
}

Model randomPooling(Dice& dice) {
    const Shape in = dice.image(dice.between(1, 20));
    const TensorId x = dice.input(in);
    if (dice.between(0, 3) == 0) {
        return dice.finish(dice.b.add(Opcode::MEAN, {x, dice.b.integers({2, 1})}));
    }
    const std::array window{dice.size(1, 5), dice.size(1, 5)};
    std::vector<NamedValue> options = dice.window(window[0] <= in[1] && window[1] <= in[2]);
    options.insert(options.end(), {{"filter_height", window[0]}, {"filter_width", window[1]}});
    return dice.finish(dice.b.add(dice.oneOf({Opcode::MAX_POOL_2D, Opcode::AVERAGE_POOL_2D}), {x}, options),
                       false);
}

Model randomBinary(Dice& dice) {
    std::array<Shape, 2> shapes;
    for (std::int64_t rank = dice.between(0, 7); rank > 0; --rank) {
        const std::int64_t size = dice.between(1, 4);
        std::ranges::for_each(shapes, [&](Shape& shape) {
            shape.push_back(dice.oneOf<std::int64_t>({1, size, size}));
        });
    }
    const std::vector<TensorId> inputs{dice.input(shapes[0]), dice.input(shapes[1])};
    if (dice.b.type(inputs[0]) == TensorType::FLOAT32 && dice.between(0, 1) == 0) {
        return dice.finish(dice.b.add(
            dice.oneOf({Opcode::DIV, Opcode::MAXIMUM, Opcode::MINIMUM, Opcode::SQUARED_DIFFERENCE}), inputs));
    }
    return dice.finish(
        dice.b.add(dice.oneOf({Opcode::ADD, Opcode::SUB, Opcode::MUL}), inputs, {dice.activation()}));
}

Model randomUnary(Dice& dice) {
    using enum BuiltinOperator;
    const TensorId x = dice.input({dice.between(1, 5), dice.size(1, 70)});
    const Opcode opcode = dice.oneOf({RELU, RELU6, RELU_N1_TO_1, LOGISTIC, HARD_SWISH, ABS, NEG, SQUARE, ELU,
                                      LEAKY_RELU, SOFTMAX, TANH, GELU});
    if (opcode == GELU) {
        return dice.finish(dice.b.add(opcode, {x}, {{"approximate", dice.between(0, 1)}}));
    }
    return dice.finish(dice.b.add(opcode, {x}));
}

Model randomBatchMatMul(Dice& dice) {
    const std::int64_t depth = dice.size(1, 40);
    std::vector<NamedValue> options;
    std::vector<TensorId> inputs;
    for (const bool isLeft : {true, false}) {
        const bool adjoint = dice.between(0, 1) == 1;
        const std::int64_t other = dice.size(1, isLeft ? 60 : 300);
        inputs.push_back(dice.input({dice.oneOf({1, 2}), dice.oneOf({1, 3}),
                                     adjoint == isLeft ? depth : other, adjoint == isLeft ? other : depth}));
        options.push_back({isLeft ? "adjoint_lhs" : "adjoint_rhs", adjoint});
    }
    return dice.finish(dice.b.add(Opcode::BATCH_MATMUL, inputs, options));
}

bool agree(const Array& fast, const Array& reference) {
    const double tolerance = isFloat(fast.type()) ? 2e-5 : 1;
    return std::ranges::equal(fast.toDoubles(), reference.toDoubles(), [&](double a, double b) {
        return std::abs(a - b) <= tolerance * (isFloat(fast.type()) ? 1 + std::abs(b) : 1);
    });
}

void holdToReference(Model (*make)(Dice&), bool fastInInt16 = true) {
    QFETCH_GLOBAL(const bool, isSmall);
    const std::uint32_t cases = isSmall ? 800 : 100;
    for (const TensorType type :
         {TensorType::FLOAT32, TensorType::INT8, TensorType::UINT8, TensorType::INT16}) {
        if (type == TensorType::INT16 && !fastInInt16) {
            continue;
        }
        std::uint32_t fastCases = 0;
        for (std::uint32_t seed = 0; seed < cases; ++seed) {
            Dice dice(seed, type, isSmall ? Geometry::Small : Geometry::Usual);
            const Model model = make(dice);
            const std::vector<Array> inputs = randomInputs(model, seed);
            const RunResult fast =
                Interpreter(model, {.threads = seed % (cases / 5) == 0 ? 2 : 1, .profile = true}).run(inputs);
            const std::string label =
                fmt::format("{} in {}, seed {}", model.typeName(fast.times.at(0).op), nameOf(type), seed);
            QVERIFY2(agree(fast.outputs[0], runModel(model, inputs, {.referenceKernels = true})[0]),
                     label.c_str());
            fastCases += fast.times[0].kernel != "reference" ? 1 : 0;
        }
        // Newer XNNPACKs decline a stride that is longer than the window.
        QVERIFY2(fastCases > cases / (isSmall ? 3 : 2) || !run::hasXnnpack(),
                 ("too few fast kernels ran in " + nameOf(type)).c_str());
    }
}

bool hasVnni() {
#ifdef __x86_64__
    return run::hasXnnpack() && __builtin_cpu_supports("avx512vnni");
#else
    return false;
#endif
}

/// Of a model's one operator, from the first fast kernel of each library that takes it.
std::map<std::string, Array> resultsByLibrary(const Model& model, std::uint32_t seed) {
    const OpId id = model.operators(0)[0];
    run::Context context{.budget = {1 << 28}};
    run::BoundOperator node(model, findDefinition(model, id), model.op(id), context);
    std::deque<run::Value> values;
    for (const TensorId input : model.op(id).inputs) {
        run::Value* value = input.isNone() ? nullptr : &values.emplace_back(run::valueFor(model, input));
        if (value != nullptr) {
            value->constant = model.isConstant(input);
            value->assign(value->constant ? readConstant(model, input) : randomInputs(model, seed)[0],
                          context.budget);
        }
        node.call.inputs.push_back(value);
    }
    run::Value& output = values.emplace_back(run::valueFor(model, model.op(id).outputs[0]));
    node.call.outputs = {&output};
    std::map<std::string, Array> results;
    for (const run::KernelFactory make : node.entry().fast) {
        output.allocate(node.outputShapes()[0], context.budget);
        if (const auto kernel = make(); kernel->prepare(node.call)) {
            kernel->invoke(node.call);
            results.emplace(kernel->library(), output.copiedArray());
        }
    }
    return results;
}

} // namespace

class FastKernelsTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase_data() {
        QTest::addColumn<bool>("isSmall");
        QTest::newRow("usual geometries") << false;
        QTest::newRow("small geometries") << true;
    }

    void convolutions() { holdToReference(randomConvolution); }
    void longDepthwiseConvolutions() { holdToReference(randomLongDepthwiseConvolution); }
    void transposedConvolutions() { holdToReference(randomTransposedConvolution); }
    void fullyConnected() { holdToReference(randomFullyConnected); }
    void pooling() { holdToReference(randomPooling); }
    void binary() { holdToReference(randomBinary, false); }
    void unary() { holdToReference(randomUnary, false); }
    void batchMatMul() { holdToReference(randomBatchMatMul); }

    void vnniGivesTheBytesOfXnnpack() {
        if (!hasVnni()) {
            QSKIP("This processor or this build has no VNNI kernel");
        }
        QFETCH_GLOBAL(const bool, isSmall);
        int compared = 0;
        for (std::uint32_t seed = 0; seed < 900; ++seed) {
            Dice dice(seed, TensorType::INT8, isSmall ? Geometry::Small : Geometry::Usual);
            const Model model =
                dice.oneOf({randomConvolution, randomDeepConvolution, randomFullyConnected})(dice);
            const auto results = resultsByLibrary(model, seed);
            if (results.contains("VNNI")) {
                QVERIFY2(results.at("VNNI") == results.at("XNNPACK"), std::to_string(seed).c_str());
                ++compared;
            }
        }
        QVERIFY(compared > 100);
    }

    /// The deeper they are, the fewer fit on the stack together.
    void vnniTakesDeepWindowsUpToItsLimit() {
        if (!hasVnni()) {
            QSKIP("This processor or this build has no VNNI kernel");
        }
        for (const std::int64_t depth : {2048, 2049, 2731, 4097, 8191, 8192, 8193}) {
            Dice dice(1, TensorType::INT8);
            const TensorId x = dice.input({37, depth});
            const auto constants = dice.constants(x, {19, depth}, 0);
            const TensorId y = dice.b.add(Opcode::FULLY_CONNECTED, {x, constants[0], constants[1]});
            Editor editor(dice.finish(y));
            // Coarse enough that such long sums do not saturate.
            editor.changeTensor(y, [](Tensor& tensor) { tensor.quantization.edit().scale = {2}; });
            const auto results = resultsByLibrary(editor.model(), 0);
            QCOMPARE(results.contains("VNNI"), depth <= 8192);
            QVERIFY(depth > 8192 || results.at("VNNI") == results.at("XNNPACK"));
        }
    }

    void tallProductsAreRightAndKeepNan() {
        const Shape tall{2, 1100, 8};
        Builder b;
        b.output(b.add(Opcode::BATCH_MATMUL, {b.input("x", TensorType::FLOAT32, tall),
                                              b.input("y", TensorType::FLOAT32, {2, 8, 9})}));
        const Model model = b.finish();
        const std::vector<Array> inputs = randomInputs(model, 0);
        Interpreter interpreter(model, {.profile = true});
        const RunResult finite = interpreter.run(inputs);
        QCOMPARE(finite.times.at(0).kernel, run::hasXnnpack() ? "XNNPACK" : "Eigen");
        QVERIFY(agree(finite.outputs[0], runModel(model, inputs, {.referenceKernels = true})[0]));
        QVERIFY(std::isnan(
            interpreter.run({Array::filled(TensorType::FLOAT32, tall, NAN), inputs[1]}).outputs[0].real(0)));
    }

    void activationsHoldFarFromZero() {
        const Array finite = Array::of<float>({8}, {-3e38F, -1e6F, -7, -5, 5, 7, 1e6F, 3e38F});
        for (const int form : {0, 1, 2}) {
            Builder b;
            const TensorId x = b.input("x", TensorType::FLOAT32, {8});
            b.output(form == 2 ? b.add(Opcode::TANH, {x})
                               : b.add(Opcode::GELU, {x}, {{"approximate", form}}));
            const Model model = b.finish();
            QVERIFY(agree(runModel(model, {finite})[0],
                          runModel(model, {finite}, {.referenceKernels = true})[0]));
            QVERIFY(std::isnan(runModel(model, {Array::filled(TensorType::FLOAT32, {8}, NAN)})[0].real(0)));
        }
    }

    /// The scales are too far apart for XNNPACK.
    void arithmeticWithANumberOrAColourIsATable() {
        for (const int form : {0, 1, 2, 3}) {
            const bool numberIsFirst = form % 2 == 1;
            const Array numbers = form < 2 ? Array::filled(TensorType::INT8, {1, 1, 1}, 100)
                                           : Array::of<std::int8_t>({1, 1, 3}, {-120, 5, 127});
            Dice dice(1, TensorType::INT8);
            const TensorId x = dice.input({200, 3});
            const TensorId number =
                dice.b.weights("", numbers, Quantization{.scale = {4e-5F}, .zeroPoint = {-128}});
            const Model model = dice.finish(
                dice.b.add(Opcode::SUB, {numberIsFirst ? number : x, numberIsFirst ? x : number}));
            const std::vector<Array> inputs = randomInputs(model, 0);
            const RunResult fast = Interpreter(model, {.profile = true}).run(inputs);
            QCOMPARE(fast.times.at(0).kernel, "table");
            QVERIFY(fast.outputs == runModel(model, inputs, {.referenceKernels = true}));
        }
    }

    void conversionsOfARunAreThoseOfConstants() {
        std::vector<float> reals{NAN, INFINITY, -INFINITY, 3e38F, -3e38F, 1e-40F, -0.0F};
        for (int halves = -700; halves < 700; ++halves) {
            const float real = static_cast<float>(halves * (halves % 3 == 0 ? 101 : 1)) / 8;
            reals.insert(reals.end(), {real, std::nextafter(real, 0.0F), std::nextafter(real, 2 * real)});
        }
        const Array input = Array::of<float>({std::ssize(reals)}, reals);
        for (const TensorType type : {TensorType::INT8, TensorType::UINT8, TensorType::INT16}) {
            for (const float scale : {0.25F, 0.0123F}) {
                const Quantization grid{.scale = {scale}, .zeroPoint = {5}};
                run::Budget budget{.limit = 1 << 20};
                run::Value real;
                real.hold(input);
                run::Value stored(type, grid);
                stored.allocate(input.shape(), budget);
                run::quantizeValues(real, stored);
                QVERIFY(stored.copiedArray() == quantize(input, type, grid));
                QVERIFY(run::convertedTo(TensorType::FLOAT32, stored, budget).copiedArray() ==
                        dequantize(stored.copiedArray(), grid));
            }
        }
    }

    void nanSurvivesTheFastKernels() {
        Builder b;
        const TensorId x = b.input("x", TensorType::FLOAT32, {2});
        b.output(b.add(Opcode::RELU6, {b.add(Opcode::ADD, {b.add(Opcode::DIV, {x, x}), x})}));
        const Array result = runModel(b.finish(), {Array::of<float>({2}, {0, 2})})[0];
        QVERIFY(std::isnan(result.real(0)));
        QCOMPARE(result.real(1), 3.0);
    }

    /// XNNPACK's INT8 kernels abort on the first and refuse the second.
    void extremeScalesFallBack() {
        for (const float scale : {1e12F, 1e-12F}) {
            Dice dice(1, TensorType::INT8);
            Editor editor(randomFullyConnected(dice));
            editor.changeTensor(editor.model().subgraph(0).outputs[0],
                                [&](Tensor& y) { y.quantization.edit().scale = {scale}; });
            const std::vector<Array> inputs = randomInputs(editor.model(), 0);
            QVERIFY(agree(runModel(editor.model(), inputs)[0],
                          runModel(editor.model(), inputs, {.referenceKernels = true})[0]));
        }
    }
};

QTEST_GUILESS_MAIN(FastKernelsTest)
#include "fast_kernels_test.moc"

// Edits of quantised models keep real values: each is held against the same edit of a float twin.
#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/edit/quantized/encoding.h"
#include "core/edit/quantized/real_values.h"
#include "core/formats/model_file.h"
#include "core/formats/npy.h"
#include "core/model/constants.h"
#include "core/ops/inference.h"
#include "core/run/interpreter.h"
#include "tests/edit/small_models.h"
#include "tests/support/checks.h"
#include "tests/support/scratch.h"

#include <random>

using namespace circlet;
using namespace circlet::test;
using enum TensorType;
using quantized::Encoding;
using quantized::Range;

namespace {

using Random = std::mt19937;

double uniform(Random& random, double lowest, double highest) {
    return lowest + (highest - lowest) * static_cast<double>(random()) / Random::max();
}

Array randomArray(Random& random, const Shape& shape, double limit) {
    Array array(FLOAT32, shape);
    for (std::int64_t i = 0; i < array.size(); ++i) {
        array.setReal(i, uniform(random, -limit, limit));
    }
    return array;
}

/// Builds one graph in FLOAT32, INT8, UINT8 or INT16, with the same real weights for the same seed.
class Twin {
public:
    Twin(TensorType type, unsigned seed) : type_(type), random_(seed) {}

    TensorId input(const char* name, double reach = 1) { return b_.input(name, type_, image_, scale(reach)); }

    TensorId convolution(const std::string& name, TensorId x) {
        const Array weights = randomArray(random_, {4, 1, 1, 4}, 0.4);
        const Array bias = randomArray(random_, {4}, 1);
        const TensorId output = b_.tensor(name, type_, image_, scale(uniform(random_, 4, 6)));
        if (type_ == FLOAT32) {
            return b_.add(Opcode::CONV_2D,
                          {x, b_.weights(name + "/w", weights), b_.weights(name + "/b", bias)}, {}, output);
        }
        const Quantization ofWeights =
            type_ == UINT8
                ? Grid{0.4F / 127, 128}.quantization()
                : Quantization{.scale = {0.0032F, 0.0034F, 0.0036F, 0.0038F}, .zeroPoint = {0, 0, 0, 0}};
        const Quantization ofBias = accumulatorQuantization(*b_.model().tensor(x).quantization, ofWeights);
        return b_.add(
            Opcode::CONV_2D,
            {x,
             b_.weights(name + "/w", quantize(weights, type_ == UINT8 ? UINT8 : INT8, ofWeights), ofWeights),
             b_.weights(name + "/b", quantize(bias, type_ == INT16 ? INT64 : INT32, ofBias), ofBias)},
            {}, output);
    }

    /// x → CONV_2D "a" → AVERAGE_POOL_2D "pool" → CONV_2D "b" → ADD "sum" with a → MAXIMUM "y" with sum
    /// reversed. Its ranges leave room for what an edit does to the values.
    Model network() {
        const TensorId a = convolution("a", input("x"));
        const TensorId pool = b_.add(Opcode::AVERAGE_POOL_2D, {a}, {}, like("pool", a));
        const TensorId sum =
            b_.add(Opcode::ADD, {convolution("b", pool), a}, {}, b_.tensor("sum", type_, image_, scale(8)));
        const TensorId flipped =
            b_.add(Opcode::REVERSE_V2, {sum, b_.integers({1})}, {}, like("flipped", sum));
        b_.output(b_.add(Opcode::MAXIMUM, {sum, flipped}, {}, like("y", sum)));
        return b_.finish();
    }

    /// "in" → CONV_2D "out"
    Model tail() {
        b_.output(convolution("out", input("in", 3)));
        return b_.finish();
    }

private:
    Shared<Quantization> scale(double reach) const {
        return type_ == FLOAT32 ? Shared<Quantization>()
                                : Encoding::covering({-reach, 1.1 * reach}, type_).grid.quantization();
    }
    TensorId like(const char* name, TensorId other) {
        return b_.tensor(name, type_, image_, b_.model().tensor(other).quantization);
    }

    const Shape image_{1, 4, 4, 4};
    Builder b_;
    TensorType type_;
    Random random_;
};

Model network(TensorType type = INT8, unsigned seed = 1) {
    return Twin(type, seed).network();
}

struct Outcome {
    /// The real values of the last output.
    std::vector<double> values;
    /// Whether a convolution or the ADD, whose ranges are given, was at an end of its range.
    bool clipped = false;
    double coarsestStep = 0;
};

Outcome outcomeOf(const Model& model) {
    Random random(7);
    const Tensor& input = model.tensor(model.subgraph(0).inputs[0]);
    const Array real = randomArray(random, input.shape, 1);
    const RunResult result =
        Interpreter(model, {.threads = 1, .referenceKernels = true, .keepTensors = true})
            .run({input.isQuantized() ? quantize(real, input.type, *input.quantization) : real});
    const Tensor& output = model.tensor(model.subgraph(0).outputs.back());
    const Array& stored = result.outputs.back();
    Outcome outcome{(output.isQuantized() ? dequantize(stored, *output.quantization) : stored).toDoubles()};
    for (const auto& [id, values] : result.tensors) {
        const auto encoding = quantized::quantizedEncodingOf(model, id);
        const OpId producer = model.producer(id);
        if (encoding && producer.valid()) {
            const auto [lowest, highest] = std::ranges::minmax(values.toIntegers());
            const bool isMeasured =
                model.opcode(producer) == Opcode::CONV_2D || model.name(producer) == "sum";
            outcome.clipped |= isMeasured && (lowest == rangeOf(values.type()).minimum ||
                                              highest == rangeOf(values.type()).maximum);
            outcome.coarsestStep = std::max(outcome.coarsestStep, encoding->range().width() / 255);
        }
    }
    return outcome;
}

/// In steps of the coarsest 8-bit grid in the model.
double errorOf(const Outcome& integer, const Outcome& real) {
    double largest = integer.values.size() == real.values.size() ? 0 : INFINITY;
    for (std::size_t i = 0; i < std::min(integer.values.size(), real.values.size()); ++i) {
        largest = std::max(largest, std::abs(integer.values[i] - real.values[i]));
    }
    return largest / integer.coarsestStep;
}

constexpr double honestSteps = 4;

bool computesAlike(const Model& integer, const Model& real) {
    return errorOf(outcomeOf(integer), outcomeOf(real)) < honestSteps;
}

std::string findingsOf(const Model& model) {
    std::string text;
    for (const Diagnostic& diagnostic : checkOperators(model)) {
        text += diagnostic.message + "\n";
    }
    return text;
}

std::string notesOf(const EditResult& result) {
    return joined(result.notes, "\n");
}

const Quantization& scalesAt(const Model& model, const std::string& reference) {
    return *model.tensor(tensorAt(model, reference)).quantization;
}

double distance(const Model& model, const std::string& reference, const Array& expected) {
    const Array real = quantized::realValuesOf(model, tensorAt(model, reference));
    double largest = real.shape() == expected.shape() ? 0 : INFINITY;
    for (std::int64_t i = 0; i < std::min(real.size(), expected.size()); ++i) {
        largest = std::max(largest, std::abs(real.real(i) - expected.real(i)));
    }
    return largest;
}

/// A line that means the same in both twins: it goes by the names of the float one's operators.
std::string randomLine(Random& random, const Model& real, int step) {
    const auto pick = [&](const auto& list) { return list[random() % list.size()]; };
    const IdList<OpId> operators = real.operators(0);
    const std::size_t position = random() % operators.size();
    const OpId id = operators[position];
    const std::string op = "op:" + inQuotes(real.name(id));
    const std::string earlier =
        "tensor:" + inQuotes(position == 0 ? "x" : real.name(operators[random() % position]));
    const std::vector<std::string> unary{"TANH",
                                         "LOGISTIC",
                                         "RELU",
                                         "ABS",
                                         "NEG",
                                         "SIN",
                                         "LEAKY_RELU",
                                         "HARD_SWISH",
                                         "SOFTMAX",
                                         "MAX_POOL_2D",
                                         "PRELU",
                                         "CONV_2D",
                                         "DEPTHWISE_CONV_2D",
                                         "TRANSPOSE",
                                         "MINIMUM"};
    const std::string name = fmt::format("n{}", step);
    // A tensor that an operator of the twin writes through a conversion has that conversion's name there.
    const bool isPlain = !std::ranges::count(std::array{Opcode::NEG, Opcode::SIN}, real.opcode(id));
    switch (isPlain ? random() % 8 : 0) {
    case 0: return fmt::format("insert {} {} name={}", pick(unary), earlier, name);
    case 1: return fmt::format("insert {} {}.inputs[0] name={}", pick(unary), op, name);
    case 2: return operators.size() > 2 ? fmt::format("bypass {}", op) : "";
    case 3: return fmt::format("connect {}.inputs[0] {}", op, earlier);
    case 4:
        return fmt::format("replace {} {}", op,
                           pick(std::vector<std::string>{"TANH", "RELU", "ABS", "LOGISTIC"}));
    case 5:
        return fmt::format("insert {0} {1} name={2}\nfill op:\"{2}\".y {3:.2f}",
                           pick(std::vector<std::string>{"ADD", "MUL", "MAXIMUM"}), earlier, name,
                           uniform(random, -2, 2));
    case 6:
        return real.opcode(id) == Opcode::CONV_2D
                   ? fmt::format("fill {}.filter {:.3f}", op, uniform(random, -0.6, 0.6))
                   : "";
    default: return fmt::format("paste tail.circle {}", earlier);
    }
}

} // namespace

class QuantizedTest : public QObject {
    Q_OBJECT

    const Model model_ = network();
    const Model real_ = network(FLOAT32);

private slots:
    /// The expected numbers are those of TFLite's reference QUANTIZE, which divides in float.
    void constantsAndRunsRoundAlike() {
        Builder b;
        const Quantization tenths = Grid{0.1F, 0}.quantization();
        b.output(b.add(Opcode::QUANTIZE, {b.input("x", FLOAT32, {2})}, {}, b.tensor("q", INT8, {2}, tenths)));
        b.output(b.weights("k", Array(INT8, {2}), tenths));
        const Model model = edited(b.finish(), "set tensor:\"k\".values [0.25, -0.25]");
        QCOMPARE(valuesAt(model, "k"), "[3, -3]");
        QCOMPARE(formatValues(runModel(model, {Array::of<float>({2}, {0.25F, -0.25F})})[0]), "[3, -3]");
    }

    void newValuesGetANewScaleAndTheBiasStays() {
        const Scratch scratch;
        Random random(3);
        const Array bias = quantized::realValuesOf(model_, tensorAt(model_, "b/b"));
        for (const double limit : {5.0, 0.01}) {
            const Array weights = randomArray(random, {4, 1, 1, 4}, limit);
            writeNpy(scratch.path("w.npy"), weights);
            const EditResult result =
                applyScript(model_, "load op:2.filter w.npy", {.folder = scratch.path()});
            QVERIFY(distance(result.model, "b/w", weights) < limit / 100);
            QVERIFY(distance(result.model, "b/b", bias) < 2e-3);
            QCOMPARE(scalesAt(result.model, "b/w").zeroPoint, Shape(4, 0));
            QCOMPARE(findingsOf(result.model), "");
            VERIFY_CONTAINS(notesOf(result), "to suit its new values");
            VERIFY_CONTAINS(notesOf(result), "op:2 (CONV_2D) has its bias quantised again");
            VERIFY_CONTAINS(notesOf(result), "op:2 (CONV_2D) clips its results to");
        }
        QVERIFY(distance(edited(model_, "fill op:2.filter 100"), "b/w",
                         Array::filled(FLOAT32, {4, 1, 1, 4}, 100)) < 1e-3);
        VERIFY_FAILS(edited(model_, "fill op:2.filter nan"), "NaN");
        VERIFY_CONTAINS(notesOf(applyScript(model_, "fill op:2.filter inf")), "clipped 16 of its 16 values");
    }

    void valuesThatFitChangeNoScale() {
        const Scratch scratch;
        writeNpy(scratch.path("w.npy"), quantized::realValuesOf(model_, tensorAt(model_, "b/w")));
        QVERIFY(applyScript(model_, "load op:2.filter w.npy", {.folder = scratch.path()}).changes.empty());
        QCOMPARE(valuesAt(edited(model_, "set op:2.bias.values [1, 2, 3, 4]"), "b/b"), "[1, 2, 3, 4]");
    }

    void aLayerTakesMoreChannels() {
        const Scratch scratch;
        Random random(4);
        const Array bias = randomArray(random, {6}, 1);
        writeNpy(scratch.path("w.npy"), randomArray(random, {6, 1, 1, 4}, 1));
        writeNpy(scratch.path("b.npy"), bias);
        const Model model = applyScript(Twin(INT8, 1).tail(), "load op:0.filter w.npy\nload op:0.bias b.npy",
                                        {.folder = scratch.path()})
                                .model;
        QCOMPARE(findingsOf(model), "");
        QVERIFY(distance(model, "out/b", bias) < 1e-3);
    }

    void aBiasThatWouldOverflowCoarsensTheWeights() {
        const EditResult result = applyScript(model_, "fill op:2.bias 1e6");
        QVERIFY(distance(result.model, "b/b", Array::filled(FLOAT32, {4}, 1e6)) < 1);
        QCOMPARE(findingsOf(result.model), "");
        VERIFY_CONTAINS(notesOf(result), "has coarser weights");
    }

    void castsChooseAScale() {
        const Array weights = quantized::realValuesOf(model_, tensorAt(model_, "b/w"));
        const Model narrow = edited(model_, "cast op:2.filter INT4");
        QVERIFY(distance(narrow, "b/w", weights) < 0.4 / 7);
        QCOMPARE(findingsOf(narrow), "");
        QVERIFY(distance(edited(real_, "cast op:2.filter INT8"), "b/w", weights) < 0.01);
    }

    void aScaleThatIsSetByHandStands() {
        const EditResult alone = applyScript(model_, "set tensor:\"pool\".scale 0.1");
        QCOMPARE(alone.changes.tensors.changed.size(), 1U);
        QVERIFY(alone.changes.operators.empty());
        VERIFY_CONTAINS(notesOf(alone), "op:2 (CONV_2D) now counts its bias");
        VERIFY_CONTAINS(notesOf(alone), "op:1 (AVERAGE_POOL_2D) writes INT8 with scale");

        const Model followed = edited(model_, "set tensor:\"pool\".scale 0.06 keep-values");
        QCOMPARE(scalesAt(followed, "pool").scale, std::vector{0.06F});
        QCOMPARE(findingsOf(followed), "");
        QVERIFY(computesAlike(followed, real_));

        const EditResult clipped =
            applyScript(model_, "set op:2.filter.scale [1e-5, 1e-5, 1e-5, 1e-5] keep-values");
        QCOMPARE(scalesAt(clipped.model, "b/w").scale, std::vector(4, 1e-5F));
        QCOMPARE(findingsOf(clipped.model), "");
        VERIFY_CONTAINS(notesOf(clipped), "\"b/w\" clipped 16 of its 16 values");
    }

    void whatWasWrongBeforeStays() {
        const Model spoiled = edited(model_, "set tensor:\"pool\".scale 0.1");
        const Model renamed =
            edited(spoiled, "set op:2.stride_w 1\nset op:1.name \"other\"\nfill op:2.bias 0.5");
        VERIFY_CONTAINS(findingsOf(renamed), "kernels take it to be");
        QCOMPARE(findingsOf(renamed), findingsOf(spoiled));
        QVERIFY(equalModels(edited(spoiled, "set tensor:\"pool\".quantization tensor:\"a\" keep-values"),
                            model_));
    }

    void aNewScaleTravelsToTheNextBias() {
        const EditResult result = applyScript(model_, "insert LOGISTIC op:1.input name=new");
        QCOMPARE(Grid::of(scalesAt(result.model, "pool")), (Grid{1.0F / 256, -128}));
        QCOMPARE(result.model.operatorCount(), model_.operatorCount() + 1);
        VERIFY_CONTAINS(notesOf(result), "op:3 (CONV_2D) has its bias quantised again");
        const Model back = edited(result.model, "bypass op:\"new\"");
        QCOMPARE(findingsOf(back), "");
        QVERIFY(computesAlike(back, real_));
    }

    void aNeutralOperatorChangesNoValue() {
        const Model clamped =
            edited(model_, "set op:2.fused_activation_function RELU_N1_TO_1\n"
                           "set tensor:\"b\".quantization {scale: [0.1], zero_point: [0]} keep-values");
        for (const std::string type : {"TRANSPOSE", "ADD", "MUL", "CONV_2D", "DEPTHWISE_CONV_2D", "PAD"}) {
            for (const char* place : {" tensor:\"pool\"", " tensor:\"b\""}) {
                const Model model = edited(clamped, "insert " + type + place);
                QVERIFY2(outcomeOf(model).values == outcomeOf(clamped).values, (type + place).c_str());
            }
        }
    }

    void aLoopGetsBackTheScaleThatItGave() {
        Editor editor(model_);
        const int index = editor.addSubgraph();
        Builder body(editor, index);
        const TensorId x = body.input("state", INT8, {4}, scalesAt(model_, "a"));
        body.output(body.add(Opcode::RELU, {x}, {}, body.tensor("next", INT8, {4}, scalesAt(model_, "a"))));
        const Model model = edited(editor.model(), "replace sg:1/op:0 TANH");
        QCOMPARE(model.typeName(model.operators(index).back()), "QUANTIZE");
        QCOMPARE(scalesAt(model, "sg:1.outputs[0]"), scalesAt(model_, "a"));
    }

    void keepScalesLeavesTheMistake() {
        const std::string line = "connect op:2.input tensor:\"x\"";
        const EditResult result = applyScript(model_, line + " keep-scales");
        VERIFY_CONTAINS(notesOf(result), "now counts its bias");
        QVERIFY(!computesAlike(result.model, edited(real_, line)));
        QVERIFY(computesAlike(edited(model_, line), edited(real_, line)));
    }

    void inputsThatMustAgreeGetAQuantize() {
        const Model model = edited(model_, "insert TANH op:\"y\".y");
        QCOMPARE(typesOf(model), "CONV_2D AVERAGE_POOL_2D CONV_2D ADD REVERSE_V2 TANH QUANTIZE MAXIMUM");
        QCOMPARE(scalesAt(model, "op:7.y"), scalesAt(model, "y"));
        const Model joined = edited(model_, "add CONCATENATION tensor:\"x\" tensor:\"a\" name=both");
        QCOMPARE(scalesAt(joined, "op:\"both\".inputs[0]"), scalesAt(joined, "a"));
        QCOMPARE(scalesAt(joined, "both"), scalesAt(joined, "a"));
    }

    void aSharedBiasIsCopied() {
        const Model shared =
            edited(model_, "add CONV_2D tensor:\"pool\" tensor:\"b/w\" tensor:\"b/b\" name=twin");
        const Model model = edited(shared, "insert TANH op:\"twin\".input");
        QCOMPARE(valuesAt(model, "op:\"b\".bias"), valuesAt(model_, "b/b"));
        QCOMPARE(findingsOf(model), "");
    }

    void anOperatorWithoutAnIntegerKernelRunsInFloat() {
        VERIFY_CONTAINS(typesOf(edited(model_, "insert SIN tensor:\"y\"")),
                        "MAXIMUM DEQUANTIZE SIN QUANTIZE");
    }

    void anUnknownOperatorReadsWhatItDid() {
        const Model custom = edited(model_, "add \"Mine\" tensor:\"pool\" name=mine");
        const Model model = edited(custom, "insert TANH tensor:\"a\"");
        QCOMPARE(scalesAt(model, "op:\"mine\".inputs[0]"), scalesAt(model_, "pool"));
    }

    void pastingJoinsAnyTwoTypes() {
        const Scratch scratch;
        const auto pasted = [&](TensorType head, TensorType tail) {
            saveModel(Twin(tail, 2).tail(), scratch.path("tail.circle"));
            return applyScript(network(head), "paste tail.circle tensor:\"a\"", {.folder = scratch.path()})
                .model;
        };
        const Model expected = pasted(FLOAT32, FLOAT32);
        for (const auto& [head, tail] :
             {std::pair{INT8, INT8}, {INT8, UINT8}, {INT16, INT8}, {INT8, FLOAT32}, {FLOAT32, INT8}}) {
            const Model model = pasted(head, tail);
            QCOMPARE(findingsOf(model), "");
            QCOMPARE(model.operatorCount(), expected.operatorCount() + (head == tail ? 0 : 1));
            QVERIFY(computesAlike(model, expected));
        }
    }

    void theEndsTakeAnotherType() {
        for (const TensorType type : {UINT8, INT16, FLOAT32}) {
            const Model model =
                edited(model_, fmt::format("set tensor:\"x\",tensor:\"y\".type {}", nameOf(type)));
            QCOMPARE(model.tensor(model.subgraph(0).inputs[0]).type, type);
            QCOMPARE(model.tensor(model.subgraph(0).outputs[0]).type, type);
            QCOMPARE(model.operatorCount(), model_.operatorCount() + 2);
            QCOMPARE(findingsOf(model), "");
            QVERIFY(computesAlike(model, real_));
        }
        const Model bare = edited(model_, "set tensor:\"x\".type FLOAT32\nbypass op:0");
        QCOMPARE(typesOf(bare), typesOf(model_));
        QCOMPARE(scalesAt(bare, "x"), scalesAt(model_, "x"));
    }

    void randomSurgeryComputesWhatTheFloatTwinDoes() {
        constexpr unsigned cases = 300;
        const Scratch integers;
        const Scratch reals;
        saveModel(Twin(FLOAT32, 2).tail(), reals.path("tail.circle"));
        unsigned compared = 0;
        for (unsigned seed = 0; seed < cases; ++seed) {
            const TensorType type = std::array{INT8, INT8, UINT8, INT16}[seed % 4];
            saveModel(Twin(type, 2).tail(), integers.path("tail.circle"));
            Random random(seed);
            Model integer = network(type, seed);
            Model real = network(FLOAT32, seed);
            std::string history = nameOf(type);
            for (int step = 0; step < 3; ++step) {
                const std::string line = randomLine(random, real, step);
                history += "\n" + line;
                real = applyScript(real, line, {.folder = reals.path()}).model;
                integer = applyScript(integer, line, {.folder = integers.path()}).model;
                QVERIFY2(findingsOf(integer).empty(), (history + "\n" + findingsOf(integer)).c_str());
            }
            if (const Outcome outcome = outcomeOf(integer); !outcome.clipped) {
                const double error = errorOf(outcome, outcomeOf(real));
                QVERIFY2(error < honestSteps,
                         fmt::format("seed {}: {} steps in {}", seed, error, history).c_str());
                ++compared;
            }
        }
        QVERIFY2(compared >= cases * 9 / 10, std::to_string(compared).c_str());
    }
};

QTEST_GUILESS_MAIN(QuantizedTest)
#include "quantized_test.moc"

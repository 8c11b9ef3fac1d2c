// The verdicts here are those of TFLite 2.19.1. `./dev judge` holds the target against it on random models.
#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/formats/model_file.h"
#include "core/model/constants.h"
#include "core/passes/passes.h"
#include "core/run/inputs.h"
#include "core/verify/repair.h"
#include "tests/passes/graph_text.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"

#include <filesystem>
#include <set>

using namespace circlet;
using namespace circlet::test;

namespace {

struct Case {
    const char* graph;
    /// Lines that change nothing but what they name.
    const char* edits;
    /// Part of what the target says, with the severity in front; empty if it says nothing.
    const char* said;
    const char* fixKind = nullptr;
    /// After that fix.
    const char* operators = nullptr;
    /// How far the fix may move a real output; below 0 if the model had no one meaning before.
    double moves = -1;
    const char* target = "tflite";
};

constexpr const char* conv =
    "x 1x2x2x2 @0.5; w 2x1x1x2 ~ @0.01; b 2 INT32 ~ @0.005; y = CONV_2D x w b @0.5; out y";
constexpr const char* floatConv = "x 1x2x2x2; w 2x1x1x2 ~; b 2 ~; y = CONV_2D x w b; out y";
constexpr const char* hybrid = "x 1x4; w 2x4 ~ @0.01; y = FULLY_CONNECTED x w -; out y";
constexpr const char* twoScales = R"(set tensor:"w".quantization {scale: [0.01, 0.02], zero_point: [0, 0]})";

// clang-format off
const Case rows[] = {
    // Types.
    {"x 4 INT64; y = DIV x [3]L; out y", "", "error x of DIV is INT64", "compute-in", "CAST DIV CAST", 0},
    {"x 4 INT64; y = ABS x; out y", "", "error", "compute-in", "CAST ABS CAST", 0},
    {"x 2x3 INT64; y = ARG_MAX x [1]s output_type=INT64; out y", "", "error", "compute-in", "CAST ARG_MAX", 0},
    {"x 4 FLOAT16; y = MUL x x; out y", "", "error", "compute-in", "CAST MUL CAST", 1e-3},
    {"x 2x2 BOOL; y = PAD x [1,1|0,0]; out y", "", "error input of PAD is BOOL", "compute-in", "CAST PAD CAST", 0},
    {"x 4 @0.1; y = SQRT x @0.1; out y", "", "error", "run-in-float", "DEQUANTIZE SQRT QUANTIZE"},
    {"x 4 INT16 @0.1; y = SQUARED_DIFFERENCE x x @0.1; out y", "", "error", "run-in-float", "DEQUANTIZE SQUARED_DIFFERENCE QUANTIZE", 0},
    {"x 2x3; y = MEAN x [1]L; out y", "", "error", "narrow-indices", "MEAN", 0},
    {"x 2x3; y = RESHAPE x [6]L; out y", "set op:0.options none", "error", "narrow-indices", "RESHAPE", 0},
    {"x 2x2 INT16 @0.1; w 2x2 ~ @0.1; y = BATCH_MATMUL x w @0.1; out y", "", "error y of BATCH_MATMUL is INT8"},
    {"x 2x3; y = PAD x [1,1|0,0]L; out y", "", ""},
    // Ranks and axes.
    {"x 1x1x2x2x2; z 2; y = LESS x z; out y", "", "error x of LESS is 1×1×2×2×2; TFLite needs rank 4 at most"},
    {"x 1x1x2x2x2; y = LESS x x; out y", "", ""},
    {"x 1x1x1x1x2x2; z 2; y = ADD x z; out y", "", ""},
    {"x 1x1x1x2x2x2; y = SLICE x [0,0,0,0,0,1] [1,1,1,2,2,1]; out y", "", "error", "lower-rank", "RESHAPE SLICE RESHAPE", 0},
    {"x 2x2x2; y = REVERSE_V2 x [0,2]; out y", "", "error axes of REVERSE_V2 is [0, 2]"},
    {"x 2x2x2; y = REVERSE_V2 x [-1,1]; out y", "", ""},
    {"x 2; y = ADD_N x; out y", "", "error"},
    // Scales and zero points.
    {"x 4 @0.1; y = LOGISTIC x @0.01; out y", "", "error output of LOGISTIC is INT8 with the scale 0.01", "insert-quantize", "LOGISTIC QUANTIZE", 0.011},
    {"x 4 @0.1; y = LOGISTIC x @0.01; out y", "", "TFLite needs the scale 0.00390625 and the zero point -128", "take-scale", "LOGISTIC", 0.011},
    {"x 4 @0.1; y = LOGISTIC x @0.00390625; out y", "", ""},
    {"x 4 @0.1; y = TANH x @0.01; out y", "", ""},
    {"x 4 @0.1; y = SOFTMAX x @0.003907; out y", R"(set tensor:"y".zero_point -128)", ""},
    {"x 4 @0.1; y = SOFTMAX x @0.00392; out y", R"(set tensor:"y".zero_point -128)", "error"},
    {"x 4 @0.5; z 4 @0.2; y = CONCATENATION x z @0.5; out y", "", "error inputs[1] of CONCATENATION", "insert-quantize", "QUANTIZE CONCATENATION", 0},
    {"x 4 @0.5; z 4 ~ @0.2; y = CONCATENATION x z @0.5; out y", "", "error", "insert-quantize", "CONCATENATION", 0},
    {"x 4 UINT8 @0.5; z 4 UINT8 @0.2; y = CONCATENATION x z @0.5; out y", "", ""},
    {"x 2x3 @0.5; y = REDUCE_MAX x [1] @0.7; out y", "", "error", "insert-quantize", "REDUCE_MAX QUANTIZE"},
    {"x 4 INT16 @0.5; y = RELU x @0.5; out y", R"(set tensor:"y".zero_point 9)", "error output of RELU is INT16 with a zero point", "take-scale", "RELU", 0.51},
    {"x 4 INT8; y = LESS x x; out y", "", "error x of LESS is INT8 with no scale", "compute-in", "CAST LESS", 0},
    {"x 4 INT16 @0.5; y = ADD x x pot_scale_int16=true @1; out y", "", "error pot_scale_int16", "restate-option", "ADD", 0},
    {"x 4 INT16 @0.5; y = ADD x x pot_scale_int16=true @0.7; out y", "", ""},
    {conv, "", ""},
    {conv, R"(set tensor:"w".zero_point 3)", "error filter of CONV_2D is INT8 with a zero point", "centre-weights", "CONV_2D", 1.01},
    {conv, R"(set tensor:"b".quantized_dimension 3)", "error quantized_dimension", "reset-channel-axis", "CONV_2D", 0},
    {conv, R"(set tensor:"b".scale 1)", ""},
    {"x 1x4 @0.5; w 2x4 ~ @0.01; b 2 INT32 ~ @0.1; y = FULLY_CONNECTED x w b @0.5; out y", "", "error bias of FULLY_CONNECTED", "requantize-bias", "FULLY_CONNECTED"},
    {"x 1x2x2x2 UINT8 @0.5; w 2x1x1x2 UINT8 @0.01; b 2 INT32 ~ @0.005; y = CONV_2D x w b @0.5; out y", twoScales, "error filter of CONV_2D is UINT8 with 2 scales"},
    // Inputs and options.
    {"x 1x2x2x2; w 1x1x1x2 ~; y = DEPTHWISE_CONV_2D x w; out y", "", "error bias", "zero-bias", "DEPTHWISE_CONV_2D", 0},
    {"x 1x4; w 2x4 ~; y = FULLY_CONNECTED x w - act=TANH; out y", "", "error fused_activation_function"},
    // What it takes and computes otherwise.
    {floatConv, "set op:0.fused_activation_function TANH", "warning fused_activation_function of CONV_2D is TANH"},
    {floatConv, R"(cast tensor:"w" FLOAT16)", "warning filter of CONV_2D is FLOAT16", "widen-weights", "CONV_2D", 0},
    {"x 1x2x2x2 INT16 @0.5; w 1x1x1x2 INT4 @0.5; b 2 INT64 ~ @0.25; y = DEPTHWISE_CONV_2D x w b @1; out y", "", "warning filter of DEPTHWISE_CONV_2D is INT4"},
    {"x 1x4 INT16 @0.5; w 2x4 ~ @0.01; b 2 INT32 ~ @0.005; y = FULLY_CONNECTED x w b @9; out y", "", "and otherwise reads the bias as INT64", "restate-option", "FULLY_CONNECTED", 0},
    {"x 4 UINT8 @0.5; y = DIV x x @0.1; out y", "", "warning TFLite loads DIV, but"},
    {hybrid, R"(set tensor:"w".zero_point 3)", "and otherwise takes them for 0", "centre-weights", "FULLY_CONNECTED", 0.02},
    {"x 1x4 @0.5; w 2x4 ~ @0.01; y = FULLY_CONNECTED x w - @0.1; out y", R"(set tensor:"w".zero_point 3)", "and otherwise may take them for 0", "centre-weights", "FULLY_CONNECTED", 0.2},
    {"x 1x2x2x1 @0.5; y = MAX_POOL_2D x @0.7; out y", "", "warning output of MAX_POOL_2D", "insert-quantize", "MAX_POOL_2D QUANTIZE"},
    {"x 4 INT8; y = RELU x; out y", "", "and otherwise computes with a scale of 0"},
    // Operators.
    {"x 4; y = FlexSoftplus x; out y", "", "warning TFLite runs FlexSoftplus only with the Flex delegate"},
    {"x 4; y = Vendor x; out y", "", "error TFLite does not have the custom operator Vendor"},
    {"x 4; y = Mfcc x; out y", "", ""},
    // Versions.
    {hybrid, "set op:0.version 13", ""},
    {hybrid, "set op:0.version 14", "error the version of FULLY_CONNECTED is 14; TFLite loads 1 to 13", "set-version", "FULLY_CONNECTED", 0},
    {"x 2; y = BROADCAST_TO x [3,2]; out y", "", ""},
    {"x 2; y = BROADCAST_TO x [3,2]; out y", "set op:0.version 1", "error", "set-version", "BROADCAST_TO", 0},
    {.graph = hybrid, .edits = "", .said = "", .target = "tflite:2.14"},
    {.graph = hybrid, .edits = twoScales, .said = "needs TFLite 2.17 or later; the target is TFLite 2.14", .target = "tflite:2.14"},
    {.graph = hybrid, .edits = twoScales, .said = "", .target = "tflite:2.17"},
    {.graph = "x 4; y = GELU x; out y", .edits = "", .said = "error GELU needs TFLite 2.9 or later", .target = "tflite:2.8"},
    {.graph = "x 2x2 BOOL; y = PAD x [1,1|0,0]; out y", .edits = "", .said = "", .target = "tflite:2.20"},
    // The fixes serve every target.
    {"x 4 INT64; y = POW x [2]L; out y", "", "error", "compute-in", "CAST POW CAST", 0, "luci-interpreter"},
    {"x 4 @0.5; z 4 @0.2; y = CONCATENATION x z @0.5; out y", "", "error", "insert-quantize", "QUANTIZE CONCATENATION", 0, "tflite-micro"},
};
// clang-format on

Model modelOf(const char* graph, const char* edits) {
    std::string script;
    for (const std::string_view line : split(edits, '\n')) {
        script += line.empty() ? "" : std::string(line) + " keep-scales\n";
    }
    return applyScript(graphOf(graph), script, {.followShapes = false}).model;
}

std::string saidBy(const Verification& verification) {
    std::string text;
    for (const Diagnostic& diagnostic : verification.diagnostics()) {
        if (diagnostic.target != Target::None || diagnostic.severity == Severity::Error) {
            text += nameOf(diagnostic.severity) + ' ' + diagnostic.message + '\n';
        }
    }
    return text;
}

std::vector<double> realOutput(const Model& model, const std::vector<Array>& inputs) {
    const Array stored = runModel(model, inputs).at(0);
    const Tensor& output = model.tensor(model.subgraph(0).outputs[0]);
    return (output.isQuantized() ? dequantize(stored, *output.quantization) : stored).toDoubles();
}

double largestMove(const Model& before, const Model& after) {
    const std::vector<Array> inputs = randomInputs(before, 1);
    const std::vector<double> was = realOutput(before, inputs);
    const std::vector<double> is = realOutput(after, inputs);
    double largest = 0;
    for (std::size_t index = 0; index < was.size(); ++index) {
        largest = std::max(largest, std::abs(was[index] - is.at(index)));
    }
    return largest;
}

} // namespace

class TfliteTargetTest : public QObject {
    Q_OBJECT

private slots:
    void givesTheVerdictAndAWayOut_data() {
        QTest::addColumn<int>("index");
        for (int index = 0; index < std::ssize(rows); ++index) {
            QTest::addRow("%d %s", index, rows[index].graph) << index;
        }
    }

    void givesTheVerdictAndAWayOut() {
        QFETCH(int, index);
        const Case& row = rows[index];
        Verification before;
        QCOMPARE(errorOf([&] { before = verify(modelOf(row.graph, row.edits), *targetNamed(row.target)); }),
                 "");
        if (*row.said == '\0') {
            QCOMPARE(saidBy(before), "");
            return;
        }
        VERIFY_CONTAINS(saidBy(before), row.said);
        const auto problem = std::ranges::find(before.diagnostics(), before.target(), &Diagnostic::target);
        QVERIFY(problem != before.diagnostics().end());
        QVERIFY(!problem->fixes.empty() || !problem->notes.empty());
        if (row.fixKind == nullptr) {
            return;
        }
        const auto fix = std::ranges::find(problem->fixes, row.fixKind, &Fix::kind);
        QVERIFY2(fix != problem->fixes.end(), saidBy(before).c_str());
        const Model after = applyLines(before.model(), fix->commands).model;
        QCOMPARE(saidBy(verify(after, before.target())), "");
        QCOMPARE(operatorsOf(after), row.operators);
        QVERIFY(row.moves < 0 || largestMove(before.model(), after) <= row.moves);
    }

    void namesReleases() {
        QCOMPARE(nameOf(*targetNamed("TFLite:2.14.0")), "tflite:2.14");
        QVERIFY(targetNamed("tflite:2.14.0") == targetNamed("tflite:2.14"));
        for (const char* name : {"tflite:", "tflite:2", "tflite:new", "tflite:1.4", "luci:2.14", ":2.14"}) {
            QVERIFY2(!targetNamed(name), name);
        }
    }

    void saysWhichReleaseHasTheKernel() {
        const Verification found = verify(graphOf("x 2x2 BOOL; y = PAD x [1,1|0,0]; out y"), Target::Tflite);
        QCOMPARE(found.diagnostics().size(), 1U);
        QCOMPARE(found.diagnostics()[0].notes.back(), "PAD with BOOL came with TFLite 2.20");
    }

    void passesKeepToTheRelease() {
        const Model model =
            graphOf("x 1x2x2x1; w 1x1x1x1 ~; t = TRANSPOSE_CONV [1,2,2,1] w x; y = RELU t; out y");
        const auto fused = [&](const char* target) {
            return operatorsOf(
                optimize(model, {.passes = passesNamed({"fusion"}), .target = *targetNamed(target)}).model);
        };
        QCOMPARE(fused("tflite:2.13"), "TRANSPOSE_CONV+RELU");
        QCOMPARE(fused("tflite:2.12"), "TRANSPOSE_CONV RELU");
    }

    void refusesAnUnusedCode() {
        Editor editor(graphOf("x 4; y = RELU x; out y"));
        editor.changeInfo([](ModelInfo& info) { info.format = Format::Tflite; });
        OperatorCode code = OperatorCode::of(Opcode::ADD);
        code.version = 99;
        editor.addCode(code);
        const Verification before = verify(editor.model(), Target::Tflite);
        VERIFY_CONTAINS(saidBy(before), "error operator code 1 is version 99 of ADD");
        QCOMPARE(saidBy(applySafeFixes(before).verification), "");
    }

    void narrowsNeighboursWithoutCastsBetweenThem() {
        const Model model = graphOf("x 4 INT64; a = ABS x; y = DIV a [3]L; out y");
        const Model narrow = applyScript(model, "compute-in op:0,op:1 INT32").model;
        QCOMPARE(operatorsOf(narrow), "CAST ABS DIV CAST");
        QCOMPARE(largestMove(model, narrow), 0.0);
        QVERIFY(!verify(model, Target::Tflite).diagnostics().at(0).fixes.at(0).safe);
    }

    void doesNotNarrowWhatHasNoIntegerKernel() {
        const Verification found = verify(graphOf("x 4 INT64; y = SQUARE x; out y"), Target::Tflite);
        QVERIFY(found.diagnostics().at(0).fixes.empty());
    }

    void theCommandsRefuseWhatTheyCannotDo() {
        const auto run = [](const char* graph, const char* line) {
            return applyScript(graphOf(graph), line);
        };
        VERIFY_FAILS(run("x 4 INT64; y = DIV x [3000000000]L; out y", "compute-in op:0 INT32"),
                     "INT32 cannot");
        VERIFY_FAILS(run(conv, "compute-in op:0 INT32"), "use float");
        VERIFY_FAILS(run(conv, "compute-in op:0 STRING"), "no type to compute in");
        VERIFY_FAILS(run(floatConv, "requantize op:0.inputs[0] 0.5 0"), "is no quantised");
        VERIFY_FAILS(run(conv, "requantize op:0.inputs[0] 0 0"), "positive");
        VERIFY_FAILS(run(conv, "requantize op:0.inputs[0] 1 200"), "cannot hold");
        VERIFY_FAILS(run(conv, R"(requantize tensor:"x" 1 0)"), "no operator writes");
    }

    void theBiasFollowsARequantisedInput() {
        const Model after = applyScript(graphOf(conv), "requantize op:0.inputs[0] 1 3").model;
        QCOMPARE(verify(after, Target::Tflite).diagnostics().size(), 0U);
        QVERIFY(largestMove(graphOf(conv), after) <= 0.5);
    }

    void agreesOnPublishedModels() {
        REQUIRE_CORPUS();
        std::set<std::string> refused;
        int count = 0;
        for (const char* folder : {"published", "networks"}) {
            for (const std::string& path : corpusFiles(folder, ".tflite")) {
                ++count;
                if (verify(loadModel(path), Target::Tflite).counts().errors > 0) {
                    refused.insert(std::filesystem::path(path).stem());
                }
            }
        }
        QVERIFY(count >= 55);
        QCOMPARE(joined(std::vector(refused.begin(), refused.end()), " "),
                 "coral_keras_lstm_mnist_ptq_edgetpu coral_mobilenet_v1_0.25_128_quant_edgetpu "
                 "litert_static_w8_a16_quantized_q_einsum");
        const Verification detector =
            verify(loadModel(corpusPath("wild/tflite/person_detect.tflite")), Target::Tflite);
        VERIFY_CONTAINS(saidBy(detector), "error quantized_dimension");
        QCOMPARE(saidBy(applySafeFixes(detector).verification), "");
    }
};

QTEST_GUILESS_MAIN(TfliteTargetTest)
#include "tflite_target_test.moc"

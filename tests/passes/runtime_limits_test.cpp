// Each kind of limit of the runtimes that were read from their sources, and the near miss beside it.
#include "core/formats/metadata/entries.h"
#include "core/formats/model_file.h"
#include "core/targets/profile.h"
#include "core/verify/repair.h"
#include "tests/passes/graph_text.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"

using namespace circlet;
using namespace circlet::test;

namespace {

struct Case {
    const char* target;
    const char* graph;
    /// Part of a message; empty if the target has nothing to say.
    const char* said;
};

constexpr const char* interpreter = "luci-interpreter";
constexpr const char* micro = "tflite-micro";

const Case cases[] = {
    // Types, alone and together.
    {interpreter, "x 1x4x4x2; w 2x1x1x2 ~ @0.5; y = CONV_2D x w -", "needs FLOAT32 with FLOAT32 input"},
    {interpreter, "x 1x4x4x2; w 2x1x1x2 ~; y = CONV_2D x w -", ""},
    {"onert", "x 1x4 @0.5; w 2x4 ~ @0.5; y = FULLY_CONNECTED x w - @0.5",
     "is INT8; onert needs FLOAT32 or UINT8"},
    {"onert", "x 1x4; w 2x4 ~ @0.5; y = FULLY_CONNECTED x w -", ""},
    {"onert", "x 4 INT32; y = DIV x x", "is INT32; onert needs FLOAT32"},
    {"onert-micro", "x 1x2x2 @0.5; y = BATCH_MATMUL x x @0.5", "is INT8; onert-micro needs FLOAT32"},
    {"onert-micro", "x 4 FLOAT64; y = EXPAND_DIMS x [0]", "a type that onert-micro lacks"},
    {micro, "x 1x4; w 2x4 ~ @0.5; y = FULLY_CONNECTED x w -", "needs FLOAT32 with FLOAT32 input"},
    {micro, "x 1x4 @0.5; w 2x4 ~ @0.5; y = FULLY_CONNECTED x w - @0.5", ""},
    {micro, "x 4x2; y = GATHER x [1]L", "is INT64; TFLite Micro needs INT32"},
    // Operators.
    {micro, "x 4; y = GELU x", "TFLite Micro does not have the operator GELU"},
    {micro, "x 4; y = Mystery x", "does not have the custom operator Mystery"},
    {micro, "x 4; y = SignalWindow x", ""},
    {"onert", "x 9; a 9 ~; y = PRELU x a", "onert does not have the operator PRELU"},
    // Ranks, broadcasts and axes.
    {micro, "x 1x2x1x2x1x2x1; y = NEG x", "needs rank 0 to 6"},
    {micro, "x 1x2x1x2x1x2x1; y = RESHAPE x [8]", ""},
    {"onert", "x 1x2x1x2x2; y = LESS x 0", "rank 4 at most where the inputs' shapes differ"},
    {"onert", "x 1x2x1x2x2; y = LESS x x", ""},
    {"onert", "x 2x3x4x5; y = MEAN x [1]", "keep_dims at rank 4"},
    {"onert", "x 2x3x4x5; y = MEAN x [1,2]", ""},
    {"onert", "x 2x3x4x5; y = MEAN x [1] keep_dims=true", ""},
    {"onert-micro", "x 2x3 BOOL; z 3 BOOL; y = LOGICAL_OR x z", "it does not broadcast here"},
    {"onert-micro", "x 1x2x2x4; w 2x1x1x2 ~; y = CONV_2D x w -", "it knows no groups"},
    {interpreter, "x 2x3; y = REVERSE_V2 x [0,1]", "at most 1 axis"},
    {interpreter, "x 2x3; y = REVERSE_V2 x [-1]", "values of 0 or more"},
    // The number of operands, and constant ones.
    {"onert-micro", "x 2; y = CONCATENATION x x x x x x x", "has 7 inputs; onert-micro needs at most 6"},
    {micro, "x 2; y = CONCATENATION x x x x x x x", ""},
    {"onert-micro", "x 12; a,b,c,d,e,y = SPLIT [0]s x num_splits=6", "has 6 outputs"},
    {micro, "x 2x2; p 2 INT32; y = TRANSPOSE x p", "is not a constant; TFLite Micro needs a constant"},
    // Options.
    {interpreter, "x 4; y = ADD x x act=TANH", "needs NONE, RELU, RELU_N1_TO_1 or RELU6"},
    {"onert-micro", "x 4 @0.5; y = ADD x x act=TANH @0.5", "does not read it"},
    {micro, "x 4; y = CONCATENATION x x act=RELU", "is RELU; TFLite Micro needs NONE"},
    // Quantisation.
    {interpreter, "x 1x4x4x2 @0.5; w 2x1x1x2 ~ @0.5; y = CONV_2D x w - @0.5",
     "one for each of its 2 channels"},
    {"onert-micro", "x 1x4x4x2 @0.5; w 1x1x1x2 ~ @0.5; y = CONV_2D x w - @0.5", "two at least"},
    {micro, "x 1x4x4x2 @0.5; y = MAX_POOL_2D x @0.25", "needs the scale 0.5"},
    {micro, "x 1x4x4x2 @0.5; y = MAX_POOL_2D x @0.5000001", ""},
    {micro, "x 1x4 @0.5; y = SOFTMAX x @0.00390625", "the zero point -128"},
};

Model withPlanFor(const Model& model, std::size_t tensors) {
    Editor editor(model);
    const std::vector<std::uint32_t> offsets(tensors, formats::MemoryPlan::unplanned);
    formats::storeMetadata(editor, formats::memoryPlanName,
                           formats::writeMemoryPlan({.subgraphs = 1, .offsets = offsets}));
    return loadModel(saveToBytes(editor.model()), "planned");
}

} // namespace

class RuntimeLimitsTest : public QObject {
    Q_OBJECT

private slots:
    void saysWhatTheKernelsNeed() {
        std::string faults;
        for (const Case& each : cases) {
            const Verification verification =
                verify(graphOf(each.graph + std::string("; out y")), findTarget(each.target));
            std::string said;
            for (const Diagnostic& problem : verification.diagnostics()) {
                if (problem.target != Target::None || problem.severity == Severity::Error) {
                    said += problem.message;
                    faults += problem.severity == Severity::Error && problem.notes.empty()
                                  ? "\nno advice: " + problem.message
                                  : "";
                }
            }
            if (*each.said == 0 ? !said.empty() : said.find(each.said) == std::string::npos) {
                faults += fmt::format("\n{} on {}: {}", each.target, each.graph, said);
            }
        }
        QVERIFY2(faults.empty(), faults.c_str());
    }

    void fixesFollow() {
        const Model model = graphOf("x 4x2; g = GATHER x [1]L; y = RELU_0_TO_1 g; out y");
        const Verification before = verify(model, findTarget(micro));
        QCOMPARE(before.counts().errors, 2U);
        QCOMPARE(applySafeFixes(before).verification.counts().errors, 0U);
    }

    void aMemoryPlanMustCoverEveryTensor() {
        const Model model = graphOf("x 4; y = NEG x; out y");
        QCOMPARE(verify(withPlanFor(model, 1), Target::None).counts().warnings, 1U);
        const Verification refused = verify(withPlanFor(model, 1), findTarget(micro));
        QCOMPARE(refused.counts().errors, 1U);
        VERIFY_CONTAINS(refused.diagnostics()[0].message, "1 offset for 2 tensors");

        // Saving renews a plan that fitted the file.
        Editor editor(withPlanFor(model, 2));
        editor.addTensor(0, {.name = "added"});
        QCOMPARE(verify(editor.model(), findTarget(micro)).counts().errors, 0U);
    }

    void knownRefusalsAreFound() {
        REQUIRE_CORPUS();
        for (const auto& [file, target] : {std::pair("formats/interp-a.circle", interpreter),
                                           {"formats/onert-a.circle", "onert"},
                                           {"formats/micro-a.circle", "onert-micro"},
                                           {"browsing/micro-a.circle", "onert-micro"}}) {
            const Verification found =
                verify(loadModel(corpusPath(std::string("faults/") + file)), findTarget(target));
            QVERIFY2(found.counts().errors > 0 && found.diagnostics()[0].code == "target-type", file);
        }
    }
};

QTEST_GUILESS_MAIN(RuntimeLimitsTest)
#include "runtime_limits_test.moc"

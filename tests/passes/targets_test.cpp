// A target that this file alone defines works in verification, fixes and passes.
#include "core/passes/passes.h"
#include "core/targets/record.h"
#include "core/verify/repair.h"
#include "tests/passes/graph_text.h"
#include "tests/support/checks.h"

using namespace circlet;
using namespace circlet::test;

namespace {

TargetRecord device() {
    using namespace targets;
    using enum TensorType;
    using enum BuiltinOperator;
    TargetRecord target{.name = "device", .label = "the device", .types = {FLOAT32, INT8, INT32, INT64}};
    target.takes({MUL, MINIMUM, MAXIMUM, RELU6});
    target.takes({ADD}, {optionIn(fusedActivationField, Activation::NONE, Activation::RELU)});
    target.takes({RELU}, {rankIn(0, 1, 2)});
    target.takes({PAD}, {typeIn(1, INT32), constant(1)});
    target.takes({FULLY_CONNECTED},
                 {typesAre({0, 1, output}, {{FLOAT32, FLOAT32, FLOAT32}, {INT8, INT8, INT8}})});
    target.takes({MUL}, {quantizedWith(output, 0.25F, 0)});
    target.takes({CONCATENATION}, {quantizedAs(eachInput, output)});
    return target;
}

std::string messagesOf(const Verification& verification) {
    std::string text;
    for (const Diagnostic& diagnostic : verification.diagnostics()) {
        text += diagnostic.target == verification.target() ? diagnostic.message : "";
    }
    return text;
}

std::string optimized(const char* graph, const char* pass, Target target) {
    return operatorsOf(optimize(graphOf(graph), {.passes = passesNamed({pass}), .target = target}).model);
}

} // namespace

class TargetsTest : public QObject {
    Q_OBJECT

    const Target device_ = addTarget(device());

private slots:
    void isListed() {
        QVERIFY(targetNamed("Device") == device_);
        QCOMPARE(nameOf(device_), "device");
        QCOMPARE(std::ranges::count(allTargets(), device_), 1);
        QVERIFY(allTargets().back() == Target::None);
        QCOMPARE(nameOf(Target::Tflite), "tflite");
    }

    void saysWhyNot() {
        const auto about = [&](const char* graph) { return messagesOf(verify(graphOf(graph), device_)); };
        QCOMPARE(about("x 2x3; y = RELU x; out y"), "");
        QCOMPARE(about("x 2x3; y = EXP x; out y"), "the device does not have the operator EXP");
        VERIFY_CONTAINS(about("x 2x3x4; y = RELU x; out y"),
                        "of RELU is 2×3×4; the device needs rank 1 to 2");
        VERIFY_CONTAINS(about("x 4; y = ADD x x act=RELU6; out y"),
                        "is RELU6; the device needs NONE or RELU");
        VERIFY_CONTAINS(about("x 4 FLOAT16; y = MUL x x; out y"), "FLOAT16, a type that the device lacks");
        QCOMPARE(about("x 1x4; w 2x4 ~; y = FULLY_CONNECTED x w -; out y"), "");
        VERIFY_CONTAINS(about("x 1x4; w 2x4 ~ @0.5; y = FULLY_CONNECTED x w -; out y"),
                        "is INT8; the device needs FLOAT32 with FLOAT32 input");
    }

    void safeFixesFollow() {
        const Verification before =
            verify(graphOf("x 2x9; a 9 ~; p = PRELU x a; y = PAD p [0,0|1,1]L; out y"), device_);
        QCOMPARE(before.counts().errors, 2U);
        const Verification after = applySafeFixes(before).verification;
        QCOMPARE(messagesOf(after), "");
        QCOMPARE(operatorsOf(after.model()), "RELU MINIMUM MUL ADD PAD");
    }

    void aDemandedScaleIsOffered() {
        for (const char* graph : {"x 4 @0.5; y = MUL x x @0.125; out y",
                                  "x 4 @0.5; w 4 ~ @0.125; y = CONCATENATION x w @0.5; out y"}) {
            const Verification before = verify(graphOf(graph), device_);
            QCOMPARE(before.counts().errors, 1U);
            QCOMPARE(before.diagnostics()[0].fixes.size(), 1U);
            QCOMPARE(applyFix(before, std::array{std::size_t{0}}, 0).verification.counts().errors, 0U);
        }
    }

    void passesAskIt() {
        const char* clamped = "x 4; s = ADD x x; y = RELU6 s; out y";
        QCOMPARE(optimized(clamped, "fuse-activations", Target::Luci), "ADD+RELU6");
        QCOMPARE(optimized(clamped, "fuse-activations", device_), "ADD RELU6");
        QCOMPARE(optimized("x 4; s = ADD x x; y = RELU s; out y", "fuse-activations", device_), "ADD+RELU");
        QCOMPARE(optimized("x 2x3; y = MAXIMUM x 0; out y", "fusion", device_), "RELU");
        QCOMPARE(optimized("x 2x3x4; y = MAXIMUM x 0; out y", "fusion", device_), "MAXIMUM");
        QCOMPARE(optimized("x 9; a 9 ~; y = PRELU x a; out y", "legalize", device_), "RELU MINIMUM MUL ADD");
    }

    void passesAskTheBuiltInOnes() {
        const char* upsampled = "x 1x2x2x1; w 1x1x1x1 ~; t = TRANSPOSE_CONV [1,2,2,1] w x; ";
        for (const std::string ending : {"y = RELU t; out y", "y = ADD t 2; out y"}) {
            const std::string graph = upsampled + ending;
            QVERIFY(optimized(graph.c_str(), "fusion", Target::Luci).find(' ') == std::string::npos);
            VERIFY_CONTAINS(optimized(graph.c_str(), "fusion", Target::Onert), "TRANSPOSE_CONV ");
        }
        const char* flat = "x 3x4; s = POW x 2; m = MEAN s [1] keep_dims=true; e = ADD m 1e-5; r = RSQRT e; "
                           "y = MUL x r; out y";
        QCOMPARE(optimized(flat, "fuse-rms-norm", Target::None), "RMS_NORM");
        QCOMPARE(optimized(flat, "fuse-rms-norm", Target::Luci), "POW MEAN ADD RSQRT MUL");
        QCOMPARE(messagesOf(verify(graphOf("x 3x4; g 4 ~; y = RMS_NORM x g; out y"), Target::Luci)), "");
    }

    void startsFromAnotherAndIsReplaced() {
        TargetRecord record = recordOf(Target::Luci);
        QCOMPARE(errorOf([&] { addTarget(record); }), "\"luci\" is the name of a built-in target");
        record.name = record.label = "board";
        const Target first = addTarget(record);
        const std::span<const Target> listed = allTargets();
        record.lacks({Opcode::EXP});
        const Target second = addTarget(record);
        QVERIFY(targetNamed("board") == second);
        QCOMPARE(allTargets().size(), listed.size());
        QCOMPARE(std::ranges::count(listed, first), 1);

        const Model model = graphOf("x 4; y = EXP x; out y");
        QCOMPARE(messagesOf(verify(model, first)), "");
        QCOMPARE(messagesOf(verify(model, second)), "board does not have the operator EXP");
        // The importer's limits come along.
        QCOMPARE(verify(graphOf("x 4; y = ATAN2 x x; out y"), second).counts().errors, 1U);
    }
};

QTEST_GUILESS_MAIN(TargetsTest)
#include "targets_test.moc"

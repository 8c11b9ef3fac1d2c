// A device profile is read as people type it, refused with line and cause, and then is a target like any
// other.
#include "core/model/editor.h"
#include "core/passes/passes.h"
#include "core/targets/profile.h"
#include "core/verify/verify.h"
#include "tests/passes/graph_text.h"
#include "tests/support/checks.h"
#include "tests/support/scratch.h"

using namespace circlet;
using namespace circlet::test;

namespace {

constexpr std::string_view npu = R"(# Made up.
version = 1
types = FLOAT32, INT8, INT32, INT64
max_rank = 4
operators = RELU6, NEG,
            MUL   # no DIV
custom = Mine

[CONV_2D, DEPTHWISE_CONV_2D]
stride_w = 1..2
filter.size[1] = 1, 3
constant = filter
advice = ask for a smaller kernel

[ADD]
types = FLOAT32
rank = 1..2
fused_activation_function = NONE, RELU

[LEAKY_RELU]
alpha = 0..0.1

[CONCATENATION]
max_inputs = 2
)";

std::string refusalOf(const std::string& text) {
    return errorOf([&] { parseProfile(text, "a.profile"); });
}

std::string saidOf(Target target, const std::string& graph) {
    const Verification verification = verify(graphOf(graph + "; out y"), target);
    std::string said;
    for (const Diagnostic& problem : verification.diagnostics()) {
        said += problem.target == target ? problem.message + " (" + problem.notes.at(0) + ")" : "";
    }
    return said;
}

std::string replaced(std::string_view text, char from, std::string_view to) {
    std::string result;
    for (const char c : text) {
        result += c == from ? to : std::string_view(&c, 1);
    }
    return result;
}

} // namespace

class ProfileTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

private slots:
    void limitsHold_data() {
        QTest::addColumn<std::string>("text");
        QTest::newRow("plain") << std::string(npu);
        QTest::newRow("Notepad") << "\xef\xbb\xbf" + replaced(npu, '\n', " \r\n");
        QTest::newRow("colons") << replaced(npu, '=', ":");
        QTest::newRow("copied") << replaced(npu, ' ', "\xc2\xa0");
        std::string wide = "\xff\xfe";
        for (const char c : npu) {
            wide += {c, '\0'};
        }
        QTest::newRow("UTF-16") << wide;
    }

    void limitsHold() {
        QFETCH(std::string, text);
        const Target target = loadProfile(scratch_.write("npu.profile", text));
        const auto said = [&](const std::string& graph) { return saidOf(target, graph); };
        QCOMPARE(said("x 1x8x8x2; w 2x3x3x2 ~; c = CONV_2D x w - stride_w=2; m = MUL c c; y = Mine m"), "");
        QCOMPARE(said("x 2x2; a = ADD x x act=RELU; l = LEAKY_RELU a alpha=0.1; y = CONCATENATION l l"), "");
        VERIFY_CONTAINS(said("x 4; y = DIV x x"), "npu does not have the operator DIV");
        VERIFY_CONTAINS(said("x 4; y = Yours x"), "does not have the custom operator Yours");
        VERIFY_CONTAINS(said("x 4 FLOAT16; y = NEG x"), "a type that npu lacks");
        VERIFY_CONTAINS(said("x 1x1x1x1x2; y = NEG x"), "npu needs rank 0 to 4");
        VERIFY_CONTAINS(said("x 1x8x8x2; w 2x3x3x2 ~; y = CONV_2D x w - stride_w=3"),
                        "stride_w of CONV_2D is 3; npu needs 1 to 2 (ask for a smaller kernel)");
        VERIFY_CONTAINS(said("x 1x8x8x2; w 2x2x3x2 ~; y = CONV_2D x w -"), "a size of 1 or 3 in dimension 1");
        VERIFY_CONTAINS(said("x 1x8x8x2; w 2x3x3x2; y = CONV_2D x w -"), "npu needs a constant");
        VERIFY_CONTAINS(said("x 4 INT32; y = ADD x x"), "is INT32; npu needs FLOAT32");
        VERIFY_CONTAINS(said("x 4; z 2x2x4; y = ADD x z"), "npu needs rank 1 to 2");
        VERIFY_CONTAINS(said("x 4; y = ADD x x act=RELU6"), "npu needs NONE or RELU");
        VERIFY_CONTAINS(said("x 4; y = LEAKY_RELU x alpha=0.2"), "npu needs 0 to 0.1");
        VERIFY_CONTAINS(said("x 4; y = CONCATENATION x x x"), "has 3 inputs; npu needs at most 2");
    }

    void limitsQuantization() {
        const Target target =
            loadProfile(scratch_.write("q.profile", "version=1\n[NEG]\nper_tensor=output\nsymmetric=output"));
        QCOMPARE(saidOf(target, "x 2; y = NEG x"), "");
        Editor editor(graphOf("x 2 @0.5; y = NEG x @0.5; out y"));
        QCOMPARE(verify(editor.model(), target).counts().errors, 0U);
        editor.changeTensor(editor.model().subgraph(0).outputs[0], [](Tensor& tensor) {
            tensor.quantization = Quantization{.scale = {0.5F, 0.25F}, .zeroPoint = {1, 1}};
        });
        const Verification verification = verify(editor.model(), target);
        std::string said;
        for (const Diagnostic& problem : verification.diagnostics()) {
            said += formatDiagnostic(editor.model(), problem);
        }
        VERIFY_CONTAINS(said, "q needs one scale");
        VERIFY_CONTAINS(said, "q needs zero points of 0");
    }

    void startsFromABase() {
        const Target target = loadProfile(
            scratch_.write("b.profile", "version = 1\nname = board\nbase = onert\nwithout = EXP\n[PRELU]\n"));
        VERIFY_CONTAINS(saidOf(target, "x 4 INT32; y = DIV x x"), "board needs FLOAT32");
        VERIFY_CONTAINS(saidOf(target, "x 4; y = EXP x"), "board does not have the operator EXP");
        QCOMPARE(saidOf(target, "x 9; a 9 ~; p = PRELU x a; y = LOG p"), "");
    }

    void passesAskIt() {
        const Target target = loadProfile(scratch_.write("npu.profile", npu));
        const Model model = graphOf("x 4; s = ADD x x; y = RELU6 s; out y");
        QCOMPARE(operatorsOf(
                     optimize(model, {.passes = passesNamed({"fuse-activations"}), .target = target}).model),
                 "ADD RELU6");
    }

    void isFoundByPathAndReadAgain() {
        const std::string path = scratch_.write("Again.profile", "version = 1\noperators = NEG");
        const Target first = findTarget("Again.profile", scratch_.path());
        QCOMPARE(addressOf(first), path);
        QVERIFY(findTarget(path) == first);
        scratch_.write("Again.profile", "version = 1\noperators = EXP");
        QVERIFY(recordOf(findTarget(path)).has(Opcode::EXP));
        VERIFY_FAILS(findTarget("tflite-mikro"), "did you mean tflite-micro?");
        VERIFY_FAILS(findTarget("absent.profile"), "absent.profile");
    }

    void mistakesAreNamed() {
        VERIFY_CONTAINS(refusalOf(""), "a.profile:1: a device profile starts with");
        VERIFY_CONTAINS(refusalOf("ram = 4\nversion = 2"), ":2: the profile has the version \"2\"");
        VERIFY_CONTAINS(refusalOf("version = 1"), "the device has no operators");
        const std::pair<const char*, const char*> mistakes[] = {
            {"tpyes = INT8", ":2: \"tpyes\" is not a key of the device; did you mean types?"},
            {"operators = ADD,\n\n CONV_2E", ":4: \"CONV_2E\" is not an operator; did you mean CONV_2D?"},
            {"operators = ADD\nMUL", ":3: expected KEY = VALUE"},
            {"operators = ADD\noperators = MUL", ":3: \"operators\" is given already, in line 2"},
            {"operators = ADD\nwithout = ADD", ":3: ADD is listed under both"},
            {"without = ADD\n[ADD]", ":3: ADD has a section"},
            {"types =", "has no value"},
            {"types = INT9", "did you mean INT"},
            {"base = onret", "did you mean onert?"},
            {"name = TFLite", "the name of a built-in target"},
            {"ram = 256,000", "expected a size"},
            {"ram = 256.000", "expected a size"},
            {"flash = 4 Mb", "expected a size"},
            {"flash = -1", "expected a size"},
            {"[ADD", "must end with ]"},
            {"[ADD]\nbase = luci", "goes before the first section"},
            {"[CONV_2D]\nstride_x = 1", ":3: \"stride_x\" is not a key of CONV_2D; did you mean stride_"},
            {"[CONV_2D, ADD]\nstride_w = 1", "is not a key of ADD"},
            {"[CONV_2D]\nfitler.types = INT8", "did you mean filter?"},
            {"[CONV_2D]\nfilter.size[4] = 1", "has no dimension 4"},
            {"[CONV_2D]\nstride_w = 1-4", "write a range as 1..4"},
            {"[CONV_2D]\nstride_w = 4..1", "no value lies in"},
            {"[CONV_2D]\npadding = 7", "padding has no value 7"},
            {"[CONV_2D]\nsize[3] = 1..16,384", "a comma between digits"},
            {"[LEAKY_RELU]\nalpha = 0,5", "a comma between digits"},
            {"[LEAKY_RELU]\nalpha = 0...5", "three dots"},
            {"[RESHAPE]\nnew_shape = 1", "cannot limit it"},
        };
        for (const auto& [text, cause] : mistakes) {
            VERIFY_CONTAINS(refusalOf(std::string("version = 1\n") + text), cause);
        }
    }
};

QTEST_GUILESS_MAIN(ProfileTest)
#include "profile_test.moc"

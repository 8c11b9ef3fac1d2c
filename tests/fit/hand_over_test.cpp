// Firmware, test vectors, provenance, and a report that is fit to send.
#include "core/base/input_file.h"
#include "core/builder/builder.h"
#include "core/builder/samples.h"
#include "core/files/firmware.h"
#include "core/formats/npy.h"
#include "core/recipes/hand_over.h"
#include "core/reports/report.h"
#include "tests/support/checks.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

#include <filesystem>

using namespace circlet;
using namespace circlet::test;

namespace {

const std::string hostile = std::string("*/ \"?\?/\\\n#error %s\xff") + '\0' + "7";

/// Stands in for TFLite Micro's header, and prints what is added.
constexpr std::string_view resolverHeader = R"(
#include <cstdio>
enum TfLiteStatus { kTfLiteOk, kTfLiteError };
struct TFLMRegistration {};
#define TF_LITE_ENSURE_STATUS(call) if ((call) != kTfLiteOk) return kTfLiteError
namespace tflite {
template <unsigned Count> struct MicroMutableOpResolver {
    unsigned left = Count;
    TfLiteStatus AddCustom(const char* name, const TFLMRegistration*) {
        std::fprintf(stderr, "%s,", name);
        return left-- > 0 ? kTfLiteOk : kTfLiteError;
    }
    TfLiteStatus AddNeg() { return AddCustom("NEG", nullptr); }
};
}
)";

constexpr std::string_view program = R"(
#include "model.h"
#include "resolver.h"
#include <cstdint>
const TFLMRegistration* model_9_int_register_error_s_7() { return nullptr; }
int main() {
    model_9_int_resolver resolver;
    std::fwrite(model_9_int_data, 1, model_9_int_size, stdout);
    return model_9_int_add_operators(resolver) != kTfLiteOk || resolver.left != 0 ||
           reinterpret_cast<std::uintptr_t>(model_9_int_data) % 16 != 0 || MODEL_9_INT_ACTIVATION_BYTES != 32;
}
)";

Model negating() {
    Builder b;
    b.editor().setCurrentOrigins(
        {Origin{.node = "neg", .location = "/home/me/secret_net.py:3", .sourceLine = "y = -secret"}});
    b.output(b.add(Opcode::NEG, {b.add(Opcode::NEG, {b.input("secret/x", TensorType::FLOAT32, {4})})}),
             "secret/y");
    return b.finish();
}

bool contains(const std::string& text, std::string_view part) {
    return text.find(part) != std::string::npos;
}

} // namespace

class HandOverTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    const std::string model_ = scratch_.path("net.circle");

    std::vector<std::string> cook(const Model& model, const std::string& script) const {
        Recipe recipe{model};
        recipe.run(script, {.folder = scratch_.path()});
        return recipe.writeFiles();
    }

private slots:
    void initTestCase() { saveModel(negating(), model_); }

    void firmwareCompilesWhateverTheNames() {
        Editor editor(negating());
        const Model plain = editor.model();
        editor.changeInfo([](ModelInfo& info) { info.description = hostile; });
        editor.changeTensor(plain.tensors(0)[0], [](Tensor& tensor) { tensor.name = hostile; });
        editor.codeFor(Opcode::MUL);
        const CodeId custom = editor.codeFor(Opcode::CUSTOM, hostile);
        editor.changeOperator(plain.operators(0)[1], [&](Operator& op) {
            op.code = custom;
            op.options = {};
        });
        const std::string stem = "9 \"int\" *?\?";
        VERIFY_FAILS(cook(editor.model(), "firmware \"net.c\""), "the word force");
        VERIFY_CONTAINS(cook(editor.model(), R"(firmware "9 \"int\" *?)"
                                             R"(?.c" force)")
                            .back(),
                        "must define model_9_int_register_error_s_7()");

        std::filesystem::create_directories(scratch_.path("tensorflow/lite/micro"));
        scratch_.write("tensorflow/lite/micro/micro_mutable_op_resolver.h", resolverHeader);
        scratch_.write("main.cpp", program);
        const Outcome outcome =
            runProgram("bash", {"-ec", R"(cd "$1"; cp "$2.h" model.h; cp "$2_resolver.h" resolver.h
            flags='-Wall -Wextra -pedantic -Werror -I.'
            cc -std=c11 $flags -c "$2.c" -o c.o; c++ -std=c++11 $flags -x c++ -c "$2.c" -o cpp.o
            c++ -std=c++11 $flags -c main.cpp; c++ main.o cpp.o -o as_cpp; c++ main.o c.o -o as_c; ./as_c)",
                                "bash", scratch_.path(), stem});
        QVERIFY2(outcome.status == 0, outcome.messages.c_str());
        VERIFY_CONTAINS(outcome.messages, "*/ \"?\?/\\\n#error %s");
        const Model embedded = loadModel(Bytes::copyOf(asBytes(outcome.output)), "array");
        QCOMPARE(embedded.format(), Format::Tflite);
        QCOMPARE(embedded.info().description, hostile);
        QVERIFY(!contains(outcome.output, "secret_net"));
    }

    void resolverMethodsAreSpelledAsInTfliteMicro() {
        using enum BuiltinOperator;
        const std::map<Opcode, std::string> methods{{CONV_2D, "AddConv2D"},
                                                    {L2_POOL_2D, "AddL2Pool2D"},
                                                    {ADD_N, "AddAddN"},
                                                    {BATCH_MATMUL, "AddBatchMatMul"},
                                                    {SELECT_V2, "AddSelectV2"},
                                                    {PADV2, "AddPadV2"},
                                                    {GELU, ""}};
        for (const auto& [opcode, method] : methods) {
            QCOMPARE(resolverMethod(opcode, {}), method);
        }
        QCOMPARE(resolverMethod(CUSTOM, "SignalPCAN"), "AddPCAN");
        QCOMPARE(resolverMethod(CUSTOM, "ethos-u"), "AddEthosU");
        QCOMPARE(resolverMethod(CUSTOM, "SignalOfOurOwn"), "");
    }

    void firmwareForOnesRuntimeHoldsCircle() {
        QCOMPARE(runCli({"firmware", model_, "-o", scratch_.path("micro.cc"), "--target", "onert-micro",
                         "--name", "net"})
                     .status,
                 0);
        VERIFY_CONTAINS(readFile(scratch_.path("micro.cc")), "0x43, 0x49, 0x52, 0x30");
        VERIFY_CONTAINS(readFile(scratch_.path("micro.h")), "net_data[]");
        QVERIFY(!std::filesystem::exists(scratch_.path("micro_resolver.h")));
        VERIFY_FAILS(cook(negating(), "firmware \"a.c\" name=a-b"), "a_b can");
        VERIFY_FAILS(cook(negating(), "firmware \"net.circle\""), "ends in .c, .cc or .cpp");
    }

    void aPackageHoldsTestVectors() {
        const Array values = Array::of<float>({4}, {1, 2, 3, 4});
        writeNpz(scratch_.path("in.npz"), {{"input_0", values}});
        QCOMPARE(runCli({"pack", model_, "-o", scratch_.path("net.nnpackage"), "--inputs",
                         scratch_.path("in.npz")})
                     .status,
                 0);
        QVERIFY(readArrays(scratch_.path("net.nnpackage/metadata/tc/expected.h5")).at(0).array == values);
        cook(negating(), "pack \"net.zip\" seed=5");
        QCOMPARE(errorOf([&] { cook(loadModel(scratch_.path("net.zip")), "expect \"net.zip\""); }), "");
        VERIFY_FAILS(cook(negating(), "bypass op:0\nexpect \"net.zip\""), "differs");
        saveModel(negating(), scratch_.path("bare.zip"));
        VERIFY_FAILS(cook(negating(), "expect \"bare.zip\""), "holds no test vectors");
    }

    void savingTellsOfProvenanceAndCanStripIt() {
        const std::string out = scratch_.path("out.circle");
        VERIFY_CONTAINS(
            runCli({"convert", model_, "-o", out}).messages,
            "holds provenance: lines of your source code, and places such as /home/me/secret_net.py:3");
        QVERIFY(contains(readFile(out), "secret_net"));
        QCOMPARE(runCli({"convert", model_, "-o", out, "--strip-provenance"}).messages, "");
        QVERIFY(!contains(readFile(out), "secret_net") && !contains(readFile(out), "CIRCLET_provenance"));
        QVERIFY(cook(negating(), "strip-provenance\nsave \"out.circle\"").empty());
        QVERIFY(!contains(readFile(out), "secret_net"));
    }

    void theReportHelpsToReproduce() {
        scratch_.write("build.log", "/home/me/build.sh: <b>\nError: Invalid operator: BATCH_TO_SPACE_ND\n");
        const auto pageOf = [&](const std::string& words) {
            cook(sampleBrokenModel(), "report \"r.html\" log=\"build.log\" against=\"net.circle\" " + words);
            return readFile(scratch_.path("r.html"));
        };
        const auto embeddedIn = [](const std::string& page) {
            const std::size_t start = page.find("base64,") + 7;
            return QByteArray::fromBase64(page.substr(start, page.find('"', start) - start).c_str())
                .toStdString();
        };
        const std::string page = pageOf("values");
        for (const char* part : {"<h2>Cost</h2>", "Live peak", "build.sh: &lt;b&gt;",
                                 "is what the message from", "decoder/", "The values cannot be compared"}) {
            VERIFY_CONTAINS(page, part);
        }
        const std::string nameless = pageOf("no-names");
        for (const char* part : {"decoder", "secret", "/home/me", "net.circle"}) {
            QVERIFY2(!contains(nameless + embeddedIn(nameless), part), part);
        }
        const Model smallest = loadModel(Bytes::copyOf(asBytes(embeddedIn(nameless))), "smallest");
        QCOMPARE(smallest.operatorCount(), 1U);
        VERIFY_CONTAINS(verify(smallest).diagnostics().at(0).message, "block_shape of BATCH_TO_SPACE_ND");
    }

    void theReportComparesValues() {
        cook(negating(), "replace op:1 ABS\nreport \"r.html\" values no-names");
        const std::string page = readFile(scratch_.path("r.html"));
        VERIFY_CONTAINS(page, "the outputs differ");
        VERIFY_CONTAINS(page, "First to differ");
        QVERIFY(!contains(page, "secret"));
    }
};

QTEST_GUILESS_MAIN(HandOverTest)
#include "hand_over_test.moc"

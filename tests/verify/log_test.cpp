// From each tool's messages to a place. Those of TFLite are as TensorFlow 2.19.1 prints them.
#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/formats/model_file.h"
#include "core/verify/log_answer.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "tests/verify/small_models.h"

using namespace circlet;
using namespace circlet::test;

namespace {

using enum TensorType;

LogAnswer answer(const Model& model, std::string_view text) {
    const ToolLog log = readToolLog(text);
    return answerLog(verify(model, targetFor(log, Target::Luci)), log);
}

/// "logged op:3; ..."
std::string outline(const Model& model, std::string_view text) {
    std::vector<std::string> parts;
    for (const Diagnostic& diagnostic : answer(model, text).diagnostics) {
        parts.push_back(diagnostic.code + ' ' + objectName(model, diagnostic.place.object()));
    }
    return joined(parts, "; ");
}

struct Sample {
    const char* tool;
    const char* text;
    /// In `network`, which has no problem.
    const char* place;
};

const std::vector<Sample> samples{
    {"TFLite",
     "RuntimeError: tensorflow/lite/kernels/activations.cc:218 input->type != output->type (FLOAT32 != INT32)"
     "Node number 4 (RELU) failed to prepare.",
     "op:4"},
    {"TFLite", "gather index out of boundsNode number 1 (TRANSPOSE) failed to invoke.", "op:1"},
    {"TFLite", "ERROR: Node number 5 (TfLiteXNNPackDelegate) failed to prepare.", "model"},
    {"TFLite", "Didn't find op for builtin opcode 'RELU' version '1'. An older version of this", "op:4"},
    {"TFLite", "Op builtin_code out of range: 9. Are you using old TFLite binary with newer model?", "op:3"},
    {"TFLite", "required_bytes <= bytes was not true.Tensor 2 is invalidly specified in schema.", "tensor:2"},
    {"TFLite", "Must have same number.Tensor 3 has invalid quantization parameters.", "tensor:3"},
    {"TFLite", "Tensor 1 is a variable tensor with buffer. It's not supported now.", "tensor:1"},
    {"TFLite", "Tensor 1 specifies out of range buffer 9 (only 2 buffers).", "tensor:1"},
    {"TFLite", "RuntimeError: Input tensor 0 lacks data", "tensor:0"},
    {"TFLite", "dynamic-sized tensors (tensor#1 is a dynamic-sized tensor).", "tensor:1"},
    {"TFLite", "tensorflow/lite/kernels/conv.cc:353 input_channel % filter_input_channel != 0", "op:0"},
    {"TFLite", "Model provided is schema version 2 not equal to supported version 3.", "model"},
    {"TFLite", "INFO: Replacing 5 out of 5 node(s) with delegate (TfLiteXNNPackDelegate) node", "model"},
    {"TFLite's GPU delegate",
     "RELU: before\nERROR: Following operations are not supported by GPU delegate:\nTRANSPOSE: Invalid "
     "size\n",
     "op:1"},
    {"TFLite Micro", "Node FULLY_CONNECTED (number 3) failed to prepare with status 1", "op:3"},
    {"TFLite Micro", "Node RELU (number 4f) failed to invoke with status 1", "op:4"},
    {"TFLite Micro", "Op#2 (RESHAPE) of subgraph 0 has dynamic tensor #6", "op:2"},
    {"TFLite Micro", "Didn't find op for builtin opcode 'RESHAPE'\nFailed to get registration", "op:2"},
    {"TFLite Micro", "Failed to get registration from op code RELU", "op:4"},
    {"TFLite Micro", "Couldn't register builtin op #3, resolver size is too small (2).", "op:0"},
    {"TFLite Micro", "Type INT32 (2) not supported.", "op:1; logged op:2"},
    {"TFLite Micro", "Failed to resize buffer. Requested: 64, available 16, missing: 48", "model"},
    {"circle-quantizer", "circle_quantizer: ERROR: Wrong data type detected in dense", "op:3"},
    {"circle-quantizer", "  what():  Unsupported Op for const inputs: flat\nAborted", "op:2"},
    {"circle-quantizer", "ERROR: Unsupported non const input filter", "tensor:\"filter\""},
    {"circle-quantizer", "circle_quantizer: ERROR: bias includes -inf", "tensor:\"bias\""},
    {"circle-quantizer", "ERROR: No such layer named other. ", "model"},
    {"record-minmax", "record_minmax: ERROR: Input shape mismatch.", "tensor:0"},
    {"record-minmax", "ERROR: x has unknown dimension", "tensor:0"},
    {"luci-interpreter", "Unsupported operator: TRANSPOSE in planes", "op:1"},
    {"luci-interpreter", "luci-intp Conv2D(1) Unsupported type.", "op:0"},
    {"luci-interpreter", "/src/kernels/FullyConnected.cpp:71(a->dim(1) == b) was not true.", "op:3"},
    {"onert", "Failed to load model : Unsupported operation: RESHAPE", "op:2"},
    {"onert", "loader doesn't support optional input tensor yet for CONV_2D", "op:0"},
    {"onert", "Error during Session::prepare : KernelGenerator: NYI for operation 'Transpose'", "op:1"},
    {"onert", "Fail to find backend for ElementwiseActivation operation", "op:4"},
    {"onert", "Error during Session::run : Conv: Unsupported data type", "op:0"},
    {"onert-micro", "[ERROR] /one/kernels/ReluCommon.cpp:77: Unsupported type encountered", "op:4"},
    {"tflite2circle", "  what():  tflite2circle: Unsupported op RELU", "op:4"},
    {"ONE's importer", "circle2circle: ERROR: Error: Invalid operator: RESHAPE", "op:2"},
    {"ONE's importer", "[luci] Shape for output #0 not same", "tensor:\"y\""},
};

} // namespace

class LogTest : public QObject {
    Q_OBJECT

private slots:
    void findsTheToolAndThePlace() {
        const Model model = network();
        for (const Sample& sample : samples) {
            std::string place = sample.place;
            if (const auto parts = split(place, '"'); parts.size() > 1) {
                place = circlet::objectName(model, Object::of(tensorNamed(model, std::string(parts[1]))));
            }
            QVERIFY2(looksLikeToolLog(sample.text), sample.text);
            QCOMPARE(
                fmt::format("{}: {}", readToolLog(sample.text).tool().label, outline(model, sample.text)),
                fmt::format("{}: logged {}", sample.tool, place));
            VERIFY_CONTAINS(answer(model, sample.text).summary, "Circlet sees no error there");
        }
    }

    void selectsTheErrorAtTheNode() {
        const Model model = edited(network(), "set tensor:\"x\".shape 1x4x4x3\nset tensor:\"y\".type INT32");
        QCOMPARE(outline(model,
                         "RuntimeError: tensorflow/lite/kernels/conv.cc:353 input_channel % "
                         "filter_input_channel != 0 (1 != 0)Node number 0 (CONV_2D) failed to prepare."),
                 "input-shape op:0");
        QCOMPARE(outline(model, "Node number 4 (RELU) failed to prepare."), "output-type op:4");
        QCOMPARE(outline(model, "Error during Session::prepare : ShapeValidator failed at line 9"),
                 "input-shape op:0; output-type op:4");
        VERIFY_CONTAINS(answer(model, "Node number 4 (TANH) failed to prepare.").summary, "another file");
    }

    void followsCallersIntoTheirSubgraph() {
        Editor editor(edited(branching(), "replace sg:2/op:0 NEG"));
        Builder uncalled(editor, editor.addSubgraph());
        uncalled.output(uncalled.add(Opcode::NEG, {uncalled.input("x", FLOAT32, {2})}));
        const std::string log = "Node number 0 (NEG) failed to invoke.Node number 0 (IF) failed to invoke.";
        QCOMPARE(outline(editor.model(), log), "logged sg:1/op:0; logged sg:2/op:0");
    }

    void findsVersionsAndCustomOperators() {
        const auto withCode = [](const OperatorCode& code) {
            Editor editor(convertModel(network(), Format::Tflite));
            editor.setCode(editor.model().op(editor.model().operators(0).back()).code, code);
            return editor.model();
        };
        OperatorCode newer = OperatorCode::of(Opcode::RELU);
        newer.version = 99;
        const auto first = [&](const OperatorCode& code, const char* log) {
            const Model model = withCode(code);
            const Diagnostic found = answer(model, log).diagnostics.at(0);
            return nameOf(found.severity) + " " + circlet::objectName(model, found.place.object());
        };
        QCOMPARE(first(newer, "Didn't find op for builtin opcode 'RELU' version '99'. An older"),
                 "error op:4");
        QCOMPARE(first(OperatorCode::of(Opcode::CUSTOM, "My.Op"),
                       R"(RuntimeError('Encountered unresolved custom op: My.Op.\nSee instructions'))"),
                 "error op:4");
        QCOMPARE(first(OperatorCode::of(Opcode::CUSTOM, "FlexErf"),
                       "Select TensorFlow op(s), included in the given model, is(are) not supported by this "
                       "interpreter.Node number 4 (FlexErf) failed to prepare."),
                 "warning op:4");
    }

    void takesTheWholeOfAName() {
        const Model model = edited(network(), R"(set tensor:"planes".name "conv; a b")");
        QCOMPARE(outline(model, "Wrong granularity detected in conv; a b Aborted"), "logged op:1");
        QCOMPARE(outline(model, "Wrong granularity detected in conv"), "logged op:0");
        QCOMPARE(outline(model, "Wrong granularity detected in conv_2"), "");
    }

    void readsLogsAsTheyArePasted() {
        const std::string coloured = "2026-03-01T10:00:01.5Z Traceback (most recent call last):\r\n"
                                     "10:00:01 \x1b[1;31mERROR\x1b[0m: Wrong data type detected in "
                                     "\x1b[1mdense\x1b[0m\r\n\xff\r\n";
        std::string wide;
        for (const char character : coloured) {
            wide += {character, '\0'};
        }
        for (const std::string& text : {coloured, "\xef\xbb\xbf" + coloured, "\xff\xfe" + wide, wide}) {
            QCOMPARE(outline(network(), text), "logged op:3");
        }
        const Verification broken = verify(edited(network(), "set op:0.options none"));
        QCOMPARE(matchImporterLog(broken, "\x1b[31mSegmentation fault\x1b[0m").size(), 1);
    }

    void leavesQueriesAlone() {
        for (const char* query :
             {"type:CONV_2D", "node number", "Tensor 3", "is:error scale>0.1", "map at"}) {
            QVERIFY2(!looksLikeToolLog(query), query);
        }
    }

    void keepsARelease() {
        const ToolLog log = readToolLog("Node number 0 (ADD) failed to prepare.");
        const Target older = targetNamed("tflite:2.14").value_or(Target::None);
        QCOMPARE(nameOf(targetFor(log, older)), "tflite:2.14");
        QCOMPARE(nameOf(targetFor(log, Target::Onert)), "tflite");
        QCOMPARE(nameOf(targetFor(readToolLog("Invalid operator: ADD"), Target::Tflite)), "luci");
    }

    void takesNoMessageOfTheImporterForAnothers() {
        REQUIRE_CORPUS();
        int count = 0;
        for (const Row& row : readIndex(corpusPath("mistakes.tsv"))) {
            for (const char* column : {"message", "release_message"}) {
                QVERIFY2(readToolLog(row.at(column)).isOfImporter(), row.at(column).c_str());
                count += looksLikeToolLog(row.at(column)) ? 1 : 0;
            }
        }
        QVERIFY(count >= 1951);
    }
};

QTEST_GUILESS_MAIN(LogTest)
#include "log_test.moc"

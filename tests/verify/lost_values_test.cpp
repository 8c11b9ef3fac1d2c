// Warnings about models that run, and lose values on the way.
#include "core/builder/builder.h"
#include "core/formats/model_file.h"
#include "core/ops/codes.h"
#include "core/verify/verify.h"
#include "tests/support/checks.h"
#include "tests/support/scratch.h"

using namespace circlet;

namespace {

using enum TensorType;

Quantization grid(float scale, std::int64_t zeroPoint = 0) {
    return {.scale = {scale}, .zeroPoint = {zeroPoint}};
}

std::string messagesOf(const std::vector<Diagnostic>& diagnostics, Code code) {
    std::string text;
    for (const Diagnostic& diagnostic : diagnostics) {
        text += diagnostic.code == code && diagnostic.severity == Severity::Warning
                    ? diagnostic.message + "\n"
                    : "";
    }
    return text;
}

std::string warningsOf(const Model& model, Code code) {
    return messagesOf(verify(model, Target::None).diagnostics(), code);
}

Model converting(Opcode opcode, float from, float to) {
    Builder b;
    b.output(b.add(opcode, {b.input("x", INT8, {2}, grid(from, -128))}, {},
                   b.tensor("y", INT8, {2}, grid(to, -128))));
    return b.finish();
}

Model withLastBias(TensorType type, std::int64_t channels, std::int64_t last) {
    Builder b;
    Array bias(type, {channels});
    bias.setInteger(channels - 1, last);
    b.output(b.add(Opcode::FULLY_CONNECTED,
                   {b.input("x", INT16, {1, 2}, grid(1)), b.weights("w", Array(INT8, {channels, 2}), grid(1)),
                    b.weights("b", bias, grid(1))},
                   {}, b.tensor("y", INT16, {1, channels}, grid(1))));
    return b.finish();
}

} // namespace

class LostValuesTest : public QObject {
    Q_OBJECT

private slots:
    void aCoarseScaleCrushes() {
        VERIFY_CONTAINS(warningsOf(converting(Opcode::QUANTIZE, 1 / 255.0F, 2.5F), Code::CRUSHED_VALUES),
                        "input of QUANTIZE spans 0 to 1, but one step of the output is 2.5");
        VERIFY_CONTAINS(warningsOf(converting(Opcode::LOGISTIC, 1, 2.5F), Code::CRUSHED_VALUES),
                        "the result of LOGISTIC");
        QCOMPARE(warningsOf(converting(Opcode::QUANTIZE, 1 / 255.0F, 0.1F), Code::CRUSHED_VALUES),
                 std::string());
        VERIFY_CONTAINS(warningsOf(converting(Opcode::RELU, 1, 3e-35F), Code::QUANTIZATION_SCALE),
                        "nothing but 0");
    }

    void copiesNeedOneScale() {
        VERIFY_CONTAINS(warningsOf(converting(Opcode::CAST, 1, 2), Code::QUANTIZATION_MISMATCH),
                        "input of CAST has scale 1");
        QCOMPARE(warningsOf(converting(Opcode::CAST, 2, 2), Code::QUANTIZATION_MISMATCH), std::string());
        for (const Opcode opcode : {Opcode::SELECT, Opcode::SELECT_V2}) {
            Builder b;
            b.output(b.add(opcode,
                           {b.input("c", BOOL, {2}), b.input("a", INT16, {2}, grid(1)),
                            b.input("b", INT16, {2}, grid(2))},
                           {}, b.tensor("y", INT16, {2}, grid(1))));
            const std::string text = warningsOf(b.model(), Code::QUANTIZATION_MISMATCH);
            QVERIFY2(text.starts_with("else of SELECT") && std::ranges::count(text, '\n') == 1, text.c_str());
        }
    }

    void aBiasOfAnyTypeSaturates() {
        for (const TensorType type : {INT16, INT32, INT64}) {
            const IntegerRange range = rangeOf(type);
            for (const std::int64_t end : {range.minimum, range.maximum}) {
                VERIFY_CONTAINS(warningsOf(withLastBias(type, 3, end), Code::BIAS_SATURATED), "in channel 2");
            }
            QCOMPARE(warningsOf(withLastBias(type, 3, range.maximum - 1), Code::BIAS_SATURATED),
                     std::string());
        }
    }

    void aBiasInTheFileIsCheckedWithTheWeights() {
        const test::Scratch scratch;
        const Model built = withLastBias(INT32, 70000, INT32_MAX);
        VERIFY_CONTAINS(warningsOf(built, Code::BIAS_SATURATED), "in channel 69999");
        QCOMPARE(messagesOf(checkWeights(built), Code::BIAS_SATURATED), std::string());
        saveModel(built, scratch.path("model.circle"));
        VERIFY_CONTAINS(
            messagesOf(checkWeights(loadModel(scratch.path("model.circle"))), Code::BIAS_SATURATED),
            "in channel 69999");
    }

    void anInputHasNoUseForData() {
        Builder b;
        const TensorId x = b.input("x", FLOAT32, {2});
        const TensorId constant = b.constant(Array::filled(FLOAT32, {2}, 1));
        b.output(b.add(Opcode::ADD, {x, constant}));
        QCOMPARE(warningsOf(b.model(), Code::IGNORED_DATA), std::string());
        const BufferId data = b.model().tensor(constant).buffer;
        b.editor().changeTensor(x, [&](Tensor& tensor) { tensor.buffer = data; });
        VERIFY_CONTAINS(warningsOf(b.model(), Code::IGNORED_DATA), "although it is an input");
    }
};

QTEST_GUILESS_MAIN(LostValuesTest)
#include "lost_values_test.moc"

// ONE's tools round the importer, and the corners of a file at which its verdict turns.
#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/edit/reference.h"
#include "core/files/checked_save.h"
#include "core/formats/metadata/entries.h"
#include "core/verify/log_answer.h"
#include "core/verify/repair.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "tests/verify/small_models.h"

#include <filesystem>

using namespace circlet;
using namespace circlet::test;

namespace {

using enum TensorType;
using enum BuiltinOperator;

/// With assertions, then without, after a trip through a file.
std::string verdicts(const Model& model) {
    const auto text = [](const std::optional<ImporterStop>& stop) {
        return stop ? nameOf(stop->stage) + (stop->crashes ? " crash" : "") : "accept";
    };
    const FileKind kind = model.format() == Format::Tflite ? FileKind::Tflite : FileKind::Circle;
    const ImporterVerdict verdict = verify(loadModel(saveToBytes(model, {.kind = kind}), "saved")).importer();
    return text(verdict.withAssertions) + ", " + text(verdict.release);
}

std::string everything(const Model& model, Target target = Target::Luci) {
    const Verification verification = verify(model, target);
    std::string text;
    for (const Diagnostic& diagnostic : verification.diagnostics()) {
        text += formatDiagnostic(model, diagnostic);
    }
    return text;
}

Model changed(const Model& model, const std::function<void(Editor&)>& change) {
    Editor editor(model);
    change(editor);
    return editor.model();
}

Model built(const std::function<TensorId(Builder&)>& make) {
    Builder b;
    b.output(make(b), "y");
    return b.finish();
}

TensorId halves(Builder& b, const char* name, const Shape& shape) {
    return b.weights(name, Array::filled(FLOAT32, shape, 0.5));
}

/// y = RELU(TANH(a) - b) as TFLite, with the inputs b and a. The signature names these tensors "a", "b"...
Model signedModel(const std::vector<std::string>& inputs) {
    const Model plain = built([](Builder& b) {
        const TensorId second = b.input("b", FLOAT32, {4});
        const TensorId inner = b.add(TANH, {b.input("a", FLOAT32, {4})}, {}, b.tensor("h", FLOAT32, {4}));
        return b.add(RELU, {b.add(SUB, {inner, second})});
    });
    Signature signature{.key = "serving_default", .outputs = {{"y", tensorNamed(plain, "y")}}};
    for (const std::string& name : inputs) {
        signature.inputs.push_back(
            {std::string(1, static_cast<char>('a' + signature.inputs.size())), tensorNamed(plain, name)});
    }
    return changed(convertModel(plain, Format::Tflite),
                   [&](Editor& e) { e.changeInfo([&](ModelInfo& info) { info.signatures = {signature}; }); });
}

Model withTable(std::string_view name, const Bytes& content) {
    return changed(network(), [&](Editor& e) {
        formats::storeMetadata(e, formats::sourceTableName, formats::writeSourceTable({{0, "a"}}));
        formats::storeMetadata(e, name, content);
    });
}

Target quantizer(const std::string& variant = {}) {
    return targetNamed("circle-quantizer" + variant).value_or(Target::None);
}

} // namespace

class ChainTest : public QObject {
    Q_OBJECT

private slots:
    void broadcastsNothingWithOneToOne() {
        const Model right = built([](Builder& b) {
            return b.add(MUL, {b.input("x", FLOAT32, {3, 0}), halves(b, "c", {1})});
        });
        QCOMPARE(verdicts(right), "validate, validate");
        const Verification wrong = verify(edited(right, R"(set tensor:"y".shape [3, 1])"));
        VERIFY_CONTAINS(wrong.status(), "wrong, although ONE's importer will take it");
        VERIFY_CONTAINS(applyFix(wrong, std::array<std::size_t, 1>{0}, 0).verification.status(),
                        "will refuse");
    }

    void padV2LosesADynamicBatch() {
        const Model model = built([](Builder& b) {
            const TensorId pads = b.constant(Array::ofIntegers(INT32, {2, 2}, {0, 0, 1, 1}));
            const TensorId padded =
                b.add(PADV2, {b.input("x", FLOAT32, {dynamicDim, 2}), pads, b.scalar(FLOAT32, -1)});
            return b.add(CONCATENATION, {padded, b.add(MUL, {padded, halves(b, "c", {1, 4})})},
                         {{"axis", 1}});
        });
        QCOMPARE(verdicts(model), "shape, shape");
        VERIFY_CONTAINS(everything(model), "the output of PADV2 is ?×4");
    }

    void aVariableMayHaveNoDataVector() {
        Builder b;
        const TensorId state = b.editor().addTensor(0, {.name = "state", .shape = {4}, .isVariable = true});
        b.output(b.add(ADD, {b.input("x", FLOAT32, {4}), state}));
        const Model right = b.finish();
        QCOMPARE(verdicts(right), "accept, accept");
        const Model wrong = changed(right, [&](Editor& e) { e.setBuffer(right.tensor(state).buffer, {}); });
        QCOMPARE(verdicts(wrong), "import crash, accept");
        QCOMPARE(verdicts(applySafeFixes(verify(wrong)).verification.model()), "accept, accept");
    }

    void decodesOnesTablesAsItDoes() {
        using namespace formats;
        const auto message = [](const Model& model) {
            return verify(model).importer().withAssertions.value_or(ImporterStop{.message = "none"}).message;
        };
        const auto bytes = [](std::string_view text) { return Bytes::copyOf(asBytes(text)); };
        using namespace std::string_view_literals;
        QCOMPARE(message(withTable(opTableName, writeWordTable({{0, {0}}}))), "none");
        QCOMPARE(message(withTable(opTableName, writeWordTable({{0, {}}}))), "No origins provided");
        QCOMPARE(message(withTable(opTableName, writeWordTable({{0, {9}}}))), "map::at");
        QCOMPARE(message(withTable(opTableName, bytes("\2\0\0\0"sv))),
                 "Op table decode error : entry number invalid");
        QCOMPARE(message(withTable(executionPlanName, writeWordTable({{0, {}}}))),
                 "Op table decode error : empty execution plan entry");
        VERIFY_CONTAINS(message(withTable(sourceTableName, bytes("\1\0\0\0\0\0\0\0\1\0\0\0a"sv))),
                        "Assertion");
        QCOMPARE(message(withTable("ONE_other", bytes("?"))), "none");
    }

    void aLogSelectsTheMetadata() {
        const Verification verification =
            verify(withTable(formats::opTableName, formats::writeWordTable({{0, {9}}})));
        const std::string log =
            "terminate called after throwing an instance of 'std::out_of_range'\n  what():  map::at\n";
        QVERIFY(looksLikeToolLog("  what():  map::at"));
        QCOMPARE(answerLog(verification, readToolLog(log)).diagnostics.at(0).code, "target-metadata");
    }

    void missesAbsentVectors() {
        const auto withBareSubgraph = [](const Model& model) {
            return changed(model, [](Editor& e) { e.setSubgraph(e.addSubgraph(), {.emptySlots = {}}); });
        };
        QCOMPARE(verdicts(changed(network(), [](Editor& e) { e.addSubgraph(); })), "accept, accept");
        QCOMPARE(verdicts(withBareSubgraph(network())), "import crash, accept");
        QCOMPARE(verdicts(withBareSubgraph(signedModel({"a", "b"}))), "convert crash, convert crash");

        const Model unpacking = built([](Builder& b) {
            return b.addMany(UNPACK, {b.input("x", FLOAT32, {2, 3})}, {{"num", 2}, {"axis", 0}})[0];
        });
        QCOMPARE(verdicts(unpacking), "accept, accept");
        QCOMPARE(verdicts(edited(unpacking, R"(set tensor:"x".shape none)")), "validate, validate");
    }

    void sparseToDenseNeedsNoOptions() {
        const Model model = built([](Builder& b) {
            return b.add(SPARSE_TO_DENSE, {b.integers({0, 3}), b.integers({5}), b.input("v", FLOAT32, {2}),
                                           b.scalar(FLOAT32, 0)});
        });
        QCOMPARE(verdicts(edited(model, "set op:0.options none")), "accept, accept");
    }

    void theConverterFollowsTheSignature() {
        const Model reordered = signedModel({"a", "b"});
        QCOMPARE(verdicts(reordered), "accept, accept");
        VERIFY_CONTAINS(joined(checkSave(reordered, reordered, FileKind::Circle).notes, "\n"),
                        "tflite2circle would order them");

        const Model inner = signedModel({"h", "b"});
        QVERIFY(verdicts(inner).starts_with("import crash, "));
        QCOMPARE(verify(inner).counts().errors, 1);
        const TensorId a = resolveObjects(inner, "tensor:\"a\"").at(0).tensor;
        VERIFY_CONTAINS(everything(inner), fmt::format("from its signature, which leaves out tensor:{} \"a\"",
                                                       inner.indexOf(a)));
        // A release build overwrites only the first input, b, and with itself.
        QCOMPARE(verdicts(signedModel({"b"})), "convert crash, accept");
        QCOMPARE(verdicts(signedModel({"a", "b", "a"})), "convert crash, convert crash");
    }

    void saysWhatAReleaseBuildWrites() {
        const Model fixed = built([](Builder& b) {
            return b.add(RELU, {b.add(CONV_2D,
                                      {b.input("x", FLOAT32, {2, 4, 4, 1}), halves(b, "w", {4, 1, 1, 1}),
                                       halves(b, "b", {4})},
                                      {{"padding", Padding::SAME}})});
        });
        const Model dynamic = edited(fixed, R"(resize tensor:"x" [2, -1, -1, 1])");
        VERIFY_CONTAINS(everything(dynamic), "goes on and writes a wrong shape: 2×0×0×4 for tensor:4 \"y\"");
        // A model that was read from a file has a verdict to lose; one that was lowered has none.
        VERIFY_CONTAINS(
            checkSave(loadModel(saveToBytes(fixed), "fixed"), dynamic, FileKind::Circle).verdict(),
            "(before: ONE's importer will take this model)");
        const CheckedSave lowered = checkSave(dynamic, dynamic, FileKind::Circle);
        QVERIFY(lowered.isTroubling());
        VERIFY_CONTAINS(lowered.trouble("m.circle"), "writes a wrong shape");
    }

    void theExporterLacksFloat16() {
        const Model model = built([](Builder& b) {
            return b.add(GATHER, {b.weights("table", Array(FLOAT16, {4})), b.input("rows", INT32, {2})});
        });
        QCOMPARE(verdicts(model), "accept, accept");
        VERIFY_CONTAINS(everything(model), "warning[target-type]: tensor:");
        VERIFY_CONTAINS(everything(model, quantizer()), "error[target-type]: tensor:");
        QVERIFY(everything(model, Target::LuciInterpreter).find("exporter") == std::string::npos);
    }

    void theQuantiserHasLimitsOfItsOwn() {
        const auto says = [](const Model& model) { return everything(model, quantizer()); };
        const auto binary = [](Opcode opcode, const Array& constant) {
            return built([&](Builder& b) {
                return b.add(opcode, {b.input("x", constant.type(), {1, 2, 2, 2}), b.weights("c", constant)});
            });
        };
        QCOMPARE(says(network()), "");
        VERIFY_CONTAINS(says(edited(network(), R"(to-input tensor:"matrix")")), "error[target-constant]");
        VERIFY_CONTAINS(says(edited(network(), "set op:0.inputs[2] none")), "bias of CONV_2D is omitted");
        VERIFY_CONTAINS(says(binary(SQUARED_DIFFERENCE, Array(FLOAT32, {2}))), "is a constant");
        VERIFY_CONTAINS(says(binary(DIV, Array::filled(INT32, {2}, 1))), "needs FLOAT32");
        QCOMPARE(says(binary(MUL, Array::filled(INT32, {2}, 1))), "");
        VERIFY_CONTAINS(says(binary(ADD, Array::filled(FLOAT32, {2}, std::numeric_limits<float>::lowest()))),
                        "holds the lowest or the greatest float");

        const Model channelsFirst = binary(PRELU, Array(FLOAT32, {2, 1, 1}));
        VERIFY_CONTAINS(says(channelsFirst), "along the last dimension");
        QVERIFY(quantizer(":layer") != Target::None);
        QCOMPARE(everything(channelsFirst, quantizer(":layer")), "");
        QCOMPARE(says(binary(PRELU, Array(FLOAT32, {1, 1, 2}))), "");
    }

    void theQuantiserTakesWhatItTook() {
        REQUIRE_CORPUS();
        int count = 0;
        for (const auto& file : std::filesystem::directory_iterator(corpusPath("quantised"))) {
            if (const std::string path = file.path().string(); path.ends_with(".minmax.circle")) {
                const Model model = loadModel(path);
                QVERIFY2(verify(model, quantizer()).counts().errors == 0,
                         (path + everything(model, quantizer())).c_str());
                ++count;
            }
        }
        QVERIFY(count >= 48);
        VERIFY_CONTAINS(
            everything(loadModel(corpusPath("quantised/Quant_Slice_000.minmax.circle")), quantizer()),
            "a scale of its own");
    }
};

QTEST_GUILESS_MAIN(ChainTest)
#include "chain_test.moc"

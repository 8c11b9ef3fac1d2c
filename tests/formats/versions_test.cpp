#include "core/builder/builder.h"
#include "core/formats/metadata/entries.h"
#include "core/formats/versions/follow.h"
#include "core/formats/versions/table.h"
#include "tests/formats/models.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"

#include <fmt/format.h>

using namespace circlet;
using namespace circlet::test;
using namespace circlet::formats;
using enum BuiltinOperator;

namespace {

Model asTflite(const Model& model) {
    return reopened(model, {.kind = FileKind::Tflite});
}

/// Two of one code, on an image of one pixel, so that a dilation changes no shape.
Model depthwisePair() {
    Builder b;
    TensorId x = b.input("x", TensorType::FLOAT32, {1, 1, 1, 2});
    const TensorId filter = b.weights("w", Array::filled(TensorType::FLOAT32, {1, 1, 1, 2}, 1));
    const TensorId bias = b.weights("b", Array::filled(TensorType::FLOAT32, {2}, 1));
    for (int layer = 0; layer < 2; ++layer) {
        x = b.add(DEPTHWISE_CONV_2D, {x, filter, bias}, {{"depth_multiplier", 1}});
    }
    b.output(x);
    return asTflite(b.finish());
}

Model broadcasting() {
    Builder b;
    b.output(b.add(BROADCAST_TO, {b.input("x", TensorType::FLOAT32, {1}), b.integers({3})}));
    return b.finish();
}

Model dilated(const Model& model, std::size_t index, int dilation) {
    Editor editor(model);
    editor.changeOperator(model.operators(0)[index],
                          [&](Operator& op) { op.options.set("dilation_w_factor", dilation); });
    return editor.model();
}

std::string runtimeText(const Model& model) {
    const std::string text = textOf(metadataContent(model, minimumRuntimeName).value_or(Bytes()));
    return text.substr(0, text.find('\0'));
}

/// Each operator's version, then the runtime.
std::string versionsOf(const Model& model) {
    std::string text;
    for (const OpId id : model.operators(0)) {
        text += fmt::format("{} ", model.code(model.op(id).code).version);
    }
    return text + runtimeText(model);
}

} // namespace

class VersionsTest : public QObject {
    Q_OBJECT

private slots:
    void onlyTheChangedOperatorFollows() {
        const Model plain = depthwisePair();
        QCOMPARE(versionsOf(plain), "1 1 1.5.0");
        SaveReport report;
        asSaved(dilated(plain, 1, 2), &report);
        VERIFY_CONTAINS(report.notes.at(0), "DEPTHWISE_CONV_2D 2 (for a dilation)");
        const Model raised = reopened(dilated(plain, 1, 2));
        QCOMPARE(versionsOf(raised), "1 2 1.12.0");
        QCOMPARE(metadataContent(raised, minimumRuntimeName).value_or(Bytes()).size(), 16U);
        QCOMPARE(versionsOf(reopened(dilated(raised, 1, 1))), "1 1 1.5.0");
        QCOMPARE(versionsOf(reopened(bypassed(raised, 0))), "2 1.12.0");
    }

    void aChangedTypeCounts() {
        Editor editor(asTflite(chainModel()));
        for (const TensorId id : editor.model().tensors(0)) {
            editor.changeTensor(id, [](Tensor& tensor) { tensor.type = TensorType::INT32; });
        }
        QCOMPARE(versionsOf(reopened(editor.model())), "5 1 1 2.12.0");
    }

    void builtAndConvertedModelsGetTheirs() {
        QCOMPARE(versionsOf(asTflite(broadcasting())), "2 2.5.0");
        const Model circle = reopened(broadcasting());
        QCOMPARE(versionsOf(circle), "1 ");
        QCOMPARE(versionsOf(asTflite(circle)), "2 2.5.0");
    }

    void conversionLeavesNoCodeThatTheRuntimeRefuses() {
        Editor editor(chainModel());
        editor.addCode(OperatorCode::of(BROADCAST_TO));
        OperatorCode code = OperatorCode::of(NEG);
        code.version = 9;
        editor.setCode(editor.codeFor(NEG), code);
        const Model converted = asTflite(reopened(editor.model()));
        QCOMPARE(versionsOf(converted), "1 1 1 1.13.0");
        QCOMPARE(converted.code(converted.codes().back()).version, 2);
    }

    void aVersionSetByHandStaysAndSoDoesAnUntouchedOne() {
        Editor editor(dilated(dilated(depthwisePair(), 0, 2), 1, 2));
        versions::pinVersion(editor, editor.model().operators(0)[0]);
        const Model pinned = reopened(editor.model());
        QCOMPARE(versionsOf(pinned), "1 2 1.12.0");
        QVERIFY(saveToBytes(pinned) == sourceBytes(pinned));
        QCOMPARE(versionsOf(reopened(renamedTensor(pinned, 0, "renamed"))), "1 2 1.12.0");
    }

    void aRuntimeSetByHandStays() {
        Editor editor(dilated(depthwisePair(), 0, 2));
        storeMetadata(editor, minimumRuntimeName, bytesOf("1.7.0"));
        QCOMPARE(versionsOf(reopened(editor.model())), "2 1 1.7.0");
    }

    void theTableAgreesWithTensorFlowsConverter() {
        REQUIRE_CORPUS();
        int codes = 0;
        std::string differences;
        for (const char* folder : {"networks", "trained"}) {
            for (const std::string& path : corpusFiles(folder, ".tflite")) {
                // The converter's 16-bit quantiser leaves the versions of INT8, against its own rules.
                if (path.ends_with("int16x8.tflite")) {
                    continue;
                }
                const Model model = loadModel(path);
                std::map<CodeId, int> needed;
                versions::Runtime runtime{};
                for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
                    for (const OpId id : model.operators(subgraph)) {
                        if (const versions::Feature* feature = versions::neededFeature(model, id)) {
                            int& version = needed[model.op(id).code];
                            version = std::max(version, feature->version);
                            runtime = std::max(runtime, feature->runtime);
                        }
                    }
                }
                for (const auto& [id, version] : needed) {
                    ++codes;
                    if (model.code(id).version != version) {
                        differences +=
                            fmt::format("{}: {} {}, not {}\n", path, nameOf(model.code(id).wideCode),
                                        model.code(id).version, version);
                    }
                }
                if (runtimeText(model) != versions::formatRuntime(runtime)) {
                    differences += fmt::format("{}: runtime {}\n", path, runtimeText(model));
                }
            }
        }
        QVERIFY2(differences.empty(), differences.c_str());
        QVERIFY(codes >= 150);
        qInfo("%d codes", codes);
    }
};

QTEST_GUILESS_MAIN(VersionsTest)
#include "versions_test.moc"

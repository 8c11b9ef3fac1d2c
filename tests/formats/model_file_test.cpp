#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/formats/codec/flat_file.h"
#include "core/formats/files.h"
#include "core/formats/metadata.h"
#include "core/formats/metadata/entries.h"
#include "core/formats/zip.h"
#include "tests/formats/models.h"
#include "tests/support/checks.h"
#include "tests/support/scratch.h"

#include <flatbuffers/reflection.h>

#include <filesystem>
#include <random>

using namespace circlet;
using namespace circlet::test;

namespace circlet::embedded {
std::string_view binarySchema();
}

namespace {

/// By the library's verifier, which ONE runs on every file.
bool passesVerifier(const Bytes& file) {
    const reflection::Schema& schema = *reflection::GetSchema(embedded::binarySchema().data());
    const Block block = file.load();
    return flatbuffers::Verify(schema, *schema.root_table(), block.data(), block.size());
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
    return text.replace(text.find(from), from.size(), to);
}

Model fromText(const std::string& text) {
    return loadModel(bytesOf(text), "m");
}

Bytes metadataOf(const Model& model, std::string_view name) {
    return formats::metadataContent(model, name).value_or(Bytes());
}

/// A root table whose slot 10 lists these operators.
Bytes trainingOf(const std::vector<std::int32_t>& operators) {
    flatbuffers::FlatBufferBuilder builder;
    const auto list = builder.CreateVector(operators);
    const auto start = builder.StartTable();
    builder.AddOffset(flatbuffers::FieldIndexToOffset(10), list);
    builder.Finish(flatbuffers::Offset<void>(builder.EndTable(start)), "CTR0");
    return Bytes::copyOf({builder.GetBufferPointer(), builder.GetSize()});
}

Model modelWithIndexedMetadata() {
    using namespace formats;
    Model model = withMetadata(chainModel(), "CIRCLE_TRAINING", trainingOf({0, 2}));
    model =
        withMetadata(model, "OfflineMemoryAllocation", writeMemoryPlan({1, 1, {0, 16, 0, UINT32_MAX, 16}}));
    model = withMetadata(model, "ONE_execution_plan_table", writeWordTable({{0, {0, 16}}}));
    model = withMetadata(model, "ONE_source_table", writeSourceTable({{7, "abs"}, {8, "neg"}}));
    model = withMetadata(model, "ONE_op_table", writeWordTable({{0, {7}}, {1, {8}}}));
    return reopened(withMetadata(model, "COMPRESSION_METADATA", writeCompression({1, {{{3, 1, 2}}}})));
}

/// Whatever loads must save, and read back the same.
void checkDamaged(const std::string& content) {
    Model model;
    try {
        model = fromText(content);
    } catch (const FileError&) {
        return;
    }
    for (const Metadata& entry : model.info().metadata) {
        decodeMetadata(model, entry);
    }
    Editor editor(model);
    editor.changeInfo([](ModelInfo& info) { info.description += "edited"; });
    const Model saved = reopened(editor.model(), {.dropUnknown = true});
    QCOMPARE(saved.tensorCount(), model.tensorCount());
    QCOMPARE(saved.info().description, editor.model().info().description);
}

} // namespace

class ModelFileTest : public QObject {
    Q_OBJECT

private slots:
    void everyFieldSurvives() {
        for (const Format format : {Format::Circle, Format::Tflite}) {
            const Model model = everyFieldModel(format);
            QCOMPARE(difference(asSaved(model), reopened(model)), std::string());
            QCOMPARE(difference(asSaved(model), reopened(model, {.kind = FileKind::Json})), std::string());
            QVERIFY(fileFacts(reopened(model))->unknownFields.empty());
        }
    }

    void filesPassTheLibrarysVerifier() {
        const Bytes file = saveToBytes(chainModel(5000));
        QVERIFY(passesVerifier(file));
        QVERIFY(!passesVerifier(file.slice(0, file.size() - 8)));
    }

    void tfliteHasItsOwnNumbers() {
        const std::string json =
            textOf(saveToBytes(everyFieldModel(Format::Tflite), {.kind = FileKind::Json}));
        const Model model = fromText(replaced(json, "\"UINT4\"", "20"));
        QCOMPARE(model.tensor(model.tensors(0)[5]).type, TensorType::UINT4);
    }

    void conversionNamesWhatCannotBeHeld() {
        Editor editor(everyFieldModel(Format::Circle));
        editor.addOperator(1, {.code = editor.codeFor(Opcode::RMS_NORM)});
        editor.addTensor(1, {.type = TensorType::GGML_Q4_0});
        for (const char* part : {"RMS_NORM (sg:1/op:0)", "GGML_Q4_0", "MX quantisation", "compressed",
                                 "CHANNELS_FIRST", "GRUOptions"}) {
            VERIFY_FAILS(convertModel(editor.model(), Format::Tflite), part);
        }
        for (const char* part : {"multi-axis", "another file", "external buffers"}) {
            VERIFY_FAILS(saveToBytes(everyFieldModel(Format::Tflite), {.kind = FileKind::Circle}), part);
        }
    }

    void anEditThatIsTakenBackSavesTheSameBytes() {
        const std::string original = textOf(saveToBytes(chainModel())) + std::string(8, '\0');
        const Model model = renamedTensor(renamedTensor(fromText(original), 0, "other"), 0, "x");
        QVERIFY(textOf(saveToBytes(model)) == original);
    }

    void weightsStayInTheFileAndKeepTheirAlignment() {
        const Scratch scratch;
        const std::string path = scratch.path("m.circle");
        std::uint64_t alignment = 16;
        saveModel(chainModel(5000), path);
        for (std::size_t length = 1; length < 200; length += 13) {
            const Model model = loadModel(path);
            const Bytes& weights = model.data(model.tensors(0)[3]);
            QVERIFY(weights.file() != nullptr);
            QCOMPARE(weights.fileOffset() % alignment, std::uint64_t{0});
            alignment = std::min<std::uint64_t>(weights.fileOffset() & -weights.fileOffset(), 4096);
            saveModel(renamedTensor(model, 0, std::string(length, 'x')), path);
            QVERIFY(weights == chainModel(5000).data(chainModel(5000).tensors(0)[3]));
        }
    }

    void weightsMoveOutOfAFlatBufferThatIsTooLarge() {
        const Model model = withMetadata(chainModel(5000), "note", bytesOf(std::string(2000, 'n')));
        QVERIFY(!formats::writeFlatFile(model, {}).movedWeights);
        const formats::FlatFile file = formats::writeFlatFile(model, {}, 10'000);
        const Model moved = loadModel(formats::joinPieces(file.pieces), "moved");
        const TensorId weights = moved.tensors(0)[3];
        QVERIFY(file.movedWeights);
        QCOMPARE(moved.buffer(moved.tensor(weights).buffer).placement, Placement::AfterFlatBuffer);
        QCOMPARE(moved.buffer(moved.info().metadata[0].buffer).placement, Placement::Inline);
        QVERIFY(moved.data(weights) == model.data(model.tensors(0)[3]));
        const Model cut = loadModel(formats::joinPieces(file.pieces).slice(0, 20'000), "cut");
        VERIFY_CONTAINS(fileFacts(cut)->notes.at(0), "truncated");
        const Model grown = reopened(renamedTensor(cut, 0, std::string(50'000, 'x')));
        QVERIFY(grown.data(grown.tensors(0)[3]).empty());
    }

    void anAppendedZipSurvivesAnEdit() {
        const Scratch scratch;
        ZipWriter writer;
        writer.add("labels.txt", {bytesOf("cat\ndog\n")});
        writer.write(scratch.path("labels.zip"));
        const Bytes model = saveToBytes(chainModel(), {.kind = FileKind::Tflite});
        const Bytes zip =
            formats::movedTrailer({.trailer = bytesOf(readFile(scratch.path("labels.zip")))}, model.size());
        const Model edited = renamedTensor(fromText(textOf(model) + textOf(zip)), 0, std::string(99, 'x'));
        QCOMPARE(ZipArchive(saveToBytes(edited), "m").readText("labels.txt"), std::string("cat\ndog\n"));
    }

    void aFileOverwrittenWhileOpenIsNotSavedFrom() {
        const Scratch scratch;
        const std::string path = scratch.write("m.circle", textOf(saveToBytes(chainModel(5000))));
        const Model model = renamedTensor(loadModel(path), 0, "renamed");
        std::filesystem::resize_file(path, 2000);
        QVERIFY_THROWS_EXCEPTION(FileError, saveModel(model, scratch.path("out.circle")));
        QVERIFY(!std::filesystem::exists(scratch.path("out.circle")));
    }

    void contentDecidesTheKind() {
        const Scratch scratch;
        const std::string path = scratch.write("misnamed.tflite", textOf(saveToBytes(chainModel())));
        saveModel(renamedTensor(loadModel(path), 0, "renamed"), path);
        QCOMPARE(detectFileKind(path), FileKind::Circle);
        saveModel(loadModel(path), scratch.path("other.TFLITE"));
        QCOMPARE(detectFileKind(scratch.path("other.TFLITE")), FileKind::Tflite);
        VERIFY_FAILS(saveModel(chainModel(), scratch.path("m.onnx")), "ONNX");
    }

    void badFilesSayWhatTheyAre() {
        const std::string good = textOf(saveToBytes(chainModel()));
        VERIFY_FAILS(fromText(""), "m is empty");
        VERIFY_FAILS(fromText("version https://git-lfs.github.com/spec/v1\noid sha256:00\n"),
                     "Git LFS pointer");
        VERIFY_FAILS(fromText("\n\n<!DOCTYPE html><html>"), "saved web page");
        VERIFY_FAILS(fromText("404: Not Found"), "text file");
        VERIFY_FAILS(fromText("\x89PNG\r\n"), "PNG image");
        VERIFY_FAILS(fromText(std::string(100, '\0')), "zeros");
        VERIFY_FAILS(fromText("\1\2\3\4\5\6\7\1\2"), "not a model");
        VERIFY_FAILS(fromText("PK\3\4 and no more"), "truncated");
        VERIFY_FAILS(fromText("{\"a\": 1}"), "JSON, but not a model");
        for (std::size_t size = 2; size < good.size(); ++size) {
            VERIFY_FAILS(fromText(good.substr(0, size)), "truncated");
        }
    }

    void modelsOfOtherFrameworksComeWithTheLinesThatConvertThem() {
        using namespace std::string_literals;
        VERIFY_FAILS(fromText("\x89HDF\r\n\x1a\n"), "from_keras_model");
        VERIFY_FAILS(fromText("\x08\x01\x12\x90\x03\n\x55\x12"), "from_saved_model");
        VERIFY_FAILS(fromText("\n\x30\n\x01x\x12\x0bPlaceholder*\x0b\n\x05"
                              "dtype"),
                     "from_frozen_graph");
        VERIFY_FAILS(fromText("\x80\x02\x8a\x0al\xfc\x9c"), "torch.load");
        VERIFY_FAILS(fromText("\x38\0\0\0\0\0\0\0{\"a\":{}}"s), "safetensors.torch.load_file");
        VERIFY_FAILS(fromText("GGUF\3\0\0\0"s), "gguf_file");
        VERIFY_FAILS(fromText("\x14\0\0\0ORTM"s), "open the .onnx");
        const Scratch scratch;
        scratch.write("saved_model.pb", "");
        VERIFY_FAILS(loadModel(scratch.path()), "from_saved_model");
    }

    void jsonMistakesNameTheirPlace() {
        const std::string json = textOf(saveToBytes(chainModel(), {.kind = FileKind::Json}));
        VERIFY_FAILS(fromText(replaced(json, "\"FLOAT32\"", "\"FLOAT\"")),
                     "subgraphs[0].tensors[0].type: expected a member of TensorType");
        VERIFY_FAILS(fromText(replaced(json, "\"has_rank\"", "\"rank\"")),
                     "tensors[0].rank: Tensor has no such field");
        VERIFY_FAILS(fromText(replaced(json, "[4]", "[4294967296]")),
                     "tensors[0].shape: expected a whole number");
        VERIFY_FAILS(fromText(replaced(json, "\"version\"", "\"version\": 1, \"version\"")), "twice");
        VERIFY_FAILS(fromText(replaced(json, "\"circlet_json\": 1", "\"circlet_json\": 2")),
                     "reads version 1");
        VERIFY_FAILS(fromText(json.substr(0, json.size() / 2)), "truncated");
        VERIFY_FAILS(fromText("{\"subgraphs\":" + std::string(100'000, '[')), "nested");
        VERIFY_FAILS(fromText(replaced(json, "[4]", "[4.5]")), "expected a whole number");
        QCOMPARE(difference(fromText(replaced(json, "[4]", "[4.0]")), chainModel()), std::string());
        std::string utf16 = "\xff\xfe";
        for (const char character : json) {
            utf16 += {character, '\0'};
        }
        QCOMPARE(difference(fromText(utf16), chainModel()), std::string());
        QCOMPARE(difference(fromText("\xef\xbb\xbf" + json), chainModel()), std::string());
    }

    void damageNeverCrashes() {
        std::mt19937 random(2);
        for (const Bytes& file :
             {saveToBytes(modelWithIndexedMetadata()), saveToBytes(everyFieldModel(Format::Tflite)),
              saveToBytes(modelWithIndexedMetadata(), {.kind = FileKind::Json})}) {
            const std::string good = textOf(file);
            for (std::size_t position = 0; position < good.size();
                 position += 1 + random() % (1 + good.size() / 800)) {
                std::string damaged = good;
                damaged[position] = static_cast<char>(random() % 2 == 0 ? random() : damaged[position] ^ 4);
                checkDamaged(damaged);
            }
        }
    }

    void metadataThatStaysTrueIsLeftAlone() {
        const Model edited = renamedTensor(modelWithIndexedMetadata(), 0, "renamed");
        SaveReport report;
        QCOMPARE(difference(asSaved(edited, &report), edited), std::string());
        QVERIFY(report.notes.empty());
    }

    void metadataFollowsIndices() {
        using namespace formats;
        SaveReport report;
        const Model edited = bypassed(modelWithIndexedMetadata(), 0);
        const Model saved = reopened(edited);
        QCOMPARE(difference(asSaved(edited, &report), saved), std::string());
        QVERIFY(readWordTable(metadataOf(saved, opTableName)) == (WordTable{{0, {8}}}));
        QCOMPARE(readTraining(metadataOf(saved, trainingName)).trainable, std::vector{1});
        QCOMPARE(readCompression(metadataOf(saved, compressionName)).subgraphs.at(0).at(0).tensor, 2);
        QCOMPARE(readMemoryPlan(metadataOf(saved, memoryPlanName)).offsets, std::vector(4, UINT32_MAX));
        QVERIFY(!metadataContent(saved, executionPlanName));
        for (const std::string_view name : {executionPlanName, memoryPlanName, trainingName}) {
            VERIFY_CONTAINS(joined(report.notes, "\n"), name);
        }
    }

    void provenanceSurvivesEditsAndSaves() {
        Editor editor(chainModel());
        const Origin origin{"neg_1", "aten.neg.default", "layers.0", "net.py:3", "y = -x"};
        editor.changeOperator(editor.model().operators(0)[1], [&](Operator& op) { op.origins = {origin}; });
        const Model saved = reopened(bypassed(reopened(editor.model()), 0));
        QVERIFY(*saved.op(saved.operators(0)[0]).origins.at(0) == origin);
        QVERIFY(saved.op(saved.operators(0)[1]).origins.empty());
        QCOMPARE(decodeMetadata(saved, saved.info().metadata.at(0)).rows.at(0).value,
                 std::string("neg_1 at net.py:3"));
    }

    void metadataThatCannotBeReadIsKeptAndNamed() {
        const Model model =
            reopened(withMetadata(chainModel(), "CIRCLET_provenance", bytesOf(std::string("\2\0\0\0", 4))));
        SaveReport report;
        QCOMPARE(metadataOf(asSaved(bypassed(model, 0), &report), "CIRCLET_provenance").size(),
                 std::uint64_t{4});
        VERIFY_CONTAINS(report.notes.at(0), "version 2");
        VERIFY_CONTAINS(decodeMetadata(model, model.info().metadata[0]).damage.value_or(""), "version 2");
    }
};

QTEST_GUILESS_MAIN(ModelFileTest)
#include "model_file_test.moc"

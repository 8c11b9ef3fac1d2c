#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/formats/metadata.h"
#include "core/formats/npy.h"
#include "core/model/constants.h"
#include "tests/formats/models.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

#include <filesystem>

using namespace circlet;
using namespace circlet::test;

namespace {

std::vector<std::string> circleFiles() {
    std::vector<std::string> paths = corpusFiles("", ".circle");
    for (const std::string& packed : corpusFiles("large", ".circle.zst")) {
        paths.push_back(corpusPath("large/" + std::filesystem::path(packed).stem().string()));
    }
    return paths;
}

std::vector<std::string> modelFiles() {
    std::vector<std::string> paths = circleFiles();
    std::ranges::copy(corpusFiles("", ".tflite"), std::back_inserter(paths));
    return paths;
}

Model unusual(const std::string& name) {
    return loadModel(corpusPath("unusual/" + name + ".circle"));
}

TensorId tensorNamed(const Model& model, const std::string& name) {
    for (const TensorId id : model.tensors(0)) {
        if (model.tensor(id).name == name) {
            return id;
        }
    }
    fail("there is no tensor {}", name);
}

std::string valuesOf(const Model& model, const std::string& name) {
    return formatValues(readConstant(model, tensorNamed(model, name)), 64);
}

/// A line for each pair of paths.
std::vector<std::string> independentDifferences(std::vector<std::string> pairs) {
    pairs.insert(pairs.begin(), {sourcePath("tests/formats/compare_pairs.py"), sharedPath("tools")});
    const Outcome outcome = runProgram("python3", pairs);
    if (outcome.status != 0) {
        fail("the comparison failed: {}", outcome.messages);
    }
    const auto lines = split(outcome.output, '\n');
    return {lines.begin(), lines.end() - 1};
}

/// ONE's converter sorts a subgraph's inputs and outputs by their aliases in its signature.
Model inOnesOrder(const Model& model) {
    const auto byAlias = [](std::vector<SignatureEntry> entries) {
        std::ranges::sort(entries, {}, &SignatureEntry::alias);
        std::vector<TensorId> tensors(entries.size());
        std::ranges::transform(entries, tensors.begin(), &SignatureEntry::tensor);
        return tensors;
    };
    Editor editor(model);
    for (const Signature& signature : model.info().signatures) {
        editor.changeSubgraph(static_cast<int>(signature.subgraph), [&](Subgraph& subgraph) {
            subgraph.inputs = byAlias(signature.inputs);
            subgraph.outputs = byAlias(signature.outputs);
        });
    }
    return editor.model();
}

/// Whether ONE's converter drops or resets what is at this place.
bool oneDoesNotKeep(std::string_view place) {
    for (const std::string_view field :
         {"description", "metadata", "signature_defs", "has_rank", "variant_tensors", "intermediates",
          "mutating_variable_inputs", "batch_dims", "half_pixel_centers", "builtin_options.offset",
          "pot_scale_int16", "asymmetric_quantize_inputs", "quantized_bias_type",
          "diagonal_recurrent_tensors"}) {
        if (place.ends_with(field)) {
            return true;
        }
    }
    return false;
}

} // namespace

class CorpusTest : public QObject {
    Q_OBJECT

private slots:
    void init() { REQUIRE_CORPUS(); }

    void everyFileSavesByteForByteAndRewritesEqual() {
        const std::vector<std::string> paths = modelFiles();
        QVERIFY(paths.size() > 2500);
        for (const std::string& path : paths) {
            const Model model = loadModel(path);
            QVERIFY2(textOf(saveToBytes(model)) == readFile(path), path.c_str());
            QVERIFY2(fileFacts(model)->notes.empty() || path.find("/mistakes/") != std::string::npos ||
                         path.ends_with("newer_fields.circle"),
                     (path + joined(fileFacts(model)->notes, " ")).c_str());
            Editor editor(model);
            editor.changeInfo([](ModelInfo& info) { info.description += "edited"; });
            QCOMPARE(path + difference(editor.model(), reopened(editor.model(), {.dropUnknown = true})),
                     path);
        }
        qInfo("%zu files", paths.size());
    }

    void jsonConvertsBackToAnEqualModel() {
        for (const std::string& path : modelFiles()) {
            const Model model = loadModel(path);
            if (fileFacts(model)->size < 200'000) {
                QCOMPARE(
                    path + difference(model, reopened(model, {.kind = FileKind::Json, .dropUnknown = true})),
                    path);
            }
        }
    }

    void aRenamedTensorIsTheOnlyDifference() {
        const Scratch scratch;
        std::vector<std::string> pairs;
        for (const std::string& path : circleFiles()) {
            const Model model = loadModel(path);
            if (model.hasSubgraph(0) && !model.tensors(0).empty()) {
                const Bytes saved =
                    saveToBytes(renamedTensor(model, 0, "a longer name than before"), {.dropUnknown = true});
                pairs.push_back(path);
                pairs.push_back(scratch.write(std::to_string(pairs.size()), textOf(saved)));
            }
        }
        const std::vector<std::string> lines = independentDifferences(pairs);
        QCOMPARE(lines.size() * 2, pairs.size());
        for (std::size_t index = 0; index < lines.size(); ++index) {
            QCOMPARE(pairs[index * 2] + " " + lines[index],
                     pairs[index * 2] + " subgraphs[0].tensors[0].name");
        }
        qInfo("%zu files", lines.size());
    }

    void tfliteTwinsConvertAsOneDoesAndBack() {
        const Scratch scratch;
        std::vector<std::string> pairs;
        for (const std::string& path : corpusFiles("operators", ".tflite")) {
            const Model original = loadModel(path);
            const Bytes converted = saveToBytes(original, {.kind = FileKind::Circle});
            // ONE's recipes give every operator version 1, so those alone are set on the way back.
            QCOMPARE(path + difference(original, convertModel(loadModel(converted, path), Format::Tflite)),
                     path);
            pairs.push_back(path.substr(0, path.rfind('.')) + ".circle");
            pairs.push_back(scratch.write(std::to_string(pairs.size()),
                                          textOf(saveToBytes(inOnesOrder(loadModel(converted, path))))));
        }
        const std::vector<std::string> lines = independentDifferences(pairs);
        QVERIFY(lines.size() >= 64);
        std::string unexplained;
        for (std::size_t index = 0; index < lines.size(); ++index) {
            for (const std::string_view place : split(lines[index], ' ')) {
                unexplained += place.empty() || oneDoesNotKeep(place)
                                   ? ""
                                   : fmt::format("{} {}\n", pairs[index * 2], place);
            }
        }
        QVERIFY2(unexplained.empty(), unexplained.c_str());
    }

    void oldAndUnknownOpcodesAreKept() {
        const Model old = reopened(renamedTensor(unusual("old_opcode"), 0, "renamed"));
        QCOMPARE(old.typeName(old.operators(0)[0]), std::string("INSTANCE_NORM"));
        const Model unknown = reopened(renamedTensor(unusual("unknown_opcode"), 0, "renamed"));
        QCOMPARE(unknown.typeName(unknown.operators(0)[0]), std::string("code 9999"));
    }

    void weightsAfterTheFlatBufferFollowIt() {
        const Model model =
            reopened(renamedTensor(unusual("weights_after_flatbuffer"), 0, std::string(500, 'x')));
        QCOMPARE(valuesOf(model, "c"), std::string("[1, 2, 3, 4]"));
        QCOMPARE(model.buffer(model.tensor(tensorNamed(model, "c")).buffer).placement,
                 Placement::AfterFlatBuffer);
    }

    void aSharedBufferIsSplit() {
        Editor editor(unusual("shared_buffer"));
        const TensorId a = tensorNamed(editor.model(), "a");
        Array values = readConstant(editor.model(), a);
        values.setReal(0, 9);
        writeConstant(editor, a, values);
        QCOMPARE(valuesOf(reopened(editor.model()), "a"), std::string("[9, 6]"));
        QCOMPARE(valuesOf(reopened(editor.model()), "b"), std::string("[5, 6]"));
    }

    void newerFieldsAreNotDroppedInSilence() {
        const Model model = unusual("newer_fields");
        QCOMPARE(fileFacts(reopened(renamedTensor(model, 0, "renamed")))->unknownFields,
                 fileFacts(model)->unknownFields);
        const Model edited = renamedTensor(model, 2, "renamed");
        QVERIFY_THROWS_EXCEPTION(UnknownFieldsError, saveToBytes(edited));
        VERIFY_FAILS(saveToBytes(edited), "Tensor slot 14");
        VERIFY_FAILS(saveToBytes(model, {.kind = FileKind::Json}), "Options slot 5");
        QVERIFY(fileFacts(reopened(edited, {.dropUnknown = true}))->unknownFields.empty());
    }

    void oddConstantsRead() {
        const Model empty = unusual("empty_constant");
        QVERIFY(empty.isConstant(tensorNamed(empty, "c")));
        QCOMPARE(valuesOf(empty, "c"), std::string("[]"));
        const Model ggml = unusual("ggml_weights");
        const Array weights = readConstant(ggml, tensorNamed(ggml, "w"));
        for (std::int64_t index = 0; index < weights.size(); ++index) {
            const auto place = static_cast<double>(index % 32);
            QCOMPARE(weights.real(index), place < 16 ? place / 2 - 4 : 11.5 - place / 2);
        }
    }

    void originsFollowTheirOperators() {
        const Model model = reopened(bypassed(unusual("origin_metadata"), 0));
        const OpId neg = model.operators(0)[0];
        QCOMPARE(model.typeName(neg), std::string("NEG"));
        QCOMPARE(model.op(neg).origins.at(0)->node, std::string("neg"));
        const auto table = std::ranges::find(model.info().metadata, "ONE_op_table", &Metadata::name);
        const DecodedMetadata decoded = decodeMetadata(model, *table);
        QCOMPARE(decoded.rows.size(), std::size_t{1});
        QCOMPARE(decoded.rows[0].label + " " + decoded.rows[0].value, std::string("op:0 neg"));
    }

    void publishedPackagesOpen() {
        const std::vector<std::string> manifests = corpusFiles("wild/nnpackage", "MANIFEST");
        QVERIFY(manifests.size() >= 7);
        for (const std::string& manifest : manifests) {
            if (manifest.find("invalid_manifest") != std::string::npos) {
                VERIFY_FAILS(loadModel(manifest), "is not valid JSON: parse error at line");
                continue;
            }
            const Model first = loadModel(manifest);
            for (const std::string& name : fileFacts(first)->packageModels) {
                QVERIFY(loadModel(fileFacts(first)->path, {.packageModel = name}).operatorCount() > 0);
            }
        }
    }

    void testDataReads() {
        const std::string package = corpusPath("wild/nnpackage/v1.3.0/two_tflites");
        const Model model = loadModel(package);
        const Array input = readArrays(package + "/metadata/tc/input.h5").at(0).array;
        QCOMPARE(input.type(), TensorType::FLOAT32);
        QCOMPARE(input.shape(), model.tensor(model.subgraph(0).inputs[0]).shape);
        const std::vector<double> values = input.toDoubles();
        QVERIFY(std::ranges::all_of(values, [](double value) { return std::abs(value) < 1000; }));
        QVERIFY(std::ranges::any_of(values, [](double value) { return std::abs(value) > 0.1; }));
        const Scratch scratch;
        VERIFY_FAILS(
            readArrays(scratch.write("cut.h5", readFile(package + "/metadata/tc/input.h5").substr(0, 3000))),
            "damaged");
    }
};

QTEST_GUILESS_MAIN(CorpusTest)
#include "corpus_test.moc"

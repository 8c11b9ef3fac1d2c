#include "core/base/text.h"
#include "core/formats/metadata.h"
#include "core/formats/metadata/entries.h"
#include "core/formats/model_file.h"
#include "core/formats/tflite_metadata.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"

using namespace circlet;
using namespace circlet::test;

namespace {

Model ssd() {
    return loadModel(corpusPath("published/support_coco_ssd_mobilenet_v1_1.0_quant_2018_06_29.tflite"));
}

std::string rowsOf(const Model& model) {
    const auto entry = std::ranges::find(model.info().metadata, formats::tfliteMetadataName, &Metadata::name);
    const DecodedMetadata decoded = decodeMetadata(model, *entry);
    std::string text = decoded.damage.value_or("");
    for (const MetadataRow& row : decoded.rows) {
        text += row.label + ": " + row.value + '\n';
    }
    return text;
}

Model reopened(const Model& model, FileKind kind = FileKind::Tflite) {
    return loadModel(saveToBytes(model, {.kind = kind}), "saved");
}

meta::ModelMetadata everyKindOfField() {
    const meta::Files vocabulary{{"words.txt", "the words", meta::FileType::Vocabulary, "en", "2"}};
    const meta::TensorMetadata picture{
        .name = "picture",
        .dimensionNames = {"batch", "row"},
        .content = meta::Content{meta::Image{meta::ColorSpace::Grayscale, meta::ImageSize{4, 3}},
                                 meta::AxisRange{1, 2}},
        .units = {{meta::Normalization{{1, 2, 3}, {4}}}, {meta::RegexTokenizer{"[,;]", vocabulary}}},
        .stats = meta::Stats{{255}, {0}}};
    const meta::TensorMetadata score{
        .name = "score",
        .units = {{meta::ScoreCalibration{meta::ScoreTransformation::Log, 0.25F}},
                  {meta::ScoreThreshold{0.5F}}}};
    return {.name = "all",
            .subgraphs = {{.inputs = {picture},
                           .outputs = {score},
                           .inputUnits = {{meta::BertTokenizer{vocabulary}}},
                           .outputGroups = {{"result", {"score"}}},
                           .custom = {{"blob", {1, 2, 3}}}}},
            .license = "MIT"};
}

} // namespace

class TfliteMetadataTest : public QObject {
    Q_OBJECT

private slots:
    void everyKindOfFieldIsWrittenAndShown() {
        Editor editor;
        meta::store(editor, everyKindOfField());
        const std::string rows = rowsOf(editor.model());
        for (const char* row :
             {"licence: MIT", "dimensions: batch, row",
              "a greyscale image, by default 4 wide and 3 high, along axes 1 to 2",
              "mean [1, 2, 3], deviation 4", "splits at [,;]", "values: 0 to 255",
              "words.txt, en, version 2: it is not appended", "its logarithm; the default score is 0.25",
              "threshold: 0.5", "tokeniser: BERT", "output group: result: score", "blob, 3 B"}) {
            VERIFY_CONTAINS(rows, row);
        }
    }

    void damageAtAnyByteIsAnErrorOrAnotherReading() {
        const Bytes whole = meta::encode(everyKindOfField());
        int damaged = 0;
        int unknown = 0;
        for (std::size_t position = 0; position < whole.size(); ++position) {
            Block block = Block::copyOf(whole.load().bytes());
            block.mutableBytes()[position] ^= 0x18;
            Editor editor;
            formats::storeMetadata(editor, formats::tfliteMetadataName, Bytes(std::move(block)));
            rowsOf(editor.model());
            const std::optional<meta::ModelMetadata> read = meta::read(editor.model());
            damaged += read ? 0 : 1;
            if (read && read->hasUnknownFields) {
                ++unknown;
                QVERIFY_THROWS_EXCEPTION(Error, meta::encode(*read));
            }
        }
        QVERIFY(damaged > 50 && unknown > 3);
    }

    void publishedFilesReadTheSameAfterTheyAreWrittenAgain() {
        REQUIRE_CORPUS();
        int described = 0;
        for (const std::string& path : corpusFiles("published", ".tflite")) {
            const Model model = loadModel(path);
            if (const std::optional<meta::ModelMetadata> metadata = meta::read(model)) {
                Editor editor(model);
                meta::store(editor, *metadata);
                QCOMPARE(rowsOf(reopened(editor.model())), rowsOf(model));
                ++described;
            }
        }
        QVERIFY(described >= 4);
    }

    void normalizationAndLabelsAreFound() {
        REQUIRE_CORPUS();
        const Model file = loadModel(corpusPath("faults/browsing/metadata-a.tflite"));
        for (const Model& model : {file, reopened(file, FileKind::Json)}) {
            QCOMPARE(meta::normalizationOf(model, model.subgraph(0).inputs[0]).value().apply(255, 2), 1.0F);
            QCOMPARE(joined(meta::labelsOf(model, model.subgraph(0).outputs[0]).value().names, " "),
                     "apple pear plum");
        }
    }

    void namesOrderAndNormalizationAreWrittenBack() {
        REQUIRE_CORPUS();
        Editor editor(ssd());
        meta::ModelMetadata metadata = meta::read(editor.model()).value();
        meta::SubgraphMetadata& main = metadata.subgraphs.at(0);
        main.inputs.at(0).setNormalization(meta::Normalization{{0}, {255}});
        main.rename(meta::End::Outputs, 1, "kind");
        main.rearrange(meta::End::Outputs, {1, 0, std::nullopt, 3});
        meta::store(editor, metadata);
        const Model model = reopened(editor.model());
        VERIFY_CONTAINS(rowsOf(model), "mean 0, deviation 255");
        VERIFY_CONTAINS(rowsOf(model), "output 0: kind");
        VERIFY_CONTAINS(rowsOf(model), "output 2: no name");
        QCOMPARE(meta::labelsOf(model, model.subgraph(0).outputs[0]).value().names.at(0), "person");
    }

    void labelsStayWithTheirOutput() {
        REQUIRE_CORPUS();
        const Model model = ssd();
        const std::vector<TensorId> outputs = model.subgraph(0).outputs;
        Editor editor(model);
        editor.changeSubgraph(0, [&](Subgraph& main) { main.outputs = {outputs[1], outputs[3]}; });
        meta::followInterface(editor, model);
        QCOMPARE(meta::read(editor.model()).value().subgraphs.at(0).outputs.size(), 2U);
        QVERIFY(meta::labelsOf(editor.model(), outputs[1]).value().byValue);
        QVERIFY(!meta::labelsOf(editor.model(), outputs[3]));
    }

    void classesAreNamed() {
        const meta::Labels scores{.names = {"apple", "pear", "plum"}};
        QCOMPARE(scores.describe(Array::of<float>({1, 3}, {NAN, 0.75F, 0.25F}), 2), "pear 0.75, plum 0.25");
        QCOMPARE(scores.describe(Array::of<float>({2, 3}, {0, 0, 1, 1, 0, 0})),
                 "the best of each row: plum, apple");
        QCOMPARE(scores.describe(Array::of<float>({2}, {0, 1})), "the 3 labels do not fit a last axis of 2");
        const meta::Labels values{true, scores.names};
        QCOMPARE(values.describe(Array::of<float>({3}, {2, 7, -1})), "plum, class 7, class -1");
    }
};

QTEST_GUILESS_MAIN(TfliteMetadataTest)
#include "tflite_metadata_test.moc"

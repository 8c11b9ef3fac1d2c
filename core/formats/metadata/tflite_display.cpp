#include "core/formats/metadata/tflite_display.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/codec/flat_reader.h"
#include "core/formats/tflite_metadata.h"

#include <fmt/ranges.h>

#include <map>
#include <set>

namespace circlet {
namespace {

using namespace meta;

template <class Enumeration>
std::string wordFor(Enumeration value, const std::vector<std::string>& words) {
    const auto number = static_cast<std::int64_t>(value);
    return number >= 0 && number < std::ssize(words) ? words[static_cast<std::size_t>(number)]
                                                     : fmt::format("kind {}", number);
}

std::string numbersText(const std::vector<float>& numbers) {
    return numbers.size() == 1 ? formatNumber(numbers[0]) : fmt::format("{}", numbers);
}

std::string sentenceOf(std::vector<std::string> parts) {
    std::erase(parts, "");
    return joined(parts, ", ");
}

std::string contentText(const Content& content) {
    if (const auto* image = std::get_if<Image>(&content.properties)) {
        return sentenceOf({wordFor(image->colorSpace, {"an", "an RGB", "a greyscale"}) + " image",
                           image->defaultSize
                               ? fmt::format("by default {} wide and {} high", image->defaultSize->width,
                                             image->defaultSize->height)
                               : ""});
    }
    if (const auto* boxes = std::get_if<Boxes>(&content.properties)) {
        return sentenceOf({wordFor(boxes->type, {"boxes", "boxes as (left, top, right, bottom)",
                                                 "boxes as (left, top, width, height)",
                                                 "boxes as (centre x, centre y, width, height)"}),
                           boxes->index.empty() ? "" : fmt::format("found at {}", boxes->index),
                           wordFor(boxes->coordinates, {"in shares of the image", "in pixels"})});
    }
    if (const auto* audio = std::get_if<Audio>(&content.properties)) {
        return fmt::format("audio at {} Hz, {}", audio->sampleRate, counted(audio->channels, "channel"));
    }
    return std::holds_alternative<Features>(content.properties) ? "features" : "";
}

class RowMaker {
public:
    explicit RowMaker(const Model& model) : model_(model) {}

    std::vector<MetadataRow> take() { return std::move(rows_); }

    void addModel(const ModelMetadata& metadata) {
        add("description", metadata.description);
        add("version", metadata.version);
        add("author", metadata.author);
        add("licence", metadata.license);
        add("needs parser", metadata.minimumParserVersion);
        addFiles(metadata.files);
        for (std::size_t index = 0; index < metadata.subgraphs.size(); ++index) {
            addSubgraph(metadata.subgraphs[index], index == 0 ? "" : fmt::format("sg:{} ", index));
        }
        addOtherFiles();
        add("unknown",
            metadata.hasUnknownFields ? "fields of a later version, which are kept but not shown" : "");
    }

    void addTensor(const TensorMetadata& tensor) {
        add("description", tensor.description);
        add("dimensions", joined(tensor.dimensionNames, ", "));
        if (tensor.content) {
            const std::optional<AxisRange>& axes = tensor.content->axes;
            add("content", sentenceOf({contentText(*tensor.content),
                                       !axes ? ""
                                       : axes->first == axes->last
                                           ? fmt::format("along axis {}", axes->first)
                                           : fmt::format("along axes {} to {}", axes->first, axes->last)}));
        }
        addUnits(tensor.units);
        if (tensor.stats && !(tensor.stats->min.empty() && tensor.stats->max.empty())) {
            add("values", numbersText(tensor.stats->min) + " to " + numbersText(tensor.stats->max));
        }
        addFiles(tensor.files);
    }

private:
    void add(std::string label, std::string value) {
        if (!value.empty()) {
            rows_.push_back({std::move(label), std::move(value), depth_});
        }
    }

    void addSubgraph(const SubgraphMetadata& subgraph, const std::string& prefix) {
        add(prefix + "subgraph", sentenceOf({subgraph.name, subgraph.description}));
        addEnd(prefix + "input", subgraph.inputs, subgraph.inputUnits, subgraph.inputGroups);
        addEnd(prefix + "output", subgraph.outputs, subgraph.outputUnits, subgraph.outputGroups);
        addFiles(subgraph.files);
        for (const CustomData& custom : subgraph.custom) {
            add("custom data", sentenceOf({custom.name, formatBytes(custom.data.size())}));
        }
    }

    void addEnd(const std::string& end, const std::vector<TensorMetadata>& tensors,
                const std::vector<ProcessUnit>& units, const std::vector<TensorGroup>& groups) {
        for (std::size_t index = 0; index < tensors.size(); ++index) {
            add(fmt::format("{} {}", end, index),
                tensors[index].name.empty() ? "no name" : tensors[index].name);
            depth_ = 1;
            addTensor(tensors[index]);
            depth_ = 0;
        }
        if (!units.empty()) {
            add(end + "s", "all of them together");
            depth_ = 1;
            addUnits(units);
            depth_ = 0;
        }
        for (const TensorGroup& group : groups) {
            add(end + " group", group.name + ": " + joined(group.tensorNames, ", "));
        }
    }

    void addUnits(const std::vector<ProcessUnit>& units) {
        for (const ProcessUnit& unit : units) {
            std::visit([this](const auto& options) { this->addUnit(options); }, unit.options);
        }
    }

    static void addUnit(std::monostate /*none*/) {}
    void addUnit(const Normalization& unit) {
        add("normalise",
            fmt::format("mean {}, deviation {}", numbersText(unit.mean), numbersText(unit.deviation)));
    }
    void addUnit(const ScoreCalibration& unit) {
        add("calibrate",
            fmt::format("by a sigmoid of {}; the default score is {}",
                        wordFor(unit.transformation, {"the score", "its logarithm", "its logit"}),
                        formatNumber(unit.defaultScore)));
    }
    void addUnit(const ScoreThreshold& unit) { add("threshold", formatNumber(unit.threshold)); }
    void addUnit(const BertTokenizer& unit) {
        add("tokeniser", "BERT");
        addFiles(unit.vocabulary);
    }
    void addUnit(const SentencePieceTokenizer& unit) {
        add("tokeniser", "SentencePiece");
        addFiles(unit.model);
        addFiles(unit.vocabulary);
    }
    void addUnit(const RegexTokenizer& unit) {
        add("tokeniser", "splits at " + unit.delimiters);
        addFiles(unit.vocabulary);
    }

    void addFiles(const Files& files) {
        for (const AssociatedFile& file : files) {
            addFile(file);
        }
    }

    void addFile(const AssociatedFile& file) {
        MetadataRow row{
            wordFor(file.type, {"file", "file", "labels", "labels", "calibration", "vocabulary", "index"}),
            sentenceOf({file.name, file.locale, file.version.empty() ? "" : "version " + file.version}),
            depth_};
        // Each file is read once, however often a damaged entry names it.
        const bool isNew = named_.insert(file.name).second;
        const bool hasLabels = file.type == FileType::AxisLabels || file.type == FileType::ValueLabels;
        try {
            if (isNew && hasLabels) {
                row.items = appendedLines(model_, file.name);
                row.value += ": " + preview(row.items);
            } else if (isNew && std::ranges::count(appendedFiles(model_), file.name) == 0) {
                row.value += ": it is not appended to the model";
            }
        } catch (const Error& error) {
            row.value += fmt::format(": {}", error.what());
        }
        rows_.push_back(std::move(row));
        ++depth_;
        add("about", file.description);
        --depth_;
    }

    static std::string preview(std::span<const std::string> labels) {
        constexpr std::size_t shown = 5;
        const std::span<const std::string> first = labels.first(std::min(labels.size(), shown));
        const bool hasCommas = joined(first, "").find(',') != std::string::npos;
        const std::string start = elided(joined(first, hasCommas ? "; " : ", "), 200);
        return labels.size() <= shown
                   ? start
                   : fmt::format("{} and {} more", start,
                                 formatCount(static_cast<std::int64_t>(labels.size() - shown)));
    }

    void addOtherFiles() {
        try {
            for (const std::string& name : appendedFiles(model_)) {
                add("appended", named_.contains(name) ? "" : name);
            }
        } catch (const Error& error) {
            add("appended", error.what());
        }
    }

    const Model& model_;
    std::vector<MetadataRow> rows_;
    std::set<std::string> named_;
    int depth_ = 0;
};

std::string optimizationName(std::int32_t mode) {
    static const std::map<std::int32_t, std::string> names{{1001, "FLOAT16 weights"},
                                                           {1002, "dynamic-range quantisation"},
                                                           {1003, "full integer quantisation"},
                                                           {1004, "INT16 activations"},
                                                           {2000, "quantisation-aware training"},
                                                           {3001, "random sparsity"},
                                                           {3002, "block sparsity"},
                                                           {3003, "structured sparsity"}};
    return names.contains(mode) ? names.at(mode) : fmt::format("mode {}", mode);
}

} // namespace

std::vector<MetadataRow> describeTensor(const Model& model, const TensorMetadata& tensor) {
    RowMaker rows(model);
    rows.addTensor(tensor);
    return rows.take();
}

DecodedMetadata formats::showTfliteMetadata(const Model& model, const Bytes& content, bool withRows) {
    const ModelMetadata metadata = decode(content);
    RowMaker rows(model);
    if (withRows) {
        rows.addModel(metadata);
    }
    return {.summary = metadata.name.empty() ? "a description of the model, its inputs and its outputs"
                                             : metadata.name,
            .rows = rows.take(),
            .isProse = true};
}

DecodedMetadata formats::showConversion(const Model& /*model*/, const Bytes& content) {
    FlatReader in(content, "it");
    const FlatReader::Table root = in.root();
    DecodedMetadata shown{.summary = "how the model was converted", .isProse = true};
    if (const std::optional<FlatReader::Table> environment = in.table(root, 0)) {
        if (const std::string version = in.text(*environment, 0); !version.empty()) {
            shown.summary = "converted by TensorFlow " + version;
        }
        if (const auto source = in.scalar<std::int32_t>(*environment, 2); source != 0) {
            shown.rows.push_back(
                {"made from", wordFor(source, {"", "a SavedModel", "a Keras model", "concrete functions",
                                               "a GraphDef", "a session", "JAX", "PyTorch"})});
        }
    }
    if (const std::optional<FlatReader::Table> options = in.table(root, 1)) {
        std::vector<std::string> settings;
        for (const std::int32_t mode : in.values<std::int32_t>(in.vector(*options, 0, 4))) {
            settings.push_back(optimizationName(mode));
        }
        for (const auto& [slot, text] : {std::pair(1, "custom operators allowed"),
                                         {2, "TensorFlow operators allowed"},
                                         {3, "TensorFlow operators only"}}) {
            settings.emplace_back(in.scalar<std::uint8_t>(*options, slot) != 0 ? text : "");
        }
        if (std::string text = sentenceOf(settings); !text.empty()) {
            shown.rows.push_back({"with", std::move(text)});
        }
    }
    return shown;
}

} // namespace circlet

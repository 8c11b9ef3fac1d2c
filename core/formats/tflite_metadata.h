// The entry TFLITE_METADATA, in which a model's author says what its inputs and outputs mean, and the files
// that are appended to the model for it. The members of each struct are a table's fields in the order of
// their slots. Texts are as the file has them, not yet `printable`.
#pragma once

#include "core/model/array.h"
#include "core/model/editor.h"

#include <variant>

namespace circlet::meta {

enum class FileType : std::int8_t {
    Unknown,
    Descriptions,
    AxisLabels,
    ValueLabels,
    ScoreCalibration,
    Vocabulary,
    ScannIndex
};
enum class ColorSpace : std::int8_t { Unknown, Rgb, Grayscale };
enum class BoxType : std::int8_t { Unknown, Boundaries, UpperLeft, Center };
enum class CoordinateType : std::int8_t { Ratio, Pixel };
enum class ScoreTransformation : std::int8_t { Identity, Log, InverseLogistic };

struct AssociatedFile {
    std::string name;
    std::string description;
    FileType type = FileType::Unknown;
    std::string locale;
    std::string version;
};
using Files = std::vector<AssociatedFile>;

struct Features {};

struct ImageSize {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
};

struct Image {
    ColorSpace colorSpace = ColorSpace::Unknown;
    std::optional<ImageSize> defaultSize;
};

struct Boxes {
    /// Where each of the four coordinates that `type` names lies.
    std::vector<std::uint32_t> index;
    BoxType type = BoxType::Unknown;
    CoordinateType coordinates = CoordinateType::Ratio;
};

struct Audio {
    std::uint32_t sampleRate = 0;
    std::uint32_t channels = 0;
};

struct AxisRange {
    std::int32_t first = 0;
    std::int32_t last = 0;
};

struct Content {
    std::variant<std::monostate, Features, Image, Boxes, Audio> properties;
    std::optional<AxisRange> axes;
};

/// The model expects (raw - mean) / deviation, as real values: a quantised input is quantised after that.
struct Normalization {
    /// Each has one value, or one for each channel.
    std::vector<float> mean;
    std::vector<float> deviation;

    /// Throws if a list has no value for this channel.
    float apply(float raw, std::size_t channel) const;
};

struct ScoreCalibration {
    ScoreTransformation transformation = ScoreTransformation::Identity;
    float defaultScore = 0;
};

struct ScoreThreshold {
    float threshold = 0;
};

struct BertTokenizer {
    Files vocabulary;
};

struct SentencePieceTokenizer {
    Files model;
    Files vocabulary;
};

struct RegexTokenizer {
    std::string delimiters;
    Files vocabulary;
};

struct ProcessUnit {
    std::variant<std::monostate, Normalization, ScoreCalibration, ScoreThreshold, BertTokenizer,
                 SentencePieceTokenizer, RegexTokenizer>
        options;
};

struct Stats {
    std::vector<float> max;
    std::vector<float> min;
};

struct TensorMetadata {
    std::string name;
    std::string description;
    std::vector<std::string> dimensionNames;
    std::optional<Content> content;
    std::vector<ProcessUnit> units;
    std::optional<Stats> stats;
    Files files;

    std::optional<Normalization> normalization() const;
    /// Replaces, adds or removes it, and leaves the other units.
    void setNormalization(const std::optional<Normalization>& normalization);
};

struct TensorGroup {
    std::string name;
    std::vector<std::string> tensorNames;
};

struct CustomData {
    std::string name;
    std::vector<std::uint8_t> data;
};

enum class End : std::uint8_t { Inputs, Outputs };

struct SubgraphMetadata {
    std::string name;
    std::string description;
    /// In the order of the subgraph's own lists.
    std::vector<TensorMetadata> inputs;
    std::vector<TensorMetadata> outputs;
    Files files;
    std::vector<ProcessUnit> inputUnits;
    std::vector<ProcessUnit> outputUnits;
    std::vector<TensorGroup> inputGroups;
    std::vector<TensorGroup> outputGroups;
    std::vector<CustomData> custom;

    /// Also in the groups that list it.
    void rename(End end, std::size_t position, const std::string& newName);
    /// Entry i becomes the former entry `from[i]`, or a blank one. Those that are left out leave their
    /// groups.
    void rearrange(End end, const std::vector<std::optional<std::size_t>>& from);
};

struct ModelMetadata {
    std::string name;
    std::string description;
    std::string version;
    std::vector<SubgraphMetadata> subgraphs;
    std::string author;
    std::string license;
    Files files;
    std::string minimumParserVersion;
    /// The entry holds fields that these structs lack, so it cannot be written back.
    bool hasUnknownFields = false;
};

/// Throws an `Error` on damage.
ModelMetadata decode(const Bytes& content);
/// Throws an `Error` if it has unknown fields.
Bytes encode(const ModelMetadata& metadata);

/// Nothing if the model has no such entry, or a damaged one, which verification reports.
std::optional<ModelMetadata> read(const Model& model);
/// Replaces the entry, or adds it. The appended files stay.
void store(Editor& editor, const ModelMetadata& metadata);
/// After an edit that reordered, added or removed inputs or outputs: makes the entry's lists follow. A tensor
/// that took another's place takes its description. An entry that cannot be written back stays as it is.
void followInterface(Editor& editor, const Model& before);

/// Of an input or an output of a subgraph; null if nothing is said about it.
const TensorMetadata* find(const ModelMetadata& metadata, const Model& model, End end, TensorId id);
std::optional<Normalization> normalizationOf(const Model& model, TensorId input);

/// The names in the zip that follows the model in its file. Throws an `Error` if that zip is damaged.
std::vector<std::string> appendedFiles(const Model& model);
/// The lines of one of them. Throws an `Error` if it is missing or damaged.
std::vector<std::string> appendedLines(const Model& model, const std::string& name);

struct Labels {
    /// Whether the output's values are indices of labels, as a detector's classes are. Otherwise its last
    /// axis holds a score for each label.
    bool byValue = false;
    std::vector<std::string> names;

    /// "pear 0.82, apple 0.11, plum 0.07", for an output's real values. It says so if they do not fit.
    std::string describe(const Array& real, std::size_t most = 5) const;
};

/// From the output's first label file; nothing if it has none that can be read.
std::optional<Labels> labelsOf(const Model& model, TensorId output);

} // namespace circlet::meta

#include "core/formats/tflite_metadata.h"

#include "core/base/encoding.h"
#include "core/base/text.h"
#include "core/formats/codec/flat_file.h"
#include "core/formats/metadata/entries.h"
#include "core/formats/source.h"
#include "core/formats/zip.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace circlet::meta {
namespace {

constexpr std::uint64_t longestTextFile = 16 << 20;

const std::vector<TensorId>& tensorsAt(const Model& model, int subgraph, End end) {
    return end == End::Inputs ? model.subgraph(subgraph).inputs : model.subgraph(subgraph).outputs;
}

std::optional<std::size_t> positionIn(const std::vector<TensorId>& tensors, TensorId id) {
    const auto found = std::ranges::find(tensors, id);
    return found == tensors.end() ? std::nullopt : std::optional<std::size_t>(found - tensors.begin());
}

/// Where each tensor of `now` stood before, or the place of the one that it replaces.
std::vector<std::optional<std::size_t>> formerPositions(const std::vector<TensorId>& before,
                                                        const std::vector<TensorId>& now) {
    std::vector<std::optional<std::size_t>> from;
    for (std::size_t position = 0; position < now.size(); ++position) {
        const bool samePlace = position < before.size() && before[position] == now[position];
        const std::optional<std::size_t> former = samePlace ? position : positionIn(before, now[position]);
        const bool replaces = !former && before.size() == now.size() && !positionIn(now, before[position]);
        from.push_back(replaces ? position : former);
    }
    return from;
}

bool keepsPositions(const std::vector<std::optional<std::size_t>>& from, std::size_t count) {
    std::size_t next = 0;
    return from.size() == count && std::ranges::all_of(from, [&](auto former) { return former == next++; });
}

std::optional<ZipArchive> appendedZip(const Model& model) {
    const formats::Decoded* file = model.source() ? &model.source()->pristine : nullptr;
    if (file == nullptr || file->trailer.size() < 4 ||
        !ZipArchive::startsLikeZip(file->trailer.slice(0, 4).load().bytes())) {
        return std::nullopt;
    }
    return ZipArchive(formats::movedTrailer(*file, 0), "the zip after the model");
}

std::string labelAt(const Labels& labels, double index) {
    const bool exists =
        index >= 0 && index < static_cast<double>(labels.names.size()) && index == std::floor(index);
    return exists && !labels.names[static_cast<std::size_t>(index)].empty()
               ? elided(labels.names[static_cast<std::size_t>(index)], 60)
               : fmt::format("class {:g}", index);
}

/// The indices of the highest scores, the highest first. NaN comes last.
std::vector<std::size_t> bestOf(const Array& scores, std::size_t row, std::size_t width, std::size_t most) {
    const auto score = [&](std::size_t index) {
        const double value = scores.real(static_cast<std::int64_t>(row * width + index));
        return std::isnan(value) ? -HUGE_VAL : value;
    };
    std::vector<std::size_t> order(width);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), score);
    order.resize(std::min(width, most));
    return order;
}

} // namespace

float Normalization::apply(float raw, std::size_t channel) const {
    const auto valueOf = [channel](const std::vector<float>& values, std::string_view name) {
        if (values.size() != 1 && channel >= values.size()) {
            fail("the metadata gives {}, and none for channel {}", counted(std::ssize(values), name),
                 channel);
        }
        return values[values.size() == 1 ? 0 : channel];
    };
    return (raw - valueOf(mean, "mean")) / valueOf(deviation, "deviation");
}

std::optional<Normalization> TensorMetadata::normalization() const {
    for (const ProcessUnit& unit : units) {
        if (const auto* found = std::get_if<Normalization>(&unit.options)) {
            return *found;
        }
    }
    return std::nullopt;
}

void TensorMetadata::setNormalization(const std::optional<Normalization>& normalization) {
    std::erase_if(
        units, [](const ProcessUnit& unit) { return std::holds_alternative<Normalization>(unit.options); });
    if (normalization) {
        units.insert(units.begin(), ProcessUnit{*normalization});
    }
}

void SubgraphMetadata::rename(End end, std::size_t position, const std::string& newName) {
    const std::string old = std::exchange((end == End::Inputs ? inputs : outputs).at(position).name, newName);
    for (TensorGroup& group : end == End::Inputs ? inputGroups : outputGroups) {
        std::ranges::replace(group.tensorNames, old, newName);
    }
}

void SubgraphMetadata::rearrange(End end, const std::vector<std::optional<std::size_t>>& from) {
    std::vector<TensorMetadata>& entries = end == End::Inputs ? inputs : outputs;
    const std::vector<TensorMetadata> old = std::exchange(entries, {});
    for (const std::optional<std::size_t> position : from) {
        entries.push_back(position && *position < old.size() ? old[*position] : TensorMetadata());
    }
    for (TensorGroup& group : end == End::Inputs ? inputGroups : outputGroups) {
        std::erase_if(group.tensorNames, [&](const std::string& member) {
            return std::ranges::count(entries, member, &TensorMetadata::name) == 0;
        });
    }
}

std::optional<ModelMetadata> read(const Model& model) {
    const std::optional<Bytes> content = formats::metadataContent(model, formats::tfliteMetadataName);
    try {
        return content ? std::optional(decode(*content)) : std::nullopt;
    } catch (const Error&) {
        return std::nullopt;
    }
}

void store(Editor& editor, const ModelMetadata& metadata) {
    formats::storeMetadata(editor, formats::tfliteMetadataName, encode(metadata));
}

void followInterface(Editor& editor, const Model& before) {
    const Model& model = editor.model();
    // Tools read the description of the first subgraph alone.
    if (!model.hasSubgraph(0) || !before.hasSubgraph(0) ||
        (model.subgraph(0).inputs == before.subgraph(0).inputs &&
         model.subgraph(0).outputs == before.subgraph(0).outputs)) {
        return;
    }
    std::optional<ModelMetadata> metadata = read(model);
    if (!metadata || metadata->hasUnknownFields || metadata->subgraphs.empty() ||
        formats::metadataContent(model, formats::tfliteMetadataName) !=
            formats::metadataContent(before, formats::tfliteMetadataName)) {
        return;
    }
    bool moved = false;
    for (const End end : {End::Inputs, End::Outputs}) {
        const auto from = formerPositions(tensorsAt(before, 0, end), tensorsAt(model, 0, end));
        if (!keepsPositions(from, tensorsAt(before, 0, end).size())) {
            metadata->subgraphs[0].rearrange(end, from);
            moved = true;
        }
    }
    if (moved) {
        store(editor, *metadata);
    }
}

const TensorMetadata* find(const ModelMetadata& metadata, const Model& model, End end, TensorId id) {
    if (!model.contains(id) || std::cmp_greater_equal(model.subgraphOf(id), metadata.subgraphs.size())) {
        return nullptr;
    }
    const SubgraphMetadata& subgraph = metadata.subgraphs[static_cast<std::size_t>(model.subgraphOf(id))];
    const std::vector<TensorMetadata>& entries = end == End::Inputs ? subgraph.inputs : subgraph.outputs;
    const std::optional<std::size_t> position = positionIn(tensorsAt(model, model.subgraphOf(id), end), id);
    return position && *position < entries.size() ? &entries[*position] : nullptr;
}

std::optional<Normalization> normalizationOf(const Model& model, TensorId input) {
    const std::optional<ModelMetadata> metadata = read(model);
    const TensorMetadata* tensor = metadata ? find(*metadata, model, End::Inputs, input) : nullptr;
    return tensor != nullptr ? tensor->normalization() : std::nullopt;
}

std::vector<std::string> appendedFiles(const Model& model) {
    const std::optional<ZipArchive> zip = appendedZip(model);
    return zip ? zip->entries() : std::vector<std::string>();
}

std::vector<std::string> appendedLines(const Model& model, const std::string& name) {
    const std::optional<ZipArchive> zip = appendedZip(model);
    if (!zip || !zip->contains(name)) {
        fail("it is not appended to the model");
    }
    const std::string text = asUtf8(asText(zip->read(name, longestTextFile).load().bytes()));
    std::vector<std::string> lines;
    for (const std::string_view line : split(text, '\n')) {
        lines.emplace_back(trimmed(line));
    }
    while (!lines.empty() && lines.back().empty()) {
        lines.pop_back();
    }
    return lines;
}

std::string Labels::describe(const Array& real, std::size_t most) const {
    const auto count = static_cast<std::size_t>(real.size());
    const std::size_t width =
        byValue || real.shape().empty() ? 1 : static_cast<std::size_t>(real.shape().back());
    if (count == 0 || real.type() == TensorType::STRING) {
        return {};
    }
    if (!byValue && width != names.size()) {
        return fmt::format("the {} do not fit a last axis of {}", counted(std::ssize(names), "label"), width);
    }
    std::vector<std::string> parts;
    if (!byValue && count == width) {
        for (const std::size_t index : bestOf(real, 0, width, most)) {
            parts.push_back(fmt::format("{} {:.3g}", labelAt(*this, static_cast<double>(index)),
                                        real.real(static_cast<std::int64_t>(index))));
        }
        return joined(parts, ", ");
    }
    for (std::size_t row = 0; row < std::min(count / width, most); ++row) {
        parts.push_back(labelAt(*this, byValue ? real.real(static_cast<std::int64_t>(row))
                                               : static_cast<double>(bestOf(real, row, width, 1).front())));
    }
    return (byValue ? "" : "the best of each row: ") + joined(parts, ", ") +
           (count / width > most ? ", …" : "");
}

std::optional<Labels> labelsOf(const Model& model, TensorId output) {
    const std::optional<ModelMetadata> metadata = read(model);
    const TensorMetadata* tensor = metadata ? find(*metadata, model, End::Outputs, output) : nullptr;
    if (tensor == nullptr) {
        return std::nullopt;
    }
    const auto file = std::ranges::find_if(tensor->files, [](const AssociatedFile& each) {
        return each.type == FileType::AxisLabels || each.type == FileType::ValueLabels;
    });
    if (file == tensor->files.end()) {
        return std::nullopt;
    }
    try {
        return Labels{file->type == FileType::ValueLabels, appendedLines(model, file->name)};
    } catch (const Error&) {
        // The model runs without them, and `info` says what is wrong with the file.
        return std::nullopt;
    }
}

} // namespace circlet::meta

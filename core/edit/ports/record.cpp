#include "core/edit/ports/record.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/tidy.h"
#include "core/formats/metadata/entries.h"
#include "core/syntax/groups.h"
#include "core/syntax/values.h"

#include <fmt/format.h>

namespace circlet::ports {
namespace {

struct Entry {
    Side side = Side::Inputs;
    TensorId id;
    PortRecord record;
};

bool fits(const PortRecord& record, const Shape& dims) {
    const bool hasAxis = record.axis >= 0 && record.axis < std::ssize(dims);
    const auto fitsChannels = [&](const std::vector<double>& numbers) {
        return std::ranges::all_of(numbers, [](double each) { return std::isfinite(each); }) &&
               (numbers.size() == 1 ||
                (hasAxis && !numbers.empty() && std::ssize(numbers) == dims[record.axis]));
    };
    return fitsChannels(record.scaling.mean) && fitsChannels(record.scaling.deviation) &&
           std::ranges::min(record.scaling.deviation) > 0 &&
           (hasAxis || (record.axis == -1 && !record.reversed)) &&
           (record.turns == 0 || (dims.size() == 4 && (record.turns == 1 || record.turns == 2)));
}

PortRecord parseRecord(std::span<const std::string_view> words) {
    PortRecord record;
    for (const std::string_view word : words) {
        const std::string_view key = word.substr(0, word.find('='));
        const std::string_view value = word.substr(std::min(key.size() + 1, word.size()));
        if (key == "mean" || key == "deviation") {
            const std::vector<float> numbers = script::parseFloats(value);
            (key == "mean" ? record.scaling.mean : record.scaling.deviation)
                .assign(numbers.begin(), numbers.end());
        } else if (key == "turns" || key == "axis") {
            (key == "turns" ? record.turns : record.axis) =
                static_cast<int>(std::clamp<std::int64_t>(script::parseWhole(value), -2, 1000));
        } else if (key == "was") {
            record.formerName = script::parseText(value);
        }
        record.reversed |= key == "reversed";
        record.rounded |= key == "rounded";
    }
    return record;
}

std::optional<Entry> parseEntry(const Model& model, std::string_view line) {
    const std::vector<std::string_view> words = script::splitOutsideGroups(line, " ");
    if (words.size() < 3 || !model.hasSubgraph(script::parseWhole(words[0]))) {
        return std::nullopt;
    }
    const Side side = words[1] == "input" ? Side::Inputs : Side::Outputs;
    const std::vector<TensorId>& list =
        boundaryOf(model, static_cast<int>(script::parseWhole(words[0])), side);
    const auto position = static_cast<std::size_t>(script::parseWhole(words[2]));
    if (position >= list.size() || !model.contains(list[position])) {
        return std::nullopt;
    }
    return Entry{side, list[position], parseRecord(std::span(words).subspan(3))};
}

std::vector<Entry> readEntries(const Model& model) {
    std::vector<Entry> entries;
    const std::optional<Bytes> content = formats::metadataContent(model, recordName);
    const Block block = content ? content->load() : Block();
    try {
        for (const std::string_view line : split(asText(block.bytes()), '\n')) {
            if (std::optional<Entry> entry = parseEntry(model, line)) {
                entries.push_back(std::move(*entry));
            }
        }
    } catch (const Error&) {
        // The model runs without it, and a comparison then finds that the two differ.
        return {};
    }
    return entries;
}

std::string lineOf(const Model& model, const Entry& entry) {
    const PortRecord& record = entry.record;
    const int subgraph = model.subgraphOf(entry.id);
    const std::vector<TensorId>& list = boundaryOf(model, subgraph, entry.side);
    const auto found = std::ranges::find(list, entry.id);
    if (found == list.end() || record.isBlank()) {
        return {};
    }
    std::string line = fmt::format("{} {} {}", subgraph, entry.side == Side::Inputs ? "input" : "output",
                                   found - list.begin());
    if (record.scaling != Scaling()) {
        line += fmt::format(" mean={} deviation={}", numbersText(record.scaling.mean),
                            numbersText(record.scaling.deviation));
    }
    line += record.reversed ? " reversed" : "";
    line += record.turns != 0 ? fmt::format(" turns={}", record.turns) : "";
    line += record.axis >= 0 ? fmt::format(" axis={}", record.axis) : "";
    line += record.rounded ? " rounded" : "";
    line += record.formerName.empty() ? "" : " was=" + inQuotes(record.formerName);
    return line + '\n';
}

void writeEntries(Editor& editor, const std::vector<Entry>& entries) {
    std::string text;
    for (const Entry& entry : entries) {
        text += editor.model().contains(entry.id) ? lineOf(editor.model(), entry) : "";
    }
    const Bytes content = Bytes::copyOf(asBytes(text));
    if (content == formats::metadataContent(editor.model(), recordName).value_or(Bytes())) {
        return;
    }
    if (!text.empty()) {
        formats::storeMetadata(editor, recordName, content);
        return;
    }
    ModelInfo info = editor.model().info();
    const auto entry = std::ranges::find(info.metadata, recordName, &Metadata::name);
    const BufferId buffer = entry->buffer;
    info.metadata.erase(entry);
    editor.setInfo(std::move(info));
    removeIfUnused(editor, buffer);
}

} // namespace

PortRecord recordOf(const Model& model, Side side, TensorId id) {
    for (Entry& entry : readEntries(model)) {
        if (entry.side == side && entry.id == id && fits(entry.record, model.tensor(id).dims())) {
            return std::move(entry.record);
        }
    }
    return {};
}

void storeRecord(Editor& editor, Side side, TensorId id, const PortRecord& record) {
    std::vector<Entry> entries = readEntries(editor.model());
    const auto known = std::ranges::find_if(
        entries, [&](const Entry& entry) { return entry.side == side && entry.id == id; });
    (known != entries.end() ? *known : entries.emplace_back()) = {side, id, record};
    writeEntries(editor, entries);
}

void followRecords(Editor& editor, const Model& before) {
    const Model& model = editor.model();
    if (formats::metadataContent(model, recordName) != formats::metadataContent(before, recordName)) {
        return;
    }
    std::vector<Entry> entries = readEntries(before);
    for (Entry& entry : entries) {
        if (const int subgraph = before.subgraphOf(entry.id);
            model.subgraphCount() == before.subgraphCount()) {
            entry.id = heirOf(entry.id, boundaryOf(before, subgraph, entry.side),
                              boundaryOf(model, subgraph, entry.side));
        }
    }
    if (!entries.empty()) {
        writeEntries(editor, entries);
    }
}

} // namespace circlet::ports

#include "core/base/error.h"
#include "core/base/lost_data.h"
#include "core/base/text.h"
#include "core/formats/metadata.h"
#include "core/formats/metadata/entries.h"
#include "core/formats/metadata/tflite_display.h"

#include <fmt/ranges.h>

namespace circlet {
namespace {

using namespace formats;

std::string choiceName(std::int8_t value, const std::vector<std::string>& names) {
    return value >= 0 && std::cmp_less(value, names.size()) ? names[value] : std::to_string(value);
}

DecodedMetadata showSourceTable(const Model& /*model*/, const Bytes& content) {
    const SourceTable table = readSourceTable(content);
    DecodedMetadata shown{.summary = "names of " + counted(std::ssize(table), "original operator")};
    for (const auto& [id, name] : table) {
        shown.rows.push_back({fmt::format("source {}", id), name});
    }
    return shown;
}

DecodedMetadata showOperatorTable(const Model& model, const Bytes& content) {
    const WordTable table = readWordTable(content);
    // If it is damaged, the ids are shown instead, and that entry tells of its own damage.
    SourceTable sources = readIfSound(model, sourceTableName, readSourceTable);
    DecodedMetadata shown{.summary = "origins of " + counted(std::ssize(table), "operator")};
    for (const auto& [index, ids] : table) {
        std::vector<std::string> names;
        for (const std::uint32_t id : ids) {
            names.push_back(sources.contains(id) ? elided(sources[id], 200) : fmt::format("source {}", id));
        }
        shown.rows.push_back({fmt::format("op:{}", index), joined(names, ", ")});
    }
    return shown;
}

DecodedMetadata showExecutionPlan(const Model& /*model*/, const Bytes& content) {
    const WordTable table = readWordTable(content);
    DecodedMetadata shown{.summary = "order and arena offsets of " + counted(std::ssize(table), "node")};
    for (const auto& [key, words] : table) {
        if (words.empty()) {
            fail("node {} has no execution order", key);
        }
        shown.rows.push_back({fmt::format("node {}", key),
                              fmt::format("step {}, offsets {}", words[0], std::span(words).subspan(1))});
    }
    return shown;
}

DecodedMetadata showProvenance(const Model& /*model*/, const Bytes& content) {
    const OriginsByPosition table = readProvenance(content);
    DecodedMetadata shown{.summary = "source nodes of " + counted(std::ssize(table), "operator")};
    for (const auto& [position, origins] : table) {
        std::vector<std::string> names;
        for (const Shared<Origin>& origin : origins) {
            names.push_back(elided(origin->node, 200) +
                            (origin->location.empty() ? "" : " at " + elided(origin->location, 200)));
        }
        const std::string prefix = position.first == 0 ? "" : fmt::format("sg:{}/", position.first);
        shown.rows.push_back({fmt::format("{}op:{}", prefix, position.second), joined(names, ", ")});
    }
    return shown;
}

DecodedMetadata showMemoryPlan(const Model& /*model*/, const Bytes& content) {
    const MemoryPlan plan = readMemoryPlan(content);
    DecodedMetadata shown;
    for (std::size_t index = 0; index < plan.offsets.size(); ++index) {
        if (plan.offsets[index] != MemoryPlan::unplanned) {
            shown.rows.push_back(
                {fmt::format("tensor {}", index), fmt::format("offset {}", plan.offsets[index])});
        }
    }
    shown.summary = fmt::format("arena offsets for {} of {}", shown.rows.size(),
                                counted(std::ssize(plan.offsets), "tensor"));
    return shown;
}

DecodedMetadata showTraining(const Model& /*model*/, const Bytes& content) {
    const Training training = readTraining(content);
    const std::string optimizer = choiceName(training.optimizer, {"SGD", "Adam"});
    const std::string loss = choiceName(training.loss, {"sparse categorical cross-entropy",
                                                        "categorical cross-entropy", "mean squared error"});
    return {.summary = fmt::format("training with {} on {}", optimizer, loss),
            .rows = {{"learning rate", formatNumber(training.learningRate)},
                     {"epochs", std::to_string(training.epochs)},
                     {"batch size", std::to_string(training.batchSize)},
                     {"trainable operators", fmt::format("{}", training.trainable)}}};
}

DecodedMetadata showCompression(const Model& /*model*/, const Bytes& content) {
    const Compression compression = readCompression(content);
    DecodedMetadata shown;
    for (std::size_t subgraph = 0; subgraph < compression.subgraphs.size(); ++subgraph) {
        for (const Compression::Entry& entry : compression.subgraphs[subgraph]) {
            shown.rows.push_back(
                {fmt::format("sg:{}/tensor:{}", subgraph, entry.tensor),
                 fmt::format("{}-bit indices into buffer {}", entry.indexBits, entry.valueBuffer)});
        }
    }
    shown.summary = "lookup tables of " + counted(std::ssize(shown.rows), "tensor");
    return shown;
}

/// Converters pad short texts with zero bytes.
DecodedMetadata showPlain(const Model& /*model*/, const Bytes& content) {
    constexpr std::uint64_t longestText = 4096;
    const Block block = content.size() <= longestText ? content.load() : Block();
    std::string_view text = asText(block.bytes());
    text = trimmed(text.substr(0, text.find_last_not_of('\0') + 1));
    const bool isText = !text.empty() && std::ranges::all_of(split(text, '\n'), [](std::string_view line) {
        return printable(line) == line;
    });
    if (text.empty() && !block.empty()) {
        return {.summary = "blank"};
    }
    return {.summary = isText ? std::string(text) : formatBytes(content.size())};
}

} // namespace

DecodedMetadata decodeMetadata(const Model& model, const Metadata& entry, std::size_t maxRows) {
    static const std::map<std::string_view, DecodedMetadata (*)(const Model&, const Bytes&)> known = {
        {sourceTableName, showSourceTable},     {opTableName, showOperatorTable},
        {executionPlanName, showExecutionPlan}, {provenanceName, showProvenance},
        {memoryPlanName, showMemoryPlan},       {trainingName, showTraining},
        {compressionName, showCompression},     {"CONVERSION_METADATA", showConversion}};
    const Bytes content = contentOf(model, entry);
    try {
        const auto found = known.find(entry.name);
        DecodedMetadata shown = entry.name == tfliteMetadataName
                                    ? showTfliteMetadata(model, content, maxRows > 0)
                                    : (found != known.end() ? found->second : showPlain)(model, content);
        shown.rows.resize(std::min(shown.rows.size(), maxRows));
        return shown;
    } catch (const LostData& error) {
        return {.summary = error.what()};
    } catch (const Error& error) {
        return {.summary = formatBytes(content.size()), .damage = error.what()};
    }
}

} // namespace circlet

// The layouts of the metadata entries that we know. Each `read` throws an `Error` on damage.
#pragma once

#include "core/base/error.h"
#include "core/model/editor.h"

#include <map>

namespace circlet::formats {

inline constexpr std::string_view sourceTableName = "ONE_source_table";
inline constexpr std::string_view opTableName = "ONE_op_table";
inline constexpr std::string_view executionPlanName = "ONE_execution_plan_table";
inline constexpr std::string_view trainingName = "CIRCLE_TRAINING";
inline constexpr std::string_view memoryPlanName = "OfflineMemoryAllocation";
inline constexpr std::string_view compressionName = "COMPRESSION_METADATA";
inline constexpr std::string_view tfliteMetadataName = "TFLITE_METADATA";
inline constexpr std::string_view minimumRuntimeName = "min_runtime_version";
inline constexpr std::string_view provenanceName = "CIRCLET_provenance";

/// The bytes of an entry; empty if its buffer dangles.
Bytes contentOf(const Model& model, const Metadata& entry);
/// Of the first entry of that name.
std::optional<Bytes> metadataContent(const Model& model, std::string_view name);
/// Replaces the content of that entry, or adds one.
void storeMetadata(Editor& editor, std::string_view name, Bytes content);
/// Every entry of that name, with its buffer unless that is shared.
void removeMetadata(Editor& editor, std::string_view name);
/// Whether the entry is still the one that the model's file came with, which a save keeps true.
bool isAsOpened(const Model& model, std::string_view name);
/// Whether the same operators run in the same order on tensors of the same sizes.
bool keepsLifetimes(const Model& before, const Model& after);

/// Empty if the entry is missing or damaged. Damage is left for the verifier to report.
template <class Table>
Table readIfSound(const Model& model, std::string_view name, Table (*read)(const Bytes&)) {
    try {
        const auto content = metadataContent(model, name);
        return content ? read(*content) : Table();
    } catch (const Error&) {
        return {};
    }
}

/// The names of the original model's operators, by id.
using SourceTable = std::map<std::uint32_t, std::string>;
SourceTable readSourceTable(const Bytes& content);
Bytes writeSourceTable(const SourceTable& table);

/// The layout of the operator table (source ids by operator index) and of the execution plan.
using WordTable = std::map<std::uint32_t, std::vector<std::uint32_t>>;
WordTable readWordTable(const Bytes& content);
Bytes writeWordTable(const WordTable& table);

/// Subgraph and operator index.
using OperatorPosition = std::pair<int, std::size_t>;
using OriginsByPosition = std::map<OperatorPosition, std::vector<Shared<Origin>>>;
OriginsByPosition readProvenance(const Bytes& content);
Bytes writeProvenance(const OriginsByPosition& origins);

struct MemoryPlan {
    std::uint32_t version = 0;
    std::uint32_t subgraphs = 0;
    /// One for each tensor of each subgraph in turn.
    std::vector<std::uint32_t> offsets;

    static constexpr std::uint32_t unplanned = UINT32_MAX;
};
MemoryPlan readMemoryPlan(const Bytes& content);
Bytes writeMemoryPlan(const MemoryPlan& plan);

struct Training {
    std::int8_t optimizer = 0;
    float learningRate = 0;
    std::int8_t loss = 0;
    std::int32_t epochs = 0;
    std::int32_t batchSize = 0;
    /// Operator indices. Negative numbers stand for all or none.
    std::vector<std::int32_t> trainable;
};
Training readTraining(const Bytes& content);
/// `trainable` must be no longer than the list that it replaces.
Bytes withTrainable(const Bytes& content, const std::vector<std::int32_t>& trainable);

struct Compression {
    struct Entry {
        std::int32_t tensor = 0;
        std::uint32_t valueBuffer = 0;
        std::uint8_t indexBits = 0;

        bool operator==(const Entry&) const = default;
    };

    std::uint32_t version = 1;
    std::vector<std::vector<Entry>> subgraphs;
};
Compression readCompression(const Bytes& content);
Bytes writeCompression(const Compression& compression);

} // namespace circlet::formats

// Each table is a count, and then rows of an id, a length and that many bytes or 32-bit words.
#include "core/findings/one_tables.h"

#include "core/base/error.h"
#include "core/formats/metadata/entries.h"

#include <cstring>

namespace circlet::verifier {
namespace {

using namespace formats;
using Rows = std::map<std::uint32_t, std::string_view>;

constexpr std::size_t wordSize = sizeof(std::uint32_t);

std::uint32_t takeWord(std::string_view& bytes) {
    std::uint32_t word = 0;
    std::memcpy(&word, bytes.data(), wordSize);
    bytes.remove_prefix(wordSize);
    return word;
}

std::optional<TableRefusal> decode(std::string_view name, std::string_view bytes, Rows& rows) {
    const bool holdsNames = name == sourceTableName;
    const auto error = [&](std::string_view what) {
        return TableRefusal{fmt::format("{} table decode error : {}", holdsNames ? "Source" : "Op", what)};
    };
    if (bytes.size() < wordSize) {
        return error("invalid entry number");
    }
    const std::uint32_t count = takeWord(bytes);
    std::optional<TableRefusal> assertion;
    while (!bytes.empty()) {
        if (bytes.size() < 2 * wordSize) {
            return error("invalid entry item");
        }
        const std::uint32_t id = takeWord(bytes);
        const std::size_t size = takeWord(bytes) * (holdsNames ? 1 : wordSize);
        if (size == 0 && name == executionPlanName) {
            return TableRefusal{error("empty execution plan entry").message, "has an empty row"};
        }
        if (size > bytes.size()) {
            // It says "Source" of all three.
            return TableRefusal{"Source table decode error : invalid entry data"};
        }
        if (holdsNames && size == 0) {
            return TableRefusal{"Access to prohibited vector element", "has a name of no bytes"};
        }
        if (holdsNames && bytes[size - 1] != '\0') {
            assertion = TableRefusal{R"(source_table_data.at(idx + length - 1) == '\0')",
                                     "has a name that does not end in a zero byte", true};
        }
        if (!rows.emplace(id, bytes.substr(0, size)).second) {
            return error("duplicated origin ID");
        }
        bytes.remove_prefix(size);
    }
    if (rows.size() != count) {
        return error(holdsNames ? "result size mismatch" : "entry number invalid");
    }
    return assertion;
}

std::optional<TableRefusal> joinOrigins(const Rows& operators, const Rows& sources) {
    for (auto [index, words] : operators) {
        if (words.empty()) {
            return TableRefusal{"No origins provided", fmt::format("lists no source for operator {}", index)};
        }
        while (!words.empty()) {
            if (const std::uint32_t source = takeWord(words); !sources.contains(source)) {
                return TableRefusal{"map::at",
                                    fmt::format("names source {}, which ONE_source_table lacks", source)};
            }
        }
    }
    return std::nullopt;
}

} // namespace

std::vector<std::optional<TableRefusal>> refusalsOfOnesTables(const Model& model) {
    struct Table {
        std::size_t entry = 0;
        Block content;
        Rows rows;
    };
    const std::vector<Metadata>& entries = model.info().metadata;
    std::vector<std::optional<TableRefusal>> refusals(entries.size());
    // Of two entries with one name it keeps the last.
    std::map<std::string_view, Table> tables;
    for (std::size_t index = 0; index < entries.size(); ++index) {
        const Metadata& entry = entries[index];
        if (!model.contains(entry.buffer) ||
            (entry.name != sourceTableName && entry.name != opTableName && entry.name != executionPlanName)) {
            continue;
        }
        Table& table = tables[entry.name] = {.entry = index};
        if (model.buffer(entry.buffer).placement == Placement::AfterFlatBuffer) {
            refusals[index] = decode(entry.name, {}, table.rows);
            refusals[index]->reason = "lies after the FlatBuffer, where it is not looked for";
            continue;
        }
        table.content = contentOf(model, entry).load();
        refusals[index] = decode(entry.name, asText(table.content.bytes()), table.rows);
    }
    const Table& sources = tables[sourceTableName];
    const Table& operators = tables[opTableName];
    if (!sources.rows.empty() && !operators.rows.empty() && !refusals[sources.entry] &&
        !refusals[operators.entry]) {
        refusals[operators.entry] = joinOrigins(operators.rows, sources.rows);
    }
    return refusals;
}

} // namespace circlet::verifier

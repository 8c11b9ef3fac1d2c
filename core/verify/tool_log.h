// What a pasted log says: which tool wrote it, and how its messages name a place. No model is needed yet.
#pragma once

#include "core/ops/codes.h"

namespace circlet {

struct Tool {
    /// "TFLite"
    std::string_view label;
    /// The name of the target that models it.
    std::string_view target;
};

/// How one occurrence of a message names a place. Numbers that it does not give are -1.
struct LogClue {
    /// The line that it stands in.
    std::string line;
    std::int64_t subgraph = -1;
    std::int64_t node = -1;
    std::int64_t tensor = -1;
    std::int64_t output = -1;
    std::int64_t opcode = -1;
    std::int64_t version = -1;
    /// An operator's type, a custom code, or the name of a kernel.
    std::string type;
    std::string elementType;
    /// A name may hold anything, so only the model can tell where it ends. These are the rest of the line:
    /// the first two start with a name, and the last ends with one.
    std::string operatorName;
    std::string tensorName;
    std::string beforeName;
};

/// What a message is about if it names nothing.
enum class LogTopic : std::uint8_t { Named, AnyError, Inputs, WholeModel };

struct LogMessage {
    const Tool* tool = nullptr;
    LogTopic topic = LogTopic::Named;
    /// For `AnyError`: only problems with this code.
    std::optional<Code> code;
    std::vector<LogClue> clues;
};

struct ToolLog {
    /// As `plainLog` gives it.
    std::string text;
    /// Those that say most about the place come first.
    std::vector<LogMessage> messages;

    /// The importer's messages are too many to list, so it is the tool of a log in which none is known.
    const Tool& tool() const;
    bool isOfImporter() const;
};

/// UTF-8 with plain line ends, and without colour codes.
std::string plainLog(std::string_view text);
/// Takes any bytes, in time linear in their number.
ToolLog readToolLog(std::string_view text);
/// Whether text typed into a search box is the output of a tool rather than a query.
bool looksLikeToolLog(std::string_view text);

} // namespace circlet

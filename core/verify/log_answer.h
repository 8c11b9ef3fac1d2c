// From the log of any tool to the problems, or at least the places, that it is about (docs/logs.md).
#pragma once

#include "core/verify/tool_log.h"
#include "core/verify/verify.h"

namespace circlet {

struct LogAnswer {
    /// The likeliest first. A place at which no problem is known gets a note with the code `logged`.
    std::vector<Diagnostic> diagnostics;
    /// One sentence, which says which tool it was and how sure this is.
    std::string summary;
};

/// The target that models the log's tool. `current` stays if it is that tool too, as "tflite:2.14" is.
Target targetFor(const ToolLog& log, Target current);
LogAnswer answerLog(const Verification& verification, const ToolLog& log);

} // namespace circlet

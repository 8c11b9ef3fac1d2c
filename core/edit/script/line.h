// Cuts the text of a script into lines, and a line into arguments.
#pragma once

#include "core/edit/script/names.h"

namespace circlet::script {

struct Argument {
    std::string_view text;
    /// In bytes, within the line.
    std::size_t offset = 0;
    /// What stands for it in the replayable line, if that is not `text`.
    std::optional<std::string> replay;
    bool taken = false;
};

struct Line {
    std::string_view text;
    /// The command comes first.
    std::vector<Argument> arguments;
    /// Where an error points, in bytes.
    std::size_t offset = 0;
    /// Of the model before the line.
    NameIndex& names;

    /// Fills `arguments`. Blanks inside brackets, quotes and /regular expressions/, or after a comma, do
    /// not end one.
    void split();
    /// Null at the end.
    Argument* peek();
    /// Throws "expected WHAT" at the end.
    Argument& take(std::string_view what);
    int column() const;
    std::string replayable() const;
};

/// At LF, CRLF or CR.
std::vector<std::string_view> linesOf(std::string_view text);

} // namespace circlet::script

// Lists that people type: of files, labels or classes.
#pragma once

#include <string>
#include <vector>

namespace circlet::data {

struct TextLine {
    /// From 1.
    std::size_t number = 0;
    /// Without the blanks around it.
    std::string text;
};

/// The lines that are not blank, whatever the file's encoding and line ends. Throws a `FileError` if it is no
/// text.
std::vector<TextLine> readTextLines(const std::string& path);

/// The cells of a spreadsheet's line, without their quotes and the blanks around them.
std::vector<std::string> cellsOf(std::string_view line, char separator);

} // namespace circlet::data

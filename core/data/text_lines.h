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
    /// How many of the blanks before it were tabs. In a table with tabs, each ends an empty cell.
    std::size_t leadingTabs = 0;
};

/// The lines that are not blank, whatever the file's encoding and line ends. Throws a `FileError` if it is no
/// text.
std::vector<TextLine> readTextLines(const std::string& path);

/// The cells of a spreadsheet's line, without their quotes and the blanks around them.
std::vector<std::string> cellsOf(const TextLine& line, char separator);

} // namespace circlet::data

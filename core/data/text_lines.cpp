#include "core/data/text_lines.h"

#include "core/base/encoding.h"
#include "core/base/error.h"
#include "core/base/input_file.h"
#include "core/base/text.h"

#include <algorithm>

namespace circlet::data {

std::vector<TextLine> readTextLines(const std::string& path) {
    constexpr std::uint64_t largestList = 256 << 20;
    if (const std::uint64_t size = InputFile::open(path)->size(); size > largestList) {
        fail<FileError>("{} holds {}, and Circlet's limit for a list is {}", printable(path),
                        formatBytes(size), formatBytes(largestList));
    }
    const std::string text = asUtf8(readFile(path));
    if (text.find('\0') != std::string::npos) {
        fail<FileError>("{} is not text, or is UTF-16 without a byte order mark", printable(path));
    }
    std::vector<TextLine> lines;
    const char lineEnd = text.find('\n') == std::string::npos ? '\r' : '\n';
    for (std::size_t number = 1; const std::string_view line : split(text, lineEnd)) {
        if (const std::string_view content = trimmed(line); !content.empty()) {
            const auto tabs = static_cast<std::size_t>(std::count(line.data(), content.data(), '\t'));
            lines.push_back({number, std::string(content), tabs});
        }
        ++number;
    }
    return lines;
}

std::vector<std::string> cellsOf(const TextLine& line, char separator) {
    std::vector<std::string> cells(1 + (separator == '\t' ? line.leadingTabs : 0));
    bool isQuoted = false;
    for (const char c : line.text) {
        if (c == '"') {
            isQuoted = !isQuoted;
        } else if (c == separator && !isQuoted) {
            cells.emplace_back();
        } else {
            cells.back() += c;
        }
    }
    for (std::string& cell : cells) {
        cell = std::string(trimmed(cell));
    }
    return cells;
}

} // namespace circlet::data

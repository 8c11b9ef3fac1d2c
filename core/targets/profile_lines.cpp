#include "core/targets/profile_lines.h"

#include "core/base/encoding.h"
#include "core/base/text.h"
#include "core/syntax/values.h"

#include <algorithm>

namespace circlet::profile {
namespace {

/// With the line ends of any system, and the no-break spaces of text that was copied from a page.
std::string plainText(std::string_view content) {
    const std::string text = asUtf8(content);
    std::string plain;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const bool isSpace = text.compare(at, 2, "\xc2\xa0") == 0;
        plain += isSpace ? ' ' : text[at] == '\r' ? '\n' : text[at];
        at += isSpace || text.compare(at, 2, "\r\n") == 0 ? 1 : 0;
    }
    return plain;
}

std::string_view withoutComment(std::string_view line) {
    bool isQuoted = false;
    for (std::size_t at = 0; at < line.size(); ++at) {
        const bool startsWord = at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t';
        if (!isQuoted && startsWord && (line[at] == '#' || (line[at] == ';' && at == 0))) {
            return trimmed(line.substr(0, at));
        }
        isQuoted = isQuoted != (line[at] == '"');
        at += isQuoted && line[at] == '\\' ? 1 : 0;
    }
    return line;
}

void addEntry(Section& section, std::string_view key, std::string_view value, int line) {
    std::string name = lowercased(key);
    // The minus of size[-1] stays.
    std::replace(name.begin(), std::ranges::find(name, '['), '-', '_');
    if (name.empty() || value.empty()) {
        throw LineError(line, name.empty() ? "the key is missing" : script::shown(key) + " has no value");
    }
    for (const Entry& earlier : section.entries) {
        if (earlier.key.text == name) {
            throw LineError(
                line, fmt::format("{} is given already, in line {}", script::shown(key), earlier.key.line));
        }
    }
    section.entries.push_back({{name, line}, {{std::string(value), line}}});
}

} // namespace

std::vector<Section> sectionsOf(std::string_view content) {
    const std::string text = plainText(content);
    std::vector<Section> sections(1);
    int number = 0;
    for (const std::string_view whole : split(text, '\n')) {
        ++number;
        if (whole.find('\0') != std::string_view::npos) {
            throw LineError(number, "this is not text; a device profile is a text file in UTF-8");
        }
        const std::string_view line = withoutComment(trimmed(whole));
        std::vector<Entry>& entries = sections.back().entries;
        if (line.empty()) {
            continue;
        }
        if (line.starts_with('[')) {
            if (!line.ends_with(']')) {
                throw LineError(number, "a section's line must end with ]");
            }
            sections.push_back({{std::string(trimmed(line.substr(1, line.size() - 2))), number}, {}});
        } else if (const std::size_t sign = line.find_first_of("=:"); sign != std::string_view::npos) {
            addEntry(sections.back(), trimmed(line.substr(0, sign)), trimmed(line.substr(sign + 1)), number);
        } else if (!entries.empty() && entries.back().value.back().text.ends_with(',')) {
            entries.back().value.push_back({std::string(line), number});
        } else {
            throw LineError(number,
                            fmt::format("expected KEY = VALUE or [OPERATORS], not {}; a list goes on to the "
                                        "next line only after a comma",
                                        script::shown(line)));
        }
    }
    return sections;
}

std::vector<Piece> itemsOf(const std::vector<Piece>& list, std::string_view separators) {
    std::vector<Piece> items;
    for (const Piece& piece : list) {
        for (std::string_view rest = piece.text; !rest.empty();) {
            const std::size_t end = std::min(rest.find_first_of(separators), rest.size());
            if (const std::string_view item = trimmed(rest.substr(0, end)); !item.empty()) {
                items.push_back({std::string(item), piece.line});
            }
            rest.remove_prefix(std::min(end + 1, rest.size()));
        }
    }
    if (items.empty()) {
        throw LineError(list.front().line, "the list is empty");
    }
    return items;
}

} // namespace circlet::profile

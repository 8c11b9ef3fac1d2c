// The part of text.h that deals with UTF-8 and escapes.
#include "core/base/encoding.h"
#include "core/base/error.h"
#include "core/base/text.h"

#include <charconv>

namespace circlet {
namespace {

void appendByteEscape(std::string& result, char byte) {
    switch (byte) {
    case '\n': result += "\\n"; break;
    case '\r': result += "\\r"; break;
    case '\t': result += "\\t"; break;
    default: result += fmt::format("\\x{:02x}", static_cast<std::uint8_t>(byte));
    }
}

constexpr auto isPrintableAscii = [](char c) { return c >= 0x20 && c < 0x7F; };

void appendPrintable(std::string& result, std::string_view text, bool forQuotes) {
    while (!text.empty()) {
        const char first = text.front();
        if (isPrintableAscii(first)) {
            if (forQuotes && (first == '"' || first == '\\')) {
                result += '\\';
            }
            result += first;
            text.remove_prefix(1);
            continue;
        }
        const auto [codePoint, length] = firstCharacter(text);
        if (!codePoint || disturbsDisplay(*codePoint)) {
            appendByteEscape(result, first);
            text.remove_prefix(1);
        } else {
            result += text.substr(0, length);
            text.remove_prefix(length);
        }
    }
}

/// `text` starts just after the backslash.
char takeEscape(std::string_view& text) {
    const char letter = text.front();
    text.remove_prefix(1);
    switch (letter) {
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    case '"':
    case '\\': return letter;
    case 'x': break;
    default: fail("\\{} is no escape; write \\\\ for a backslash", printable({&letter, 1}));
    }
    std::uint8_t byte = 0;
    if (text.size() < 2 || std::from_chars(text.data(), text.data() + 2, byte, 16).ptr != text.data() + 2) {
        fail("\\x must be followed by two hexadecimal digits");
    }
    text.remove_prefix(2);
    return static_cast<char>(byte);
}

} // namespace

std::string printable(std::string_view text) {
    if (std::ranges::all_of(text, isPrintableAscii)) {
        return std::string(text);
    }
    std::string result;
    result.reserve(text.size());
    appendPrintable(result, text, false);
    return result;
}

std::string inQuotes(std::string_view text) {
    std::string result = "\"";
    appendPrintable(result, text, true);
    result += '"';
    return result;
}

std::string takeQuoted(std::string_view& text) {
    if (!text.starts_with('"')) {
        fail("expected text in double quotes");
    }
    std::string result;
    for (std::string_view rest = text.substr(1); !rest.empty();) {
        const char c = rest.front();
        rest.remove_prefix(1);
        if (c == '"') {
            text = rest;
            return result;
        }
        result += c == '\\' && !rest.empty() ? takeEscape(rest) : c;
    }
    fail("the closing quote is missing");
}

std::string xmlEscaped(std::string_view text) {
    std::string result;
    for (const char c : printable(text)) {
        switch (c) {
        case '&': result += "&amp;"; break;
        case '<': result += "&lt;"; break;
        case '>': result += "&gt;"; break;
        case '"': result += "&quot;"; break;
        case '\'': result += "&#39;"; break;
        default: result += c;
        }
    }
    return result;
}

std::string elided(std::string_view text, std::size_t limit) {
    if (text.size() <= limit) {
        return std::string(text);
    }
    std::vector<std::size_t> starts;
    for (std::size_t at = 0; at < text.size(); at += firstCharacter(text.substr(at)).bytes) {
        starts.push_back(at);
    }
    if (starts.size() <= limit || limit == 0) {
        return limit == 0 ? std::string() : std::string(text);
    }
    const std::size_t head = (limit - 1) / 2;
    const std::size_t tail = limit - 1 - head;
    starts.push_back(text.size());
    return fmt::format("{}…{}", text.substr(0, starts[head]), text.substr(starts[starts.size() - 1 - tail]));
}

} // namespace circlet

// Text in and out. Names in a model are arbitrary bytes; these functions keep them harmless.
// Nothing here depends on the locale.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace circlet {

/// One line of valid UTF-8: control characters, direction overrides and stray bytes become `\n` or `\x1b`.
std::string printable(std::string_view text);
/// `printable`, in double quotes, with quotes and backslashes escaped too, so that it reads back exactly.
std::string inQuotes(std::string_view text);
/// Reads what `inQuotes` writes from the start of `text`, and moves `text` past it. Throws if malformed.
std::string takeQuoted(std::string_view& text);
/// `printable`, safe as the content or an attribute value of XML and HTML.
std::string xmlEscaped(std::string_view text);
/// At most `limit` characters, with an ellipsis in place of the middle.
std::string elided(std::string_view text, std::size_t limit);

/// The shortest text that reads back to the same value.
std::string formatNumber(float value);
std::string formatNumber(double value);
/// "2,120"
std::string formatCount(std::int64_t count);
/// "1 operator", "2,120 operators"; `plural` defaults to the noun and an s.
std::string counted(std::int64_t count, std::string_view noun, std::string_view plural = {});
/// "13.4 MiB"
std::string formatBytes(std::uint64_t bytes);
/// "[1, -1]"
std::string formatList(std::span<const std::int64_t> values);

/// The whole of `text`, blanks aside, or nothing. Floats may be `inf` or `nan`.
std::optional<std::int64_t> parseInteger(std::string_view text);
std::optional<float> parseFloat(std::string_view text);
std::optional<double> parseDouble(std::string_view text);

std::string_view trimmed(std::string_view text);
inline char lowerAscii(char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}
std::string lowercased(std::string_view text);
bool equalsIgnoringCase(std::string_view a, std::string_view b);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string joined(std::span<const std::string> parts, std::string_view separator);

} // namespace circlet

#include "core/base/json_writer.h"

#include "core/base/encoding.h"
#include "core/base/text.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

namespace circlet {
namespace {

std::string jsonString(std::string_view text) {
    std::string result = "\"";
    while (!text.empty()) {
        const auto first = static_cast<std::uint8_t>(text.front());
        const auto [codePoint, length] = firstCharacter(text);
        if (!codePoint) {
            result += fmt::format("\\udc{:02x}", first);
        } else if (first == '"' || first == '\\') {
            result += {'\\', text.front()};
        } else if (first == '\n') {
            result += "\\n";
        } else if (disturbsDisplay(*codePoint)) {
            // JSON allows some of these, but a terminal would obey them.
            result += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(*codePoint));
        } else {
            result += text.substr(0, length);
        }
        text.remove_prefix(length);
    }
    result += '"';
    return result;
}

template <class Float>
std::string jsonNumber(Float number) {
    if (!std::isfinite(number)) {
        return std::isnan(number) ? "\"NaN\"" : number > 0 ? "\"Infinity\"" : "\"-Infinity\"";
    }
    // Readers take "-0" for the integer 0, which loses the sign.
    return number == 0 && std::signbit(number) ? "-0.0" : formatNumber(number);
}

} // namespace

void JsonWriter::separate() {
    if (std::exchange(afterKey_, false) || levels_.empty()) {
        return;
    }
    Level& level = levels_.back();
    if (!std::exchange(level.empty, false)) {
        text_ += level.oneLine ? ", " : ",";
    }
    if (!level.oneLine) {
        text_ += '\n';
        text_.append(2 * levels_.size(), ' ');
    }
}

JsonWriter& JsonWriter::raw(std::string_view text) {
    separate();
    text_ += text;
    return *this;
}

JsonWriter& JsonWriter::open(char bracket, bool oneLine) {
    raw({&bracket, 1});
    levels_.push_back({.oneLine = oneLine});
    return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
    const Level level = levels_.back();
    levels_.pop_back();
    if (!level.empty && !level.oneLine) {
        text_ += '\n';
        text_.append(2 * levels_.size(), ' ');
    }
    text_ += bracket;
    if (levels_.empty()) {
        text_ += '\n';
    }
    return *this;
}

JsonWriter& JsonWriter::beginObject() {
    return open('{', false);
}

JsonWriter& JsonWriter::endObject() {
    return close('}');
}

JsonWriter& JsonWriter::beginArray() {
    return open('[', false);
}

JsonWriter& JsonWriter::endArray() {
    return close(']');
}

JsonWriter& JsonWriter::key(std::string_view name) {
    raw(jsonString(name));
    text_ += ": ";
    afterKey_ = true;
    return *this;
}

JsonWriter& JsonWriter::null() {
    return raw("null");
}

JsonWriter& JsonWriter::value(std::string_view text) {
    return raw(jsonString(text));
}

JsonWriter& JsonWriter::value(bool flag) {
    return raw(flag ? "true" : "false");
}

JsonWriter& JsonWriter::value(float number) {
    return raw(jsonNumber(number));
}

JsonWriter& JsonWriter::value(double number) {
    return raw(jsonNumber(number));
}

std::string JsonWriter::take() {
    return std::exchange(text_, {});
}

} // namespace circlet

#include "core/formats/json/json_parser.h"

#include "core/base/encoding.h"
#include "core/base/error.h"
#include "core/base/text.h"

#include <nlohmann/json.hpp>

#include <charconv>

namespace circlet::formats {
namespace {

constexpr std::size_t deepestNesting = 64;

/// The number in the `\uXXXX` that starts the text, or -1.
int escapedUnit(std::string_view text) {
    int unit = -1;
    const bool isEscape = text.size() >= 6 && text.starts_with("\\u") &&
                          std::from_chars(&text[2], text.data() + 6, unit, 16).ptr == text.data() + 6;
    return isEscape ? unit : -1;
}

/// A stray byte becomes a zero character and two hex digits, and so does a real zero character.
std::string disguised(std::string text) {
    if (text.find("\\u") == std::string::npos) {
        return text;
    }
    std::string result;
    std::string_view rest = text;
    for (std::size_t next = rest.find('\\'); next != std::string_view::npos; next = rest.find('\\')) {
        result += rest.substr(0, next);
        rest.remove_prefix(next);
        const int unit = escapedUnit(rest);
        const bool isPair = unit >= 0xD800 && unit < 0xDC00;
        const std::string_view escape = rest.substr(0, isPair ? 12 : unit >= 0 ? 6 : 2);
        if (unit == 0 || (unit >= 0xDC80 && unit <= 0xDCFF)) {
            result += fmt::format("\\u0000{:02x}", unit & 0xFF);
        } else {
            result += escape;
        }
        rest.remove_prefix(escape.size());
    }
    return result += rest;
}

/// The library's own builder takes the last of two equal keys, and nests without limit.
class StrictBuilder final : public Json::json_sax_t {
public:
    StrictBuilder(Json& result, const std::string& name) : next_(&result), name_(name) {}

    bool null() override { return put(nullptr); }
    bool boolean(bool value) override { return put(value); }
    bool number_integer(number_integer_t value) override { return put(value); }
    bool number_unsigned(number_unsigned_t value) override { return put(value); }
    bool number_float(number_float_t value, const string_t& /*text*/) override { return put(value); }
    bool string(string_t& value) override { return put(std::move(value)); }
    bool binary(binary_t& /*value*/) override { return false; }
    bool start_object(std::size_t /*size*/) override { return open(Json::object()); }
    bool start_array(std::size_t /*size*/) override { return open(Json::array()); }
    bool end_object() override { return end_array(); }
    bool end_array() override {
        open_.pop_back();
        return true;
    }
    bool key(string_t& text) override {
        const auto [entry, isNew] = open_.back()->emplace(text, nullptr);
        if (!isNew) {
            fail<FileError>("{} has the key {} twice in one object", name_, inQuotes(elided(text, 80)));
        }
        next_ = &*entry;
        return true;
    }
    bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                     const Json::exception& error) override {
        std::string_view cause = error.what();
        cause.remove_prefix(cause.find("] ") + 2);
        const bool endsEarly = cause.find("unexpected end of input") != std::string_view::npos ||
                               cause.find("missing closing quote") != std::string_view::npos;
        fail<FileError>("{} is {}: {}", name_, endsEarly ? "truncated" : "not valid JSON",
                        elided(cause, 240));
    }

private:
    bool put(Json value) {
        next_ = !open_.empty() && open_.back()->is_array() ? &open_.back()->emplace_back() : next_;
        *next_ = std::move(value);
        return true;
    }
    bool open(Json container) {
        if (open_.size() == deepestNesting) {
            fail<FileError>("{} is nested more than {} deep", name_, deepestNesting);
        }
        put(std::move(container));
        open_.push_back(next_);
        return true;
    }

    Json* next_;
    const std::string& name_;
    std::vector<Json*> open_;
};

} // namespace

Json parseJson(std::string_view text, const std::string& name) {
    const std::string plain = disguised(asUtf8(text));
    if (trimmed(plain).empty()) {
        fail<FileError>("{} is empty", name);
    }
    if (const std::size_t zero = plain.find('\0'); zero != std::string::npos) {
        fail<FileError>("{} is not valid JSON: it has a zero byte at position {}", name, zero);
    }
    Json result;
    StrictBuilder builder(result, name);
    Json::sax_parse(plain, &builder);
    return result;
}

std::string textOf(const Json& value) {
    const auto& stored = value.get_ref<const std::string&>();
    std::string text;
    for (std::size_t position = 0; position < stored.size(); ++position) {
        unsigned byte = static_cast<unsigned char>(stored[position]);
        if (byte == 0 && position + 2 < stored.size()) {
            std::from_chars(&stored[position + 1], stored.data() + position + 3, byte, 16);
            position += 2;
        }
        text += static_cast<char>(byte);
    }
    return text;
}

} // namespace circlet::formats

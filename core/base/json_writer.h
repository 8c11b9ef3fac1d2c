#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace circlet {

/// Writes JSON as it goes. Unlike nlohmann-json it loses nothing that a model can hold: a byte that is
/// not UTF-8 becomes a lone surrogate (`\udc80` to `\udcff`, Python's "surrogateescape"), and a float
/// that is not finite becomes the string "NaN", "Infinity" or "-Infinity".
class JsonWriter {
public:
    JsonWriter& beginObject();
    JsonWriter& endObject();
    JsonWriter& beginArray();
    JsonWriter& endArray();
    JsonWriter& key(std::string_view name);

    JsonWriter& null();
    JsonWriter& value(std::string_view text);
    JsonWriter& value(const char* text) { return value(std::string_view(text)); }
    JsonWriter& value(bool flag);
    JsonWriter& value(float number);
    JsonWriter& value(double number);
    template <std::integral T>
    JsonWriter& value(T number) {
        return raw(std::to_string(number));
    }
    template <class T>
    JsonWriter& value(const std::optional<T>& maybe) {
        return maybe ? value(*maybe) : null();
    }
    /// On one line.
    template <class T>
    JsonWriter& value(const std::vector<T>& items) {
        open('[', true);
        for (const T& item : items) {
            value(item);
        }
        return endArray();
    }
    template <class T>
    JsonWriter& field(std::string_view name, const T& content) {
        return key(name).value(content);
    }

    /// The text written since the last call. It ends with a newline once the outermost value is closed.
    std::string take();

private:
    struct Level {
        bool oneLine = false;
        bool empty = true;
    };

    JsonWriter& open(char bracket, bool oneLine);
    JsonWriter& close(char bracket);
    JsonWriter& raw(std::string_view text);
    void separate();

    std::string text_;
    std::vector<Level> levels_;
    bool afterKey_ = false;
};

} // namespace circlet

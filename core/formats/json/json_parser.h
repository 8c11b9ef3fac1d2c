// Reads what `JsonWriter` writes. nlohmann-json refuses the lone surrogates that stand for stray bytes, so
// they pass through it in disguise, which `textOf` takes off.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>

namespace circlet::formats {

using Json = nlohmann::json;

/// Throws a `FileError` with the line, the column and the cause. Messages call the text `name`.
Json parseJson(std::string_view text, const std::string& name);
/// Of a string.
std::string textOf(const Json& value);

} // namespace circlet::formats

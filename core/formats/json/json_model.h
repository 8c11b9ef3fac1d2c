// The text form of a model: the schema's tables and field names, as JSON.
#pragma once

#include "core/formats/codec/tables.h"

#include <functional>

namespace circlet::formats {

inline constexpr int jsonFormVersion = 1;

// The keys that are not the schema's.
inline constexpr const char* formVersionKey = "circlet_json";
inline constexpr const char* formatKey = "format";
inline constexpr const char* afterFlatBufferKey = "after_flatbuffer";
inline constexpr const char* trailerKey = "trailer";
inline constexpr const char* trailerOffsetKey = "trailer_offset";

Decoded readJsonModel(const Bytes& content, const std::string& name, const Progress& progress);
void writeJsonModel(const Model& model, const std::function<void(std::string_view)>& print,
                    const Progress& progress);

} // namespace circlet::formats

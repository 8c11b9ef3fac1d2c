#pragma once

#include "core/formats/model_file.h"

namespace circlet::formats {

/// Any kind but a folder. Throws a `FileError` that says what the content is if it is no model.
FileKind detectContentKind(const Bytes& content, const std::string& name);

inline FileKind kindOf(Format format) {
    return format == Format::Circle ? FileKind::Circle : FileKind::Tflite;
}

/// For Circle and TFLite.
inline Format formatOf(FileKind kind) {
    return kind == FileKind::Circle ? Format::Circle : Format::Tflite;
}

} // namespace circlet::formats

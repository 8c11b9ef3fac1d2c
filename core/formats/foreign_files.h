// Says what a file is when it is no model that Circlet opens, and how to get one from it.
#pragma once

#include "core/formats/zip.h"

namespace circlet::formats {

/// Whether the start of a file holds none of the control characters that text lacks.
bool isPlainText(std::string_view head);

// Each completes "NAME is ...". `head` is the start of the file, and `text` the same as trimmed UTF-8.
std::string describeForeignFile(std::string_view head, std::string_view text, std::uint64_t size);
std::string describeForeignZip(const ZipArchive& archive);
std::string describeForeignFolder(const std::string& path);

} // namespace circlet::formats

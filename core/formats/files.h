// Small steps on files that the readers and writers share.
#pragma once

#include "core/base/bytes.h"
#include "core/base/progress.h"

#include <string>
#include <vector>

namespace circlet::formats {

/// Reads nothing yet.
Bytes wholeFile(const std::string& path);
std::uint64_t totalSize(const std::vector<Bytes>& pieces);
/// Atomic.
void writePieces(const std::string& path, const std::vector<Bytes>& pieces, const Progress& progress);
Bytes joinPieces(const std::vector<Bytes>& pieces);
/// Whether both name one file or folder, through any links.
bool isSamePath(const std::string& a, const std::string& b);

} // namespace circlet::formats

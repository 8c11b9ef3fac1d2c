#include "core/formats/files.h"

#include "core/base/atomic_file.h"
#include "core/base/input_file.h"

#include <filesystem>

namespace circlet::formats {

Bytes wholeFile(const std::string& path) {
    const auto file = InputFile::open(path);
    return {file, 0, file->size()};
}

std::uint64_t totalSize(const std::vector<Bytes>& pieces) {
    std::uint64_t size = 0;
    for (const Bytes& piece : pieces) {
        size += piece.size();
    }
    return size;
}

void writePieces(const std::string& path, const std::vector<Bytes>& pieces, const Progress& progress) {
    AtomicFile file(path, progress);
    file.expectSize(totalSize(pieces));
    for (const Bytes& piece : pieces) {
        file.write(piece);
    }
    file.commit();
}

Bytes joinPieces(const std::vector<Bytes>& pieces) {
    Block block = Block::uninitialized(totalSize(pieces));
    std::span<std::uint8_t> rest = block.mutableBytes();
    for (const Bytes& piece : pieces) {
        piece.read(0, rest.first(piece.size()));
        rest = rest.subspan(piece.size());
    }
    return Bytes(std::move(block));
}

bool isSamePath(const std::string& a, const std::string& b) {
    std::error_code missing;
    return a == b || std::filesystem::equivalent(a, b, missing);
}

} // namespace circlet::formats

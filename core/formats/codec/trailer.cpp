// TFLite's tools append label files to a model as a zip, whose offsets count from the start of the model.
#include "core/formats/codec/flat_file.h"
#include "core/formats/zip.h"

namespace circlet::formats {
namespace {

constexpr std::size_t endRecordSize = 22;
constexpr std::size_t directoryEntrySize = 46;

template <class T>
T numberAt(ByteSpan bytes, std::size_t position) {
    T value = 0;
    std::memcpy(&value, bytes.data() + position, sizeof(T));
    return value;
}

void shiftOffset(std::span<std::uint8_t> bytes, std::size_t position, std::uint64_t shift) {
    const auto value = static_cast<std::uint32_t>(numberAt<std::uint32_t>(bytes, position) + shift);
    std::memcpy(bytes.data() + position, &value, sizeof(value));
}

} // namespace

Bytes movedTrailer(const Decoded& source, std::uint64_t offset) {
    const Bytes& trailer = source.trailer;
    if (trailer.size() < endRecordSize || offset + trailer.size() > UINT32_MAX ||
        !ZipArchive::startsLikeZip(trailer.slice(0, 4).load().bytes())) {
        return trailer;
    }
    Block block = trailer.load();
    const std::span<std::uint8_t> bytes = block.mutableBytes();
    const std::size_t end = asText(bytes).rfind("PK\5\6", bytes.size() - endRecordSize);
    if (end == std::string_view::npos) {
        return trailer;
    }
    const std::size_t directorySize = numberAt<std::uint32_t>(bytes, end + 12);
    if (directorySize > end ||
        numberAt<std::uint32_t>(bytes, end + 16) != source.trailerOffset + end - directorySize) {
        return trailer;
    }
    const std::uint64_t shift = offset - source.trailerOffset;
    shiftOffset(bytes, end + 16, shift);
    for (std::size_t entry = end - directorySize; entry + directoryEntrySize <= end;) {
        shiftOffset(bytes, entry + 42, shift);
        // The lengths of the entry's name, extra field and comment.
        entry += directoryEntrySize + numberAt<std::uint16_t>(bytes, entry + 28) +
                 numberAt<std::uint16_t>(bytes, entry + 30) + numberAt<std::uint16_t>(bytes, entry + 32);
    }
    return Bytes(std::move(block));
}

} // namespace circlet::formats

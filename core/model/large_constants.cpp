#include "core/model/large_constants.h"

#include "core/base/error.h"
#include "core/base/input_file.h"
#include "core/base/text.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <mutex>

namespace circlet {
namespace {

constexpr std::uint64_t leastLargeFile = 128 << 20;
constexpr std::uint64_t leastLargeTensor = 16 << 10;
constexpr std::uint64_t pieceBytes = 4 << 20;

/// Many tensors share a file, since descriptors are few; but not all, so that disk space comes back.
Bytes reserve(std::uint64_t size) {
    static std::mutex mutex;
    static std::weak_ptr<const InputFile> current;
    static std::uint64_t used = 0;
    const std::scoped_lock lock(mutex);
    std::shared_ptr<const InputFile> file = current.lock();
    if (!file || size > file->size() - used) {
        current = file = InputFile::scratch(std::max(size, leastLargeFile));
        used = 0;
    }
    return {file, std::exchange(used, used + size), size};
}

void writeAt(const Bytes& place, std::uint64_t offset, ByteSpan bytes) {
    while (!bytes.empty()) {
        const ssize_t count = ::pwrite(place.file()->descriptor(), bytes.data(), bytes.size(),
                                       static_cast<off_t>(place.fileOffset() + offset));
        if (count < 0 && errno != EINTR) {
            fail<FileError>("cannot write weights to the temporary file {}: {}; TMPDIR names another folder",
                            printable(place.file()->path()), std::strerror(errno));
        }
        offset += std::max<ssize_t>(count, 0);
        bytes = bytes.subspan(std::max<ssize_t>(count, 0));
    }
}

} // namespace

bool staysOutOfMemory(const Bytes& source) {
    return source.file() && source.file()->size() >= leastLargeFile && source.size() >= leastLargeTensor;
}

Bytes derivedBytes(const Bytes& source, const Array& result) {
    if (!staysOutOfMemory(source)) {
        return Bytes(result.block());
    }
    Bytes place = reserve(result.block().size());
    writeAt(place, 0, result.block().bytes());
    return place;
}

Bytes changedRows(const Bytes& source, TensorType type, const Shape& shape, const RowChange& change) {
    if (!staysOutOfMemory(source)) {
        return Bytes(change(Array(type, shape, source.load()), 0).block());
    }
    const std::int64_t rows = shape.at(0);
    const std::uint64_t rowBytes = source.size() / rows;
    const std::int64_t step = std::max<std::int64_t>(static_cast<std::int64_t>(pieceBytes / rowBytes), 1);
    Bytes place;
    for (std::int64_t first = 0; first < rows; first += step) {
        Shape part = shape;
        part[0] = std::min(step, rows - first);
        const Array changed =
            change(Array(type, part, source.slice(first * rowBytes, part[0] * rowBytes).load()), first);
        const std::uint64_t newRowBytes = changed.block().size() / part[0];
        if (first == 0) {
            place = reserve(newRowBytes * rows);
        }
        writeAt(place, first * newRowBytes, changed.block().bytes());
    }
    return place;
}

Bytes convertedBytes(const Bytes& source, TensorType from, TensorType to) {
    const auto count = static_cast<std::int64_t>(source.size() / elementSize(from));
    return changedRows(source, from, {count},
                       [to](const Array& rows, std::int64_t) { return rows.converted(to); });
}

} // namespace circlet

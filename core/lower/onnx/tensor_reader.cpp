#include "core/lower/onnx/tensor_reader.h"

#include "core/base/error.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/lower/onnx/wire.h"
#include "core/model/limits.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <utility>

namespace circlet::lower::onnx {
namespace {

namespace fs = std::filesystem;

enum class TensorField : std::uint8_t {
    Dims = 1,
    DataType = 2,
    FloatData = 4,
    Int32Data = 5,
    Int64Data = 7,
    Name = 8,
    RawData = 9,
    DoubleData = 10,
    Uint64Data = 11,
    ExternalData = 13,
    DataLocation = 14,
};

/// The largest message that protocol buffers allow.
constexpr std::uint64_t maxMessageBytes = std::uint64_t{2} << 30;
constexpr std::size_t maxCopiedBytes = 4096;
constexpr std::int64_t uint8Code = 2;
constexpr std::int64_t int8Code = 3;
constexpr std::int64_t uint4Code = 21;
constexpr std::int64_t int4Code = 22;

/// The ways in which a TensorProto can hold its elements.
struct Payload {
    std::string_view raw;
    std::string floats;
    std::vector<std::int64_t> integers;
    std::map<std::string_view, std::string_view> external;
    bool isExternal = false;
};

Payload readTensorFields(std::string_view message, Constant& constant) {
    using enum TensorField;
    Payload payload;
    for (const WireField& field : fieldsOf(message)) {
        switch (static_cast<TensorField>(std::min(field.number, 255U))) {
        case Dims: field.appendIntegers(constant.dims); break;
        case DataType: constant.typeCode = field.integer; break;
        case Name: constant.name = field.bytes; break;
        case RawData: payload.raw = field.bytes; break;
        case FloatData:
        case DoubleData: payload.floats += field.bytes; break;
        case Int32Data:
        case Int64Data:
        case Uint64Data: field.appendIntegers(payload.integers); break;
        case ExternalData:
            payload.external[fieldOf(field.bytes, 1).bytes] = fieldOf(field.bytes, 2).bytes;
            break;
        case DataLocation: payload.isExternal = field.integer != 0; break;
        }
    }
    return payload;
}

/// Narrow integers, bools and the bits of 16-bit floats are all listed as wide integers.
std::string narrowedBytes(const std::vector<std::int64_t>& integers, std::size_t width) {
    std::string bytes;
    for (const std::int64_t& integer : integers) {
        bytes.append(reinterpret_cast<const char*>(&integer), width);
    }
    return bytes;
}

bool liesWithin(const fs::path& file, const fs::path& folder) {
    return std::ranges::mismatch(folder, file).in1 == folder.end();
}

/// A model must not be able to make the program read any file of its user's.
std::string pathInFolderOf(const std::string& model, std::string_view location) {
    std::error_code error;
    const fs::path relative(location);
    const fs::path folder = fs::canonical(fs::absolute(model).parent_path(), error);
    const fs::path file = fs::weakly_canonical(folder / relative, error);
    // Caches keep both files as links into one other folder.
    const bool besideLinkTarget = file.parent_path() == fs::weakly_canonical(model, error).parent_path();
    if (relative.empty() || relative.is_absolute() || location.find('\0') != std::string_view::npos ||
        std::ranges::count(relative, "..") > 0 || folder.empty() ||
        !(liesWithin(file, folder) || besideLinkTarget)) {
        fail<FileError>("its external data {} lies outside the model's folder", inQuotes(location));
    }
    return file;
}

} // namespace

TensorReader::TensorReader(const std::string& path) : file_(InputFile::open(path)) {
    if (file_->size() > maxMessageBytes) {
        fail<FileError>("{} is larger than an ONNX file can be", printable(path));
    }
    // The graph, its initializers, and their raw data.
    constexpr std::array<std::uint32_t, 3> weights{7, 5, static_cast<std::uint32_t>(TensorField::RawData)};
    content_ = loadWithout(*file_, weights, maxCopiedBytes);
}

Constant TensorReader::read(std::string_view message) {
    Constant constant;
    const Payload payload = readTensorFields(message, constant);
    constant.hasFourBits = constant.typeCode == int4Code || constant.typeCode == uint4Code;
    const std::optional<TensorType> type =
        constant.hasFourBits ? tensorTypeFromOnnx(constant.typeCode) : typeOfCode(constant.typeCode);
    const std::optional<std::int64_t> count = elementCount(constant.dims);
    const std::optional<std::int64_t> size =
        count ? storageSize(type.value_or(TensorType::UINT8), *count) : count;
    try {
        if (!size || constant.dims.size() > limits::rank) {
            fail<FileError>("it has the shape {}", elided(formatList(constant.dims), 80));
        }
        if (!type) {
            return constant;
        }
        const std::string listed =
            payload.floats + narrowedBytes(payload.integers, std::max<std::size_t>(elementSize(*type), 1));
        constant.data = payload.isExternal ? external(payload.external, *size)
                        : listed.empty()   ? keep(payload.raw)
                                           : Bytes::copyOf(asBytes(listed));
        if (std::cmp_not_equal(constant.data.size(), *size)) {
            fail<FileError>("it holds {} bytes, but {} {} needs {}", constant.data.size(), nameOf(*type),
                            formatShape(constant.dims), *size);
        }
        if (constant.hasFourBits) {
            const Array packed(*type, constant.dims, constant.data.load());
            constant.typeCode = constant.typeCode == int4Code ? int8Code : uint8Code;
            constant.data = Bytes(packed.converted(constant.type()).block());
        }
    } catch (const FileError& error) {
        fail<FileError>("tensor {}: {}", inQuotes(constant.name), error.what());
    }
    return constant;
}

Bytes TensorReader::keep(std::string_view raw) const {
    return raw.size() <= maxCopiedBytes ? Bytes::copyOf(asBytes(raw))
                                        : Bytes(file_, raw.data() - content().data(), raw.size());
}

Bytes TensorReader::external(const std::map<std::string_view, std::string_view>& entries,
                             std::uint64_t size) {
    const auto entry = [&](std::string_view key, std::string_view fallback) {
        return entries.contains(key) ? entries.at(key) : fallback;
    };
    const std::string_view location = entry("location", "");
    std::shared_ptr<const InputFile>& file = externalFiles_[std::string(location)];
    if (!file) {
        file = InputFile::open(pathInFolderOf(file_->path(), location));
    }
    const std::int64_t offset = parseInteger(entry("offset", "0")).value_or(-1);
    const std::int64_t length = parseInteger(entry("length", std::to_string(size))).value_or(-1);
    if (offset < 0 || length < 0 || std::cmp_greater(offset, file->size()) ||
        std::cmp_greater(length, file->size() - offset)) {
        fail<FileError>("its offset and length do not lie within {} ({} bytes)", inQuotes(location),
                        file->size());
    }
    const Bytes range(file, offset, length);
    return range.size() <= maxCopiedBytes ? Bytes(range.load()) : range;
}

} // namespace circlet::lower::onnx

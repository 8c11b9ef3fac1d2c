#include "core/formats/npy.h"

#include "core/base/checked.h"
#include "core/base/encoding.h"
#include "core/base/text.h"
#include "core/formats/files.h"
#include "core/formats/stored_array.h"
#include "core/formats/zip.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace circlet {
namespace {

constexpr std::string_view npyMagic = "\x93NUMPY";
constexpr std::size_t npyMaxRank = 64;
constexpr std::uint64_t longestNpyHeader = 1 << 20;

struct NumpyType {
    std::string_view code;
    TensorType type;
};

constexpr std::array numpyTypes = std::to_array<NumpyType>({
    {"f2", TensorType::FLOAT16},
    {"f4", TensorType::FLOAT32},
    {"f8", TensorType::FLOAT64},
    {"i1", TensorType::INT8},
    {"i2", TensorType::INT16},
    {"i4", TensorType::INT32},
    {"i8", TensorType::INT64},
    {"u1", TensorType::UINT8},
    {"u2", TensorType::UINT16},
    {"u4", TensorType::UINT32},
    {"u8", TensorType::UINT64},
    {"b1", TensorType::BOOL},
    {"c8", TensorType::COMPLEX64},
    {"c16", TensorType::COMPLEX128},
});

struct NpyHeader {
    TensorType type = TensorType::FLOAT32;
    std::int64_t itemSize = 0;
    /// The size of the numbers whose bytes must be reversed; 1 if none.
    std::size_t swapSize = 1;
    bool isUnicode = false;
    bool isFortran = false;
    Shape shape;
    std::uint64_t dataOffset = 0;
};

/// What follows a key of the header, which is a Python dictionary.
std::string_view headerValue(std::string_view header, std::string_view key) {
    const std::size_t colon = header.find(':', header.find(key));
    if (colon == std::string_view::npos) {
        fail("its header has no {}", key);
    }
    return trimmed(header.substr(colon + 1));
}

void parseNpyType(std::string_view value, NpyHeader& header) {
    if (!value.starts_with('\'') && !value.starts_with('"')) {
        fail("it holds records, not numbers");
    }
    std::string_view code = value.substr(1, value.find(value[0], 1) - 1);
    const bool isBigEndian = code.starts_with('>');
    code.remove_prefix(std::min(code.find_first_not_of("<>|="), code.size()));
    if (code.starts_with('O')) {
        fail("it holds pickled Python objects, which are not read");
    }
    header.isUnicode = code.starts_with('U');
    const auto* known = std::ranges::find(numpyTypes, code, &NumpyType::code);
    const std::int64_t size = code.empty() ? -1 : parseInteger(code.substr(1)).value_or(-1);
    const bool isText = (header.isUnicode || code.starts_with('S')) && size > 0 && size <= INT32_MAX;
    if (known == numpyTypes.end() && !isText) {
        fail("its element type {} has no counterpart in Circle", inQuotes(elided(code, 40)));
    }
    header.type = isText ? TensorType::STRING : known->type;
    header.itemSize = header.isUnicode ? size * 4 : size;
    if (isBigEndian) {
        header.swapSize = isText ? (header.isUnicode ? 4 : 1) : size / (isComplex(header.type) ? 2 : 1);
    }
}

Shape parseNpyShape(std::string_view value) {
    if (!value.starts_with('(') || value.find(')') == std::string_view::npos) {
        fail("its header's shape is not a tuple");
    }
    Shape shape;
    for (const std::string_view item : split(value.substr(1, value.find(')') - 1), ',')) {
        if (!trimmed(item).empty()) {
            // Python 2 wrote an L after each number.
            shape.push_back(parseInteger(item.substr(0, item.find('L'))).value_or(-1));
        }
    }
    if (shape.size() > npyMaxRank || !elementCount(shape)) {
        fail("its header's shape is not valid");
    }
    return shape;
}

NpyHeader readNpyHeader(const Bytes& content) {

    const Block head = content.slice(0, std::min<std::uint64_t>(content.size(), 12)).load();
    if (!asText(head.bytes()).starts_with(npyMagic)) {
        fail("{}", content.empty() ? "it is empty" : "it is not a NumPy array");
    }
    std::uint32_t length = 0;
    const std::size_t start = head.size() > 6 && head.data()[6] == 1 ? 10 : 12;
    if (head.size() >= start) {
        std::memcpy(&length, head.data() + 8, start - 8);
    }
    if (start + length > std::min(content.size(), longestNpyHeader)) {
        fail("it is truncated within its header");
    }
    const Block block = content.slice(start, length).load();
    const std::string_view text = asText(block.bytes());
    NpyHeader header{.isFortran = headerValue(text, "fortran_order").starts_with("True"),
                     .dataOffset = start + length};
    parseNpyType(headerValue(text, "descr"), header);
    header.shape = parseNpyShape(headerValue(text, "shape"));
    return header;
}

/// Each is padded with zeros to the same length.
Array npyStrings(const NpyHeader& header, Shape shape, std::string_view data) {
    std::vector<std::string> strings;
    for (; !data.empty(); data.remove_prefix(header.itemSize)) {
        const std::string_view item = data.substr(0, header.itemSize);
        std::string text(header.isUnicode ? "" : item);
        for (std::size_t position = 0; header.isUnicode && position < item.size(); position += 4) {
            char32_t character = 0;
            std::memcpy(&character, &item[position], 4);
            appendUtf8(text, character <= 0x10FFFF ? character : U'\uFFFD');
        }
        strings.push_back(text.substr(0, text.find_last_not_of('\0') + 1));
    }
    return Array::ofStrings(std::move(shape), strings);
}

std::uint64_t checkedDataSize(const NpyHeader& header, std::uint64_t fileSize) {
    const std::uint64_t available = fileSize - header.dataOffset;
    const auto size = checkedMultiply(elementCount(header.shape).value_or(0), header.itemSize);
    if (!size || std::cmp_greater(*size, available)) {
        fail("it is truncated: {} of data are too few for the shape {}", formatBytes(available),
             formatShape(header.shape));
    }
    return *size;
}

Array decodeElements(const NpyHeader& header, const Bytes& stored, Shape shape) {
    Block data = Block::uninitialized(stored.size());
    const std::span<std::uint8_t> bytes = data.mutableBytes();
    stored.read(0, bytes);
    for (std::size_t start = 0; header.swapSize > 1 && start < bytes.size(); start += header.swapSize) {
        std::ranges::reverse(bytes.subspan(start, header.swapSize));
    }
    return header.type == TensorType::STRING ? npyStrings(header, std::move(shape), asText(bytes))
                                             : Array(header.type, std::move(shape), std::move(data));
}

Array decodeNpy(const Bytes& content) {
    const NpyHeader header = readNpyHeader(content);
    const Array array =
        decodeElements(header, content.slice(header.dataOffset, checkedDataSize(header, content.size())),
                       header.isFortran ? Shape(header.shape.rbegin(), header.shape.rend()) : header.shape);
    std::vector<std::int64_t> reversal(header.shape.size());
    std::iota(reversal.rbegin(), reversal.rend(), 0);
    return header.isFortran ? array.transposed(reversal) : array;
}

/// Messages call it `place`.
StoredArray openNpy(const ZipArchive::LargeEntry& content, const std::string& name,
                    const std::string& place) try {
    constexpr std::uint64_t largestInFortranOrder = 256 << 20;
    const NpyHeader header = readNpyHeader(content.upTo(longestNpyHeader));
    const std::uint64_t size = checkedDataSize(header, content.size);
    if (header.isFortran && size > largestInFortranOrder) {
        fail("it holds {} in Fortran order, and Circlet's limit for that is {}; save numpy.ascontiguousarray "
             "of it",
             formatBytes(size), formatBytes(largestInFortranOrder));
    }
    if (header.isFortran) {
        return StoredArray::of(name, decodeNpy(content.upTo(content.size)));
    }
    return {name, header.type, header.shape, [content, header](std::int64_t first, std::int64_t count) {
                const std::uint64_t start = header.dataOffset + first * header.itemSize;
                const std::uint64_t length = count * header.itemSize;
                return decodeElements(header, content.upTo(start + length).slice(start, length), {count});
            }};
} catch (const FileError&) {
    throw;
} catch (const Error& error) {
    fail<FileError>("cannot read {}: {}", place, error.what());
}

std::string arrayNameOf(const std::string& entry) {
    return entry.substr(0, entry.size() - (entry.ends_with(".npy") ? 4 : 0));
}

Bytes npyHeaderFor(std::string_view code, const Shape& shape) {
    constexpr std::size_t prefixSize = 10;
    if (shape.size() > npyMaxRank) {
        fail("a NumPy array has at most {} dimensions, and this has {}", npyMaxRank, shape.size());
    }
    const bool hasOrder = !code.starts_with('S') && code.substr(1) != "1";
    std::string text =
        fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}", hasOrder ? '<' : '|',
                    code, fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
    text.resize(roundUp<std::size_t>(prefixSize + text.size() + 1, 64) - prefixSize, ' ');
    text.back() = '\n';
    const std::string prefix{1, 0, static_cast<char>(text.size()), static_cast<char>(text.size() >> 8)};
    return Bytes::copyOf(asBytes(std::string(npyMagic) + prefix + text));
}

std::vector<Bytes> encodeNpyStrings(const Array& array) {
    std::size_t longest = 1;
    for (std::int64_t index = 0; index < array.size(); ++index) {
        longest = std::max(longest, array.string(index).size());
    }
    Block data = Block::zeroed(longest * array.size());
    for (std::int64_t index = 0; index < array.size(); ++index) {
        std::ranges::copy(asBytes(array.string(index)), data.mutableBytes().subspan(index * longest).begin());
    }
    return {npyHeaderFor(fmt::format("S{}", longest), array.shape()), Bytes(std::move(data))};
}

std::vector<Bytes> encodeNpy(const Array& array) {
    if (array.type() == TensorType::STRING) {
        return encodeNpyStrings(array);
    }
    const auto* known = std::ranges::find(numpyTypes, array.type(), &NumpyType::type);
    if (known != numpyTypes.end()) {
        return {npyHeaderFor(known->code, array.shape()), Bytes(array.block())};
    }
    if (!isInteger(array.type())) {
        return encodeNpy(array.converted(TensorType::FLOAT32));
    }
    return encodeNpy(
        array.converted(rangeOf(array.type()).minimum < 0 ? TensorType::INT8 : TensorType::UINT8));
}

} // namespace

ArrayFileKind detectArrayFileKind(const std::string& path) {
    const Bytes content = formats::wholeFile(path);
    const Block head = content.slice(0, std::min<std::uint64_t>(content.size(), 8)).load();
    if (asText(head.bytes()).starts_with(npyMagic)) {
        return ArrayFileKind::Npy;
    }
    if (asText(head.bytes()) == "\x89HDF\r\n\x1a\n") {
        return ArrayFileKind::Hdf5;
    }
    return ZipArchive::startsLikeZip(head.bytes()) ? ArrayFileKind::Npz : ArrayFileKind::Other;
}

Array readNpy(const std::string& path) {
    return readNpy(formats::wholeFile(path), path);
}

Array readNpy(const Bytes& content, const std::string& name) {
    try {
        return decodeNpy(content);
    } catch (const Error& error) {
        fail<FileError>("cannot read {}: {}", name, error.what());
    }
}

std::vector<NamedArray> readNpz(const std::string& path) {
    const ZipArchive archive = ZipArchive::open(path);
    std::vector<NamedArray> arrays;
    for (const std::string& entry : archive.entries()) {
        if (!entry.ends_with('/')) {
            arrays.push_back({arrayNameOf(entry),
                              readNpy(archive.read(entry), fmt::format("{} in {}", printable(entry), path))});
        }
    }
    return arrays;
}

StoredArray StoredArray::of(std::string name, const Array& array) {
    return {std::move(name), array.type(), array.shape(),
            [array](std::int64_t first, std::int64_t count) { return array.strided({count}, {1}, first); }};
}

Array StoredArray::whole() const {
    return elements(0, elementCount(shape).value_or(0)).reshaped(shape);
}

std::vector<StoredArray> openStoredArrays(const std::string& path) {
    if (detectArrayFileKind(path) != ArrayFileKind::Npz) {
        const Bytes content = formats::wholeFile(path);
        return {openNpy({content.size(), [content](std::uint64_t) -> const Bytes& { return content; }}, "",
                        printable(path))};
    }
    const ZipArchive archive = ZipArchive::open(path);
    std::vector<StoredArray> arrays;
    for (const std::string& entry : archive.entries()) {
        if (!entry.ends_with('/')) {
            arrays.push_back(openNpy(archive.readLarge(entry), arrayNameOf(entry),
                                     printable(fmt::format("{} in {}", entry, path))));
        }
    }
    return arrays;
}

void writeNpy(const std::string& path, const Array& array) {
    formats::writePieces(path, encodeNpy(array), {});
}

void writeNpz(const std::string& path, const std::vector<NamedArray>& arrays, const Progress& progress) {
    ZipWriter writer;
    for (const NamedArray& named : arrays) {
        writer.add(named.name + ".npy", encodeNpy(named.array));
    }
    writer.write(path, progress);
}

} // namespace circlet

#include "core/formats/codec/flat_file.h"
#include "core/formats/zip.h"

#include <algorithm>
#include <bit>

namespace circlet::formats {
namespace {

/// Calls `action` with a value of the C++ type that the field's numbers are stored as.
template <class Action>
auto withStoredType(const schema::Field& field, Action&& action) {
    switch (field.width) {
    case 1: return field.isSigned ? action(std::int8_t{}) : action(std::uint8_t{});
    case 2: return field.isSigned ? action(std::int16_t{}) : action(std::uint16_t{});
    case 4: return field.isSigned ? action(std::int32_t{}) : action(std::uint32_t{});
    default: return action(std::int64_t{});
    }
}

/// Small data is aligned to a page only by chance.
std::uint32_t alignmentAt(std::uint64_t position, std::uint64_t size) {
    const std::uint64_t largest = size >= 4096 ? 16384 : 128;
    return std::max(dataAlignment, std::uint32_t{1} << std::countr_zero(position | largest));
}

class FlatTable final : public TableReader {
public:
    FlatTable(FlatReader& file, UnknownFields& unknown, FlatReader::Table table, const schema::Table& type)
        : TableReader(type), file_(file), unknown_(unknown), table_(table) {
        for (int slot = static_cast<int>(type.fields.size()); slot < table_.slotCount; ++slot) {
            if (has(slot)) {
                ++unknown_[fmt::format("{} slot {}", type.name, slot)];
            }
        }
    }

    bool has(int slot) const override { return file_.fieldAt(table_, slot) != 0; }

    std::int64_t integer(int slot) const override {
        const std::uint64_t position = file_.fieldAt(table_, slot);
        if (position == 0) {
            return field(slot).defaultInteger;
        }
        const std::int64_t value =
            withStoredType(field(slot), [&]<class T>(T) -> std::int64_t { return file_.at<T>(position); });
        return field(slot).kind == schema::Kind::Bool && value != 0 ? 1 : value;
    }

    float real(int slot) const override { return file_.scalar(table_, slot, field(slot).defaultFloat); }
    std::string text(int slot) const override { return file_.text(table_, slot); }

    Integers integers(int slot) const override {
        const FlatReader::Vector vector = file_.vector(table_, slot, field(slot).width);
        if (vector.size == 0) {
            return {};
        }
        Integers values =
            withStoredType(field(slot), [&]<class T>(T) { return file_.widened<T, Integers>(vector); });
        if (field(slot).kind == schema::Kind::Bool) {
            std::ranges::replace_if(
                values, [](std::int64_t value) { return value != 0; }, 1);
        }
        return values;
    }

    Floats reals(int slot) const override {
        return file_.values<float>(file_.vector(table_, slot, sizeof(float)));
    }

    Blob blob(BlobSlots slots) const override {
        const auto offset = file_.scalar<std::uint64_t>(table_, slots.offset);
        const auto size = file_.scalar<std::uint64_t>(table_, slots.size);
        const FlatReader::Vector vector = file_.vector(table_, slots.data, 1);
        const std::uint64_t fileSize = file_.content().size();
        if (offset > 1 && offset <= fileSize && size <= fileSize - offset) {
            if (vector.size != 0) {
                ++unknown_[fmt::format("{}.{} beside data after the FlatBuffer", type().name,
                                       field(slots.data).name)];
            }
            return {{file_.range(offset, size), Placement::AfterFlatBuffer}, alignmentAt(offset, size)};
        }
        if (vector.at == 0) {
            return {{{}, Placement::Absent, offset, size}};
        }
        return {{file_.range(vector.at, vector.size), Placement::Inline, offset, size},
                alignmentAt(vector.at, vector.size)};
    }

    std::unique_ptr<TableReader> table(int slot, const schema::Table& type) const override {
        const auto child = file_.table(table_, slot);
        return child ? std::make_unique<FlatTable>(file_, unknown_, *child, type) : nullptr;
    }

    std::size_t count(int slot) const override { return file_.vector(table_, slot, 4).size; }

    std::unique_ptr<TableReader> element(int slot, std::size_t index) const override {
        const FlatReader::Table child = file_.element(file_.vector(table_, slot, 4), index);
        return std::make_unique<FlatTable>(file_, unknown_, child, *field(slot).table);
    }

private:
    FlatReader& file_;
    UnknownFields& unknown_;
    FlatReader::Table table_;
};

/// Padding is zeros, and does not count.
void findTrailer(FlatReader& file, Decoded& decoded) {
    constexpr std::uint64_t longestPadding = 65536;
    const Bytes& content = file.content();
    const std::uint64_t start = file.extent();
    const Block head = content.slice(start, std::min(content.size() - start, longestPadding)).load();
    const std::size_t zeros = asText(head.bytes()).find_first_not_of('\0');
    if (zeros == std::string_view::npos && start + head.size() == content.size()) {
        return;
    }
    const bool isZip = zeros < head.size() && ZipArchive::startsLikeZip(head.bytes().subspan(zeros));
    decoded.trailerOffset = start + (isZip ? zeros : 0);
    decoded.trailer = content.slice(decoded.trailerOffset, content.size() - decoded.trailerOffset);
}

} // namespace

Decoded readFlatFile(const Bytes& content, Format format, const std::string& name, const Progress& progress) {
    FlatReader file(content, name);
    UnknownFields unknown;
    Decoded decoded =
        decodeModel(FlatTable(file, unknown, file.root(), modelTable(format)), format, progress);
    decoded.unknown.merge(unknown);
    findTrailer(file, decoded);
    return decoded;
}

} // namespace circlet::formats

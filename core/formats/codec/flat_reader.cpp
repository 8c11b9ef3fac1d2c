#include "core/formats/codec/flat_reader.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <bit>

namespace circlet::formats {
namespace {

static_assert(std::endian::native == std::endian::little, "files and arrays are little-endian");

constexpr std::uint64_t smallRange = 1024;
// Tables may share their vectors, so a small file could stand for a model of any size.
constexpr std::uint64_t budgetPerByte = 8;
constexpr std::uint64_t baseBudget = std::uint64_t{16} << 20;
constexpr std::uint64_t costOfTable = 32;

} // namespace

FlatReader::FlatReader(Bytes content, std::string name)
    : content_(std::move(content)), name_(std::move(name)),
      budget_(baseBudget + budgetPerByte * std::min(content_.size(), maxSize)) {}

std::optional<FlatReader::Table> FlatReader::table(const Table& parent, int slot) {
    const std::uint64_t position = fieldAt(parent, slot);
    return position == 0 ? std::nullopt : std::optional(tableAt(follow(position)));
}

FlatReader::Vector FlatReader::vectorAt(std::uint64_t start, std::size_t elementSize) {
    const Vector found{start + 4, at<std::uint32_t>(start)};
    if (found.at + found.size * elementSize > maxSize) {
        failDamaged("the length of a list", start);
    }
    visit(found.at, found.size * elementSize);
    return found;
}

std::string FlatReader::text(const Table& table, int slot) {
    return textOf(vector(table, slot, 1));
}

std::string FlatReader::textElement(const Vector& texts, std::size_t index) {
    spend(costOfTable);
    return textOf(vectorAt(follow(texts.at + 4 * index), 1));
}

std::string FlatReader::textOf(const Vector& characters) {
    if (characters.at == 0) {
        return {};
    }
    if (at<char>(characters.at + characters.size) != 0) {
        failDamaged("the text", characters.at);
    }
    spend(characters.size);
    std::string found(characters.size, '\0');
    read(characters.at, found.data(), found.size());
    return found;
}

Bytes FlatReader::range(std::uint64_t position, std::uint64_t size) {
    visit(position, size);
    if (size == 0) {
        return {};
    }
    if (size > smallRange) {
        spend(content_.file() ? 0 : size);
        return content_.slice(position, size);
    }
    spend(size);
    Block block = Block::uninitialized(size);
    read(position, block.mutableBytes().data(), size);
    return Bytes(std::move(block));
}

void FlatReader::readAcrossPages(std::uint64_t position, std::uint8_t* into, std::size_t size) {
    visit(position, size);
    while (size > 0) {
        const std::uint64_t number = position / pageSize;
        Page& page = pages_[number % pages_.size()];
        if (page.number != number) {
            page.number = UINT64_MAX;
            page.bytes.resize(std::min<std::uint64_t>(pageSize, content_.size() - number * pageSize));
            content_.read(number * pageSize, page.bytes);
            page.number = number;
        }
        const std::size_t start = position % pageSize;
        const std::size_t count = std::min(size, page.bytes.size() - start);
        std::memcpy(into, page.bytes.data() + start, count);
        into += count;
        position += count;
        size -= count;
    }
}

void FlatReader::visit(std::uint64_t position, std::uint64_t size) {
    const std::uint64_t end = position + size;
    if (end > content_.size()) {
        fail<FileError>("{} is truncated: it has {}, and its own offsets reach to byte {}", name_,
                        counted(static_cast<std::int64_t>(content_.size()), "byte"),
                        formatCount(static_cast<std::int64_t>(end)));
    }
    extent_ = std::max(extent_, end);
}

void FlatReader::spend(std::uint64_t bytes) {
    if (bytes > budget_) {
        fail<FileError>("{} is damaged: its tables repeat the same data until it is over {} times the file",
                        name_, budgetPerByte);
    }
    budget_ -= bytes;
}

std::uint64_t FlatReader::follow(std::uint64_t position) {
    const std::uint64_t target = position + at<std::uint32_t>(position);
    if (target == position || target % 4 != 0 || target > maxSize) {
        failDamaged("the offset", position);
    }
    return target;
}

FlatReader::Table FlatReader::tableAt(std::uint64_t position) {
    spend(costOfTable);
    const std::int64_t vtable = static_cast<std::int64_t>(position) - at<std::int32_t>(position);
    if (vtable < 0 || vtable % 2 != 0 || std::cmp_greater(vtable, maxSize)) {
        failDamaged("the table", position);
    }
    const auto size = at<std::uint16_t>(vtable);
    if (size < 4 || size % 2 != 0) {
        failDamaged("the table", position);
    }
    visit(vtable, size);
    spend(size);
    Table table{position, static_cast<std::uint64_t>(vtable), (size - 4) / 2};
    read(table.vtable + 4, table.offsets.data(), std::min<std::size_t>(size - 4, sizeof(table.offsets)));
    return table;
}

void FlatReader::failDamaged(std::string_view what, std::uint64_t position) const {
    fail<FileError>("{} is damaged: {} at byte {} is not valid", name_, what,
                    formatCount(static_cast<std::int64_t>(position)));
}

} // namespace circlet::formats

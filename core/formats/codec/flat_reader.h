#pragma once

#include "core/base/bytes.h"

#include <array>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

namespace circlet::formats {

/// Walks a FlatBuffer that may be damaged, checking each step; damage throws a `FileError`.
/// The library's own accessors need the whole buffer in memory or mapped, and a mapping kills the program
/// when a converter truncates the file. This reads only the pages that it visits.
class FlatReader {
public:
    /// Offsets have 31 bits.
    static constexpr std::uint64_t maxSize = (std::uint64_t{1} << 31) - 1;

    struct Table {
        std::uint64_t at = 0;
        std::uint64_t vtable = 0;
        int slotCount = 0;
        /// The first entries of the vtable, which are all that most tables have; 0 after its end.
        std::array<std::uint16_t, 16> offsets{};
    };
    struct Vector {
        /// Of the first element.
        std::uint64_t at = 0;
        std::size_t size = 0;
    };

    /// Messages call it `name`.
    FlatReader(Bytes content, std::string name);

    const Bytes& content() const { return content_; }
    Table root() { return tableAt(follow(0)); }
    /// 0 if the field is absent.
    std::uint64_t fieldAt(const Table& table, int slot) {
        const std::uint64_t entry = table.vtable + 4 + 2 * static_cast<std::uint64_t>(slot);
        const std::uint16_t offset = slot < std::ssize(table.offsets) ? table.offsets[slot]
                                     : slot < table.slotCount         ? at<std::uint16_t>(entry)
                                                                      : 0;
        return offset == 0 ? 0 : table.at + offset;
    }
    template <class T>
    T scalar(const Table& table, int slot, T fallback = {}) {
        const std::uint64_t position = fieldAt(table, slot);
        return position == 0 ? fallback : at<T>(position);
    }
    std::optional<Table> table(const Table& parent, int slot);
    /// Empty if the field is absent.
    Vector vector(const Table& table, int slot, std::size_t elementSize) {
        const std::uint64_t position = fieldAt(table, slot);
        return position == 0 ? Vector() : vectorAt(follow(position), elementSize);
    }
    Table element(const Vector& tables, std::size_t index) { return tableAt(follow(tables.at + 4 * index)); }
    std::string text(const Table& table, int slot);
    std::string textElement(const Vector& texts, std::size_t index);
    /// Small ranges are copied, large ones stay in the file.
    Bytes range(std::uint64_t position, std::uint64_t size);

    template <class T>
    T at(std::uint64_t position) {
        T value;
        read(position, &value, sizeof(T));
        return value;
    }
    template <class T>
    std::vector<T> values(const Vector& vector) {
        spend(vector.size * sizeof(T));
        std::vector<T> items(vector.size);
        read(vector.at, items.data(), vector.size * sizeof(T));
        return items;
    }

    template <class T, class List>
    List widened(const Vector& vector) {
        spend(vector.size * sizeof(T));
        List items(vector.size);
        for (std::size_t index = 0; index < vector.size; ++index) {
            items[index] = typename List::value_type{at<T>(vector.at + index * sizeof(T))};
        }
        return items;
    }

    /// The end of everything that was visited.
    std::uint64_t extent() const { return extent_; }

private:
    static constexpr std::size_t pageSize = 16384;
    struct Page {
        std::uint64_t number = UINT64_MAX;
        std::vector<std::uint8_t> bytes;
    };

    void read(std::uint64_t position, void* into, std::size_t size) {
        const Page& page = pages_[position / pageSize % pages_.size()];
        const std::size_t start = position % pageSize;
        if (size != 0 && page.number == position / pageSize && start + size <= page.bytes.size()) {
            extent_ = std::max(extent_, position + size);
            std::memcpy(into, page.bytes.data() + start, size);
        } else {
            readAcrossPages(position, static_cast<std::uint8_t*>(into), size);
        }
    }
    void readAcrossPages(std::uint64_t position, std::uint8_t* into, std::size_t size);
    void visit(std::uint64_t position, std::uint64_t size);
    void spend(std::uint64_t bytes);
    std::uint64_t follow(std::uint64_t position);
    Table tableAt(std::uint64_t position);
    Vector vectorAt(std::uint64_t start, std::size_t elementSize);
    std::string textOf(const Vector& characters);
    [[noreturn]] void failDamaged(std::string_view what, std::uint64_t position) const;

    Bytes content_;
    std::string name_;
    std::array<Page, 256> pages_;
    std::uint64_t extent_ = 0;
    std::uint64_t budget_;
};

} // namespace circlet::formats

#pragma once

#include "core/base/sharing.h"

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

namespace circlet::detail {

/// A growing array whose copies share each chunk of elements until it is written. They share the pages that
/// list the chunks likewise, so a copy costs one pointer for 4,096 elements. Elements never move.
template <class T>
class ChunkedTable {
public:
    std::size_t size() const { return size_; }
    const T& operator[](std::size_t index) const { return (*chunkOf(index))[index % chunkSize]; }

    T& edit(std::size_t index) {
        return owned(owned(pages_[index / pageSize])[index / chunkSize % chunkSize])[index % chunkSize];
    }

    T& append() {
        pages_.resize(size_ / pageSize + 1);
        return edit(size_++);
    }

    /// Calls `visit(index, mine, theirs)` for each element that the two tables do not share, in order.
    /// Past the end of a table the element is a default one.
    template <class Visit>
    void forEachUnshared(const ChunkedTable& other, Visit&& visit) const {
        const T missing{};
        const std::size_t end = std::max(size_, other.size_);
        for (std::size_t start = 0; start < end; start += chunkSize) {
            if (start < size_ && start < other.size_ && chunkOf(start) == other.chunkOf(start)) {
                const bool samePage = pages_[start / pageSize] == other.pages_[start / pageSize];
                start += samePage ? pageSize - chunkSize : 0;
                continue;
            }
            for (std::size_t i = start; i < std::min(end, start + chunkSize); ++i) {
                visit(i, i < size_ ? (*this)[i] : missing, i < other.size_ ? other[i] : missing);
            }
        }
    }

private:
    static constexpr std::size_t chunkSize = 64;
    static constexpr std::size_t pageSize = chunkSize * chunkSize;
    using Chunk = std::array<T, chunkSize>;
    using Page = std::array<std::shared_ptr<Chunk>, chunkSize>;

    const Chunk* chunkOf(std::size_t index) const {
        return (*pages_[index / pageSize])[index / chunkSize % chunkSize].get();
    }

    template <class Part>
    static Part& owned(std::shared_ptr<Part>& part) {
        if (!part || isShared(part)) {
            part = part ? std::make_shared<Part>(*part) : std::make_shared<Part>();
        }
        return *part;
    }

    std::vector<std::shared_ptr<Page>> pages_;
    std::size_t size_ = 0;
};

} // namespace circlet::detail

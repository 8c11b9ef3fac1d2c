#pragma once

#include "core/base/sharing.h"

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

namespace circlet::detail {

/// A growing array whose copies share each chunk of elements until it is written. Elements never move.
template <class T>
class ChunkedTable {
public:
    std::size_t size() const { return size_; }
    const T& operator[](std::size_t index) const { return (*chunks_[index / chunkSize])[index % chunkSize]; }

    T& edit(std::size_t index) {
        auto& chunk = chunks_[index / chunkSize];
        if (isShared(chunk)) {
            chunk = std::make_shared<Chunk>(*chunk);
        }
        return (*chunk)[index % chunkSize];
    }

    T& append() {
        if (size_ % chunkSize == 0) {
            chunks_.push_back(std::make_shared<Chunk>());
        }
        return edit(size_++);
    }

    /// Calls `visit(index, mine, theirs)` for each element that the two tables do not share, in order.
    /// Past the end of a table the element is a default one.
    template <class Visit>
    void forEachUnshared(const ChunkedTable& other, Visit&& visit) const {
        const T missing{};
        const std::size_t end = std::max(size_, other.size_);
        for (std::size_t start = 0; start < end; start += chunkSize) {
            if (start < size_ && start < other.size_ &&
                chunks_[start / chunkSize] == other.chunks_[start / chunkSize]) {
                continue;
            }
            for (std::size_t i = start; i < std::min(end, start + chunkSize); ++i) {
                visit(i, i < size_ ? (*this)[i] : missing, i < other.size_ ? other[i] : missing);
            }
        }
    }

private:
    static constexpr std::size_t chunkSize = 64;
    using Chunk = std::array<T, chunkSize>;

    std::vector<std::shared_ptr<Chunk>> chunks_;
    std::size_t size_ = 0;
};

} // namespace circlet::detail

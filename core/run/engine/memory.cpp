#include "core/run/engine/memory.h"

#include "core/base/checked.h"
#include "core/base/text.h"

#include <algorithm>

namespace circlet::run {
namespace {

std::uint64_t wholeCacheLines(std::uint64_t bytes) {
    return roundUp<std::uint64_t>(std::max<std::uint64_t>(bytes, 1), 64);
}

} // namespace

Reservation::Reservation(Budget& budget, std::uint64_t bytes, std::string_view purpose) {
    if (bytes > budget.limit - budget.used) {
        fail("the run needs {} for {}, beside the {} that it holds, but its memory limit is {}",
             formatBytes(bytes), purpose, formatBytes(budget.used), formatBytes(budget.limit));
    }
    budget.used += bytes;
    budget_ = &budget;
    bytes_ = bytes;
}

Reservation& Reservation::operator=(Reservation&& other) noexcept {
    std::swap(budget_, other.budget_);
    std::swap(bytes_, other.bytes_);
    return *this;
}

Reservation::~Reservation() {
    if (budget_ != nullptr) {
        budget_->used -= bytes_;
    }
}

std::uint64_t ArenaPlanner::take(std::uint64_t bytes) {
    bytes = wholeCacheLines(bytes);
    if (const auto fit = gapsBySize_.lower_bound({bytes, 0}); fit != gapsBySize_.end()) {
        const auto [room, offset] = *fit;
        removeGap(gaps_.find(offset));
        if (room > bytes) {
            addGap(offset + bytes, room - bytes);
        }
        return offset;
    }
    std::uint64_t offset = size_;
    if (!gaps_.empty() && gaps_.rbegin()->first + gaps_.rbegin()->second == size_) {
        offset = gaps_.rbegin()->first;
        removeGap(std::prev(gaps_.end()));
    }
    if (__builtin_add_overflow(offset, bytes, &size_)) {
        fail("the tensors need more memory than can be addressed");
    }
    return offset;
}

void ArenaPlanner::release(std::uint64_t offset, std::uint64_t bytes) {
    bytes = wholeCacheLines(bytes);
    if (const auto after = gaps_.find(offset + bytes); after != gaps_.end()) {
        bytes += after->second;
        removeGap(after);
    }
    if (auto before = gaps_.lower_bound(offset); before != gaps_.begin()) {
        --before;
        if (before->first + before->second == offset) {
            offset = before->first;
            bytes += before->second;
            removeGap(before);
        }
    }
    addGap(offset, bytes);
}

void ArenaPlanner::addGap(std::uint64_t offset, std::uint64_t bytes) {
    gaps_.emplace(offset, bytes);
    gapsBySize_.emplace(bytes, offset);
}

void ArenaPlanner::removeGap(Gaps::iterator gap) {
    gapsBySize_.erase({gap->second, gap->first});
    gaps_.erase(gap);
}

} // namespace circlet::run

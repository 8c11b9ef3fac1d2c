// Counting and planning the memory of a run.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string_view>
#include <utility>

namespace circlet::run {

/// The bytes that a run holds, against its limit.
struct Budget {
    std::uint64_t limit = 0;
    std::uint64_t used = 0;
};

/// A share of a budget, given back on destruction. Take it before the memory itself.
class Reservation {
public:
    Reservation() = default;
    /// Throws, naming `purpose`, if the limit would be passed.
    Reservation(Budget& budget, std::uint64_t bytes, std::string_view purpose);
    Reservation(Reservation&& other) noexcept { *this = std::move(other); }
    Reservation& operator=(Reservation&& other) noexcept;
    ~Reservation();

private:
    Budget* budget_ = nullptr;
    std::uint64_t bytes_ = 0;
};

/// Hands out places in an arena in the order of execution, reusing the smallest gap that fits.
class ArenaPlanner {
public:
    std::uint64_t take(std::uint64_t bytes);
    void release(std::uint64_t offset, std::uint64_t bytes);
    std::uint64_t size() const { return size_; }

private:
    using Gaps = std::map<std::uint64_t, std::uint64_t>;

    void addGap(std::uint64_t offset, std::uint64_t bytes);
    void removeGap(Gaps::iterator gap);

    /// The same gaps, as sizes by offset and as (size, offset).
    Gaps gaps_;
    std::set<std::pair<std::uint64_t, std::uint64_t>> gapsBySize_;
    std::uint64_t size_ = 0;
};

} // namespace circlet::run

// Gives blocks of bytes offsets in one arena, so that no two overlap while both are alive. It knows no model.
#pragma once

#include "core/base/progress.h"

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace circlet::memory {

/// Bytes that are needed from one moment to another, both included.
struct Claim {
    std::int64_t bytes = 0;
    std::size_t first = 0;
    std::size_t last = 0;
};

/// One for each claim.
using Offsets = std::vector<std::int64_t>;
inline constexpr std::int64_t unplaced = -1;

/// The bytes that are alive at each moment. No arena is smaller than the greatest.
std::vector<std::int64_t> liveBytes(std::span<const Claim> claims);
std::int64_t extentOf(std::span<const Claim> claims, const Offsets& offsets);

/// TFLite Micro's way: the largest first, each at the lowest offset that is free. Those that have an offset
/// in `given` keep it.
Offsets placeBySize(std::span<const Claim> claims, Offsets given = {}, const Progress& progress = {});
/// Searches for a smaller arena than that of `best`, until one has at most `enough` bytes or a fixed amount
/// of work is done. The same claims always give the same result.
Offsets tighten(std::span<const Claim> claims, Offsets best, std::int64_t enough, const Progress& progress);

using ClaimPair = std::pair<std::size_t, std::size_t>;
/// Two claims that share bytes while both are alive, the earlier one first. `isMeant` excuses a pair.
std::optional<ClaimPair> findOverlap(std::span<const Claim> claims, const Offsets& offsets,
                                     const std::function<bool(ClaimPair)>& isMeant = {});

} // namespace circlet::memory

// Every arena can be reached by placing the claims in some order, each at the lowest offset that is free. So
// the search is over orders: it tries a few plain ones, and then moves forward whatever ended up too high.
#include "core/memory/placement.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>

namespace circlet::memory {
namespace {

using Order = std::vector<std::size_t>;

/// Ranges of bytes, sorted and joined where they touch.
class Ranges {
public:
    bool empty() const { return ranges_.empty(); }
    void clear() { ranges_.clear(); }

    void add(std::int64_t begin, std::int64_t end) {
        const auto first = std::ranges::lower_bound(ranges_, begin, {}, &Range::end);
        const auto past = std::ranges::upper_bound(first, ranges_.end(), end, {}, &Range::begin);
        if (first == past) {
            ranges_.insert(first, {begin, end});
        } else {
            *first = {std::min(begin, first->begin), std::max(end, std::prev(past)->end)};
            ranges_.erase(first + 1, past);
        }
    }

    std::int64_t firstGap(std::int64_t from, std::int64_t bytes) const {
        for (auto range = std::ranges::upper_bound(ranges_, from, {}, &Range::end);
             range != ranges_.end() && range->begin < from + bytes; ++range) {
            from = range->end;
        }
        return from;
    }

private:
    struct Range {
        std::int64_t begin;
        std::int64_t end;
    };
    std::vector<Range> ranges_;
};

std::size_t momentsOf(std::span<const Claim> claims) {
    return claims.empty() ? 1 : std::ranges::max(claims, {}, &Claim::last).last + 1;
}

/// What is taken when, as a segment tree over time. So the cost of a claim does not grow with the number of
/// those that are alive beside it.
class Occupancy {
public:
    explicit Occupancy(std::span<const Claim> claims)
        : leaves_(std::bit_ceil(momentsOf(claims))), throughout_(2 * leaves_), sometime_(2 * leaves_) {}

    void clear() {
        std::ranges::for_each(throughout_, &Ranges::clear);
        std::ranges::for_each(sometime_, &Ranges::clear);
    }

    void take(const Claim& claim, std::int64_t offset) {
        visit(claim, [&](std::size_t node, bool isCovered) {
            sometime_[node].add(offset, offset + claim.bytes);
            if (isCovered) {
                throughout_[node].add(offset, offset + claim.bytes);
            }
        });
    }

    std::int64_t lowestFree(const Claim& claim) {
        obstacles_.clear();
        visit(claim, [&](std::size_t node, bool isCovered) {
            if (const Ranges& ranges = isCovered ? sometime_[node] : throughout_[node]; !ranges.empty()) {
                obstacles_.push_back(&ranges);
            }
        });
        std::int64_t offset = 0;
        for (std::int64_t before = -1; before != offset;) {
            before = offset;
            for (const Ranges* ranges : obstacles_) {
                offset = ranges->firstGap(offset, claim.bytes);
            }
        }
        return offset;
    }

private:
    /// The fewest nodes that cover the claim's time, and those above its two ends.
    template <class Visit>
    void visit(const Claim& claim, const Visit& action) const {
        for (std::size_t low = leaves_ + claim.first, high = leaves_ + claim.last + 1; low < high;
             low /= 2, high /= 2) {
            if (low % 2 == 1) {
                action(low++, true);
            }
            if (high % 2 == 1) {
                action(--high, true);
            }
        }
        for (std::size_t low = (leaves_ + claim.first) / 2, high = (leaves_ + claim.last) / 2; low > 0;
             low /= 2, high /= 2) {
            action(low, false);
            if (high != low) {
                action(high, false);
            }
        }
    }

    std::size_t leaves_;
    std::vector<Ranges> throughout_;
    std::vector<Ranges> sometime_;
    std::vector<const Ranges*> obstacles_;
};

Offsets placeInOrder(std::span<const Claim> claims, const Order& order, Offsets offsets, Occupancy& occupancy,
                     const Progress& progress) {
    offsets.resize(claims.size(), unplaced);
    occupancy.clear();
    for (std::size_t index = 0; index < claims.size(); ++index) {
        if (offsets[index] != unplaced) {
            occupancy.take(claims[index], offsets[index]);
        }
    }
    for (const std::size_t index : order) {
        if (offsets[index] == unplaced) {
            progress.checkCancelled();
            offsets[index] = occupancy.lowestFree(claims[index]);
            occupancy.take(claims[index], offsets[index]);
        }
    }
    return offsets;
}

template <class Key>
Order orderBy(std::size_t count, const Key& key) {
    std::vector<std::pair<decltype(key(0)), std::size_t>> keyed(count);
    for (std::size_t index = 0; index < count; ++index) {
        keyed[index] = {key(index), index};
    }
    std::ranges::sort(keyed);
    Order order(count);
    std::ranges::transform(keyed, order.begin(), [](const auto& each) { return each.second; });
    return order;
}

std::vector<Order> plainOrders(std::span<const Claim> claims) {
    const auto lengthOf = [&](std::size_t index) {
        return static_cast<double>(claims[index].last - claims[index].first + 1);
    };
    const auto sizeOf = [&](std::size_t index) { return static_cast<double>(claims[index].bytes); };
    return {orderBy(claims.size(), [&](std::size_t index) { return -sizeOf(index); }),
            orderBy(claims.size(), [&](std::size_t index) { return -sizeOf(index) * lengthOf(index); }),
            orderBy(claims.size(),
                    [&](std::size_t index) { return std::pair(-lengthOf(index), -sizeOf(index)); }),
            orderBy(claims.size(),
                    [&](std::size_t index) { return std::pair(claims[index].first, -sizeOf(index)); })};
}

/// Each claim that ends above `limit` moves forward by a random share of its place.
Order promoted(std::span<const Claim> claims, const Order& order, const Offsets& offsets, std::int64_t limit,
               std::minstd_rand& random) {
    std::vector<std::size_t> ranks(order.size());
    for (std::size_t place = 0; place < order.size(); ++place) {
        const std::size_t index = order[place];
        const bool isTooHigh = offsets[index] + claims[index].bytes > limit;
        ranks[index] = isTooHigh ? 2 * (random() % (place + 1)) : 2 * place + 1;
    }
    return orderBy(order.size(), [&](std::size_t index) { return ranks[index]; });
}

} // namespace

std::vector<std::int64_t> liveBytes(std::span<const Claim> claims) {
    std::vector<std::int64_t> live(momentsOf(claims) + 1);
    for (const Claim& claim : claims) {
        live[claim.first] += claim.bytes;
        live[claim.last + 1] -= claim.bytes;
    }
    std::partial_sum(live.begin(), live.end(), live.begin());
    live.pop_back();
    return live;
}

std::int64_t extentOf(std::span<const Claim> claims, const Offsets& offsets) {
    std::int64_t extent = 0;
    for (std::size_t index = 0; index < claims.size(); ++index) {
        extent = std::max(extent, offsets[index] + claims[index].bytes);
    }
    return extent;
}

Offsets placeBySize(std::span<const Claim> claims, Offsets given, const Progress& progress) {
    // Of two that are equally large, it takes the later one first.
    Order order = orderBy(claims.size(), [&](std::size_t index) { return claims[index].bytes; });
    std::ranges::reverse(order);
    Occupancy occupancy(claims);
    return placeInOrder(claims, order, std::move(given), occupancy, progress);
}

Offsets tighten(std::span<const Claim> claims, Offsets best, std::int64_t enough, const Progress& progress) {
    std::int64_t smallest = extentOf(claims, best);
    if (smallest <= enough) {
        return best;
    }
    constexpr std::size_t placements = 300'000;
    constexpr std::size_t mostRounds = 2000;
    std::vector<Order> orders = plainOrders(claims);
    const std::size_t rounds = std::clamp<std::size_t>(placements / claims.size(), 2, mostRounds);
    Occupancy occupancy(claims);
    std::minstd_rand random; // Not seeded: a plan must be repeatable.
    for (std::size_t round = 0; round < rounds && smallest > enough; ++round) {
        progress.report("Planning", static_cast<double>(round) / static_cast<double>(rounds));
        Order& order = orders[round % orders.size()];
        const Offsets offsets = placeInOrder(claims, order, {}, occupancy, progress);
        if (const std::int64_t extent = extentOf(claims, offsets); extent < smallest) {
            smallest = extent;
            best = offsets;
        }
        order = promoted(claims, order, offsets, enough + (smallest - enough) / 2, random);
    }
    return best;
}

std::optional<ClaimPair> findOverlap(std::span<const Claim> claims, const Offsets& offsets,
                                     const std::function<bool(ClaimPair)>& isMeant) {
    // What was last placed at each offset. The ranges never overlap, since a newcomer ousts what it covers.
    std::map<std::int64_t, std::size_t> holders;
    for (const std::size_t index : orderBy(claims.size(), [&](std::size_t at) { return claims[at].first; })) {
        if (offsets[index] == unplaced) {
            continue;
        }
        for (auto above = holders.lower_bound(offsets[index] + claims[index].bytes); above != holders.begin();
             above = holders.erase(std::prev(above))) {
            const std::size_t other = std::prev(above)->second;
            if (offsets[other] + claims[other].bytes <= offsets[index]) {
                break;
            }
            if (claims[other].last >= claims[index].first && !(isMeant && isMeant({other, index}))) {
                return ClaimPair(other, index);
            }
        }
        holders[offsets[index]] = index;
    }
    return std::nullopt;
}

} // namespace circlet::memory

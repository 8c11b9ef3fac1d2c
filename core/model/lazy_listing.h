#pragma once

#include "core/base/sharing.h"
#include "core/model/model.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

namespace circlet::detail {

/// File order and indices of one kind of part, worked out on first use by whichever thread comes first.
/// After a small edit the last listing is copied and mended, which is far quicker than a walk over the parts.
template <class IdType>
class LazyListing {
public:
    /// One list for each subgraph.
    using Listing = std::vector<std::vector<IdType>>;

    /// `build` lists the live entries of `table` afresh, in the order of `precedes`.
    template <class Table, class Precedes, class Build>
    const Listing& get(const Table& table, Precedes precedes, Build build) const {
        if (!state_->built.load(std::memory_order_acquire)) {
            const std::lock_guard lock(state_->mutex);
            if (!state_->built) {
                const std::span<const Change> since = sinceLastBuilt();
                state_->listing = since.empty() ? build() : mended(since, table, precedes);
                state_->slots = table.size();
                state_->built = true;
            }
        }
        return state_->listing;
    }

    /// The place of a live part in its list, which `get` has given. Most versions of a model are asked for a
    /// few places only, and those are searched for.
    template <class Precedes>
    std::int64_t indexIn(const std::vector<IdType>& list, IdType id, Precedes precedes) const {
        if (!state_->indexed.load(std::memory_order_acquire)) {
            if (state_->searches++ < mostSearches) {
                return std::ranges::lower_bound(list, id, precedes) - list.begin();
            }
            makeIndex();
        }
        return state_->indexBySlot[id.slot()];
    }

    /// The same for lists in the order of the slots, worked out from the last listing and the few changes
    /// since. Nothing where it is time to `get` a new one.
    template <class Table>
    std::optional<std::int64_t> indexWithoutListing(const Table& table, IdType id) const {
        const std::span<const Change> since = state_->built ? std::span<const Change>() : sinceLastBuilt();
        if (since.empty() || since.size() > mostChanges * 3 / 4 || state_->searches++ >= mostSearches) {
            return std::nullopt;
        }
        const int own = table[id.slot()].subgraph;
        const std::vector<IdType>& earlier = since.front().before->listing[own];
        std::int64_t index = std::ranges::lower_bound(earlier, id) - earlier.begin();
        for (auto change = since.begin(); change != since.end(); ++change) {
            if (change->list == own && change->id < id &&
                std::ranges::find(since, change->id, &Change::id) == change) {
                index += (table[change->id.slot()].live() ? 1 : 0) -
                         (std::ranges::binary_search(earlier, change->id) ? 1 : 0);
            }
        }
        return index;
    }

    IdList<IdType> share(const std::vector<IdType>& list) const {
        return IdList<IdType>(std::shared_ptr<const std::vector<IdType>>(state_, &list));
    }

    /// For a part that enters or leaves this list, or moves within it.
    void noteChange(IdType id, int list) {
        const std::size_t needed = sinceLastBuilt().size();
        std::size_t kept = std::min(needed > 0 ? needed : changes_.size(), mostChanges);
        while (kept > 0 && !changes_[changes_.size() - kept].before) {
            --kept;
        }
        changes_.erase(changes_.begin(), changes_.end() - static_cast<std::ptrdiff_t>(kept));
        if (std::shared_ptr<const State> before = leaveState(); before || kept > 0) {
            changes_.push_back({id, list, std::move(before)});
        }
    }

    void invalidate() {
        changes_.clear();
        leaveState();
    }

private:
    static constexpr std::size_t mostChanges = 32;
    static constexpr int mostSearches = 64;

    struct State {
        std::mutex mutex;
        std::atomic<bool> built = false;
        Listing listing;
        /// How many the table had.
        std::size_t slots = 0;
        std::atomic<int> searches = 0;
        std::atomic<bool> indexed = false;
        std::vector<std::int32_t> indexBySlot;
    };

    struct Change {
        IdType id;
        int list = 0;
        /// An older copy of the model may still build it. Null if there is no such copy.
        std::shared_ptr<const State> before;
    };

    std::shared_ptr<const State> leaveState() {
        return isShared(state_) || state_->built ? std::exchange(state_, std::make_shared<State>()) : nullptr;
    }

    void makeIndex() const {
        const std::lock_guard lock(state_->mutex);
        if (state_->indexed) {
            return;
        }
        state_->indexBySlot.resize(state_->slots);
        for (const std::vector<IdType>& list : state_->listing) {
            for (std::size_t index = 0; index < list.size(); ++index) {
                state_->indexBySlot[list[index].slot()] = static_cast<std::int32_t>(index);
            }
        }
        state_->indexed = true;
    }

    /// Empty if no listing that recent was built.
    std::span<const Change> sinceLastBuilt() const {
        for (std::size_t first = changes_.size(); first-- > 0;) {
            if (changes_[first].before && changes_[first].before->built) {
                return std::span(changes_).subspan(first);
            }
        }
        return {};
    }

    /// The changed parts all leave first, so that those which stay are in order when the live ones come back.
    template <class Table, class Precedes>
    static Listing mended(std::span<const Change> changes, const Table& table, Precedes precedes) {
        const State& earlier = *changes.front().before;
        Listing listing;
        // With room for what enters, or each would be copied twice.
        for (const std::vector<IdType>& list : earlier.listing) {
            listing.emplace_back().reserve(list.size() + changes.size());
            listing.back().assign(list.begin(), list.end());
        }
        for (const Change& change : changes) {
            if (change.id.slot() < earlier.slots) {
                std::erase(listing[change.list], change.id);
            }
        }
        for (const Change& change : changes) {
            if (!table[change.id.slot()].live()) {
                continue;
            }
            std::vector<IdType>& list = listing[change.list];
            const auto place = std::ranges::lower_bound(list, change.id, precedes);
            if (place == list.end() || *place != change.id) {
                list.insert(place, change.id);
            }
        }
        return listing;
    }

    std::shared_ptr<State> state_ = std::make_shared<State>();
    /// The latest few.
    std::vector<Change> changes_;
};

} // namespace circlet::detail

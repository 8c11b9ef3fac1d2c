#pragma once

#include "core/base/sharing.h"
#include "core/model/model.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

namespace circlet::detail {

/// File order and indices of one kind of part, worked out on first use by whichever thread comes first.
/// After a small edit the last listing is copied and mended, which is far quicker than a walk over the parts.
template <class IdType>
class LazyListing {
public:
    struct Listing {
        /// One for each subgraph.
        std::vector<std::vector<IdType>> lists;
        std::vector<std::int32_t> indexBySlot;
    };

    /// `build` lists the live entries of `table` afresh, in the order of `precedes`.
    template <class Table, class Precedes, class Build>
    const Listing& get(const Table& table, Precedes precedes, Build build) const {
        if (!state_->built.load(std::memory_order_acquire)) {
            const std::lock_guard lock(state_->mutex);
            if (!state_->built) {
                const std::span<const Change> since = sinceLastBuilt();
                state_->listing = since.empty() ? build() : mended(since, table, precedes);
                state_->built = true;
            }
        }
        return state_->listing;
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
    static constexpr std::size_t mostChanges = 12;

    struct State {
        std::mutex mutex;
        std::atomic<bool> built = false;
        Listing listing;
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
        const Listing& earlier = changes.front().before->listing;
        Listing listing;
        // With room for what enters, or each would be copied twice.
        for (const std::vector<IdType>& list : earlier.lists) {
            listing.lists.emplace_back().reserve(list.size() + changes.size());
            listing.lists.back().assign(list.begin(), list.end());
        }
        listing.indexBySlot.reserve(table.size());
        listing.indexBySlot.assign(earlier.indexBySlot.begin(), earlier.indexBySlot.end());
        listing.indexBySlot.resize(table.size());
        for (const bool entering : {false, true}) {
            for (const auto& [id, index, before] : changes) {
                std::vector<IdType>& list = listing.lists[index];
                const std::int32_t was = listing.indexBySlot[id.slot()];
                const bool isListed = was < std::ssize(list) && list[was] == id;
                if (entering ? isListed || !table[id.slot()].live() : !isListed) {
                    continue;
                }
                auto moved = entering ? list.insert(std::ranges::upper_bound(list, id, precedes), id)
                                      : list.erase(list.begin() + was);
                for (; moved != list.end(); ++moved) {
                    listing.indexBySlot[moved->slot()] = static_cast<std::int32_t>(moved - list.begin());
                }
            }
        }
        return listing;
    }

    std::shared_ptr<State> state_ = std::make_shared<State>();
    /// The latest few.
    std::vector<Change> changes_;
};

} // namespace circlet::detail

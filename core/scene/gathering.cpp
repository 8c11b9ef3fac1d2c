#include "core/scene/gathering.h"

#include <queue>

#include <algorithm>
#include <unordered_map>

namespace circlet::scene {
namespace {

/// A scope with fewer operators is a single layer.
constexpr int fewestInModule = 3;

} // namespace

using layout::countOf;

Arrangement::Arrangement(int size) : order(size) {
    std::iota(order.begin(), order.end(), 0);
    places = order;
}

Gathering::Gathering(const Wiring& wiring, const ScopeTree& scopes, Arrangement& arrangement, int begin,
                     const std::vector<int>& owners)
    : wiring_(wiring), scopes_(scopes), arrangement_(arrangement), begin_(begin) {
    std::unordered_map<int, int> labelOfScope;
    labels_.reserve(owners.size());
    for (const int scope : owners) {
        if (scope < 0) {
            labels_.push_back(-1);
            continue;
        }
        const auto [entry, isNew] = labelOfScope.try_emplace(scope, countOf(rivals_));
        if (isNew) {
            rivals_.push_back({scope, scopes[scope].kind});
        }
        ++rivals_[entry->second].size;
        labels_.push_back(entry->second);
    }
}

int Gathering::offsetOf(int op) const {
    const int offset = arrangement_.places[op] - begin_;
    return offset >= 0 && offset < size() ? offset : -1;
}

/// It keeps its operators whatever lies around them.
bool Gathering::isFirm(int label) const {
    return isBlock(label) ||
           (label >= 0 && rivals_[label].kind == Scope::Kind::Named && rivals_[label].size >= fewestInModule);
}

void Gathering::absorb() {
    if (!std::ranges::all_of(labels_, [this](int label) { return isFirm(label); })) {
        absorbBetween(true);
        absorbBetween(false);
        absorbEndings();
        absorbBranches();
    }
}

void Gathering::absorbBetween(bool onlyFirm) {
    // By offset: that of the latest holder from which only operators without one lead to it.
    std::vector<int> holders(labels_.size(), -1);
    for (int i = 0; i < size(); ++i) {
        if (onlyFirm ? isFirm(labels_[i]) : labels_[i] >= 0) {
            holders[i] = i;
            continue;
        }
        for (const int source : wiring_.sources(operatorAt(i))) {
            holders[i] = std::max(holders[i], offsetOf(source) < 0 ? -1 : holders[offsetOf(source)]);
        }
    }
    for (int i = size() - 1; i >= 0; --i) {
        if (holders[i] >= 0 && holders[i] != i &&
            std::ranges::any_of(wiring_.readers(operatorAt(i)),
                                [&](int reader) { return labelOf(reader) == labels_[holders[i]]; })) {
            labels_[i] = labels_[holders[i]];
        }
    }
}

/// An activation, or the last layer of a residual branch.
void Gathering::absorbEndings() {
    for (int i = 0; i < size(); ++i) {
        const int op = operatorAt(i);
        const std::span<const int> sources = wiring_.sources(op);
        const std::span<const int> readers = wiring_.readers(op);
        const bool isUnnamed = labels_[i] < 0 || (rivals_[labels_[i]].kind == Scope::Kind::Automatic &&
                                                  rivals_[labels_[i]].size < fewestInModule);
        const bool ends = wiring_.family(op) == Family::Activation ||
                          (readers.size() == 1 && wiring_.isResidualJoin(readers.front()));
        if (isUnnamed && ends && !readers.empty() && sources.size() == 1 &&
            isBlock(labelOf(sources.front())) && wiring_.readers(sources.front()).size() == 1) {
            labels_[i] = labelOf(sources.front());
        }
    }
}

void Gathering::absorbBranches() {
    for (int i = size() - 1; i >= 0; --i) {
        const int op = operatorAt(i);
        const std::span<const int> readers = wiring_.readers(op);
        if (isFirm(labels_[i]) || wiring_.isOnTrunk(op) || readers.empty()) {
            continue;
        }
        const int label = labelOf(readers.front());
        if ((isBlock(label) || (isFirm(label) && scopes_.innermost(op) == 0)) &&
            std::ranges::all_of(readers, [&](int reader) { return labelOf(reader) == label; })) {
            labels_[i] = label;
        }
    }
}

bool Gathering::isTogether() const {
    std::vector<bool> seen(rivals_.size());
    for (int i = 0; i < size(); ++i) {
        if (labels_[i] >= 0 && (i == 0 || labels_[i] != labels_[i - 1])) {
            if (seen[labels_[i]]) {
                return false;
            }
            seen[labels_[i]] = true;
        }
    }
    return true;
}

/// A topological sort of units, which are scopes and lone operators; of those that are ready, the earliest
/// goes first. If scopes wait for each other, the earliest operator goes with its neighbours in its scope.
std::vector<int> Gathering::schedule() const {
    const auto unitOf = [this](int offset) {
        return labels_[offset] < 0 ? countOf(rivals_) + offset : labels_[offset];
    };
    const layout::Buckets members(countOf(rivals_) + size(), size(), unitOf);
    std::vector<int> awaited(members.count());
    const auto forEachOuterReader = [&](int offset, const auto& visit) {
        for (const int reader : wiring_.readers(operatorAt(offset))) {
            if (offsetOf(reader) >= 0 && unitOf(offsetOf(reader)) != unitOf(offset)) {
                visit(unitOf(offsetOf(reader)));
            }
        }
    };
    for (int i = 0; i < size(); ++i) {
        forEachOuterReader(i, [&](int unit) { ++awaited[unit]; });
    }
    // Each unit by its first member.
    std::priority_queue<int, std::vector<int>, std::greater<>> ready;
    for (int unit = 0; unit < members.count(); ++unit) {
        if (awaited[unit] == 0 && !members[unit].empty()) {
            ready.push(members[unit].front());
        }
    }
    std::vector<int> offsets;
    std::vector<bool> placed(labels_.size());
    const auto place = [&](int offset) {
        if (!placed[offset]) {
            placed[offset] = true;
            offsets.push_back(offset);
            forEachOuterReader(offset, [&](int unit) {
                if (--awaited[unit] == 0) {
                    ready.push(members[unit].front());
                }
            });
        }
    };
    for (int earliest = 0; countOf(offsets) < size();) {
        if (!ready.empty()) {
            const int unit = unitOf(ready.top());
            ready.pop();
            std::ranges::for_each(members[unit], place);
            continue;
        }
        while (placed[earliest]) {
            ++earliest;
        }
        for (const int unit = unitOf(earliest);
             earliest < size() && (placed[earliest] || unitOf(earliest) == unit); ++earliest) {
            place(earliest);
        }
    }
    return offsets;
}

void Gathering::bringTogether(int fewest) {
    std::vector<int> sizes(rivals_.size());
    for (const int label : labels_) {
        if (label >= 0) {
            ++sizes[label];
        }
    }
    std::ranges::replace_if(
        labels_,
        [&](int label) { return label >= 0 && sizes[label] < (isBlock(label) ? fewestInModule : fewest); },
        -1);
    if (isTogether()) {
        return;
    }
    std::vector<int> ops;
    std::vector<int> labels;
    for (const int offset : schedule()) {
        ops.push_back(operatorAt(offset));
        labels.push_back(labels_[offset]);
    }
    labels_ = std::move(labels);
    for (int i = 0; i < size(); ++i) {
        arrangement_.order[begin_ + i] = ops[i];
        arrangement_.places[ops[i]] = begin_ + i;
    }
}

} // namespace circlet::scene

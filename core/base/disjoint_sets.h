#pragma once

#include <utility>
#include <vector>

namespace circlet {

class DisjointSets {
public:
    explicit DisjointSets(int count = 0) : parents_(count, -1) {}

    int size() const { return static_cast<int>(parents_.size()); }
    /// A new item, in a set of its own.
    int add() {
        parents_.push_back(-1);
        return size() - 1;
    }

    int find(int item) const {
        while (parents_[item] >= 0) {
            item = parents_[item];
        }
        return item;
    }

    /// Returns the size of the joint set.
    int unite(int a, int b) {
        a = find(a);
        b = find(b);
        if (a != b) {
            if (parents_[a] > parents_[b]) {
                std::swap(a, b);
            }
            parents_[a] += parents_[b];
            parents_[b] = a;
        }
        return -parents_[a];
    }

    /// Only for an item whose whole set is being taken apart.
    void detach(int item) { parents_[item] = -1; }

private:
    /// For a root, its size, negated.
    std::vector<int> parents_;
};

} // namespace circlet

#pragma once

#include <functional>
#include <numeric>
#include <span>
#include <vector>

namespace circlet::layout {

template <class Container>
int countOf(const Container& container) {
    return static_cast<int>(container.size());
}

/// The numbers from 0 to `itemCount`, sorted into buckets in linear time: edges by their start, say.
class Buckets {
public:
    Buckets() = default;
    /// An item whose `bucketOf` is negative is left out. `valueOf` gives what is stored for it.
    template <class BucketOf, class ValueOf = std::identity>
    Buckets(int bucketCount, int itemCount, BucketOf bucketOf, ValueOf valueOf = {})
        : starts_(bucketCount + 2) {
        for (int item = 0; item < itemCount; ++item) {
            if (const int bucket = bucketOf(item); bucket >= 0) {
                ++starts_[bucket + 2];
            }
        }
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        items_.resize(starts_.back());
        for (int item = 0; item < itemCount; ++item) {
            if (const int bucket = bucketOf(item); bucket >= 0) {
                items_[starts_[bucket + 1]++] = valueOf(item);
            }
        }
        starts_.pop_back();
    }

    int count() const { return countOf(starts_) - 1; }
    /// In the order of the items.
    std::span<const int> operator[](int bucket) const { return between(bucket, bucket + 1); }
    /// The items of the buckets from `first` up to `end`.
    std::span<const int> between(int first, int end) const {
        return std::span(items_).subspan(starts_[first], starts_[end] - starts_[first]);
    }

private:
    std::vector<int> starts_{0};
    std::vector<int> items_;
};

} // namespace circlet::layout

#pragma once

#include "core/base/sharing.h"

#include <utility>

namespace [[gnu::visibility("default")]] circlet {

/// Like std::optional, but the value lives on the heap and copies share it until one is changed.
template <class T>
class Shared {
public:
    Shared() = default;
    Shared(T value) : value_(std::make_shared<T>(std::move(value))) {}

    explicit operator bool() const { return value_ != nullptr; }
    const T& operator*() const { return *value_; }
    const T* operator->() const { return value_.get(); }
    const T* get() const { return value_.get(); }

    /// Makes a default value if there is none.
    T& edit() {
        if (!value_) {
            value_ = std::make_shared<T>();
        } else if (detail::isShared(value_)) {
            value_ = std::make_shared<T>(*value_);
        }
        return *value_;
    }

    bool operator==(const Shared& other) const {
        return value_ == other.value_ || (value_ && other.value_ && *value_ == *other.value_);
    }

private:
    std::shared_ptr<T> value_;
};

} // namespace circlet

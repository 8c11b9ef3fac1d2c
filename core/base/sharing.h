#pragma once

#include <atomic>
#include <memory>

namespace circlet::detail {

/// Whether a value must be copied before it is written. If not, all that other threads read of it is over:
/// `use_count` alone does not promise that.
template <class T>
bool isShared(const std::shared_ptr<T>& pointer) {
    if (pointer.use_count() > 1) {
        return true;
    }
#ifdef CIRCLET_THREAD_SANITIZER
    // The sanitizer does not follow fences, but it follows the count when that is changed.
    std::shared_ptr<T>(pointer).reset();
#endif
    std::atomic_thread_fence(std::memory_order_acquire);
    return false;
}

} // namespace circlet::detail

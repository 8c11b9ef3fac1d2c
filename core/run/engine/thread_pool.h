#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>

struct pthreadpool;

namespace circlet::run {

/// The threads of a run. They start when there first is enough work for them.
///
/// Threads wait for each other by spinning, so on a busy machine they can be ten times slower than one
/// alone. Unless their number was asked for, they rest for a while when one of them has lost its core.
class ThreadPool {
public:
    /// The calling thread alone.
    ThreadPool() = default;
    /// 0 for one on each core.
    explicit ThreadPool(int count);

    /// The pool that `share` hands out for so many operations while the threads do not rest.
    pthreadpool* poolFor(std::int64_t operations);
    /// Calls `work` with the pool, or with null, which means the calling thread, if so few operations
    /// would not pay for waking the others.
    void share(std::int64_t operations, const std::function<void(pthreadpool* pool)>& work);
    /// Calls `task`, which must not throw, with each number below `count`.
    void forEach(std::int64_t count, std::int64_t operations, std::function<void(std::int64_t)> task);

private:
    using Clock = std::chrono::steady_clock;

    int count_ = 1;
    bool mayRest_ = false;
    Clock::time_point restsUntil_;
    std::shared_ptr<pthreadpool> pool_;
};

} // namespace circlet::run

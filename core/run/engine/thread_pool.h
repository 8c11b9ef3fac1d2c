#pragma once

#include <cstdint>
#include <functional>
#include <memory>

struct pthreadpool;

namespace circlet::run {

/// The threads of a run. They start when there first is enough work for them.
class ThreadPool {
public:
    /// The calling thread alone.
    ThreadPool() = default;
    /// 0 for one on each core.
    explicit ThreadPool(int count) : count_(count) {}

    /// Null, which means the calling thread, if so few operations would not pay for waking the others.
    pthreadpool* forWork(std::int64_t operations);
    /// Calls `task`, which must not throw, with each number below `count`.
    void forEach(std::int64_t count, std::int64_t operations, std::function<void(std::int64_t)> task);

private:
    int count_ = 1;
    std::shared_ptr<pthreadpool> pool_;
};

} // namespace circlet::run

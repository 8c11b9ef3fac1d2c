#include "core/run/engine/thread_pool.h"

#include "core/base/platform.h"

#include <pthreadpool.h>

#include <algorithm>
#include <ctime>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace circlet::run {
namespace {

constexpr std::int64_t leastSharedWork = 300'000;
constexpr int mostThreads = 256;

/// `wanted`, or 1 if the system refuses so many. pthreadpool waits for ever for a thread that did not start.
std::size_t startableThreads(int wanted) {
    std::mutex gate;
    std::vector<std::jthread> others;
    const std::lock_guard closed(gate);
    try {
        while (std::ssize(others) + 1 < wanted) {
            others.emplace_back([&gate] { const std::lock_guard passing(gate); });
        }
    } catch (const std::system_error&) {
        return 1;
    }
    return others.size() + 1;
}

std::chrono::nanoseconds cpuTimeOfThread() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

} // namespace

ThreadPool::ThreadPool(int count)
    : count_(std::min(count > 0 ? count : platform::usableCores(), mostThreads)), mayRest_(count <= 0) {}

pthreadpool* ThreadPool::poolFor(std::int64_t operations) {
    if (count_ == 1 || operations < leastSharedWork) {
        return nullptr;
    }
    if (!pool_) {
        pool_.reset(pthreadpool_create(startableThreads(count_)), pthreadpool_destroy);
    }
    return pool_.get();
}

void ThreadPool::share(std::int64_t operations, const std::function<void(pthreadpool*)>& work) {
    pthreadpool* pool = poolFor(operations);
    if (pool == nullptr || Clock::now() < restsUntil_) {
        work(nullptr);
        return;
    }
    const Clock::time_point start = Clock::now();
    const std::chrono::nanoseconds cpuBefore = cpuTimeOfThread();
    work(pool);
    const Clock::duration taken = Clock::now() - start;
    const auto lost = taken - (cpuTimeOfThread() - cpuBefore);
    if (mayRest_ && lost > std::chrono::milliseconds(1) && lost > taken / 3) {
        restsUntil_ = start + taken + std::min<Clock::duration>(30 * taken, std::chrono::seconds(1));
    }
}

void ThreadPool::forEach(std::int64_t count, std::int64_t operations,
                         std::function<void(std::int64_t)> task) {
    const auto callTask = [](void* function, std::size_t index) {
        (*static_cast<decltype(task)*>(function))(static_cast<std::int64_t>(index));
    };
    share(operations, [&](pthreadpool* pool) {
        pthreadpool_parallelize_1d(pool, callTask, &task, static_cast<std::size_t>(count), 0);
    });
}

} // namespace circlet::run

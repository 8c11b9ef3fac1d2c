#include "core/run/engine/thread_pool.h"

#include <pthreadpool.h>
#include <sched.h>

#include <algorithm>
#include <thread>

namespace circlet::run {
namespace {

constexpr std::int64_t leastSharedWork = 100'000;
constexpr int mostThreads = 256;

/// A container may allow fewer than the machine has.
int usableCores() {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof(cores), &cores) == 0
               ? CPU_COUNT(&cores)
               : static_cast<int>(std::thread::hardware_concurrency());
}

} // namespace

pthreadpool* ThreadPool::forWork(std::int64_t operations) {
    if (operations < leastSharedWork) {
        return nullptr;
    }
    count_ = count_ > 0 ? count_ : usableCores();
    if (!pool_ && count_ > 1) {
        pool_.reset(pthreadpool_create(static_cast<std::size_t>(std::min(count_, mostThreads))),
                    pthreadpool_destroy);
    }
    return pool_.get();
}

void ThreadPool::forEach(std::int64_t count, std::int64_t operations,
                         std::function<void(std::int64_t)> task) {
    const auto callTask = [](void* function, std::size_t index) {
        (*static_cast<decltype(task)*>(function))(static_cast<std::int64_t>(index));
    };
    pthreadpool_parallelize_1d(forWork(operations), callTask, &task, static_cast<std::size_t>(count), 0);
}

} // namespace circlet::run

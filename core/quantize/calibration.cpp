#include "core/quantize/calibration.h"

#include <future>
#include <thread>

namespace circlet::quantizer {

void inLanes(const std::function<void(std::size_t lane)>& work) {
    std::future<void> second = std::async(std::launch::async, work, 1);
    work(0);
    second.get();
}

RunOptions laneOptions() {
    return {.threads =
                static_cast<int>(std::max<std::size_t>(std::thread::hardware_concurrency() / laneCount, 1)),
            .memoryLimit = defaultMemoryLimit() / laneCount};
}

} // namespace circlet::quantizer

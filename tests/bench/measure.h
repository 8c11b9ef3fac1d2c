#pragma once

#include <chrono>

namespace circlet::test {

template <class Action>
double secondsOf(Action&& action) {
    const auto start = std::chrono::steady_clock::now();
    action();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class Action>
double millisecondsOf(Action&& action) {
    return 1000 * secondsOf(action);
}

// Of the whole process.
double privateMebibytes();
double peakMebibytes();
void forgetPeakMemory();

} // namespace circlet::test

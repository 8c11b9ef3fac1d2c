#pragma once

#include <cstdint>

namespace circlet::run {

/// Calls `step` with each index below `count`, in blocks of a fixed length, which is what it takes for g++ to
/// use vector instructions at -O2. No step may read what another writes. Capture by value.
template <class Step>
void forEachIndex(std::int64_t count, Step step) {
    constexpr std::int64_t blockLength = 16;
    std::int64_t first = 0;
    for (; first + blockLength <= count; first += blockLength) {
#ifndef __clang__
#pragma GCC ivdep
#endif
        for (std::int64_t index = 0; index < blockLength; ++index) {
            step(first + index);
        }
    }
    for (; first < count; ++first) {
        step(first);
    }
}

} // namespace circlet::run

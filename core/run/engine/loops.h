#pragma once

#include <cstdint>

namespace circlet::run {

/// Calls `step` with each index below `count`, in blocks of a fixed length, which is what it takes for g++ to
/// use vector instructions at -O2. No step may read what another writes. Capture by value.
template <std::int64_t BlockLength = 16, class Step>
void forEachIndex(std::int64_t count, Step step) {
    std::int64_t first = 0;
    for (; first + BlockLength <= count; first += BlockLength) {
#ifndef __clang__
#pragma GCC ivdep
#endif
        for (std::int64_t index = 0; index < BlockLength; ++index) {
            step(first + index);
        }
    }
    for (; first < count; ++first) {
        step(first);
    }
}

#ifdef __x86_64__
template <class Work>
[[gnu::target("avx2"), gnu::flatten]] void runWithAvx2(Work work) {
    work();
}
#endif

/// Calls `work`, in a copy compiled for wider vectors if the processor has them. That copy does not fuse a
/// multiplication with an addition, so both give the same result.
template <class Work>
void withWideVectors(Work work) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        runWithAvx2(work);
        return;
    }
#endif
    work();
}

/// `forEachIndex` for a loop over a whole tensor.
template <class Step>
void forEachElement(std::int64_t count, Step step) {
    withWideVectors([=] { forEachIndex<32>(count, step); });
}

} // namespace circlet::run

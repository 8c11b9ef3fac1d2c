// Debian's mimalloc aborts when memory runs out. These replace its `new` with one that throws.
#include <mimalloc.h>

#include <cstdio>
#include <cstdlib>
#include <new>

namespace {

bool started = false;

void* orThrow(void* memory) {
    if (memory == nullptr && !started) {
        // Nothing could catch an exception yet, nor is there room for one.
        std::fputs("there is not enough memory to start\n", stderr);
        std::_Exit(1);
    }
    if (memory == nullptr) {
        throw std::bad_alloc();
    }
    return memory;
}

[[gnu::constructor(101)]] void checkRoomToStart() {
    mi_free(orThrow(mi_malloc(1)));
    started = true;
}

} // namespace

void* operator new(std::size_t size) {
    return orThrow(mi_malloc(size));
}

void* operator new[](std::size_t size) {
    return orThrow(mi_malloc(size));
}

void* operator new(std::size_t size, std::align_val_t alignment) {
    return orThrow(mi_malloc_aligned(size, static_cast<std::size_t>(alignment)));
}

void* operator new[](std::size_t size, std::align_val_t alignment) {
    return orThrow(mi_malloc_aligned(size, static_cast<std::size_t>(alignment)));
}

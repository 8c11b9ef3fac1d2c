#include "core/base/platform.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <string>
#include <thread>

namespace circlet::platform {
namespace {

std::string pathOf(int descriptor) {
    return "/proc/self/fd/" + std::to_string(descriptor);
}

} // namespace

std::filesystem::path programPath() {
    std::error_code ignored;
    return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

int usableCores() {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof(cores), &cores) == 0
               ? CPU_COUNT(&cores)
               : static_cast<int>(std::thread::hardware_concurrency());
}

std::uint64_t physicalMemory() {
    return static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE));
}

void avoidHugePages(void* memory, std::size_t size) {
    ::madvise(memory, size, MADV_NOHUGEPAGE);
}

int openUnnamedFile(const std::filesystem::path& folder) {
    const int descriptor = ::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor >= 0 && ::access(pathOf(descriptor).c_str(), F_OK) != 0) {
        ::close(descriptor);
        return -1;
    }
    return descriptor;
}

bool giveName(int descriptor, const std::filesystem::path& name) {
    return ::linkat(AT_FDCWD, pathOf(descriptor).c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

void startWriting(int descriptor, std::uint64_t offset, std::uint64_t size) {
    ::sync_file_range(descriptor, static_cast<off_t>(offset), static_cast<off_t>(size),
                      SYNC_FILE_RANGE_WRITE);
}

std::uint64_t copyBetweenFiles(int from, std::uint64_t offset, int to, std::uint64_t size) {
    auto start = static_cast<off64_t>(offset);
    return static_cast<std::uint64_t>(
        std::max<ssize_t>(::copy_file_range(from, &start, to, nullptr, size, 0), 0));
}

} // namespace circlet::platform

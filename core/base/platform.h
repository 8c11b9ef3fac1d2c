// All that Circlet asks of Linux beyond POSIX. A port to another system starts with platform.cpp.
#pragma once

#include <cstdint>
#include <filesystem>

namespace circlet::platform {

/// Empty if it cannot be known.
std::filesystem::path programPath();
/// A container may allow fewer than the machine has.
int usableCores();
std::uint64_t physicalMemory();
/// Advice for a mapping of which few pages will be written.
void avoidHugePages(void* memory, std::size_t size);

/// A descriptor for writing a file that has no name yet, and so vanishes if the program is killed. It is -1
/// where the file system has no such files.
int openUnnamedFile(const std::filesystem::path& folder);
/// For such a file. If it answers false, `errno` says why.
bool giveName(int descriptor, const std::filesystem::path& name);
/// Advice: the disk may begin to write this range.
void startWriting(int descriptor, std::uint64_t offset, std::uint64_t size);
/// Copies up to `size` bytes, from `offset` in one file to the position of another, without reading them into
/// memory. It answers how many; with 0, the caller has to copy them itself.
std::uint64_t copyBetweenFiles(int from, std::uint64_t offset, int to, std::uint64_t size);

} // namespace circlet::platform

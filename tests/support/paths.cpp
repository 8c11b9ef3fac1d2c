#include "tests/support/paths.h"

#include <filesystem>

namespace circlet::test {

std::string sourcePath(const std::string& relative) {
    return CIRCLET_SOURCE_DIR "/" + relative;
}

std::string sharedPath(const std::string& relative) {
    return sourcePath("../shared/" + relative);
}

std::string programPath(const std::string& name) {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

} // namespace circlet::test

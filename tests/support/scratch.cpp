#include "tests/support/scratch.h"

#include "core/base/error.h"
#include "core/base/input_file.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace circlet::test {

Scratch::Scratch() : folder_(std::filesystem::temp_directory_path() / "circlet-test-XXXXXX") {
    if (mkdtemp(folder_.data()) == nullptr) {
        fail("cannot make {}", folder_);
    }
}

Scratch::~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
}

std::string Scratch::write(const std::string& name, std::string_view content) const {
    const std::filesystem::path file = path(name);
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary).write(content.data(), std::ssize(content));
    return file;
}

std::string Scratch::copy(const std::string& from) const {
    return write(std::filesystem::path(from).filename(), readFile(from));
}

} // namespace circlet::test

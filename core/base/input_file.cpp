#include "core/base/input_file.h"

#include "core/base/lost_data.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

namespace circlet {
namespace {

std::int64_t modificationTime(const struct stat& status) {
    // Wrapping is harmless, as the times are only compared.
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(status.st_mtim.tv_sec) * 1'000'000'000U +
                                     status.st_mtim.tv_nsec);
}

} // namespace

InputFile::InputFile(std::string path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}

InputFile::~InputFile() {
    ::close(descriptor_);
}

std::shared_ptr<const InputFile> InputFile::open(const std::string& path) {
    // Without O_NONBLOCK, opening a named pipe waits for a writer.
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        fail<FileError>("cannot open {}: {}", printable(path), std::strerror(errno));
    }
    std::shared_ptr<InputFile> file(new InputFile(path, descriptor));
    struct stat status {};
    if (::fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        fail<FileError>("cannot open {}: it is {}", printable(path),
                        S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    }
    file->size_ = status.st_size;
    file->modified_ = modificationTime(status);
    return file;
}

std::shared_ptr<const InputFile> InputFile::scratch(std::uint64_t size) {
    std::error_code error;
    std::string path = std::filesystem::temp_directory_path(error) / "circlet-weights-XXXXXX";
    const int descriptor = error ? -1 : ::mkostemp(path.data(), O_CLOEXEC);
    if (descriptor < 0) {
        fail<FileError>("cannot make a temporary file: {}; TMPDIR names the folder",
                        error ? error.message() : std::strerror(errno));
    }
    ::unlink(path.c_str());
    std::shared_ptr<InputFile> file(new InputFile(path, descriptor));
    file->size_ = size;
    file->isScratch_ = true;
    return file;
}

void InputFile::read(std::uint64_t offset, std::span<std::uint8_t> into) const {
    while (!into.empty()) {
        const ssize_t count = ::pread(descriptor_, into.data(), into.size(), static_cast<off_t>(offset));
        if (count < 0 && errno == EINTR) {
            continue;
        }
        if (count <= 0) {
            const std::string cause = count < 0 ? std::strerror(errno) : "the file ends there";
            checkUnchanged();
            fail<LostData>("cannot read {} at byte {}: {}", printable(path_), offset, cause);
        }
        offset += count;
        into = into.subspan(count);
    }
    checkUnchanged();
}

bool InputFile::changed() const {
    struct stat status {};
    return !isScratch_ &&
           (::fstat(descriptor_, &status) != 0 || static_cast<std::uint64_t>(status.st_size) != size_ ||
            modificationTime(status) != modified_);
}

void InputFile::checkUnchanged() const {
    if (changed()) {
        fail<LostData>(
            "{} was overwritten after it was opened, so the weights that were still in it are gone; "
            "reload it",
            printable(path_));
    }
}

std::string readFile(const std::string& path) {
    const auto file = InputFile::open(path);
    std::string content(file->size(), '\0');
    file->read(0, {reinterpret_cast<std::uint8_t*>(content.data()), content.size()});
    return content;
}

} // namespace circlet

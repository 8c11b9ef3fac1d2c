#include "core/base/atomic_file.h"

#include "core/base/error.h"
#include "core/base/input_file.h"
#include "core/base/platform.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <random>

namespace circlet {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t bufferLimit = 1 << 20;
constexpr std::uint64_t copyStep = 32 << 20;

/// Follows links one at a time, since the last may name a file that does not exist yet.
fs::path followLinks(const std::string& start) {
    constexpr int linkLimit = 40;
    fs::path path = start;
    std::error_code error;
    for (int links = 0; fs::is_symlink(path, error); ++links) {
        if (links == linkLimit) {
            fail("cannot write {}: its symbolic links form a loop", printable(start));
        }
        path = path.parent_path() / fs::read_symlink(path, error);
    }
    return path;
}

fs::path folderOf(const fs::path& path) {
    return path.has_parent_path() ? path.parent_path() : ".";
}

std::string temporaryNameFor(const fs::path& target) {
    std::random_device random;
    return folderOf(target) / fmt::format(".circlet-{:08x}{:08x}.tmp", random(), random());
}

void syncFolder(const fs::path& folder) {
    const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0) {
        ::fsync(descriptor);
        ::close(descriptor);
    }
}

} // namespace

AtomicFile::AtomicFile(const std::string& path, Progress progress)
    : path_(path), target_(followLinks(path)), progress_(std::move(progress)) {
    struct stat old {};
    const bool exists = ::stat(target_.c_str(), &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        fail("cannot write {}: it is {}", printable(path),
             S_ISDIR(old.st_mode) ? "a folder" : "not a regular file");
    }
    // A rename would get past a read-only file's protection.
    if (exists && ::access(target_.c_str(), W_OK) != 0) {
        failWithErrno();
    }
    descriptor_ = platform::openUnnamedFile(folderOf(target_));
    if (descriptor_ < 0) {
        temporary_ = temporaryNameFor(target_);
        descriptor_ =
            ::open(temporary_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, exists ? 0600 : 0666);
    }
    if (descriptor_ < 0) {
        failWithErrno();
    }
    if (exists) {
        // Only root can keep another's ownership, and some file systems have no modes: neither stops a save.
        if (::fchown(descriptor_, old.st_uid, old.st_gid) != 0) {
            std::ignore = ::fchown(descriptor_, static_cast<uid_t>(-1), old.st_gid);
        }
        ::fchmod(descriptor_, old.st_mode & 07777);
    }
}

AtomicFile::~AtomicFile() {
    ::close(descriptor_);
    if (!temporary_.empty()) {
        ::unlink(temporary_.c_str());
    }
}

void AtomicFile::failWithErrno() const {
    const std::string cause = std::strerror(errno);
    fail("cannot write {}: {}", printable(path_), cause);
}

void AtomicFile::advance(std::uint64_t count) {
    // Start the disk now, so that the final fsync has little left to wait for.
    if (count >= bufferLimit) {
        platform::startWriting(descriptor_, flushed_, count);
    }
    flushed_ += count;
    const auto total = static_cast<double>(std::max(expectedSize_, flushed_));
    progress_.report("Saving", total > 0 ? static_cast<double>(flushed_) / total : 0);
}

void AtomicFile::writeThrough(ByteSpan bytes) {
    while (!bytes.empty()) {
        const ssize_t count =
            ::write(descriptor_, bytes.data(), std::min<std::size_t>(bytes.size(), copyStep));
        if (count < 0 && errno != EINTR) {
            failWithErrno();
        }
        if (count > 0) {
            bytes = bytes.subspan(count);
            advance(count);
        }
    }
}

void AtomicFile::flush() {
    writeThrough(pending_);
    pending_.clear();
}

void AtomicFile::write(ByteSpan bytes) {
    if (pending_.size() + bytes.size() > bufferLimit) {
        flush();
    }
    if (bytes.size() > bufferLimit) {
        writeThrough(bytes);
    } else {
        pending_.insert(pending_.end(), bytes.begin(), bytes.end());
    }
}

void AtomicFile::write(const Bytes& bytes) {
    const auto& source = bytes.file();
    if (!source) {
        write(bytes.load().bytes());
        return;
    }
    if (std::find(sources_.begin(), sources_.end(), source) == sources_.end()) {
        sources_.push_back(source);
    }
    flush();
    for (std::uint64_t done = 0; done < bytes.size();) {
        const std::uint64_t step = std::min(copyStep, bytes.size() - done);
        const std::uint64_t copied =
            platform::copyBetweenFiles(source->descriptor(), bytes.fileOffset() + done, descriptor_, step);
        if (copied > 0) {
            done += copied;
            advance(copied);
        } else {
            // Between file systems the kernel refuses. For any other cause, this way names it.
            writeThrough(bytes.slice(done, step).load().bytes());
            done += step;
        }
    }
}

void AtomicFile::commit() {
    flush();
    if (::fsync(descriptor_) != 0) {
        failWithErrno();
    }
    for (const auto& source : sources_) {
        source->checkUnchanged();
    }
    if (temporary_.empty()) {
        const std::string name = temporaryNameFor(target_);
        if (!platform::giveName(descriptor_, name)) {
            failWithErrno();
        }
        temporary_ = name;
    }
    if (::rename(temporary_.c_str(), target_.c_str()) != 0) {
        failWithErrno();
    }
    temporary_.clear();
    syncFolder(folderOf(target_));
}

void writeFile(const std::string& path, std::string_view content) {
    AtomicFile file(path);
    file.write(content);
    file.commit();
}

} // namespace circlet

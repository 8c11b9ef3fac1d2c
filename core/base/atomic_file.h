#pragma once

#include "core/base/bytes.h"
#include "core/base/progress.h"

#include <string>
#include <vector>

namespace circlet {

/// Writes a file so that its path holds either the old content or the whole new one, whatever happens.
/// It follows symlinks and keeps the old file's permissions. Without `commit`, nothing changes.
class AtomicFile {
public:
    explicit AtomicFile(const std::string& path, Progress progress = {});
    ~AtomicFile();
    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;

    void write(ByteSpan bytes);
    void write(std::string_view text) { write(asBytes(text)); }
    /// Bytes that lie in a file are copied by the kernel.
    void write(const Bytes& bytes);
    /// How large the file will be, so that progress can be told.
    void expectSize(std::uint64_t size) { expectedSize_ = size; }

    /// Throws, leaving the old file, if any file that bytes were copied from has changed meanwhile.
    void commit();

private:
    void flush();
    void writeThrough(ByteSpan bytes);
    void advance(std::uint64_t count);
    [[noreturn]] void failWithErrno() const;

    std::string path_;
    std::string target_;
    std::string temporary_;
    Progress progress_;
    int descriptor_ = -1;
    std::uint64_t flushed_ = 0;
    std::uint64_t expectedSize_ = 0;
    std::vector<std::uint8_t> pending_;
    std::vector<std::shared_ptr<const InputFile>> sources_;
};

void writeFile(const std::string& path, std::string_view content);

} // namespace circlet

#pragma once

#include "core/base/bytes.h"
#include "core/base/progress.h"

#include <string>
#include <vector>

namespace circlet {

/// A zip in a file, in memory or inside another zip. Copies share it, and may be used from any thread.
/// Failures to read are `FileError`s.
class ZipArchive {
public:
    /// A compressed entry is unpacked into memory, up to this size.
    static constexpr std::uint64_t maxUnpackedSize = std::uint64_t{16} << 30;

    /// Messages call it `name`.
    ZipArchive(Bytes content, std::string name);
    static ZipArchive open(const std::string& path);
    static bool startsLikeZip(ByteSpan head);

    const std::string& name() const;
    const Bytes& content() const;
    /// In the archive's order. A folder's name ends in a slash.
    const std::vector<std::string>& entries() const;
    bool contains(const std::string& entry) const;
    bool hasEntryEnding(std::string_view ending) const;
    /// A stored entry is a range of the archive, and takes no memory. One that is larger than `limit` is
    /// refused before it is unpacked. Checksums are checked, but for a stored entry over `mostChecked` that
    /// is left to `check`.
    Bytes read(const std::string& entry, std::uint64_t limit = UINT64_MAX,
               std::uint64_t mostChecked = UINT64_MAX) const;
    /// An entry that may be too large for memory. Copies share it, and may be used from any thread.
    struct LargeEntry {
        std::uint64_t size = 0;
        /// The entry's first bytes, so many or more.
        std::function<Bytes(std::uint64_t count)> upTo;
    };
    /// A compressed one is unpacked into a temporary file, as far as it is asked for. Its checksum is checked
    /// when the end is reached.
    LargeEntry readLarge(const std::string& entry) const;
    bool isChecked(const std::string& entry) const;
    void check(const std::string& entry) const;
    std::string readText(const std::string& entry) const;

    struct State;

private:
    friend class ZipWriter;
    std::shared_ptr<State> state_;
};

/// Collects entries, then writes them atomically.
class ZipWriter {
public:
    /// The entry is the pieces one after another.
    void add(std::string entry, std::vector<Bytes> pieces, bool compress = false);
    /// Every entry of `archive` as it is, except that one added under the same name takes its place.
    void keepEntriesOf(const ZipArchive& archive) { kept_ = archive.state_; }
    void write(const std::string& path, const Progress& progress = {}) const;

private:
    struct Entry {
        std::string name;
        std::vector<Bytes> pieces;
        bool compress = false;
    };

    std::vector<Entry> entries_;
    std::shared_ptr<ZipArchive::State> kept_;
};

} // namespace circlet

#include "core/formats/zip.h"

#include "core/base/error.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/formats/files.h"

#include <unistd.h>
#include <zip.h>
#include <zlib.h>

#include <filesystem>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

namespace circlet {
namespace {

/// Lets libzip read pieces of `Bytes` as one file. An exception waits here until libzip has returned.
class PieceSource {
public:
    explicit PieceSource(std::vector<Bytes> pieces, Progress progress = {})
        : pieces_(std::move(pieces)), progress_(std::move(progress)) {
        for (const Bytes& piece : pieces_) {
            size_ += piece.size();
            ends_.push_back(size_);
        }
        zip_error_init(&error_);
    }
    PieceSource(const PieceSource&) = delete;
    PieceSource& operator=(const PieceSource&) = delete;

    /// It must not outlive this.
    zip_source_t* create() { return zip_source_function_create(callback, this, nullptr); }
    std::uint64_t position() const { return position_; }
    void rethrow() {
        if (failure_) {
            std::rethrow_exception(std::exchange(failure_, nullptr));
        }
    }

private:
    static zip_int64_t callback(void* self, void* data, zip_uint64_t size, zip_source_cmd_t command) {
        auto& source = *static_cast<PieceSource*>(self);
        try {
            return source.perform(command, data, size);
        } catch (...) {
            source.failure_ = std::current_exception();
            zip_error_set(&source.error_, ZIP_ER_READ, EIO);
            return -1;
        }
    }

    zip_int64_t perform(zip_source_cmd_t command, void* data, zip_uint64_t size) {
        switch (command) {
        case ZIP_SOURCE_OPEN: position_ = 0; return 0;
        case ZIP_SOURCE_READ: return read({static_cast<std::uint8_t*>(data), size});
        case ZIP_SOURCE_SEEK:
            return seek(zip_source_seek_compute_offset(position_, size_, data, size, &error_));
        case ZIP_SOURCE_TELL: return static_cast<zip_int64_t>(position_);
        case ZIP_SOURCE_STAT: return describe(*static_cast<zip_stat_t*>(data));
        case ZIP_SOURCE_ERROR: return zip_error_to_data(&error_, data, size);
        case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
        default: return 0;
        }
    }

    zip_int64_t read(std::span<std::uint8_t> into) {
        progress_.checkCancelled();
        const std::uint64_t start = position_;
        while (!into.empty() && position_ < size_) {
            const auto end = std::ranges::upper_bound(ends_, position_);
            const Bytes& piece = pieces_[end - ends_.begin()];
            const std::size_t count = std::min<std::uint64_t>(into.size(), *end - position_);
            piece.read(position_ - (*end - piece.size()), into.first(count));
            into = into.subspan(count);
            position_ += count;
        }
        return static_cast<zip_int64_t>(position_ - start);
    }

    zip_int64_t seek(zip_int64_t position) {
        if (position < 0) {
            return -1;
        }
        position_ = position;
        return 0;
    }

    zip_int64_t describe(zip_stat_t& stat) const {
        zip_stat_init(&stat);
        stat.size = size_;
        stat.valid = ZIP_STAT_SIZE;
        return sizeof(stat);
    }

    std::vector<Bytes> pieces_;
    std::vector<std::uint64_t> ends_;
    Progress progress_;
    std::uint64_t size_ = 0;
    std::uint64_t position_ = 0;
    zip_error_t error_{};
    std::exception_ptr failure_;
};

std::uint32_t checksumOf(const Bytes& bytes) {
    std::vector<std::uint8_t> piece(std::min<std::uint64_t>(bytes.size(), 1 << 18));
    uLong sum = 0;
    for (std::uint64_t offset = 0; offset < bytes.size(); offset += piece.size()) {
        piece.resize(std::min<std::uint64_t>(piece.size(), bytes.size() - offset));
        bytes.read(offset, piece);
        sum = crc32_z(sum, piece.data(), piece.size());
    }
    return static_cast<std::uint32_t>(sum);
}

using ZipHandle = std::unique_ptr<zip_t, decltype(&zip_discard)>;
using EntryHandle = std::unique_ptr<zip_file_t, decltype(&zip_fclose)>;

/// libzip needs a file that it can seek in, so it writes here, and the result is copied into place.
class ZipScratch {
public:
    ZipScratch() : folder_((std::filesystem::temp_directory_path() / "circlet-XXXXXX").string()) {
        if (mkdtemp(folder_.data()) == nullptr) {
            fail("cannot make the temporary folder {}: {}", folder_, std::strerror(errno));
        }
    }
    ~ZipScratch() {
        std::error_code ignored;
        std::filesystem::remove_all(folder_, ignored);
    }
    ZipScratch(const ZipScratch&) = delete;
    ZipScratch& operator=(const ZipScratch&) = delete;

    std::string path() const { return folder_ + "/archive.zip"; }

private:
    std::string folder_;
};

/// A source that copies the entry without unpacking it.
zip_source_t* entryAsStored(zip_t* to, zip_t* from, zip_uint64_t index) {
#if LIBZIP_VERSION_MAJOR == 1 && LIBZIP_VERSION_MINOR < 10
    return zip_source_zip(to, from, index, 0, 0, -1);
#else
    return zip_source_zip_file(to, from, index, ZIP_FL_COMPRESSED, 0, -1, nullptr);
#endif
}

} // namespace

struct ZipArchive::State {
    State(Bytes bytes, std::string label)
        : content(bytes), name(std::move(label)), source({std::move(bytes)}) {}

    [[noreturn]] void failToRead(const std::string& entry, std::string_view cause) {
        source.rethrow();
        fail<FileError>("cannot read {} in {}: {}", printable(entry), name, cause);
    }

    /// libzip does not tell where an entry's data starts, but reading one byte of it shows the place.
    Bytes storedRange(const std::string& entry, zip_file_t* file, std::uint64_t size) {
        char first = 0;
        if (zip_fread(file, &first, 1) != 1 || size > content.size() - (source.position() - 1)) {
            failToRead(entry, "the zip is truncated or damaged");
        }
        return content.slice(source.position() - 1, size);
    }

    Bytes unpacked(const std::string& entry, zip_file_t* file, const zip_stat_t& stat) {
        constexpr std::uint64_t bestDeflateRatio = 1100;
        if (stat.comp_method == ZIP_CM_DEFLATE && stat.size / bestDeflateRatio > content.size()) {
            failToRead(entry, "its stated size is impossible");
        }
        Block block = Block::uninitialized(stat.size);
        std::span<std::uint8_t> rest = block.mutableBytes();
        zip_int64_t count = 1;
        while (!rest.empty() && count > 0) {
            count = zip_fread(file, rest.data(), std::min<std::size_t>(rest.size(), std::size_t{1} << 30));
            rest = rest.subspan(std::max<zip_int64_t>(count, 0));
        }
        char extra = 0; // Reading past the end checks the checksum.
        if (!rest.empty() || zip_fread(file, &extra, 1) != 0) {
            failToRead(entry, "its compressed data is damaged");
        }
        return Bytes(std::move(block));
    }

    Bytes content;
    std::string name;
    PieceSource source;
    ZipHandle zip{nullptr, zip_discard};
    std::vector<std::string> entries;
    std::unordered_map<std::string, zip_uint64_t> indices;
    std::unordered_set<std::string> checked;
    std::mutex mutex;
};

ZipArchive::ZipArchive(Bytes content, std::string name)
    : state_(std::make_shared<State>(std::move(content), std::move(name))) {
    zip_source_t* source = state_->source.create();
    zip_error_t error;
    zip_error_init(&error);
    state_->zip.reset(zip_open_from_source(source, ZIP_RDONLY, &error));
    if (!state_->zip) {
        const std::string cause = zip_error_code_zip(&error) == ZIP_ER_NOZIP
                                      ? "truncated, or no zip: the list of entries that ends one is missing"
                                      : fmt::format("a damaged zip: {}", zip_error_strerror(&error));
        zip_error_fini(&error);
        zip_source_free(source);
        state_->source.rethrow();
        fail<FileError>("{} is {}", state_->name, cause);
    }
    const zip_int64_t count = zip_get_num_entries(state_->zip.get(), 0);
    for (zip_int64_t index = 0; index < count; ++index) {
        const char* entry = zip_get_name(state_->zip.get(), index, ZIP_FL_ENC_RAW);
        state_->indices[state_->entries.emplace_back(entry != nullptr ? entry : "")] = index;
    }
}

ZipArchive ZipArchive::open(const std::string& path) {
    return {formats::wholeFile(path), path};
}

bool ZipArchive::startsLikeZip(ByteSpan head) {
    return asText(head).starts_with("PK\3\4") || asText(head).starts_with("PK\5\6");
}

const std::string& ZipArchive::name() const {
    return state_->name;
}

const Bytes& ZipArchive::content() const {
    return state_->content;
}

const std::vector<std::string>& ZipArchive::entries() const {
    return state_->entries;
}

bool ZipArchive::hasEntryEnding(std::string_view ending) const {
    return std::ranges::any_of(entries(), [&](const std::string& entry) { return entry.ends_with(ending); });
}

bool ZipArchive::contains(const std::string& entry) const {
    return state_->indices.contains(entry);
}

Bytes ZipArchive::read(const std::string& entry, std::uint64_t limit, std::uint64_t mostChecked) const {
    const std::scoped_lock lock(state_->mutex);
    const auto found = state_->indices.find(entry);
    if (found == state_->indices.end()) {
        fail<FileError>("{} has no entry {}", state_->name, inQuotes(entry));
    }
    zip_t* zip = state_->zip.get();
    zip_stat_t stat;
    const EntryHandle file(zip_fopen_index(zip, found->second, 0), zip_fclose);
    if (!file || zip_stat_index(zip, found->second, 0, &stat) != 0) {
        state_->failToRead(entry, zip_strerror(zip));
    }
    if (stat.size == 0) {
        state_->checked.insert(entry);
        return {};
    }
    limit = stat.comp_method == ZIP_CM_STORE ? limit : std::min(limit, maxUnpackedSize);
    if (stat.size > limit) {
        state_->failToRead(entry, fmt::format("it holds {}; Circlet's limit is {}", formatBytes(stat.size),
                                              formatBytes(limit)));
    }
    const bool isStored = stat.comp_method == ZIP_CM_STORE;
    Bytes content = isStored ? state_->storedRange(entry, file.get(), stat.size)
                             : state_->unpacked(entry, file.get(), stat);
    // PyTorch writes 0 when it is told to compute no checksums.
    if (isStored && stat.crc != 0 && !state_->checked.contains(entry)) {
        if (stat.size > mostChecked) {
            return content;
        }
        if (checksumOf(content) != stat.crc) {
            state_->failToRead(entry, "its data does not match its checksum, so the file is damaged");
        }
    }
    state_->checked.insert(entry);
    return content;
}

namespace {

class Unpacker {
public:
    Unpacker(std::shared_ptr<ZipArchive::State> archive, std::string entry, std::uint64_t size)
        : archive_(std::move(archive)), entry_(std::move(entry)), scratch_(InputFile::scratch(size)) {}
    ~Unpacker() {
        const std::scoped_lock lock(archive_->mutex);
        file_.reset();
    }
    Unpacker(const Unpacker&) = delete;
    Unpacker& operator=(const Unpacker&) = delete;

    Bytes upTo(std::uint64_t count) {
        const std::scoped_lock lock(archive_->mutex);
        if (failure_) {
            std::rethrow_exception(failure_);
        }
        try {
            while (done_ < std::min(count, scratch_->size())) {
                unpackPiece();
            }
        } catch (const Error&) {
            failure_ = std::current_exception();
            throw;
        }
        return {scratch_, 0, done_};
    }

private:
    void unpackPiece() {
        if (!file_) {
            file_.reset(zip_fopen_index(archive_->zip.get(), archive_->indices.at(entry_), 0));
        }
        std::vector<char> piece(std::min<std::uint64_t>(scratch_->size() - done_, 1 << 20));
        const bool isLast = done_ + piece.size() == scratch_->size();
        char extra = 0; // Reading past the end checks the checksum.
        if (!file_ || std::cmp_not_equal(zip_fread(file_.get(), piece.data(), piece.size()), piece.size()) ||
            (isLast && zip_fread(file_.get(), &extra, 1) != 0)) {
            archive_->failToRead(entry_, "its compressed data is damaged");
        }
        errno = ENOSPC; // A short write leaves it alone.
        if (std::cmp_not_equal(::write(scratch_->descriptor(), piece.data(), piece.size()), piece.size())) {
            archive_->failToRead(entry_,
                                 fmt::format("its {} cannot be unpacked into the temporary folder: {}; "
                                             "TMPDIR names another",
                                             formatBytes(scratch_->size()), std::strerror(errno)));
        }
        done_ += piece.size();
    }

    std::shared_ptr<ZipArchive::State> archive_;
    std::string entry_;
    std::shared_ptr<const InputFile> scratch_;
    EntryHandle file_{nullptr, zip_fclose};
    std::uint64_t done_ = 0;
    std::exception_ptr failure_;
};

} // namespace

ZipArchive::LargeEntry ZipArchive::readLarge(const std::string& entry) const {
    constexpr std::uint64_t mostInMemory = 4 << 20;
    constexpr std::uint64_t mostChecked = 1 << 30;
    zip_stat_t stat{};
    if (const std::scoped_lock lock(state_->mutex); contains(entry)) {
        zip_stat_index(state_->zip.get(), state_->indices.at(entry), 0, &stat);
    }
    if (stat.comp_method == ZIP_CM_STORE || stat.size <= mostInMemory) {
        const Bytes content = read(entry, UINT64_MAX, mostChecked);
        return {content.size(), [content](std::uint64_t) -> const Bytes& { return content; }};
    }
    return {stat.size,
            std::bind_front(&Unpacker::upTo, std::make_shared<Unpacker>(state_, entry, stat.size))};
}

bool ZipArchive::isChecked(const std::string& entry) const {
    const std::scoped_lock lock(state_->mutex);
    return state_->checked.contains(entry);
}

void ZipArchive::check(const std::string& entry) const {
    if (!isChecked(entry)) {
        read(entry);
    }
}

std::string ZipArchive::readText(const std::string& entry) const {
    return std::string(asText(read(entry).load().bytes()));
}

namespace {

class ZipBuilder {
public:
    ZipBuilder(std::string path, const Progress& progress)
        : path_(std::move(path)), progress_(progress),
          zip_(zip_open(scratch_.path().c_str(), ZIP_CREATE, nullptr), zip_discard) {
        if (!zip_) {
            fail("cannot write {}: cannot create {}", path_, scratch_.path());
        }
    }

    /// With its time and permissions. Takes the content too, unless `pieces` replace it.
    void keep(ZipArchive::State& from, zip_uint64_t index, const std::vector<Bytes>* pieces) {
        zip_stat_t stat;
        zip_uint8_t system = 0;
        zip_uint32_t attributes = 0;
        zip_stat_index(from.zip.get(), index, 0, &stat);
        zip_file_get_external_attributes(from.zip.get(), index, 0, &system, &attributes);
        const bool compressed = stat.comp_method != ZIP_CM_STORE;
        const std::string& name = from.entries[index];
        const zip_uint64_t added =
            pieces != nullptr ? add(name, *pieces, compressed)
                              : addSource(name, entryAsStored(zip_.get(), from.zip.get(), index), compressed);
        zip_file_set_external_attributes(zip_.get(), added, 0, system, attributes);
    }

    zip_uint64_t add(const std::string& name, const std::vector<Bytes>& pieces, bool compress) {
        sources_.push_back(std::make_unique<PieceSource>(pieces, progress_));
        return addSource(name, sources_.back()->create(), compress);
    }

    void finish() {
        // libzip writes no file for no entries.
        const std::string emptyZip = std::string("PK\5\6") + std::string(18, '\0');
        const bool isEmpty = zip_get_num_entries(zip_.get(), 0) == 0;
        if (zip_close(zip_.get()) != 0) {
            failToWrite();
        }
        std::ignore = zip_.release();
        formats::writePieces(
            path_, {isEmpty ? Bytes::copyOf(asBytes(emptyZip)) : formats::wholeFile(scratch_.path())},
            progress_);
    }

private:
    zip_uint64_t addSource(const std::string& name, zip_source_t* source, bool compress) {
        const zip_int64_t index = source != nullptr ? zip_file_add(zip_.get(), name.c_str(), source, 0) : -1;
        if (index < 0) {
            zip_source_free(source);
            failToWrite();
        }
        zip_set_file_compression(zip_.get(), index, compress ? ZIP_CM_DEFAULT : ZIP_CM_STORE, 0);
        return index;
    }

    [[noreturn]] void failToWrite() {
        for (const auto& source : sources_) {
            source->rethrow();
        }
        fail("cannot write {}: {}", path_, zip_strerror(zip_.get()));
    }

    std::string path_;
    const Progress& progress_;
    ZipScratch scratch_;
    std::vector<std::unique_ptr<PieceSource>> sources_;
    ZipHandle zip_;
};

} // namespace

void ZipWriter::add(std::string entry, std::vector<Bytes> pieces, bool compress) {
    entries_.push_back({std::move(entry), std::move(pieces), compress});
}

void ZipWriter::write(const std::string& path, const Progress& progress) const {
    const auto lock = kept_ ? std::unique_lock(kept_->mutex) : std::unique_lock<std::mutex>();
    ZipBuilder builder(path, progress);
    for (std::size_t index = 0; kept_ && index < kept_->entries.size(); ++index) {
        const auto replacement = std::ranges::find(entries_, kept_->entries[index], &Entry::name);
        builder.keep(*kept_, index, replacement != entries_.end() ? &replacement->pieces : nullptr);
    }
    for (const Entry& entry : entries_) {
        if (!kept_ || !kept_->indices.contains(entry.name)) {
            builder.add(entry.name, entry.pieces, entry.compress);
        }
    }
    builder.finish();
}

} // namespace circlet

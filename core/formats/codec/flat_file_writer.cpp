// A file is laid out as the tables, the inline data, the data after the FlatBuffer, and the trailer.
// Only the tables go through FlatBufferBuilder. Since offsets point forward, a vector can follow them and
// still be part of the FlatBuffer; the fields that locate data are patched once the tables' size is known.
#include "core/base/checked.h"
#include "core/formats/codec/blank_vector.h"
#include "core/formats/codec/flat_file.h"
#include "core/formats/source.h"
#include "core/model/editor.h"

#include <flatbuffers/flatbuffer_builder.h>

#include <bit>

namespace circlet::formats {
namespace {

/// Joins small pieces, so that a model of many small constants makes few writes.
class PieceList {
public:
    std::uint64_t size() const { return size_; }

    void append(const Bytes& bytes) {
        if (bytes.file() || bytes.size() > joinLimit) {
            flush();
            pieces_.push_back(bytes);
            size_ += bytes.size();
        } else {
            append(bytes.load().bytes());
        }
    }
    void append(ByteSpan bytes) {
        pending_.insert(pending_.end(), bytes.begin(), bytes.end());
        size_ += bytes.size();
    }
    void padUpTo(std::uint64_t position) {
        pending_.resize(pending_.size() + (position - size_));
        size_ = position;
    }
    std::vector<Bytes> take() {
        flush();
        return std::move(pieces_);
    }

private:
    static constexpr std::uint64_t joinLimit = 1024;

    void flush() {
        if (!pending_.empty()) {
            pieces_.push_back(Bytes::copyOf(pending_));
            pending_.clear();
        }
    }

    std::vector<Bytes> pieces_;
    std::vector<std::uint8_t> pending_;
    std::uint64_t size_ = 0;
};

class FlatWriter final : public TableWriter {
public:
    FlatWriter() { builder_.ForceDefaults(true); }

    void beginTable(const schema::Field* field) override { frames_.push_back({field, items_.size()}); }
    void beginList(const schema::Field& field) override { beginTable(&field); }

    void endTable() override {
        makeRoom(0);
        const std::span<const Item> items = std::span(items_).subspan(frames_.back().firstItem);
        const flatbuffers::uoffset_t start = builder_.StartTable();
        for (const int width : {8, 4, 2, 1}) {
            for (const Item& item : items) {
                if (item.width == width) {
                    addField(item);
                }
            }
        }
        endFrame(builder_.EndTable(start));
    }

    void endList() override {
        std::vector<flatbuffers::Offset<void>> tables;
        for (const Item& item : std::span(items_).subspan(frames_.back().firstItem)) {
            tables.emplace_back(static_cast<flatbuffers::uoffset_t>(item.bits));
        }
        makeRoom(tables.size() * 4);
        endFrame(builder_.CreateVector(tables).o);
    }

    void integer(const schema::Field& field, std::int64_t value) override {
        if (value != field.defaultInteger) {
            items_.push_back({.slot = field.slot, .width = field.width, .bits = std::uint64_t(value)});
        }
    }

    void real(const schema::Field& field, float value) override {
        const auto bits = std::bit_cast<std::uint32_t>(value);
        if (bits != std::bit_cast<std::uint32_t>(field.defaultFloat)) {
            items_.push_back({.slot = field.slot, .bits = bits});
        }
    }

    void text(const schema::Field& field, std::string_view value) override {
        makeRoom(value.size());
        addOffset(field.slot, builder_.CreateString(value.data(), value.size()).o);
    }

    void integers(const schema::Field& field, const Integers& values) override {
        std::uint8_t* into = addVector(field, values.size());
        for (const std::int64_t value : values) {
            std::memcpy(into, &value, field.width);
            into += field.width;
        }
    }

    void reals(const schema::Field& field, const Floats& values) override {
        std::ranges::copy(std::as_bytes(std::span(values)),
                          reinterpret_cast<std::byte*>(addVector(field, values.size())));
    }

    void blob(const schema::Table& type, BlobSlots slots, const Blob& blob) override {
        const Buffer& buffer = blob.buffer;
        if (buffer.placement == Placement::AfterFlatBuffer) {
            addPatchedField(slots.offset, 8, after_, blob);
            integer(type.fields[slots.size], static_cast<std::int64_t>(buffer.data.size()));
            return;
        }
        if (!buffer.data.empty()) {
            addPatchedField(slots.data, 4, inline_, blob);
        } else if (buffer.placement == Placement::Inline) {
            addVector(type.fields[slots.data], 0);
        }
        if (buffer.strayOffset > 1) {
            addPatchedField(slots.offset, 8, stray_, blob);
        } else {
            integer(type.fields[slots.offset], static_cast<std::int64_t>(buffer.strayOffset));
        }
        integer(type.fields[slots.size], static_cast<std::int64_t>(buffer.straySize));
    }

    std::optional<std::vector<Bytes>> finish(const Model& model, std::uint64_t limit) {
        const std::string identifier(identifierOf(model.format()));
        builder_.Finish(flatbuffers::Offset<void>(root_), identifier.c_str());
        std::uint64_t end = placeInline();
        if (end > limit) {
            return std::nullopt;
        }
        end = placeAfter(end);
        const Bytes trailer = model.source() ? movedTrailer(model.source()->pristine, end) : Bytes();
        keepStraysOutside(end + trailer.size());

        PieceList pieces;
        pieces.append(ByteSpan(builder_.GetBufferPointer(), builder_.GetSize()));
        for (const Patch& patch : inline_) {
            const auto length = static_cast<std::uint32_t>(patch.blob.buffer.data.size());
            pieces.padUpTo(patch.dataAt - sizeof(length));
            pieces.append(std::bit_cast<std::array<std::uint8_t, sizeof(length)>>(length));
            pieces.append(patch.blob.buffer.data);
        }
        for (const Patch& patch : after_) {
            pieces.padUpTo(patch.dataAt);
            pieces.append(patch.blob.buffer.data);
        }
        pieces.padUpTo(end);
        pieces.append(trailer);
        return pieces.take();
    }

private:
    struct Patch {
        Blob blob;
        /// The builder counts from the end of the tables.
        std::uint32_t fieldFromEnd = 0;
        std::uint64_t dataAt = 0;
    };
    /// A field of a table, or an element of a list, that waits for the end of its frame.
    struct Item {
        int slot = 0;
        int width = 4;
        std::uint64_t bits = 0;
        bool isOffset = false;
        /// If set, `bits` is an index into it.
        std::vector<Patch>* patches = nullptr;
    };
    struct Frame {
        const schema::Field* field;
        std::size_t firstItem;
    };

    /// The builder asserts where it should refuse.
    void makeRoom(std::uint64_t bytes) const {
        if (builder_.GetSize() + bytes + 65536 > FlatReader::maxSize) {
            fail("the model's tables alone are over the 2 GiB that a FlatBuffer can hold");
        }
    }

    void addOffset(int slot, flatbuffers::uoffset_t offset) {
        items_.push_back({.slot = slot, .bits = offset, .isOffset = true});
    }

    std::uint8_t* addVector(const schema::Field& field, std::size_t count) {
        makeRoom(count * field.width);
        if (field.alignment != 0) {
            builder_.ForceVectorAlignment(count, field.width, field.alignment);
        }
        std::uint8_t* elements = nullptr;
        addOffset(field.slot, addBlankVector(builder_, count, field.width, &elements));
        return elements;
    }

    void addPatchedField(int slot, int width, std::vector<Patch>& patches, const Blob& blob) {
        items_.push_back({.slot = slot, .width = width, .bits = patches.size(), .patches = &patches});
        patches.push_back({blob});
    }

    void addField(const Item& item) {
        const auto entry = flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(item.slot));
        if (item.isOffset) {
            builder_.AddOffset(entry, flatbuffers::Offset<void>(static_cast<std::uint32_t>(item.bits)));
            return;
        }
        builder_.Align(item.width);
        builder_.PushBytes(reinterpret_cast<const std::uint8_t*>(&item.bits), item.width);
        builder_.TrackField(entry, builder_.GetSize());
        if (item.patches != nullptr) {
            (*item.patches)[item.bits].fieldFromEnd = builder_.GetSize();
        }
    }

    void endFrame(flatbuffers::uoffset_t offset) {
        const Frame frame = frames_.back();
        frames_.pop_back();
        items_.resize(frame.firstItem);
        addOffset(frame.field != nullptr ? frame.field->slot : 0, offset);
        root_ = offset;
    }

    std::uint64_t fieldAt(const Patch& patch) const { return builder_.GetSize() - patch.fieldFromEnd; }

    template <class T>
    void setField(const Patch& patch, T value) {
        std::memcpy(builder_.GetBufferPointer() + fieldAt(patch), &value, sizeof(T));
    }

    std::uint64_t placeInline() {
        std::uint64_t end = builder_.GetSize();
        for (Patch& patch : inline_) {
            patch.dataAt = roundUp<std::uint64_t>(end + 4, patch.blob.alignment);
            setField(patch, static_cast<std::uint32_t>(patch.dataAt - 4 - fieldAt(patch)));
            end = patch.dataAt + patch.blob.buffer.data.size();
        }
        return roundUp<std::uint64_t>(end, 4);
    }

    std::uint64_t placeAfter(std::uint64_t end) {
        for (Patch& patch : after_) {
            patch.dataAt = roundUp<std::uint64_t>(end, patch.blob.alignment);
            setField(patch, patch.dataAt);
            end = roundUp<std::uint64_t>(patch.dataAt + patch.blob.buffer.data.size(), dataAlignment);
        }
        return end;
    }

    /// A range that lay outside the old file must not come to name bytes of the new one.
    void keepStraysOutside(std::uint64_t fileSize) {
        for (const Patch& patch : stray_) {
            const Buffer& buffer = patch.blob.buffer;
            const bool fits =
                buffer.strayOffset <= fileSize && buffer.straySize <= fileSize - buffer.strayOffset;
            setField(patch, fits ? fileSize + 1 : buffer.strayOffset);
        }
    }

    flatbuffers::FlatBufferBuilder builder_;
    std::vector<Frame> frames_;
    std::vector<Item> items_;
    flatbuffers::uoffset_t root_ = 0;
    std::vector<Patch> inline_;
    std::vector<Patch> after_;
    std::vector<Patch> stray_;
};

std::optional<std::vector<Bytes>> piecesWithin(const Model& model, const Progress& progress,
                                               std::uint64_t limit) {
    FlatWriter writer;
    encodeModel(model, writer, progress);
    return writer.finish(model, limit);
}

/// Small constants such as shapes stay where every reader finds them, and so does metadata.
Model withWeightsAfterFlatBuffer(const Model& model) {
    constexpr std::uint64_t smallestMoved = 256;
    Editor editor(model);
    for (const BufferId id : model.buffers()) {
        const Buffer& buffer = model.buffer(id);
        const auto& metadata = model.info().metadata;
        if (buffer.data.size() >= smallestMoved &&
            std::ranges::find(metadata, id, &Metadata::buffer) == metadata.end()) {
            editor.setBuffer(id, {.data = buffer.data, .placement = Placement::AfterFlatBuffer});
        }
    }
    return editor.model();
}

} // namespace

FlatFile writeFlatFile(const Model& model, const Progress& progress, std::uint64_t limit) {
    if (auto pieces = piecesWithin(model, progress, limit)) {
        return {std::move(*pieces), false};
    }
    if (auto pieces = piecesWithin(withWeightsAfterFlatBuffer(model), progress, limit)) {
        return {std::move(*pieces), true};
    }
    fail("even without its weights, the model is over the 2 GiB that a FlatBuffer can hold");
}

} // namespace circlet::formats

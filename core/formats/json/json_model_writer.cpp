#include "core/base/json_writer.h"
#include "core/base/text.h"
#include "core/formats/json/json_model.h"
#include "core/formats/source.h"

#include <nettle/base64.h>

#include <bit>
#include <cmath>

namespace circlet::formats {
namespace {

/// Plain "NaN" would lose its sign and payload.
bool isUnusualNan(float value) {
    return std::isnan(value) && std::bit_cast<std::uint32_t>(value) != std::bit_cast<std::uint32_t>(NAN);
}

std::string toBase64(ByteSpan bytes) {
    std::string text(BASE64_ENCODE_RAW_LENGTH(bytes.size()), '=');
    base64_encode_raw(text.data(), bytes.size(), bytes.data());
    return text;
}

class JsonTableWriter final : public TableWriter {
public:
    JsonTableWriter(const Model& model, const std::function<void(std::string_view)>& print,
                    const Progress& progress)
        : model_(model), print_(print), progress_(progress) {}

    void beginTable(const schema::Field* field) override {
        if (field != nullptr) {
            json_.key(field->name);
        }
        json_.beginObject();
        if (depth_++ == 0) {
            json_.field(formVersionKey, jsonFormVersion)
                .field(formatKey, lowercased(nameOf(model_.format())));
        }
    }

    void endTable() override {
        constexpr int tablesPerPiece = 256;
        if (--depth_ == 0 && model_.source() && !model_.source()->pristine.trailer.empty()) {
            json_.field(trailerOffsetKey, model_.source()->pristine.trailerOffset);
            data(trailerKey, model_.source()->pristine.trailer);
        }
        json_.endObject();
        if (depth_ == 0 || ++tables_ % tablesPerPiece == 0) {
            print_(json_.take());
        }
    }

    void beginList(const schema::Field& field) override { json_.key(field.name).beginArray(); }
    void endList() override { json_.endArray(); }

    void integer(const schema::Field& field, std::int64_t value) override {
        json_.key(field.name);
        number(field, value);
    }

    void real(const schema::Field& field, float value) override {
        json_.key(field.name);
        exactReal(value);
    }

    void text(const schema::Field& field, std::string_view value) override { json_.field(field.name, value); }

    void integers(const schema::Field& field, const Integers& values) override {
        if (field.kind == schema::Kind::Integer) {
            json_.field(field.name, values);
            return;
        }
        beginList(field);
        for (const std::int64_t value : values) {
            number(field, value);
        }
        endList();
    }

    void reals(const schema::Field& field, const Floats& values) override {
        if (std::ranges::none_of(values, isUnusualNan)) {
            json_.field(field.name, values);
            return;
        }
        beginList(field);
        for (const float value : values) {
            exactReal(value);
        }
        endList();
    }

    void blob(const schema::Table& type, BlobSlots slots, const Blob& blob) override {
        const Buffer& buffer = blob.buffer;
        if (buffer.placement != Placement::Absent || !buffer.data.empty()) {
            data(type.fields[slots.data].name, buffer.data);
        }
        if (buffer.placement == Placement::AfterFlatBuffer) {
            json_.field(afterFlatBufferKey, true);
        } else if (buffer.strayOffset != 0 || buffer.straySize != 0) {
            json_.field(type.fields[slots.offset].name, buffer.strayOffset);
            json_.field(type.fields[slots.size].name, buffer.straySize);
        }
    }

private:
    void data(std::string_view key, const Bytes& bytes) {
        progress_.checkCancelled();
        json_.field(key, toBase64(bytes.load().bytes()));
        print_(json_.take());
    }

    void number(const schema::Field& field, std::int64_t value) {
        const schema::Member* member =
            field.enumeration != nullptr ? field.enumeration->find(value) : nullptr;
        if (member != nullptr) {
            json_.value(member->name);
        } else if (field.kind == schema::Kind::Bool) {
            json_.value(value != 0);
        } else if (field.isSigned) {
            json_.value(value);
        } else {
            json_.value(static_cast<std::uint64_t>(value));
        }
    }

    void exactReal(float value) {
        if (isUnusualNan(value)) {
            json_.value(fmt::format("NaN:{:08x}", std::bit_cast<std::uint32_t>(value)));
        } else {
            json_.value(value);
        }
    }

    const Model& model_;
    const std::function<void(std::string_view)>& print_;
    const Progress& progress_;
    JsonWriter json_;
    int depth_ = 0;
    int tables_ = 0;
};

} // namespace

void writeJsonModel(const Model& model, const std::function<void(std::string_view)>& print,
                    const Progress& progress) {
    JsonTableWriter writer(model, print, progress);
    encodeModel(model, writer, progress);
}

} // namespace circlet::formats

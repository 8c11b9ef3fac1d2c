#include "core/formats/codec/tree.h"

#include <algorithm>
#include <bit>

namespace circlet::formats {
namespace {

using Kind = TreeField::Kind;

class TreeWriter final : public TableWriter {
public:
    explicit TreeWriter(const schema::Table& rootType) : root_{.type = &rootType} {}

    TreeTable take() { return std::move(root_); }

    void beginTable(const schema::Field* field) override {
        if (open_.empty()) {
            open_.push_back(&root_);
            return;
        }
        if (field != nullptr) {
            add({.kind = Kind::Table, .slot = field->slot});
        }
        TreeTable& parent = *open_.back();
        TreeField& holder = parent.fields.back();
        open_.push_back(&holder.tables.emplace_back(TreeTable{.type = typeOfChild(parent, holder.slot)}));
    }
    void endTable() override { open_.pop_back(); }
    void beginList(const schema::Field& field) override { add({.kind = Kind::List, .slot = field.slot}); }
    void endList() override {}

    void integer(const schema::Field& field, std::int64_t value) override {
        if (value != field.defaultInteger) {
            add({.slot = field.slot, .bytes = bytesOfNumber(value, field.width), .width = field.width});
        }
    }
    void real(const schema::Field& field, float value) override {
        const auto bits = std::bit_cast<std::uint32_t>(value);
        if (bits != std::bit_cast<std::uint32_t>(field.defaultFloat)) {
            add({.slot = field.slot, .bytes = bytesOfNumber(bits, 4), .width = 4});
        }
    }
    void text(const schema::Field& field, std::string_view value) override {
        add({.kind = Kind::Vector, .slot = field.slot, .bytes = std::string(value)});
    }
    void integers(const schema::Field& field, const Integers& values) override {
        std::string& bytes = add({.kind = Kind::Vector, .slot = field.slot, .width = field.width}).bytes;
        for (const std::int64_t value : values) {
            bytes += bytesOfNumber(value, field.width);
        }
    }
    void reals(const schema::Field& field, const Floats& values) override {
        std::string& bytes = add({.kind = Kind::Vector, .slot = field.slot, .width = 4}).bytes;
        for (const float value : values) {
            bytes += bytesOfNumber(std::bit_cast<std::uint32_t>(value), 4);
        }
    }
    void blob(const schema::Table& type, BlobSlots slots, const Blob& blob) override {
        const Buffer& buffer = blob.buffer;
        if (buffer.placement == Placement::AfterFlatBuffer) {
            add({.kind = Kind::DataAfter, .slot = slots.offset, .width = 8, .blob = blob});
            integer(type.fields[slots.size], static_cast<std::int64_t>(buffer.data.size()));
            return;
        }
        if (buffer.placement == Placement::Inline || !buffer.data.empty()) {
            add({.kind = Kind::Data, .slot = slots.data, .blob = blob});
        }
        integer(type.fields[slots.offset], static_cast<std::int64_t>(buffer.strayOffset));
        integer(type.fields[slots.size], static_cast<std::int64_t>(buffer.straySize));
    }

private:
    TreeField& add(TreeField field) { return open_.back()->fields.emplace_back(std::move(field)); }

    static const schema::Table* typeOfChild(const TreeTable& parent, int slot) {
        const schema::Field& field = parent.type->fields[slot];
        if (field.kind != schema::Kind::Union) {
            return field.table;
        }
        const auto tag = static_cast<std::uint8_t>(parent.find(slot - 1)->bytes.front());
        return parent.type->fields[slot - 1].enumeration->find(tag)->table;
    }

    TreeTable root_;
    std::vector<TreeTable*> open_;
};

} // namespace

const TreeField* TreeTable::find(int slot) const {
    const auto found = std::ranges::find(fields, slot, &TreeField::slot);
    return found != fields.end() ? &*found : nullptr;
}

bool operator==(const TreeField& a, const TreeField& b) {
    return a.kind == b.kind && a.slot == b.slot && a.bytes == b.bytes &&
           a.blob.buffer.data == b.blob.buffer.data && a.tables == b.tables;
}

bool operator==(const TreeTable& a, const TreeTable& b) {
    return a.type == b.type && a.fields == b.fields;
}

TreeTable treeOf(const Model& model, const Progress& progress) {
    TreeWriter writer(modelTable(model.format()));
    encodeModel(model, writer, progress);
    return writer.take();
}

} // namespace circlet::formats

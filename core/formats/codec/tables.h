// A file as a tree of the schema's tables. One decoder and one encoder map that tree to a `Model`; the
// FlatBuffer and the JSON text are two spellings of it.
#pragma once

#include "core/base/progress.h"
#include "core/formats/codec/dialect.h"
#include "core/model/model.h"

#include <map>

namespace circlet::formats {

using Integers = FieldValue::Integers;
using Floats = FieldValue::Floats;

/// What `Buffer.data` asks for.
inline constexpr std::uint32_t dataAlignment = 16;

struct Blob {
    Buffer buffer;
    /// Of the data's position in the file.
    std::uint32_t alignment = dataAlignment;
};

/// How often each thing that a `Model` cannot hold was met.
using UnknownFields = std::map<std::string, std::int64_t>;

/// One table being read. An absent scalar has its default. Damage throws a `FileError`.
class TableReader {
public:
    explicit TableReader(const schema::Table& type) : type_(type) {}
    virtual ~TableReader() = default;

    const schema::Table& type() const { return type_; }
    const schema::Field& field(int slot) const { return type_.fields[slot]; }

    virtual bool has(int slot) const = 0;
    virtual std::int64_t integer(int slot) const = 0;
    virtual float real(int slot) const = 0;
    /// These three are empty when the field is absent.
    virtual std::string text(int slot) const = 0;
    virtual Integers integers(int slot) const = 0;
    virtual Floats reals(int slot) const = 0;
    virtual Blob blob(BlobSlots slots) const = 0;
    /// Null when absent.
    virtual std::unique_ptr<TableReader> table(int slot, const schema::Table& type) const = 0;
    /// Of a vector of tables.
    virtual std::size_t count(int slot) const = 0;
    virtual std::unique_ptr<TableReader> element(int slot, std::size_t index) const = 0;

private:
    const schema::Table& type_;
};

/// Takes a tree of tables from the top down, each table's fields in the order of their slots.
class TableWriter {
public:
    virtual ~TableWriter() = default;

    /// `field` is null for the root and for an element of a list.
    virtual void beginTable(const schema::Field* field) = 0;
    virtual void endTable() = 0;
    virtual void beginList(const schema::Field& field) = 0;
    virtual void endList() = 0;
    virtual void integer(const schema::Field& field, std::int64_t value) = 0;
    virtual void real(const schema::Field& field, float value) = 0;
    virtual void text(const schema::Field& field, std::string_view value) = 0;
    virtual void integers(const schema::Field& field, const Integers& values) = 0;
    virtual void reals(const schema::Field& field, const Floats& values) = 0;
    virtual void blob(const schema::Table& type, BlobSlots slots, const Blob& blob) = 0;
};

struct Decoded {
    /// Its ids are in file order. It has no source yet.
    Model model;
    /// By buffer slot.
    std::vector<std::uint32_t> alignments;
    UnknownFields unknown;
    /// Whatever follows the model in its file, such as the zip of TFLite's label files, and where it began.
    Bytes trailer;
    std::uint64_t trailerOffset = 0;
};

Decoded decodeModel(const TableReader& root, Format format, const Progress& progress);
/// The model must have no hard obstacles to its own format.
void encodeModel(const Model& model, TableWriter& writer, const Progress& progress);

} // namespace circlet::formats

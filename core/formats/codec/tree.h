// A model's tables held in memory, so that two can be compared and one can be laid over its file.
#pragma once

#include "core/formats/codec/tables.h"

namespace circlet::formats {

struct TreeTable;

struct TreeField {
    enum class Kind : std::uint8_t { Scalar, Vector, Data, DataAfter, Table, List };

    Kind kind = Kind::Scalar;
    int slot = 0;
    /// Of a scalar, or of a vector's elements; a text has no terminator here.
    std::string bytes;
    /// Of a scalar or an element.
    int width = 1;
    /// Data is the vector of a blob. DataAfter is the offset field of one that lies after the FlatBuffer.
    Blob blob;
    /// One for a table.
    std::vector<TreeTable> tables;
};

struct TreeTable {
    const schema::Table* type = nullptr;
    /// Without the scalars that have their defaults.
    std::vector<TreeField> fields;

    const TreeField* find(int slot) const;
};

/// With everything below them.
bool operator==(const TreeField& a, const TreeField& b);
bool operator==(const TreeTable& a, const TreeTable& b);

/// The low `width` bytes, as a file has them.
inline std::string bytesOfNumber(std::uint64_t value, int width) {
    return {reinterpret_cast<const char*>(&value), static_cast<std::size_t>(width)};
}

TreeTable treeOf(const Model& model, const Progress& progress);

} // namespace circlet::formats

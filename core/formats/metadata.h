// The metadata entries whose content is known.
#pragma once

#include "core/model/model.h"

namespace circlet {

namespace meta {
struct TensorMetadata;
}

struct MetadataRow {
    std::string label;
    std::string value;
    /// A row tells more about the last one before it that is less deep.
    int depth = 0;
    /// The whole of a list that `value` only starts, such as labels.
    std::vector<std::string> items;
};

/// A metadata entry as people read it. Its texts are not yet `printable`.
struct DecodedMetadata {
    /// One line, such as "source names of 12 operators" or "1.14.0".
    std::string summary;
    std::vector<MetadataRow> rows;
    /// Set when the name is known and the content does not fit it.
    std::optional<std::string> damage;
    /// The rows were written for people, and are worth showing unasked. Otherwise they are a tool's table.
    bool isProse = false;
};

/// Takes any entry: one that is unknown is shown as text if it is text, and otherwise by its size.
/// Rows past `maxRows` are left out.
DecodedMetadata decodeMetadata(const Model& model, const Metadata& entry, std::size_t maxRows = 1000);
/// What TFLITE_METADATA says about one input or output, but for its name.
std::vector<MetadataRow> describeTensor(const Model& model, const meta::TensorMetadata& tensor);

} // namespace circlet

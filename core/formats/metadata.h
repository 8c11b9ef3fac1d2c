// The metadata entries whose content is known.
#pragma once

#include "core/model/model.h"

namespace circlet {

struct MetadataRow {
    std::string label;
    std::string value;
};

/// A metadata entry as people read it. Its texts are not yet `printable`.
struct DecodedMetadata {
    /// One line, such as "source names of 12 operators" or "1.14.0".
    std::string summary;
    std::vector<MetadataRow> rows;
    /// Set when the name is known and the content does not fit it.
    std::optional<std::string> damage;
};

/// Takes any entry: one that is unknown is shown as text if it is text, and otherwise by its size.
/// Rows past `maxRows` are left out.
DecodedMetadata decodeMetadata(const Model& model, const Metadata& entry, std::size_t maxRows = 1000);

} // namespace circlet

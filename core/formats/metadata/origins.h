// `Operator::origins`, to and from ONE's two tables and our own provenance entry.
#pragma once

#include "core/formats/metadata/entries.h"

namespace circlet::formats {

/// For a model whose operators are not added yet. A damaged entry gives nothing.
OriginsByPosition decodeOrigins(const Model& model, const std::vector<std::size_t>& operatorCounts);

/// The origins that come from lowering.
OriginsByPosition loweredOrigins(const Model& model);
/// ONE's operator table for the model as it is. Sources that `sources` lacks are added to it.
WordTable operatorTable(const Model& model, SourceTable& sources);

} // namespace circlet::formats

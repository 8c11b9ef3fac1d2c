// The two entries that TFLite's tools write for people to read. Both throw an `Error` on damage.
#pragma once

#include "core/formats/metadata.h"

namespace circlet::formats {

/// Without `withRows` it reads none of the appended files.
DecodedMetadata showTfliteMetadata(const Model& model, const Bytes& content, bool withRows);
DecodedMetadata showConversion(const Model& model, const Bytes& content);

} // namespace circlet::formats

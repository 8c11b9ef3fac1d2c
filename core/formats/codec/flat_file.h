// Circle and TFLite files.
#pragma once

#include "core/formats/codec/flat_reader.h"
#include "core/formats/codec/tables.h"

namespace circlet::formats {

Decoded readFlatFile(const Bytes& content, Format format, const std::string& name, const Progress& progress);

struct FlatFile {
    /// To be written one after another, so that weights need not pass through memory.
    std::vector<Bytes> pieces;
    bool movedWeights = false;
};

/// Weights move after the FlatBuffer if it would be larger than `limit`.
FlatFile writeFlatFile(const Model& model, const Progress& progress,
                       std::uint64_t limit = FlatReader::maxSize - 1);

/// The edited model as a file of its source's kind, with the fields that the schema lacks still in it. Throws
/// an `UnknownFieldsError` that gives only the reason, if the edit does not allow that.
std::vector<Bytes> writeWithUnknownFields(const Model& model, const Progress& progress);

/// The bytes that followed the model in its source, fit to be written at `offset`.
Bytes movedTrailer(const Decoded& source, std::uint64_t offset);

} // namespace circlet::formats

#pragma once

#include "core/formats/codec/tables.h"
#include "core/formats/metadata/references.h"
#include "core/formats/model_file.h"

namespace circlet {

namespace formats {
class Package;
}

struct ModelSource {
    FileFacts facts;
    /// The model's own file, and whether that is Circle, TFLite or JSON.
    Bytes content;
    FileKind contentKind = FileKind::Circle;
    /// The model as it was loaded.
    formats::Decoded pristine;
    formats::LookupTables lookupTables;
    /// Null unless it came from an nnpackage.
    std::shared_ptr<const formats::Package> package;
};

/// Throws a `FileError` if the model came from a zip whose checksum for it is wrong. Opening checks only
/// small ones, so whatever reads all the weights calls this.
void checkSourceIsIntact(const Model& model);

/// Of the file that a save in the model's own format writes. It reads no weights.
std::uint64_t savedSize(const Model& model);
/// That file, in pieces that leave large weights where they are.
std::vector<Bytes> savedPieces(const Model& model, const SaveOptions& options, SaveReport& report);

} // namespace circlet

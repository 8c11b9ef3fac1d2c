#pragma once

#include "core/model/model.h"

namespace circlet::verifier {

struct EntryHealth {
    /// Why its content does not fit its name.
    std::optional<std::string> damage;
    /// For ONE's operator table: a source that ONE's source table lacks.
    std::optional<std::uint32_t> unknownSource;
};

/// One for each metadata entry. Some entries grow with the model, so this is kept between verifications.
using MetadataHealth = std::vector<EntryHealth>;
MetadataHealth healthOfMetadata(const Model& model);

/// "2 offsets for 3 tensors", if the entry is a memory plan that would not fit the model once it is saved.
std::optional<std::string> misfitOfMemoryPlan(const Model& model, const Metadata& entry);

} // namespace circlet::verifier

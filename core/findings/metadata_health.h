#pragma once

#include "core/findings/one_tables.h"

namespace circlet::verifier {

struct EntryHealth {
    /// Why its content does not fit its name.
    std::optional<std::string> damage;
    std::optional<TableRefusal> refusalByOne;
};

/// One for each metadata entry. Some entries grow with the model, so this is kept between verifications.
using MetadataHealth = std::vector<EntryHealth>;
MetadataHealth healthOfMetadata(const Model& model);

/// "2 offsets for 3 tensors", if the entry is a memory plan that would not fit the model once it is saved.
std::optional<std::string> misfitOfMemoryPlan(const Model& model, const Metadata& entry);

} // namespace circlet::verifier

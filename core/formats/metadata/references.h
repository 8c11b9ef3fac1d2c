// The buffers and tensors that the content of a metadata entry names, which `Model::useCount` and
// `Model::isReferenced` cannot see. COMPRESSION_METADATA is the one entry that has such references.
#pragma once

#include "core/model/model.h"

#include <set>

namespace circlet::formats {

/// Whether the part has to stay, for the metadata to remain true. Each takes any id.
bool isHeldByMetadata(const Model& model, BufferId id);
bool isHeldByMetadata(const Model& model, TensorId id);
/// Whether the part is in the model, and neither the graph nor metadata refers to it. Each takes any id.
inline bool isUnused(const Model& model, BufferId id) {
    return model.contains(id) && model.useCount(id) == 0 && !isHeldByMetadata(model, id);
}
inline bool isUnused(const Model& model, TensorId id) {
    return model.contains(id) && !model.isReferenced(id) && !isHeldByMetadata(model, id);
}
/// Whether the tensor's buffer holds indices into a lookup table, and not its values.
bool hasLookupTable(const Model& model, TensorId id);

struct LookupTables {
    std::set<TensorId> tensors;
    std::set<BufferId> buffers;
    /// Its references are not known.
    bool isDamaged = false;
};

/// With the entry's indices taken to count in this very model.
LookupTables readLookupTables(const Model& model);

} // namespace circlet::formats

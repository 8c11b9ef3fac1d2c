#pragma once

#include "core/model/model.h"

namespace [[gnu::visibility("default")]] circlet {

template <class IdType>
struct Changes {
    std::vector<IdType> added;
    std::vector<IdType> removed;
    std::vector<IdType> changed;

    bool empty() const { return added.empty() && removed.empty() && changed.empty(); }
};

/// How a model differs from another with the same ancestry. Each list is sorted. A tensor counts as
/// changed when its buffer did, and an operator when its code did.
struct ChangeSet {
    Changes<OpId> operators;
    Changes<TensorId> tensors;
    Changes<BufferId> buffers;
    Changes<CodeId> codes;
    /// Subgraphs that were added or removed, or whose name, inputs or outputs changed.
    std::vector<int> subgraphs;
    /// Description, metadata or signatures.
    bool info = false;
    /// Operators or tensors were added, removed, moved or reconnected, so edges and indices may differ.
    bool structure = false;

    bool empty() const;
};

/// For two models of which one was edited from the other, or both from a third, in either direction:
/// it serves undo too. The cost follows what differs.
ChangeSet changesBetween(const Model& before, const Model& after);

/// The first place, by file indices, at which any two models differ, or nothing if they would save to
/// files with the same fields. It reads the weights that the two do not share, and ignores origins.
std::optional<std::string> firstDifference(const Model& a, const Model& b);

inline bool equalModels(const Model& a, const Model& b) {
    return !firstDifference(a, b);
}

} // namespace circlet

#include "core/model/change_set.h"

#include "core/model/model_data.h"

namespace circlet {
namespace {

using detail::ChunkedTable;
using detail::Entry;
using detail::ModelData;

bool samePart(const Tensor& a, const Tensor& b) {
    return a == b;
}

/// The spelling of an operator and its code counts, since it says whether a version was set by hand.
template <class Part>
bool samePart(const Part& a, const Part& b) {
    return a == b && a.emptySlots.bits == b.emptySlots.bits;
}

/// Weights in a file are not read just to learn that an edit put the same ones back.
bool samePart(const Buffer& a, const Buffer& b) {
    const bool inMemory = !a.data.file() && !b.data.file();
    return (inMemory || a.data.sharesStorageWith(b.data)) && a == b;
}

template <class IdType, class Part>
Changes<IdType> changesIn(const ChunkedTable<Entry<Part>>& before, const ChunkedTable<Entry<Part>>& after) {
    Changes<IdType> changes;
    before.forEachUnshared(after, [&](std::size_t slot, const Entry<Part>& old, const Entry<Part>& now) {
        const IdType id(static_cast<std::uint32_t>(slot));
        if (old.live() != now.live()) {
            (now.live() ? changes.added : changes.removed).push_back(id);
        } else if (now.live() && (old.subgraph != now.subgraph || !samePart(old.part, now.part))) {
            changes.changed.push_back(id);
        }
    });
    return changes;
}

/// Counts as changed each part whose `reference` is among `targets`.
template <class IdType, class Part, class Target>
void addReferrers(Changes<IdType>& changes, const ChunkedTable<Entry<Part>>& table, Target Part::*reference,
                  const std::vector<Target>& targets, const ChunkedTable<int>& uses) {
    // Mostly the only user has changed as well, and then the model need not be searched.
    std::int64_t unlisted = 0;
    for (const Target target : targets) {
        unlisted += uses[target.slot()];
    }
    for (std::size_t i = 0; i < changes.changed.size() && unlisted > 0; ++i) {
        unlisted -=
            std::ranges::binary_search(targets, table[changes.changed[i].slot()].part.*reference) ? 1 : 0;
    }
    if (unlisted == 0) {
        return;
    }
    for (std::uint32_t slot = 0; slot < table.size(); ++slot) {
        if (table[slot].live() &&
            std::binary_search(targets.begin(), targets.end(), table[slot].part.*reference) &&
            !std::binary_search(changes.added.begin(), changes.added.end(), IdType(slot))) {
            changes.changed.emplace_back(slot);
        }
    }
    std::sort(changes.changed.begin(), changes.changed.end());
    changes.changed.erase(std::unique(changes.changed.begin(), changes.changed.end()), changes.changed.end());
}

bool orderDiffers(const ModelData& before, const ModelData& after) {
    bool differs = false;
    before.order.forEachUnshared(after.order, [&](std::size_t slot, const auto& old, const auto& now) {
        differs = differs ||
                  (old.next != now.next && slot < after.operators.size() && after.operators[slot].live());
    });
    return differs;
}

bool structureDiffers(const Model& before, const Model& after, const ChangeSet& changes) {
    const auto reconnected = [&](OpId id) {
        return before.op(id).inputs != after.op(id).inputs || before.op(id).outputs != after.op(id).outputs ||
               before.subgraphOf(id) != after.subgraphOf(id);
    };
    const auto newInterface = [&](int index) {
        return before.subgraph(index).inputs != after.subgraph(index).inputs ||
               before.subgraph(index).outputs != after.subgraph(index).outputs;
    };
    return !changes.operators.added.empty() || !changes.operators.removed.empty() ||
           !changes.tensors.added.empty() || !changes.tensors.removed.empty() ||
           before.subgraphCount() != after.subgraphCount() ||
           std::any_of(changes.operators.changed.begin(), changes.operators.changed.end(), reconnected) ||
           std::any_of(changes.subgraphs.begin(), changes.subgraphs.end(), newInterface) ||
           orderDiffers(ModelData::of(before), ModelData::of(after));
}

} // namespace

bool ChangeSet::empty() const {
    return operators.empty() && tensors.empty() && buffers.empty() && codes.empty() && subgraphs.empty() &&
           !info && !structure;
}

ChangeSet changesBetween(const Model& before, const Model& after) {
    const ModelData& old = ModelData::of(before);
    const ModelData& now = ModelData::of(after);
    ChangeSet changes;
    changes.operators = changesIn<OpId>(old.operators, now.operators);
    changes.tensors = changesIn<TensorId>(old.tensors, now.tensors);
    changes.buffers = changesIn<BufferId>(old.buffers, now.buffers);
    changes.codes = changesIn<CodeId>(old.codes, now.codes);
    addReferrers(changes.tensors, now.tensors, &Tensor::buffer, changes.buffers.changed, now.bufferUses);
    addReferrers(changes.operators, now.operators, &Operator::code, changes.codes.changed, now.codeUses);
    for (int index = 0; index < std::max(before.subgraphCount(), after.subgraphCount()); ++index) {
        if (!before.hasSubgraph(index) || !after.hasSubgraph(index) ||
            old.subgraphs[index].part != now.subgraphs[index].part) {
            changes.subgraphs.push_back(index);
        }
    }
    changes.info = old.info != now.info;
    changes.structure = structureDiffers(before, after, changes);
    return changes;
}

} // namespace circlet

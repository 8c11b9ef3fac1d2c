#include "core/formats/metadata/references.h"

#include "core/formats/metadata/entries.h"
#include "core/formats/source.h"

#include <algorithm>

namespace circlet::formats {
namespace {

/// Calls `ask` with the tables, and with whether a save renumbers them. It does so for the entry that was
/// loaded; one that was put in since is written as it stands.
template <class Ask>
bool askAboutTables(const Model& model, Ask&& ask) {
    const std::optional<Bytes> content = metadataContent(model, compressionName);
    if (!content) {
        return false;
    }
    const ModelSource* source = model.source().get();
    if (source != nullptr && content == metadataContent(source->pristine.model, compressionName)) {
        return ask(source->lookupTables, !source->lookupTables.isDamaged);
    }
    return ask(readLookupTables(model), false);
}

} // namespace

LookupTables readLookupTables(const Model& model) {
    const std::optional<Bytes> content = metadataContent(model, compressionName);
    Compression compression;
    try {
        compression = content ? readCompression(*content) : Compression();
    } catch (const Error&) {
        return {.isDamaged = true};
    }
    LookupTables tables;
    const IdList<BufferId> buffers = model.buffers();
    for (int subgraph = 0;
         subgraph < std::min<std::int64_t>(std::ssize(compression.subgraphs), model.subgraphCount());
         ++subgraph) {
        const IdList<TensorId> tensors = model.tensors(subgraph);
        for (const Compression::Entry& entry : compression.subgraphs[subgraph]) {
            if (entry.tensor >= 0 && std::cmp_less(entry.tensor, tensors.size())) {
                tables.tensors.insert(tensors[entry.tensor]);
            }
            if (entry.valueBuffer < buffers.size()) {
                tables.buffers.insert(buffers[entry.valueBuffer]);
            }
        }
    }
    return tables;
}

// Ids are in file order, and where nothing renumbers the entry, whatever lies before a named part must stay
// too.

bool isHeldByMetadata(const Model& model, BufferId id) {
    return askAboutTables(model, [&](const LookupTables& tables, bool isRenumbered) {
        return isRenumbered ? tables.buffers.contains(id)
                            : tables.isDamaged || tables.buffers.lower_bound(id) != tables.buffers.end();
    });
}

bool isHeldByMetadata(const Model& model, TensorId id) {
    return askAboutTables(model, [&](const LookupTables& tables, bool isRenumbered) {
        return isRenumbered ? tables.tensors.contains(id)
                            : tables.tensors.lower_bound(id) != tables.tensors.end();
    });
}

bool hasLookupTable(const Model& model, TensorId id) {
    return model.contains(id) && askAboutTables(model, [&](const LookupTables& tables, bool isRenumbered) {
               // An edit that gave it other data gave it values.
               return tables.tensors.contains(id) &&
                      (!isRenumbered || model.data(id) == model.source()->pristine.model.data(id));
           });
}

} // namespace circlet::formats

#include "core/findings/metadata_health.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/metadata.h"
#include "core/formats/metadata/entries.h"
#include "core/formats/source.h"

namespace circlet::verifier {
namespace {

std::optional<std::uint32_t> findUnknownSource(const Model& model, const Metadata& entry) {
    using namespace formats;
    try {
        const std::optional<Bytes> content = metadataContent(model, sourceTableName);
        const SourceTable sources = content ? readSourceTable(*content) : SourceTable();
        for (const auto& row : readWordTable(contentOf(model, entry))) {
            const auto unknown =
                std::ranges::find_if(row.second, [&](std::uint32_t id) { return !sources.contains(id); });
            if (!sources.empty() && unknown != row.second.end()) {
                return *unknown;
            }
        }
        return std::nullopt;
    } catch (const Error&) {
        // One of the two is damaged, and is reported as that.
        return std::nullopt;
    }
}

} // namespace

std::optional<std::string> misfitOfMemoryPlan(const Model& model, const Metadata& entry) {
    using namespace formats;
    if (entry.name != memoryPlanName) {
        return std::nullopt;
    }
    const Bytes content = contentOf(model, entry);
    std::size_t offsets = 0;
    try {
        offsets = readMemoryPlan(content).offsets.size();
    } catch (const Error&) {
        // It is reported as damaged.
        return std::nullopt;
    }
    // Saving renews a plan that fitted the file as it was opened.
    const Model* opened = model.source() ? &model.source()->pristine.model : nullptr;
    if (offsets == model.tensorCount() || (opened != nullptr && offsets == opened->tensorCount() &&
                                           metadataContent(*opened, memoryPlanName) == content)) {
        return std::nullopt;
    }
    return counted(static_cast<std::int64_t>(offsets), "offset") + " for " +
           counted(static_cast<std::int64_t>(model.tensorCount()), "tensor");
}

MetadataHealth healthOfMetadata(const Model& model) {
    MetadataHealth health;
    for (const Metadata& entry : model.info().metadata) {
        health.push_back({decodeMetadata(model, entry, 0).damage, entry.name == formats::opTableName
                                                                      ? findUnknownSource(model, entry)
                                                                      : std::nullopt});
        if (const auto misfit = misfitOfMemoryPlan(model, entry)) {
            health.back().damage = "it has " + *misfit + ", which TFLite Micro refuses";
        }
    }
    return health;
}

} // namespace circlet::verifier

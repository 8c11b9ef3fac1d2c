#include "core/findings/metadata_health.h"

#include "core/base/error.h"
#include "core/formats/metadata.h"
#include "core/formats/metadata/entries.h"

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

MetadataHealth healthOfMetadata(const Model& model) {
    MetadataHealth health;
    for (const Metadata& entry : model.info().metadata) {
        health.push_back({decodeMetadata(model, entry, 0).damage, entry.name == formats::opTableName
                                                                      ? findUnknownSource(model, entry)
                                                                      : std::nullopt});
    }
    return health;
}

} // namespace circlet::verifier

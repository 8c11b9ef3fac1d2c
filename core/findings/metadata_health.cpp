#include "core/findings/metadata_health.h"

#include "core/base/lost_data.h"
#include "core/base/text.h"
#include "core/formats/metadata.h"
#include "core/formats/metadata/entries.h"
#include "core/formats/source.h"

namespace circlet::verifier {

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
    if (offsets == model.tensorCount() ||
        (isAsOpened(model, memoryPlanName) && offsets == model.source()->pristine.model.tensorCount())) {
        return std::nullopt;
    }
    return counted(static_cast<std::int64_t>(offsets), "offset") + " for " +
           counted(static_cast<std::int64_t>(model.tensorCount()), "tensor");
}

MetadataHealth healthOfMetadata(const Model& model) {
    MetadataHealth health;
    for (const Metadata& entry : model.info().metadata) {
        health.push_back({.damage = decodeMetadata(model, entry, 0).damage});
        if (const auto misfit = misfitOfMemoryPlan(model, entry)) {
            health.back().damage = "it has " + *misfit + ", which TFLite Micro refuses";
        }
    }
    // An entry that is gone with its file predicts nothing.
    auto refusals = unlessDataIsLost([&] { return refusalsOfOnesTables(model); });
    for (std::size_t index = 0; index < refusals.size(); ++index) {
        health[index].refusalByOne = std::move(refusals[index]);
    }
    return health;
}

} // namespace circlet::verifier

#include "core/edit/ports/description.h"

#include "core/edit/ports/layout.h"
#include "core/edit/ports/record.h"
#include "core/formats/tflite_metadata.h"

namespace circlet::ports {
namespace {

/// The schema has no colour space for it.
constexpr std::string_view reversedRemark = " The channels are in the order blue, green, red.";

using Rewrite =
    std::function<void(meta::SubgraphMetadata& graph, std::size_t position, meta::TensorMetadata& entry)>;

void rewrite(EditCall& call, Side side, TensorId id, const Rewrite& change) {
    const Model& model = call.model();
    std::optional<meta::ModelMetadata> metadata = meta::read(model);
    const auto subgraph = static_cast<std::size_t>(model.subgraphOf(id));
    if (!metadata || subgraph >= metadata->subgraphs.size()) {
        return;
    }
    if (metadata->hasUnknownFields) {
        call.addNote("TFLITE_METADATA has fields of a later version, so it stays as it was");
        return;
    }
    meta::SubgraphMetadata& graph = metadata->subgraphs[subgraph];
    std::vector<meta::TensorMetadata>& entries = side == Side::Inputs ? graph.inputs : graph.outputs;
    const std::vector<TensorId>& list = boundaryOf(model, model.subgraphOf(id), side);
    if (const auto position = static_cast<std::size_t>(std::ranges::find(list, id) - list.begin());
        position < entries.size()) {
        const Bytes old = meta::encode(*metadata);
        change(graph, position, entries[position]);
        if (meta::encode(*metadata) != old) {
            meta::store(call.editor(), *metadata);
        }
    }
}

meta::Image* imageOf(meta::TensorMetadata& entry) {
    return entry.content ? std::get_if<meta::Image>(&entry.content->properties) : nullptr;
}

void reverseChannels(meta::TensorMetadata& entry) {
    if (meta::Image* image = imageOf(entry); image != nullptr && image->colorSpace == meta::ColorSpace::Rgb) {
        image->colorSpace = meta::ColorSpace::Unknown;
        entry.description += reversedRemark;
    } else if (image != nullptr && entry.description.ends_with(reversedRemark)) {
        image->colorSpace = meta::ColorSpace::Rgb;
        entry.description.resize(entry.description.size() - reversedRemark.size());
    }
    if (std::optional<meta::Normalization> stated = entry.normalization()) {
        std::ranges::reverse(stated->mean);
        std::ranges::reverse(stated->deviation);
        entry.setNormalization(stated);
    }
    if (entry.stats) {
        std::ranges::reverse(entry.stats->min);
        std::ranges::reverse(entry.stats->max);
    }
}

/// The caller is left with the part that the model does not do. `unscale` takes former values to present
/// ones.
void followNormalization(meta::TensorMetadata& entry, const Scaling& unscale) {
    const std::optional<meta::Normalization> stated = entry.normalization();
    if (!stated || stated->mean.empty() || stated->deviation.empty()) {
        return;
    }
    Scaling left = Scaling::of(stated->mean, stated->deviation).then(unscale);
    left = {left.shifts() ? left.mean : std::vector{0.0}, left.scales() ? left.deviation : std::vector{1.0}};
    // Readers want both lists equally long.
    left.mean.resize(left.size(), double{left.mean[0]});
    left.deviation.resize(left.size(), double{left.deviation[0]});
    entry.setNormalization(meta::Normalization{asFloats(left.mean), asFloats(left.deviation)});
}

/// Writers of metadata give the ends of the type for a quantised tensor, and real values for a float one.
void followStats(meta::Stats& stats, const quantized::Encoding& was, const quantized::Encoding& is,
                 const Scaling& unscale) {
    if (stats.min.empty() || stats.max.empty()) {
        return;
    }
    const quantized::Range real =
        was.isQuantized() ? was.range()
                          : quantized::Range{std::ranges::min(stats.min), std::ranges::max(stats.max)};
    const quantized::Range range = is.isQuantized()
                                       ? quantized::Range{static_cast<double>(rangeOf(is.type).minimum),
                                                          static_cast<double>(rangeOf(is.type).maximum)}
                                       : unscale.apply(real);
    stats = {.max = {static_cast<float>(range.highest)}, .min = {static_cast<float>(range.lowest)}};
}

} // namespace

void followDescription(EditCall& call, const Model& before, Side side, TensorId id) {
    const Model& model = call.model();
    const PortRecord old = recordOf(before, side, id);
    const PortRecord now = recordOf(model, side, id);
    const bool reverses = old.reversed != now.reversed;
    const Scaling unscale = (reverses ? old.scaling.reversed() : old.scaling).then(now.scaling.inverse());
    const auto was = quantized::encodingOf(before, id);
    const auto is = quantized::encodingOf(model, id);
    rewrite(call, side, id,
            [&](meta::SubgraphMetadata& graph, std::size_t position, meta::TensorMetadata& entry) {
                if (reverses) {
                    reverseChannels(entry);
                }
                if (!unscale.isIdentity()) {
                    followNormalization(entry, unscale);
                }
                if (entry.stats && was && is && (was->type != is->type || !unscale.isIdentity())) {
                    followStats(*entry.stats, *was, *is, unscale);
                }
                if (old.turns != now.turns) {
                    entry.dimensionNames =
                        reordered(entry.dimensionNames, permutationOfTurns(now.turns - old.turns));
                }
                // A name of its own, such as "probability", stays.
                const meta::End end = side == Side::Inputs ? meta::End::Inputs : meta::End::Outputs;
                if (entry.name == before.tensor(id).name && entry.name != model.tensor(id).name) {
                    graph.rename(end, position, model.tensor(id).name);
                } else if (!entry.name.empty() && entry.name == aliasOf(before, side, id)) {
                    graph.rename(end, position, aliasOf(model, side, id));
                }
            });
}

void followImageSizes(EditCall& call) {
    const Model& model = call.model();
    for (const Side side : {Side::Inputs, Side::Outputs}) {
        for (const TensorId id : std::vector(boundaryOf(model, 0, side))) {
            const Shape dims =
                model.contains(id) && call.before().contains(id) ? model.tensor(id).dims() : Shape();
            if (dims.size() != 4 || dims == call.before().tensor(id).dims()) {
                continue;
            }
            const std::size_t height = channelAxisOf(model, side, id) == 1 ? 2 : 1;
            rewrite(call, side, id, [&](meta::SubgraphMetadata&, std::size_t, meta::TensorMetadata& entry) {
                if (meta::Image* image = imageOf(entry);
                    image != nullptr && image->defaultSize && dims[height] > 0 && dims[height + 1] > 0) {
                    image->defaultSize = {static_cast<std::uint32_t>(dims[height + 1]),
                                          static_cast<std::uint32_t>(dims[height])};
                }
            });
        }
    }
}

} // namespace circlet::ports

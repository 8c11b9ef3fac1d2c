//   ADD(x, a), MUL(y, b), where a equals b   ⇒   ADD(x, a), MUL(y, a)

#include "core/base/text.h"
#include "core/formats/metadata/references.h"
#include "core/ops/effects.h"
#include "core/passes/pass_list.h"

#include <fmt/format.h>

#include <algorithm>

namespace circlet::passes {
namespace {

/// Of the first bytes only, so that weights which differ are never read whole.
std::uint64_t fingerprintOf(const Model& model, TensorId id) {
    constexpr std::uint64_t sampledBytes = 256;
    const Tensor& tensor = model.tensor(id);
    const Bytes& data = model.data(id);
    std::uint64_t hash = data.size() <= sampledBytes ? data.hash() : data.slice(0, sampledBytes).hash();
    for (const std::int64_t size : tensor.shape) {
        hash = hash * 31 + static_cast<std::uint64_t>(size);
    }
    // Zero biases are all alike but for their scales.
    return hash * 31 + (tensor.isQuantized() ? std::hash<float>()(tensor.quantization->scale[0]) : 0);
}

bool isMergeable(const Rewriter& rewriter, TensorId id) {
    const Model& model = rewriter.model();
    const auto readers = model.consumers(id);
    const auto onlyReads = [&](const Use& use) {
        return rewriter.inScope(use.op) && isPureFunction(model, use.op);
    };
    return model.isConstant(id) && !readers.empty() && !model.isOutput(id) && !model.tensor(id).sparsity &&
           model.tensor(id).compression == CompressionType::NONE && !formats::hasLookupTable(model, id) &&
           std::ranges::all_of(readers, onlyReads);
}

void mergeConstantsOf(Rewriter& rewriter, int subgraph) {
    // Many different constants with one beginning must not take quadratic time.
    constexpr std::size_t mostLookalikes = 16;
    const Model& model = rewriter.model();
    std::unordered_map<std::uint64_t, std::vector<TensorId>> seen;
    for (const TensorId id : model.tensors(subgraph)) {
        if (!isMergeable(rewriter, id)) {
            continue;
        }
        std::vector<TensorId>& lookalikes = seen[fingerprintOf(model, id)];
        const auto twin = std::ranges::find_if(lookalikes, [&](TensorId other) {
            return rewriter.sameEncoding(id, other) && model.tensor(id).shape == model.tensor(other).shape &&
                   model.data(id) == model.data(other);
        });
        if (twin != lookalikes.end()) {
            rewriter.note(fmt::format("constant {} equals {}", inQuotes(model.tensor(id).name),
                                      inQuotes(model.tensor(*twin).name)));
            rewriter.forward(id, *twin);
        } else if (lookalikes.size() < mostLookalikes) {
            lookalikes.push_back(id);
        }
    }
}

void mergeEqualConstants(Rewriter& rewriter) {
    for (int subgraph = 0; subgraph < rewriter.model().subgraphCount(); ++subgraph) {
        mergeConstantsOf(rewriter, subgraph);
    }
}

} // namespace

constinit const Pass mergeConstants{
    .name = "merge-constants",
    .help = "Makes operators share constants that are equal in type, shape, quantisation and data",
    .group = PassGroup::CleanUp,
    .sweep = mergeEqualConstants};

} // namespace circlet::passes

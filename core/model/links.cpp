// Keeps producers, consumers and use counts in step with the parts.
#include "core/model/model_data.h"

namespace circlet::detail {
namespace {

template <class IdType>
void noteDangling(IndexSpace& space, IdType id) {
    if (id.isDangling() && id.danglingIndex() >= 0) {
        space.lowestDangling = std::min(space.lowestDangling, id.danglingIndex());
    }
}

template <class IdType>
void countUse(ChunkedTable<int>& uses, IndexSpace& space, IdType id, int delta) {
    if (id.valid()) {
        uses.edit(id.slot()) += delta;
    } else if (delta > 0) {
        noteDangling(space, id);
    }
}

/// Null unless the id is valid.
TensorLinks* linksOf(ModelData& data, std::int64_t subgraph, TensorId id, int delta) {
    if (id.valid()) {
        return &data.links.edit(id.slot());
    }
    if (delta > 0 && subgraph >= 0 && subgraph < std::ssize(data.subgraphs)) {
        noteDangling(data.subgraphs[subgraph].tensors, id);
    }
    return nullptr;
}

void countReference(ModelData& data, std::int64_t subgraph, TensorId id, int TensorLinks::*counter,
                    int delta) {
    if (TensorLinks* links = linksOf(data, subgraph, id, delta)) {
        links->*counter += delta;
    }
}

template <class T>
void addOrRemove(std::vector<T>& items, const T& item, int delta) {
    if (delta > 0) {
        items.push_back(item);
        return;
    }
    // Loops take readers away from either end of a long list, so look at both ends in turn.
    for (std::size_t front = 0, back = items.size(); front < back; ++front) {
        if (items[front] == item || items[--back] == item) {
            items.erase(items.begin() + static_cast<std::ptrdiff_t>(items[front] == item ? front : back));
            return;
        }
    }
}

} // namespace

void link(ModelData& data, int subgraph, OpId id, const Operator& op, int delta) {
    countUse(data.codeUses, data.codeSpace, op.code, delta);
    for (int slot = 0; slot < std::ssize(op.inputs); ++slot) {
        if (TensorLinks* links = linksOf(data, subgraph, op.inputs[slot], delta)) {
            addOrRemove(links->consumers, Use{id, slot}, delta);
        }
    }
    for (const TensorId output : op.outputs) {
        if (TensorLinks* links = linksOf(data, subgraph, output, delta)) {
            addOrRemove(links->producers, id, delta);
        }
    }
    for (const TensorId intermediate : op.extras().intermediates) {
        countReference(data, subgraph, intermediate, &TensorLinks::otherReferences, delta);
    }
}

void link(ModelData& data, int subgraph, const Tensor& tensor, int delta) {
    countUse(data.bufferUses, data.bufferSpace, tensor.buffer, delta);
    if (tensor.quantization) {
        for (const TensorId id :
             {tensor.quantization->details.scales, tensor.quantization->details.zeroPoints}) {
            countReference(data, subgraph, id, &TensorLinks::otherReferences, delta);
        }
    }
}

void link(ModelData& data, int subgraph, const Subgraph& part, int delta) {
    for (const TensorId input : part.inputs) {
        countReference(data, subgraph, input, &TensorLinks::asInput, delta);
    }
    for (const TensorId output : part.outputs) {
        countReference(data, subgraph, output, &TensorLinks::asOutput, delta);
    }
}

void link(ModelData& data, const ModelInfo& info, int delta) {
    for (const Metadata& entry : info.metadata) {
        countUse(data.bufferUses, data.bufferSpace, entry.buffer, delta);
    }
    for (const BufferId buffer : info.metadataBuffers) {
        countUse(data.bufferUses, data.bufferSpace, buffer, delta);
    }
    for (const Signature& signature : info.signatures) {
        for (const auto* entries : {&signature.inputs, &signature.outputs}) {
            for (const SignatureEntry& entry : *entries) {
                countReference(data, signature.subgraph, entry.tensor, &TensorLinks::otherReferences, delta);
            }
        }
    }
}

} // namespace circlet::detail

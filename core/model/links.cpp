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

void linkProducer(std::vector<OpId>& producers, OpId id, int delta) {
    if (delta > 0) {
        producers.push_back(id);
    } else if (const auto found = std::ranges::find(producers, id); found != producers.end()) {
        producers.erase(found);
    }
}

void linkAllButInputs(ModelData& data, int subgraph, OpId id, const Operator& op, int delta) {
    countUse(data.codeUses, data.codeSpace, op.code, delta);
    for (const TensorId output : op.outputs) {
        if (TensorLinks* links = linksOf(data, subgraph, output, delta)) {
            linkProducer(links->producers, id, delta);
        }
    }
    for (const TensorId intermediate : op.extras().intermediates) {
        countReference(data, subgraph, intermediate, &TensorLinks::otherReferences, delta);
    }
}

} // namespace

/// The list is kept sorted, so that one reader is found quickly among the thousands of a shared constant.
void linkInput(ModelData& data, int subgraph, Use use, TensorId tensor, int delta) {
    if (TensorLinks* links = linksOf(data, subgraph, tensor, delta)) {
        std::vector<Use>& readers = links->consumers;
        const auto key = [](const Use& each) { return std::pair(each.op, each.slot); };
        const auto place = std::ranges::lower_bound(readers, key(use), {}, key);
        delta > 0 ? readers.insert(place, use) : readers.erase(place);
    }
}

void link(ModelData& data, int subgraph, OpId id, const Operator& op, int delta) {
    for (int slot = 0; slot < std::ssize(op.inputs); ++slot) {
        linkInput(data, subgraph, {id, slot}, op.inputs[slot], delta);
    }
    linkAllButInputs(data, subgraph, id, op, delta);
}

void relink(ModelData& data, int subgraph, OpId id, const Operator& before, const Operator& after) {
    for (int slot = 0; slot < std::max(std::ssize(before.inputs), std::ssize(after.inputs)); ++slot) {
        const TensorId was = before.input(slot);
        const TensorId now = after.input(slot);
        if (was != now || now.isDangling()) {
            linkInput(data, subgraph, {id, slot}, was, -1);
            linkInput(data, subgraph, {id, slot}, now, 1);
        }
    }
    linkAllButInputs(data, subgraph, id, before, -1);
    linkAllButInputs(data, subgraph, id, after, 1);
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

#include "core/edit/graph_copier.h"

#include "core/base/error.h"
#include "core/formats/metadata/references.h"
#include "core/model/references.h"

namespace circlet {
namespace {

/// An index that pointed at nothing must not come to point at something in a longer list.
constexpr std::int64_t farOutOfRange = 100'000'000;

template <class IdType>
IdType stillInvalid(IdType id, std::size_t count) {
    const bool inRange =
        id.isDangling() && id.danglingIndex() >= 0 && std::cmp_less(id.danglingIndex(), count);
    return inRange ? IdType::dangling(id.danglingIndex() + farOutOfRange) : id;
}

} // namespace

GraphCopier::GraphCopier(Model source, Editor& editor, bool sameModel, Namer namer)
    : source_(std::move(source)), editor_(editor), sameModel_(sameModel), namer_(std::move(namer)) {}

TensorId GraphCopier::copy(TensorId id, int subgraph) {
    if (!id.valid()) {
        return stillInvalid(id, editor_.model().tensorCount());
    }
    if (const auto known = tensors_.find(id); known != tensors_.end()) {
        return known->second;
    }
    const Tensor& original = source_.tensor(id);
    if (original.externalBuffer != 0 && !sameModel_) {
        fail("the data of tensor:{} lies in another file, and cannot be copied", source_.indexOf(id));
    }
    if (formats::hasLookupTable(source_, id)) {
        fail("tensor:{} is compressed, and cannot be copied without its entry in COMPRESSION_METADATA",
             source_.indexOf(id));
    }
    // Added first, since its quantisation may refer to it.
    const TensorId added = tensors_[id] = editor_.addTensor(subgraph, {});
    Tensor tensor = mapReferences(original, {.tensor = [&](TensorId other) { return copy(other, subgraph); },
                                             .buffer = [&](BufferId buffer) { return copy(buffer); }});
    tensor.name = namer_(tensor.name);
    editor_.setTensor(added, std::move(tensor));
    return added;
}

std::vector<TensorId> GraphCopier::copy(const std::vector<TensorId>& ids, int subgraph) {
    std::vector<TensorId> copies;
    copies.reserve(ids.size());
    for (const TensorId id : ids) {
        copies.push_back(copy(id, subgraph));
    }
    return copies;
}

BufferId GraphCopier::copy(BufferId id) {
    if (sameModel_ || !id.valid()) {
        return sameModel_ ? id : stillInvalid(id, editor_.model().bufferSlots());
    }
    const Buffer& buffer = source_.buffer(id);
    if (buffer.data.empty() && buffer.strayOffset == 0) {
        return {};
    }
    BufferId& known = buffers_[id];
    return known = known.valid() ? known : editor_.addBuffer(buffer);
}

CodeId GraphCopier::copy(CodeId id) {
    if (sameModel_ || !id.valid()) {
        return sameModel_ ? id : stillInvalid(id, editor_.model().codes().size());
    }
    CodeId& known = codes_[id];
    if (!known.valid()) {
        for (const CodeId other : editor_.model().codes()) {
            known = editor_.model().code(other) == source_.code(id) ? other : known;
        }
    }
    return known = known.valid() ? known : editor_.addCode(source_.code(id));
}

std::int64_t GraphCopier::calledSubgraph(std::int64_t index) {
    if (sameModel_) {
        return index;
    }
    if (!source_.hasSubgraph(index)) {
        return index >= 0 && index < farOutOfRange ? index + farOutOfRange : index;
    }
    if (!subgraphs_.contains(index)) {
        subgraphs_[index] = editor_.addSubgraph();
        unfilled_.push_back(static_cast<int>(index));
    }
    return subgraphs_[index];
}

OpId GraphCopier::copy(OpId id, int subgraph, OpId before) {
    const ReferenceMap map{.tensor = [&](TensorId tensor) { return copy(tensor, subgraph); },
                           .code = [&](CodeId code) { return copy(code); },
                           .subgraph = [&](std::int64_t index) { return calledSubgraph(index); }};
    Operator op = mapReferences(source_.op(id), map);
    if (!sameModel_ && op.extras().debugMetadataIndex != -1) {
        op.editExtras().debugMetadataIndex = -1;
    }
    return editor_.addOperator(subgraph, std::move(op), before);
}

void GraphCopier::copyCalledSubgraphs() {
    while (!unfilled_.empty()) {
        const int from = unfilled_.back();
        const int to = subgraphs_[from];
        unfilled_.pop_back();
        Subgraph subgraph =
            mapReferences(source_.subgraph(from), {.tensor = [&](TensorId id) { return copy(id, to); }});
        subgraph.debugMetadataIndex = -1;
        editor_.setSubgraph(to, std::move(subgraph));
        for (const OpId id : source_.operators(from)) {
            copy(id, to);
        }
    }
}

} // namespace circlet

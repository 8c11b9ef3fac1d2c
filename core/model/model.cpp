#include "core/model/model.h"

#include "core/base/error.h"
#include "core/model/model_data.h"

namespace circlet {
namespace {

using detail::ChunkedTable;
using detail::Entry;
using detail::LazyListing;
using detail::ModelData;

template <class Part, class IdType>
[[gnu::always_inline]] inline bool holds(const ChunkedTable<Entry<Part>>& table, IdType id) {
    return id.valid() && id.slot() < table.size() && table[id.slot()].live();
}

template <class IdType>
[[noreturn, gnu::noinline]] void failToFind(IdType id, const char* kind) {
    if (id.isDangling()) {
        fail("there is no {} {}", kind, id.danglingIndex());
    }
    fail("{} {}", kind, id.isNone() ? "is missing" : "is no longer in the model");
}

template <class Part, class IdType>
[[gnu::always_inline]] inline const Entry<Part>& entryOf(const ChunkedTable<Entry<Part>>& table, IdType id,
                                                         const char* kind) {
    if (!holds(table, id)) {
        failToFind(id, kind);
    }
    return table[id.slot()];
}

constexpr auto bySlot = [](auto a, auto b) { return a.slot() < b.slot(); };

auto byLabel(const ModelData& data) {
    return [&data](OpId a, OpId b) { return data.order[a.slot()].label < data.order[b.slot()].label; };
}

template <class IdType, class Part>
const auto& listInSlotOrder(const LazyListing<IdType>& lazy, const ChunkedTable<Entry<Part>>& table,
                            std::size_t lists) {
    return lazy.get(table, bySlot, [&] {
        typename LazyListing<IdType>::Listing listing(lists);
        for (std::uint32_t slot = 0; slot < table.size(); ++slot) {
            if (table[slot].live()) {
                listing[table[slot].subgraph].emplace_back(slot);
            }
        }
        return listing;
    });
}

const auto& listOperators(const ModelData& data) {
    return data.operatorListing.get(data.operators, byLabel(data), [&] {
        LazyListing<OpId>::Listing listing;
        for (const detail::SubgraphEntry& subgraph : data.subgraphs) {
            auto& list = listing.emplace_back();
            for (OpId id = subgraph.first; id.valid(); id = data.order[id.slot()].next) {
                list.push_back(id);
            }
        }
        return listing;
    });
}

const auto& listTensors(const ModelData& data) {
    return listInSlotOrder(data.tensorListing, data.tensors, data.subgraphs.size());
}

const auto& listBuffers(const ModelData& data) {
    return listInSlotOrder(data.bufferListing, data.buffers, 1);
}

const auto& listCodes(const ModelData& data) {
    return listInSlotOrder(data.codeListing, data.codes, 1);
}

template <class IdType>
std::int64_t indexOfAbsent(IdType id) {
    return id.isDangling() ? id.danglingIndex() : -1;
}

/// A removed tensor's links are empty, so the slot is all there is to check.
inline const detail::TensorLinks& tensorLinks(const ModelData& data, TensorId id) {
    static const detail::TensorLinks none;
    return id.valid() && id.slot() < data.links.size() ? data.links[id.slot()] : none;
}

} // namespace

ModelData& ModelData::edit(Model& model) {
    if (detail::isShared(model.data_)) {
        model.data_ = std::make_shared<ModelData>(*model.data_);
    }
    return *model.data_;
}

Model::Model() {
    static const auto empty = std::make_shared<ModelData>();
    data_ = empty;
}

const ModelInfo& Model::info() const {
    return *data_->info;
}

const std::shared_ptr<const ModelSource>& Model::source() const {
    return data_->source;
}

int Model::subgraphCount() const {
    return static_cast<int>(data_->subgraphs.size());
}

const Subgraph& Model::subgraph(int index) const {
    if (!hasSubgraph(index)) {
        fail("there is no subgraph {}; the model has {}", index, subgraphCount());
    }
    return *data_->subgraphs[index].part;
}

bool Model::contains(OpId id) const {
    return holds(data_->operators, id);
}

bool Model::contains(TensorId id) const {
    return holds(data_->tensors, id);
}

bool Model::contains(BufferId id) const {
    return holds(data_->buffers, id);
}

bool Model::contains(CodeId id) const {
    return holds(data_->codes, id);
}

const Operator& Model::op(OpId id) const {
    return entryOf(data_->operators, id, "operator").part;
}

const Tensor& Model::tensor(TensorId id) const {
    return entryOf(data_->tensors, id, "tensor").part;
}

const Buffer& Model::buffer(BufferId id) const {
    return entryOf(data_->buffers, id, "buffer").part;
}

const OperatorCode& Model::code(CodeId id) const {
    return entryOf(data_->codes, id, "operator code").part;
}

const Tensor* Model::findTensor(TensorId id) const {
    return contains(id) ? &data_->tensors[id.slot()].part : nullptr;
}

int Model::subgraphOf(OpId id) const {
    return entryOf(data_->operators, id, "operator").subgraph;
}

int Model::subgraphOf(TensorId id) const {
    return entryOf(data_->tensors, id, "tensor").subgraph;
}

IdList<OpId> Model::operators(int index) const {
    subgraph(index);
    return data_->operatorListing.share(listOperators(*data_)[index]);
}

IdList<TensorId> Model::tensors(int index) const {
    subgraph(index);
    return data_->tensorListing.share(listTensors(*data_)[index]);
}

IdList<BufferId> Model::buffers() const {
    return data_->bufferListing.share(listBuffers(*data_)[0]);
}

IdList<CodeId> Model::codes() const {
    return data_->codeListing.share(listCodes(*data_)[0]);
}

std::int64_t Model::indexOf(OpId id) const {
    return contains(id)
               ? data_->operatorListing.indexIn(listOperators(*data_)[data_->operators[id.slot()].subgraph],
                                                id, byLabel(*data_))
               : indexOfAbsent(id);
}

std::int64_t Model::indexOf(TensorId id) const {
    if (const auto index =
            contains(id) ? data_->tensorListing.indexWithoutListing(data_->tensors, id) : std::nullopt) {
        return *index;
    }
    return contains(id) ? data_->tensorListing.indexIn(
                              listTensors(*data_)[data_->tensors[id.slot()].subgraph], id, bySlot)
                        : indexOfAbsent(id);
}

std::int64_t Model::indexOf(BufferId id) const {
    return contains(id) ? data_->bufferListing.indexIn(listBuffers(*data_)[0], id, bySlot)
                        : indexOfAbsent(id);
}

std::int64_t Model::indexOf(CodeId id) const {
    return contains(id) ? data_->codeListing.indexIn(listCodes(*data_)[0], id, bySlot) : indexOfAbsent(id);
}

bool Model::precedes(OpId a, OpId b) const {
    op(a);
    op(b);
    return data_->order[a.slot()].label < data_->order[b.slot()].label;
}

OpId Model::next(OpId id) const {
    op(id);
    return data_->order[id.slot()].next;
}

OpId Model::previous(OpId id) const {
    op(id);
    return data_->order[id.slot()].previous;
}

std::size_t Model::operatorCount() const {
    return data_->operatorCount;
}

std::size_t Model::tensorCount() const {
    std::size_t count = 0;
    for (const detail::SubgraphEntry& entry : data_->subgraphs) {
        count += entry.tensors.count;
    }
    return count;
}

std::size_t Model::operatorSlots() const {
    return data_->operators.size();
}

std::size_t Model::tensorSlots() const {
    return data_->tensors.size();
}

std::size_t Model::bufferSlots() const {
    return data_->buffers.size();
}

Opcode Model::opcode(const Operator& op) const {
    return contains(op.code) ? data_->codes[op.code.slot()].part.resolve(format()) : noOpcode;
}

std::string_view Model::customCode(const Operator& op) const {
    return opcode(op) == Opcode::CUSTOM ? std::string_view(code(op.code).customCode) : std::string_view();
}

std::string Model::typeName(OpId id) const {
    const Operator& part = op(id);
    if (!contains(part.code)) {
        return fmt::format("missing code {}", indexOf(part.code));
    }
    if (!customCode(part).empty()) {
        return std::string(customCode(part));
    }
    const Opcode resolved = opcode(part);
    return existsIn(Format::Circle, resolved) ? nameOf(resolved)
                                              : fmt::format("code {}", static_cast<int>(resolved));
}

std::string_view Model::name(OpId id) const {
    const Tensor* output = findTensor(op(id).output());
    return output != nullptr ? std::string_view(output->name) : std::string_view();
}

std::span<const OpId> Model::producers(TensorId id) const {
    return tensorLinks(*data_, id).producers;
}

OpId Model::producer(TensorId id) const {
    OpId first;
    for (const OpId candidate : producers(id)) {
        if (first.isNone() || precedes(candidate, first)) {
            first = candidate;
        }
    }
    return first;
}

std::span<const Use> Model::consumers(TensorId id) const {
    return tensorLinks(*data_, id).consumers;
}

bool Model::isInput(TensorId id) const {
    return tensorLinks(*data_, id).asInput > 0;
}

bool Model::isOutput(TensorId id) const {
    return tensorLinks(*data_, id).asOutput > 0;
}

bool Model::isReferenced(TensorId id) const {
    const detail::TensorLinks& links = tensorLinks(*data_, id);
    return !links.producers.empty() || !links.consumers.empty() ||
           links.asInput + links.asOutput + links.otherReferences > 0;
}

bool Model::isConstant(TensorId id) const {
    // The links are smaller than the tensor, and settle most cases.
    const Tensor* part = isInput(id) || !producers(id).empty() ? nullptr : findTensor(id);
    if (part == nullptr || part->isVariable) {
        return false;
    }
    return !data(id).empty() || part->externalBuffer != 0 ||
           std::find(part->shape.begin(), part->shape.end(), 0) != part->shape.end();
}

const Bytes& Model::data(TensorId id) const {
    static const Bytes none;
    const Tensor* part = findTensor(id);
    return part != nullptr && contains(part->buffer) ? buffer(part->buffer).data : none;
}

std::size_t Model::useCount(BufferId id) const {
    return contains(id) ? data_->bufferUses[id.slot()] : 0;
}

std::size_t Model::useCount(CodeId id) const {
    return contains(id) ? data_->codeUses[id.slot()] : 0;
}

} // namespace circlet

#pragma once

#include "core/model/parts.h"

namespace [[gnu::visibility("default")]] circlet {

/// What `core/formats` remembers of the file that a model came from.
struct ModelSource;

namespace detail {
struct ModelData;
}

/// Ids in file order. A snapshot: it stays as it is, and alive, while the model is edited.
template <class IdType>
class IdList {
public:
    explicit IdList(std::shared_ptr<const std::vector<IdType>> ids) : ids_(std::move(ids)) {}

    auto begin() const { return ids_->begin(); }
    auto end() const { return ids_->end(); }
    std::size_t size() const { return ids_->size(); }
    bool empty() const { return ids_->empty(); }
    IdType operator[](std::size_t index) const { return (*ids_)[index]; }
    IdType front() const { return ids_->front(); }
    IdType back() const { return ids_->back(); }

private:
    std::shared_ptr<const std::vector<IdType>> ids_;
};

/// One input slot of an operator.
struct Use {
    OpId op;
    int slot = 0;

    bool operator==(const Use&) const = default;
};

/// A whole model, as an immutable value: a copy costs nothing and may be read on another thread.
/// `Editor` makes changed ones. Asking for an id that the model does not contain throws.
class Model {
public:
    /// A Circle model with nothing in it.
    Model();

    const ModelInfo& info() const;
    Format format() const { return info().format; }
    /// Null for a model that was built in memory. Edits keep it.
    const std::shared_ptr<const ModelSource>& source() const;

    int subgraphCount() const;
    bool hasSubgraph(std::int64_t index) const { return index >= 0 && index < subgraphCount(); }
    const Subgraph& subgraph(int index) const;

    bool contains(OpId id) const;
    bool contains(TensorId id) const;
    bool contains(BufferId id) const;
    bool contains(CodeId id) const;
    const Operator& op(OpId id) const;
    const Tensor& tensor(TensorId id) const;
    const Buffer& buffer(BufferId id) const;
    const OperatorCode& code(CodeId id) const;
    /// Null for none, dangling and removed ids.
    const Tensor* findTensor(TensorId id) const;
    int subgraphOf(OpId id) const;
    int subgraphOf(TensorId id) const;

    // Lists and indices are worked out at the first call after parts were added, removed or moved, in
    // linear time. A loop that edits should use `precedes`, `next` and `previous`, which cost nothing.
    IdList<OpId> operators(int subgraph) const;
    IdList<TensorId> tensors(int subgraph) const;
    IdList<BufferId> buffers() const;
    IdList<CodeId> codes() const;
    /// The index in the file: -1 for none, and for a dangling id a number that is out of range.
    std::int64_t indexOf(OpId id) const;
    std::int64_t indexOf(TensorId id) const;
    std::int64_t indexOf(BufferId id) const;
    std::int64_t indexOf(CodeId id) const;

    /// In stored order, within one subgraph.
    bool precedes(OpId a, OpId b) const;
    OpId next(OpId id) const;
    OpId previous(OpId id) const;

    /// Over all subgraphs.
    std::size_t operatorCount() const;
    std::size_t tensorCount() const;
    /// One more than the largest `slot()` of any id.
    std::size_t operatorSlots() const;
    std::size_t tensorSlots() const;
    std::size_t bufferSlots() const;

    /// `noOpcode` if the operator's code dangles.
    Opcode opcode(OpId id) const { return opcode(op(id)); }
    Opcode opcode(const Operator& op) const;
    /// Empty unless the operator is CUSTOM.
    std::string_view customCode(const Operator& op) const;
    /// For people: "CONV_2D", a custom operator's own name, or "code 9999". Not yet `printable`.
    std::string typeName(OpId id) const;
    /// An operator goes by the name of its first output.
    std::string_view name(OpId id) const;

    // These take any id, and answer "nothing" for one that the model does not contain. An edit
    // invalidates the spans.
    /// More than one only in a broken model.
    std::span<const OpId> producers(TensorId id) const;
    OpId producer(TensorId id) const;
    /// In no particular order.
    std::span<const Use> consumers(TensorId id) const;
    bool isInput(TensorId id) const;
    bool isOutput(TensorId id) const;
    /// Whether anything names it: an operator, the subgraph, a signature or blockwise quantisation.
    bool isReferenced(TensorId id) const;
    /// It has data or no elements, and is not a variable, an input or an operator's output.
    bool isConstant(TensorId id) const;
    /// Empty if the tensor has no data.
    const Bytes& data(TensorId id) const;
    /// How many tensors and metadata entries point at the buffer, and how many operators at the code.
    std::size_t useCount(BufferId id) const;
    std::size_t useCount(CodeId id) const;

    /// Whether both are copies of one value. Compares nothing; `equalModels` does.
    bool isSameValue(const Model& other) const { return data_ == other.data_; }

private:
    friend struct detail::ModelData;
    std::shared_ptr<detail::ModelData> data_;
};

/// The subgraph indices that an operator's options hold, in the order of the fields. They may be out of
/// range.
std::vector<std::int64_t> calledSubgraphs(const Operator& op);

} // namespace circlet

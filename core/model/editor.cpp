#include "core/model/editor.h"

#include "core/base/checked.h"
#include "core/model/dangling.h"
#include "core/model/limits.h"
#include "core/model/model_data.h"
#include "core/model/references.h"

namespace circlet {
namespace {

using namespace detail;

template <class IdType>
void checkPresent(const Model& model, IdType id) {
    if (id.valid() && !model.contains(id)) {
        fail("an edit refers to a part that is not in the model");
    }
}

void checkTensors(const Model& model, std::int64_t subgraph, std::span<const TensorId> ids) {
    for (const TensorId id : ids) {
        if (id.valid() && model.subgraphOf(id) != subgraph) {
            fail("a tensor of subgraph {} cannot be used in subgraph {}", model.subgraphOf(id), subgraph);
        }
    }
}

void checkReferences(const Model& model, int subgraph, const Operator& op) {
    checkPresent(model, op.code);
    checkTensors(model, subgraph, op.inputs);
    checkTensors(model, subgraph, op.outputs);
    checkTensors(model, subgraph, op.extras().intermediates);
}

void checkReferences(const Model& model, int subgraph, const Tensor& tensor) {
    checkPresent(model, tensor.buffer);
    if (tensor.quantization) {
        const QuantizationDetails& details = tensor.quantization->details;
        checkTensors(model, subgraph, std::array{details.scales, details.zeroPoints});
    }
}

bool holdsNothing(const Buffer& buffer) {
    return buffer.data.empty() && buffer.strayOffset == 0 && buffer.straySize == 0;
}

/// ONE's importer asserts that the buffer of a variable has no data vector, not even an empty one.
BufferId emptyBufferFor(Editor& editor, const Tensor& tensor) {
    const BufferId shared = editor.emptyBuffer();
    return tensor.isVariable && editor.model().buffer(shared).placement != Placement::Absent
               ? editor.addBuffer({.placement = Placement::Absent})
               : shared;
}

} // namespace

Editor::Editor(Model base) : base_(std::move(base)), model_(base_) {}

ModelData& Editor::data() {
    return ModelData::edit(model_);
}

void Editor::setInfo(ModelInfo info) {
    limits::check(info);
    const auto present = [this](auto id) {
        checkPresent(model_, id);
        return id;
    };
    info = mapReferences(std::move(info), {.tensor = present, .buffer = present});
    link(data(), model_.info(), -1);
    link(data(), info, 1);
    data().info = std::move(info);
}

void Editor::setSource(std::shared_ptr<const ModelSource> source) {
    data().source = std::move(source);
}

int Editor::addSubgraph(Subgraph subgraph) {
    const int index = model_.subgraphCount();
    limits::check(limits::subgraphs, static_cast<std::size_t>(index) + 1);
    limits::check(subgraph);
    checkTensors(model_, index, subgraph.inputs);
    checkTensors(model_, index, subgraph.outputs);
    // A call that pointed just past the last subgraph must not come to mean the new one.
    const ReferenceMap away{
        .subgraph = [index](std::int64_t i) { return i == index ? i + danglingLeap : i; }};
    for (std::uint32_t slot = 0; slot < base_.operatorSlots(); ++slot) {
        if (model_.contains(OpId(slot)) && !calledSubgraphs(model_.op(OpId(slot))).empty()) {
            setOperator(OpId(slot), mapReferences(model_.op(OpId(slot)), away));
        }
    }
    if (!base_.info().signatures.empty()) {
        setInfo(mapReferences(model_.info(), away));
    }
    data().subgraphs.push_back({.part = Subgraph()});
    data().operatorListing.invalidate();
    data().tensorListing.invalidate();
    setSubgraph(index, std::move(subgraph));
    return index;
}

void Editor::setSubgraph(int index, Subgraph subgraph) {
    limits::check(subgraph);
    checkTensors(model_, index, subgraph.inputs);
    checkTensors(model_, index, subgraph.outputs);
    link(data(), index, model_.subgraph(index), -1);
    link(data(), index, subgraph, 1);
    data().subgraphs[index].part = std::move(subgraph);
}

void Editor::removeSubgraph(int index) {
    Editor attempt(model_);
    attempt.changeInfo([&](ModelInfo& info) {
        std::erase_if(info.signatures,
                      [&](const Signature& signature) { return signature.subgraph == index; });
    });
    attempt.setSubgraph(index, {});
    for (const OpId id : model_.operators(index)) {
        attempt.removeOperator(id);
    }
    for (const TensorId id : model_.tensors(index)) {
        attempt.changeTensor(id, [](Tensor& tensor) { tensor.quantization = {}; });
    }
    for (const TensorId id : model_.tensors(index)) {
        attempt.removeTensor(id);
    }
    const auto moveUp = [index](std::int64_t called) {
        if (called == index) {
            fail("subgraph {} cannot be removed while an operator calls it", index);
        }
        return called > index ? called - 1 : called;
    };
    ModelData& edited = attempt.data();
    edited.subgraphs.erase(edited.subgraphs.begin() + index);
    const auto renumber = [index](auto& table) {
        for (std::size_t slot = 0; slot < table.size(); ++slot) {
            if (table[slot].subgraph > index) {
                --table.edit(slot).subgraph;
            }
        }
    };
    renumber(edited.operators);
    renumber(edited.tensors);
    edited.operatorListing.invalidate();
    edited.tensorListing.invalidate();
    mapModel(attempt, {.subgraph = moveUp});
    model_ = attempt.model();
}

TensorId Editor::addTensor(int subgraph, Tensor tensor) {
    model_.subgraph(subgraph);
    limits::check(tensor);
    // Counting the live ones takes a walk over the subgraphs, which the slots spare almost every model.
    if (model_.tensorSlots() >= limits::tensors.most) {
        limits::check(limits::tensors, model_.tensorCount() + 1);
    }
    checkReferences(model_, subgraph, tensor);
    if (tensor.buffer.isNone()) {
        tensor.buffer = emptyBufferFor(*this, tensor);
    }
    ModelData& edited = data();
    const TensorId id(narrow<std::uint32_t>(edited.tensors.size()));
    link(edited, subgraph, tensor, 1);
    edited.tensors.append() = {subgraph, std::move(tensor)};
    edited.links.append();
    edited.tensorListing.noteChange(id, subgraph);

    detail::IndexSpace& space = edited.subgraphs[subgraph].tensors;
    ++space.count;
    if (space.reachesDangling()) {
        space.lowestDangling = INT64_MAX;
        const ReferenceMap map{
            .tensor = [count = space.count](TensorId old) { return outOfReach(old, count); }};
        mapSubgraph(*this, subgraph, map);
        changeInfo([&](ModelInfo& info) {
            for (Signature& signature : info.signatures) {
                signature = signature.subgraph == subgraph ? mapReferences(signature, map) : signature;
            }
        });
    }
    return id;
}

void Editor::setTensor(TensorId id, Tensor tensor) {
    limits::check(tensor);
    const int subgraph = model_.subgraphOf(id);
    checkReferences(model_, subgraph, tensor);
    if (tensor.buffer.isNone()) {
        tensor.buffer = emptyBufferFor(*this, tensor);
    }
    link(data(), subgraph, model_.tensor(id), -1);
    link(data(), subgraph, tensor, 1);
    data().tensors.edit(id.slot()).part = std::move(tensor);
}

void Editor::removeTensor(TensorId id) {
    const int subgraph = model_.subgraphOf(id);
    if (model_.isReferenced(id)) {
        fail("tensor:{} cannot be removed while it is in use", model_.indexOf(id));
    }
    ModelData& edited = data();
    link(edited, subgraph, model_.tensor(id), -1);
    edited.tensors.edit(id.slot()) = {};
    --edited.subgraphs[subgraph].tensors.count;
    edited.tensorListing.noteChange(id, subgraph);
}

void Editor::setData(TensorId id, Bytes bytes) {
    const BufferId current = model_.tensor(id).buffer;
    const bool present = model_.contains(current);
    const bool trailing =
        present && model_.buffer(current).placement == Placement::AfterFlatBuffer && !bytes.empty();
    Buffer buffer{.data = std::move(bytes),
                  .placement = trailing ? Placement::AfterFlatBuffer : Placement::Inline};
    // Buffer 0 stays empty by convention, even if a single tensor points at it.
    const bool reserved = present && current.slot() == 0 && model_.buffer(current).data.empty();
    if (model_.useCount(current) == 1 && !reserved) {
        setBuffer(current, std::move(buffer));
    } else {
        const BufferId own = addBuffer(std::move(buffer));
        changeTensor(id, [&](Tensor& tensor) { tensor.buffer = own; });
    }
}

OpId Editor::addOperator(int subgraph, Operator op, OpId before) {
    model_.subgraph(subgraph);
    limits::check(limits::operators, model_.operatorCount() + 1);
    checkReferences(model_, subgraph, op);
    if (!before.isNone() && model_.subgraphOf(before) != subgraph) {
        fail("an operator cannot be placed before one of another subgraph");
    }
    if (op.origins.empty()) {
        op.origins = currentOrigins_;
    }
    ModelData& edited = data();
    const OpId id(narrow<std::uint32_t>(edited.operators.size()));
    link(edited, subgraph, id, op, 1);
    edited.operators.append() = {subgraph, std::move(op)};
    edited.order.append();
    insertIntoOrder(edited, id, before);
    ++edited.operatorCount;
    touched_.push_back(id);
    return id;
}

void Editor::setOperator(OpId id, Operator op) {
    const int subgraph = model_.subgraphOf(id);
    checkReferences(model_, subgraph, op);
    ModelData& edited = data();
    relink(edited, subgraph, id, model_.op(id), op);
    data().operators.edit(id.slot()).part = std::move(op);
    touched_.push_back(id);
}

void Editor::setInput(OpId id, std::size_t slot, TensorId tensor) {
    // Not through `setOperator`, whose cost follows the number of inputs: a sum may have thousands.
    const int subgraph = model_.subgraphOf(id);
    checkTensors(model_, subgraph, {&tensor, 1});
    const Use use{id, narrow<int>(slot)};
    ModelData& edited = data();
    std::vector<TensorId>& inputs = edited.operators.edit(id.slot()).part.inputs;
    inputs.resize(std::max(inputs.size(), slot + 1));
    linkInput(edited, subgraph, use, std::exchange(inputs[slot], tensor), -1);
    linkInput(edited, subgraph, use, tensor, 1);
    touched_.push_back(id);
}

void Editor::removeOperator(OpId id) {
    const int subgraph = model_.subgraphOf(id);
    ModelData& edited = data();
    link(edited, subgraph, id, model_.op(id), -1);
    removeFromOrder(edited, id);
    edited.operators.edit(id.slot()) = {};
    --edited.operatorCount;
}

void Editor::moveOperator(OpId id, OpId before) {
    const int subgraph = model_.subgraphOf(id);
    if (!before.isNone() && model_.subgraphOf(before) != subgraph) {
        fail("an operator cannot be moved to another subgraph");
    }
    if (id != before && model_.next(id) != before) {
        removeFromOrder(data(), id);
        insertIntoOrder(data(), id, before);
    }
}

void Editor::replaceConsumers(TensorId from, TensorId to) {
    const auto current = model_.consumers(from);
    for (const Use& use : std::vector<Use>(current.begin(), current.end())) {
        setInput(use.op, use.slot, to);
    }
}

void Editor::replaceOutputs(TensorId from, TensorId to) {
    if (model_.isOutput(from)) {
        changeSubgraph(model_.subgraphOf(from), [&](Subgraph& subgraph) {
            std::replace(subgraph.outputs.begin(), subgraph.outputs.end(), from, to);
        });
    }
    if (model_.contains(from) && data().links[from.slot()].otherReferences > 0) {
        changeInfo([&](ModelInfo& info) {
            for (Signature& signature : info.signatures) {
                for (SignatureEntry& entry : signature.outputs) {
                    entry.tensor = entry.tensor == from ? to : entry.tensor;
                }
            }
        });
    }
}

BufferId Editor::addBuffer(Buffer buffer) {
    ModelData& edited = data();
    limits::check(limits::buffers, static_cast<std::size_t>(edited.bufferSpace.count) + 1);
    const BufferId id(narrow<std::uint32_t>(edited.buffers.size()));
    edited.buffers.append() = {0, std::move(buffer)};
    edited.bufferUses.append();
    edited.bufferListing.noteChange(id, 0);
    ++edited.bufferSpace.count;
    if (edited.bufferSpace.reachesDangling()) {
        edited.bufferSpace.lowestDangling = INT64_MAX;
        mapModel(*this, {.buffer = [count = edited.bufferSpace.count](BufferId old) {
            return outOfReach(old, count);
        }});
    }
    return id;
}

void Editor::setBuffer(BufferId id, Buffer buffer) {
    model_.buffer(id);
    data().buffers.edit(id.slot()).part = std::move(buffer);
}

void Editor::removeBuffer(BufferId id) {
    model_.buffer(id);
    if (model_.useCount(id) > 0) {
        fail("buffer {} cannot be removed while it is in use", model_.indexOf(id));
    }
    data().buffers.edit(id.slot()) = {};
    --data().bufferSpace.count;
    data().bufferListing.noteChange(id, 0);
}

BufferId Editor::emptyBuffer() {
    const auto usable = [this](BufferId id) {
        return model_.contains(id) && holdsNothing(model_.buffer(id));
    };
    if (const BufferId known = ModelData::of(model_).emptyBuffer; usable(known)) {
        return known;
    }
    BufferId found;
    for (std::uint32_t slot = 0; slot < model_.bufferSlots() && found.isNone(); ++slot) {
        found = usable(BufferId(slot)) ? BufferId(slot) : found;
    }
    found = found.valid() ? found : addBuffer({.placement = Placement::Absent});
    data().emptyBuffer = found;
    return found;
}

CodeId Editor::addCode(OperatorCode code) {
    limits::check(code);
    ModelData& edited = data();
    const CodeId id(narrow<std::uint32_t>(edited.codes.size()));
    edited.codes.append() = {0, std::move(code)};
    edited.codeUses.append();
    edited.codeListing.invalidate();
    ++edited.codeSpace.count;
    if (edited.codeSpace.reachesDangling()) {
        edited.codeSpace.lowestDangling = INT64_MAX;
        mapModel(*this,
                 {.code = [count = edited.codeSpace.count](CodeId old) { return outOfReach(old, count); }});
    }
    return id;
}

void Editor::setCode(CodeId id, OperatorCode code) {
    limits::check(code);
    model_.code(id);
    data().codes.edit(id.slot()).part = std::move(code);
}

void Editor::removeCode(CodeId id) {
    model_.code(id);
    if (model_.useCount(id) > 0) {
        fail("operator code {} cannot be removed while it is in use", model_.indexOf(id));
    }
    data().codes.edit(id.slot()) = {};
    --data().codeSpace.count;
    data().codeListing.invalidate();
}

CodeId Editor::codeFor(Opcode opcode, std::string_view customCode) {
    for (const CodeId id : model_.codes()) {
        const OperatorCode& code = model_.code(id);
        if (code.resolve(model_.format()) == opcode &&
            (opcode != Opcode::CUSTOM || code.customCode == customCode)) {
            return id;
        }
    }
    return addCode(OperatorCode::of(opcode, std::string(customCode)));
}

void Editor::inheritOrigins(OpId heir, OpId from) {
    std::vector<Shared<Origin>> origins = model_.op(heir).origins;
    for (const Shared<Origin>& origin : model_.op(from).origins) {
        if (std::find(origins.begin(), origins.end(), origin) == origins.end()) {
            origins.push_back(origin);
        }
    }
    if (origins.size() != model_.op(heir).origins.size()) {
        data().operators.edit(heir.slot()).part.origins = std::move(origins);
    }
}

} // namespace circlet

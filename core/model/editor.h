#pragma once

#include "core/model/change_set.h"

namespace [[gnu::visibility("default")]] circlet {

/// The one way to change a model: a transaction that keeps producers, consumers and order current, at a
/// cost that follows what it touches. It does not judge: broken models are made with it too. It only
/// refuses, by throwing, to leave a reference to something removed. To abandon an edit, drop the editor.
///
/// References to parts stay valid through edits, but may go on showing the old value: ask again.
class Editor {
public:
    struct Commit {
        Model model;
        ChangeSet changes;
    };

    explicit Editor(Model base = {});

    /// The model as edited so far. Copy it to keep a snapshot.
    const Model& model() const { return model_; }
    const Model& base() const { return base_; }
    Commit commit() const { return {model_, changesBetween(base_, model_)}; }
    /// Goes back to a snapshot of this transaction.
    void restore(Model snapshot) { model_ = std::move(snapshot); }

    void setInfo(ModelInfo info);
    void setSource(std::shared_ptr<const ModelSource> source);

    /// Add a subgraph before the operators that call it.
    int addSubgraph(Subgraph subgraph = {});
    void setSubgraph(int index, Subgraph subgraph);
    /// With its operators, tensors and signatures. Later subgraphs move up, and calls follow them.
    void removeSubgraph(int index);

    TensorId addTensor(int subgraph, Tensor tensor);
    void setTensor(TensorId id, Tensor tensor);
    void removeTensor(TensorId id);
    /// Gives the tensor these bytes, in a buffer of its own if it shared one.
    void setData(TensorId id, Bytes data);

    /// At the end of the subgraph, or in front of `before`.
    OpId addOperator(int subgraph, Operator op, OpId before = {});
    void setOperator(OpId id, Operator op);
    /// Lengthens the list with omitted inputs if need be.
    void setInput(OpId id, std::size_t slot, TensorId tensor);
    /// Its tensors stay.
    void removeOperator(OpId id);
    void moveOperator(OpId id, OpId before);
    /// Puts producers before their consumers, moving as little as it can. False if there is a cycle.
    bool sortOperators(int subgraph);
    /// Makes every operator that reads `from` read `to`.
    void replaceConsumers(TensorId from, TensorId to);
    /// Makes the subgraph's outputs and the signatures' outputs name `to` in place of `from`.
    void replaceOutputs(TensorId from, TensorId to);

    BufferId addBuffer(Buffer buffer);
    void setBuffer(BufferId id, Buffer buffer);
    void removeBuffer(BufferId id);
    /// The buffer that tensors without data point at; added if there is none.
    BufferId emptyBuffer();

    CodeId addCode(OperatorCode code);
    void setCode(CodeId id, OperatorCode code);
    void removeCode(CodeId id);
    /// A code for this operator, added if there is none.
    CodeId codeFor(Opcode opcode, std::string_view customCode = {});

    /// Each of these calls `change` on a copy of the part, then sets it.
    template <class Change>
    void changeInfo(Change&& change) {
        setInfo(changed(model_.info(), change));
    }
    template <class Change>
    void changeSubgraph(int index, Change&& change) {
        setSubgraph(index, changed(model_.subgraph(index), change));
    }
    template <class Change>
    void changeTensor(TensorId id, Change&& change) {
        setTensor(id, changed(model_.tensor(id), change));
    }
    template <class Change>
    void changeOperator(OpId id, Change&& change) {
        setOperator(id, changed(model_.op(id), change));
    }

    /// Operators that are added from now on without origins get these.
    void setCurrentOrigins(std::vector<Shared<Origin>> origins) { currentOrigins_ = std::move(origins); }
    /// Gives `heir` the origins of `from` as well: call it when one operator absorbs another.
    void inheritOrigins(OpId heir, OpId from);

    /// The operators that were added or set since the last call, for work lists. Some may be gone.
    std::vector<OpId> takeTouched() { return std::exchange(touched_, {}); }

private:
    template <class Part, class Change>
    static Part changed(Part part, Change& change) {
        change(part);
        return part;
    }
    detail::ModelData& data();

    Model base_;
    Model model_;
    std::vector<Shared<Origin>> currentOrigins_;
    std::vector<OpId> touched_;
};

} // namespace circlet

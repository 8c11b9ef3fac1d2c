// What a pass is written with. A pattern finishes matching before it changes anything, and calls `note`
// once for each place that it changes. It may take the operators in scope to be right.
#pragma once

#include "core/builder/builder.h"
#include "core/edit/legalize/algebra.h"
#include "core/passes/passes.h"

namespace circlet::passes {

/// The operators that passes must leave alone. Those that passes add are never among them.
class Scope {
public:
    /// Of all operators, for a model that is known to be right.
    Scope() = default;
    Scope(const Model& model, const OptimizeOptions& options);

    /// By slot.
    const std::vector<bool>& excluded() const { return excluded_; }
    /// How many operators are left alone because of an error in them or beside them.
    std::size_t brokenCount() const { return brokenCount_; }

private:
    void exclude(OpId id);
    void excludeAround(const Model& model, const Diagnostic& error);
    void excludeUnknownRanks(const Model& model, int subgraph);

    std::vector<bool> excluded_;
    std::size_t brokenCount_ = 0;
};

class Rewriter : public GraphReader {
public:
    Rewriter(const Model& model, const Scope& scope, const OptimizeOptions& options);

    /// Tries the pattern at every operator in scope, and again around each change, until none is left.
    /// Throws if that does not end within a bound.
    void applyEverywhere(void (*pattern)(Rewriter&, OpId));
    /// Applies the safe fixes of this kind that the verifier offers for the target's limits. It alone knows
    /// what a target refuses, so a pass and a click on Fix cannot disagree.
    void applyFixes(std::string_view kind);

    Editor& editor() { return editor_; }
    bool hasSelection() const { return options_.selection.has_value(); }
    Target target() const { return options_.target; }
    const Progress& progress() const { return options_.progress; }

    // Asking the target.
    /// Whether the model's format has such an operator, and the target has nothing against it in the place of
    /// `id`. `input` is its first; the others are constants yet to be made.
    bool allows(OpId id, Opcode opcode, TensorId input) const;
    /// Whether the operator may be given an input at this slot.
    bool takesInput(OpId id, int slot) const;
    /// Whether its kernel would apply this fused activation.
    bool takesActivation(OpId id, Activation activation) const;

    // Reading.
    /// Those in scope, over all subgraphs, in file order.
    std::vector<OpId> operators() const;
    /// Whether equal bytes in the two mean equal values.
    bool sameEncoding(TensorId a, TensorId b) const;
    /// `RELU "block/act"`
    std::string label(OpId id) const;

    // Writing.
    /// Records a change at an operator that is still there, as its label and then `what`.
    void note(OpId id, std::string_view what);
    void note(std::string text) { changes_.push_back({{}, std::move(text)}); }
    /// Adds operators in front of `id`, with its origins.
    Builder& builderAt(OpId id);
    /// Whether `forward` can do it. It cannot if `from` is an output that no operator could write instead.
    bool canForward(TensorId from, TensorId to) const;
    /// Makes all that reads `from` read `to`, and removes the producer of `from` if that leaves it unused.
    /// An output keeps its identity and name.
    void forward(TensorId from, TensorId to);
    /// Makes `producer` write the output of `consumer`, its only reader, which goes.
    void absorb(OpId producer, OpId consumer);
    /// Turns the operator into another with the same outputs.
    void replace(OpId id, Opcode opcode, std::vector<TensorId> inputs,
                 const std::vector<NamedValue>& options = {});
    void setInput(OpId id, std::size_t slot, TensorId tensor);
    /// Gives the input these values, in place if nothing else reads its constant.
    void setConstant(OpId id, std::size_t slot, const Array& values);
    void setOption(OpId id, std::string_view field, FieldValue value);
    /// Removes the tensor if nothing uses it, and whatever only it needed. `heir` gets their origins.
    void release(TensorId id, OpId heir = {});
    /// Removes an operator, and releases its tensors.
    void remove(OpId id, OpId heir = {});

    /// Tells the comparison that an input or output of the model has gone from NCHW to NHWC.
    void noteChannelsLast(TensorId id) { channelsLast_.push_back(id); }
    const std::vector<TensorId>& channelsLast() const { return channelsLast_; }
    const std::vector<PassChange>& changes() const { return changes_; }

private:
    std::vector<Diagnostic> objections(OpId id, Opcode opcode, const Operator& proposed) const;
    bool isUnused(OpId id) const;
    void erase(OpId id, OpId heir, std::vector<TensorId>& released);
    void releaseAll(std::vector<TensorId> tensors, OpId heir);

    Editor editor_;
    const OptimizeOptions& options_;
    std::vector<std::unique_ptr<Builder>> builders_;
    std::vector<PassChange> changes_;
    std::vector<TensorId> channelsLast_;
};

} // namespace circlet::passes

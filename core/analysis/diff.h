// What differs between any two models, related or not. See compare_values.h for what they compute.
#pragma once

#include "core/base/progress.h"
#include "core/model/model.h"

#include <unordered_map>

namespace circlet {

/// Which parts of model A stand for which of model B. Ids of the two models are unrelated.
struct ModelMatch {
    std::unordered_map<OpId, OpId> operators;
    std::unordered_map<TensorId, TensorId> tensors;

    /// None if it has no counterpart in B.
    OpId counterpart(OpId inA) const;
    TensorId counterpart(TensorId inA) const;
};

/// By name and, where names differ, by structure. Subgraphs are paired by index.
ModelMatch matchModels(const Model& a, const Model& b);
ModelMatch matchSubgraphs(const Model& a, int inA, const Model& b, int inB);

/// An element of `ModelDiff::model` or of `ModelDiff::operators`.
struct DiffEntry {
    bool inModel = false;
    std::size_t index = 0;

    bool operator==(const DiffEntry&) const = default;
};

/// An edit, with what only follows from it.
struct FoldedEntry {
    DiffEntry entry;
    std::vector<DiffEntry> consequences;
};

/// One field that differs. The texts are `printable`.
struct FieldChange {
    enum class Kind : std::uint8_t {
        Name,
        Operator,
        Option,
        Connection,
        Type,
        Shape,
        Quantization,
        Weights,
        Info
    };

    Kind kind = Kind::Option;
    /// Such as "stride_w", "filter shape" or "output scale".
    std::string field;
    std::string before;
    std::string after;
    /// The tensors that have the field, or that it names; none for an option.
    TensorId inA;
    TensorId inB;
    /// For a change to the model as a whole, as for an operator.
    std::optional<DiffEntry> cause;
};

struct OperatorDifference {
    enum class Kind : std::uint8_t { Added, Removed, Changed };

    Kind kind = Kind::Changed;
    /// None in the model that lacks the operator.
    OpId inA;
    OpId inB;
    /// For a changed one: its options, its connections, its constants and its outputs.
    std::vector<FieldChange> changes;
    /// The edit from which all its changes follow. That has no cause itself.
    std::optional<DiffEntry> cause;
};

struct ModelDiff {
    ModelMatch match;
    /// In B's order, with each removed operator where it used to be.
    std::vector<OperatorDifference> operators;
    /// Inputs, outputs, subgraphs, signatures, metadata and the description.
    std::vector<FieldChange> model;

    bool empty() const { return operators.empty() && model.empty(); }
    std::size_t count(OperatorDifference::Kind kind) const;
    /// Every entry once: those without a cause, the model's first, and the others under them.
    std::vector<FoldedEntry> folded() const;
    /// "2 operators added, 1 removed, 3 changed", or "no differences".
    std::string summary() const;
};

/// Reads the weights that the two do not share.
ModelDiff diffModels(const Model& a, const Model& b, const Progress& progress = {});

/// In lower case, as JSON has them: "weights", "added".
std::string_view nameOf(FieldChange::Kind kind);
std::string_view nameOf(OperatorDifference::Kind kind);

} // namespace circlet

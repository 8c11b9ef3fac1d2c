#pragma once

#include "core/lower/torch/registry.h"

#include <deque>
#include <unordered_map>
#include <unordered_set>

namespace circlet {
class LoweringSession;
}

namespace circlet::lower::torch {

class Walker;

/// A PyTorch tensor. Circle's tensors never change, so a write gives the variable a new value, and a
/// view is worked out again when it is read after a write to its memory.
struct Variable {
    /// None until it is first needed, for a stored tensor and for a view that is put off.
    Value value;
    const StoredTensor* stored = nullptr;
    /// The name of an input or of a stored tensor, whose changes would outlast the call.
    std::string stateName;

    /// For a view: what it is a view of, the variable that owns the memory, and the node that made it.
    Variable* base = nullptr;
    Variable* owner = nullptr;
    Scope* scope = nullptr;
    const FxNode* node = nullptr;
    std::size_t resultIndex = 0;

    /// How many writes to the memory `value` reflects.
    std::uint64_t writes = 0;
};

/// What a name stands for.
struct Binding {
    Variable* variable = nullptr;
    /// Of the tensor in the source graph.
    std::string sourceName;
};

/// The names of one graph. An inlined graph has a scope of its own within its caller's subgraph.
class Scope {
public:
    struct Place {
        int subgraph = 0;
        int sourceGraph = 0;
        /// Makes the graph's names unique in the whole model.
        std::string prefix;
    };

    Scope(Walker& walker, const Graph& graph, Place place);

    Walker& walker() const { return walker_; }
    LoweringSession& session() const;
    Builder& builder() const;
    const Graph& graph() const { return graph_; }
    const Place& place() const { return place_; }

    // These throw a `FileError` for a name that the graph lacks.
    const TensorMeta& metaOf(const std::string& name) const;
    TensorType symbolType(const std::string& name) const;
    const Binding& binding(const std::string& name) const;
    bool isUsed(const Argument& result) const { return used_.contains(result.text); }

    Variable& define(const std::string& name, Variable variable);
    /// The node's result shares memory with its first argument. Without a value, it is put off.
    void defineView(const FxNode& node, std::size_t resultIndex, const Value& value);
    void bind(const std::string& name, Binding binding) { names_[name] = std::move(binding); }

    Value read(const std::string& name);
    /// As `read`, but for a view that is put off, its base.
    Value peek(const std::string& name);
    /// For a constant matrix's transposition, which is put off, the matrix; otherwise no value.
    Value readUntransposed(const std::string& name);
    void write(const std::string& name, Value value);

private:
    Value current(Variable& variable);

    Walker& walker_;
    const Graph& graph_;
    Place place_;
    std::deque<Variable> variables_;
    std::unordered_map<std::string, Binding> names_;
    std::unordered_set<std::string> used_;
};

/// Whether the node's results share memory with its first argument.
bool isView(const Scope& scope, const FxNode& node, Aliasing aliasing);

} // namespace circlet::lower::torch

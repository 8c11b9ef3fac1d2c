#pragma once

#include "core/lower/session.h"
#include "core/lower/torch/scope.h"

#include <map>
#include <tuple>

namespace circlet::lower::torch {

/// Takes a program's graphs through the registry, node by node.
class Walker {
public:
    Walker(LoweringSession& session, const Program& program) : session_(session), program_(program) {}

    /// Fills the session's model.
    void lowerProgram();

    /// What a branch or a loop's body is given, and gives.
    struct Body {
        /// One for each input of the graph.
        Values operands;
        /// Those that become constants of the subgraph instead of inputs.
        std::vector<bool> embedded;
        /// How many of the last inputs are outputs too, after the graph's own.
        std::size_t passedThrough = 0;
    };
    /// Returns the index of a new subgraph.
    int lowerBody(const Argument& graph, const Body& body);

    LoweringSession& session() const { return session_; }
    /// The constant for a stored tensor.
    Value load(const Variable& variable, Builder& builder);
    void noteChangedState(const std::string& name);

private:
    Scope& openSubgraph(const Graph& graph, const std::string& name, std::string prefix);
    std::string uniquePrefix(const std::string& name);
    void addUserInput(Scope& scope, const Argument& input);
    void addStoredInput(Scope& scope, const Argument& input, const InputSpec& spec);
    void setOutputs(Scope& scope, const std::vector<Argument>& outputs, const Values& more);
    void lowerNodes(Scope& scope);
    void lowerNode(Scope& scope, const FxNode& node, std::size_t position);
    void inlineWrapper(Scope& scope, const FxNode& node);
    void notePrecision(const Graph& graph);

    LoweringSession& session_;
    const Program& program_;
    std::deque<Scope> scopes_;
    std::map<std::string, int> prefixCounts_;
    /// By file offset, shape and strides, so that tied weights are loaded once.
    std::map<std::tuple<std::uint64_t, std::int64_t, Shape, Shape>, Value> loaded_;
};

} // namespace circlet::lower::torch

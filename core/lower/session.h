#pragma once

#include "core/builder/formula/value.h"
#include "core/lower/lowering.h"
#include "core/lower/quantized_values.h"
#include "core/lower/source_graph.h"

#include <functional>
#include <map>
#include <set>
#include <unordered_set>

namespace circlet {

class Builder;

/// What every front end does around its lowerings. It declares inputs, hands each node to `lowerNode` in
/// order, sets the outputs and calls `finish`.
class LoweringSession {
public:
    /// Emits one node's operators and returns a tensor for each of its outputs: none for one that is not
    /// made. It refuses the node by throwing an `Error` that gives the reason.
    using Lower = std::function<std::vector<TensorId>()>;

    LoweringSession(LoweringOptions options, std::string sourceFormat);
    ~LoweringSession();
    LoweringSession(const LoweringSession&) = delete;
    LoweringSession& operator=(const LoweringSession&) = delete;

    const LoweringOptions& options() const { return options_; }
    Editor& editor() { return editor_; }
    const Model& model() const { return editor_.model(); }
    /// Null unless the options ask for the source graph. The front end writes it.
    SourceGraphWriter* sourceGraph() { return options_.keepSourceGraph ? &sourceGraph_ : nullptr; }

    /// The first is the main graph. One that no operator calls in the end is dropped.
    int addSubgraph(std::string name);
    /// It evaluates operators whose inputs are all constant, and lives as long as the session.
    Builder& builder(int subgraph);

    /// A new input of the subgraph. For the main graph, a constant instead if the options bind the name.
    TensorId addInput(int subgraph, const SourceValue& value);
    /// Gives the subgraph these outputs, each a tensor of its own under the name beside it.
    void setOutputs(int subgraph, const std::vector<std::pair<std::string, TensorId>>& outputs);

    /// Calls `lower`, gives its operators the node's origin and names its results after the node's
    /// outputs. If `lower` is empty or fails, the node is reported and becomes a placeholder that reads
    /// `inputs`. So does, unreported, a node that reads a placeholder's output of unknown type.
    /// Calls may nest, for the bodies of control flow.
    std::vector<TensorId> lowerNode(int subgraph, const SourceNode& node, const std::vector<TensorId>& inputs,
                                    const Lower& lower);

    /// The same text is kept once.
    void note(std::string text);
    /// Says where an overwriting scatter may differ from the source.
    void noteScatter(const formula::Value& positions);
    /// The source has inputs or weights of this type.
    void noteStoredType(TensorType type) { storedTypes_.insert(type); }
    /// A float, after the source's explicit cast of it to `type`.
    formula::Value afterCast(const formula::Value& x, TensorType type);

    lower::QuantizedValues& quantized() { return quantized_; }

    /// Drops what no output needs and makes the names unique. Throws if a bound name was not an input.
    Lowered finish();

private:
    std::vector<TensorId> addPlaceholder(int subgraph, const SourceNode& node,
                                         const std::vector<TensorId>& inputs);
    std::optional<std::vector<TensorId>> attempt(const SourceNode& node, const Lower& lower);
    void leaveOutUnreadPlaceholders();
    void useOrigin(Shared<Origin> origin);
    void reportUnsupported(const std::string& reason);
    void nameResults(const SourceNode& node, const std::vector<TensorId>& results, std::size_t firstNewSlot);
    TensorId bindInput(const SourceValue& value, const Array& bound);

    LoweringOptions options_;
    Editor editor_;
    std::vector<std::unique_ptr<Builder>> builders_;
    SourceGraphWriter sourceGraph_;
    LoweringReport report_;
    /// By kind and reason.
    std::map<std::pair<std::string, std::string>, std::size_t> unsupportedIndex_;
    Shared<Origin> currentOrigin_;
    std::unordered_set<TensorId> untyped_;
    std::vector<std::string> inputNames_;
    bool mayDropPlaceholders_ = true;
    std::set<TensorType> storedTypes_;
    lower::QuantizedValues quantized_{*this};
};

} // namespace circlet

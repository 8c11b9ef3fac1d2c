#pragma once

#include "core/lower/notation.h"
#include "core/lower/onnx/program.h"
#include "core/lower/session.h"

#include <unordered_map>
#include <unordered_set>

namespace circlet::lower::onnx {

/// What all the scopes of one lowering share.
struct Context {
    LoweringSession& session;
    const Program& program;
    std::unordered_set<std::string> nodeNames;
    std::int64_t nodesLowered = 0;
    /// Circle has no sequences, so each is a list that is known while lowering. A tensor that is never
    /// computed stands for it among the values.
    std::unordered_map<TensorId, Values> sequences;
};

/// The names of one graph, and the walk over its nodes. A graph sees the names of those around it.
class Scope {
public:
    /// The main graph.
    explicit Scope(Context& context);
    /// A graph within `outer`: in its place, or else as a new subgraph.
    Scope(Scope& outer, const Graph& graph, bool inlined);

    /// Declares the main graph's inputs, lowers it and sets its outputs.
    void lowerMain();
    /// Lowers the graph, whose inputs have these values, and returns its outputs.
    Values lowerWith(const Values& arguments);

    /// The next input of a new subgraph.
    Value addInput(const std::string& name, TensorType type, const Shape& dims);
    /// Lets the subgraph read these names of the graphs around it. Constants are copied; the other values
    /// become its next inputs, which are returned.
    Values capture(const std::vector<std::string>& names);
    void setOutputs(const Values& outputs);

    LoweringSession& session() const { return context_.session; }
    Builder& builder() const { return session().builder(subgraph_); }
    int subgraph() const { return subgraph_; }
    const std::string& producer() const { return context_.program.producer; }
    std::int64_t opset() const { return context_.program.opset; }
    /// No value for an empty name. Throws a `FileError` if nothing defines it.
    Value read(const std::string& name) const { return name.empty() ? Value() : lookUp(name).value; }
    bool isUsed(const std::string& name) const { return used_.contains(name); }
    Value addSequence(Values items);
    /// Null unless the value stands for a sequence.
    const Values* sequenceOf(const Value& value) const;

    /// In FLOAT32, if it is a float.
    Value addConstant(const Constant& constant);
    void notePrecision(TensorType type) const;

private:
    struct Binding {
        Value value;
        /// Of the tensor in the source graph.
        std::string sourceName;
    };

    const Binding& lookUp(const std::string& name) const;
    void define(const std::string& name, const Value& value);
    void addInitializers();
    void addMainInput(const ValueInfo& input);
    void addUnusable(const std::string& name, const std::string& kind, const std::string& reason);
    void lowerNodes();
    void lowerNode(const OnnxNode& node);
    void submit(const OnnxNode& node, const LoweringSession::Lower& lower);
    bool isTrusted(const Shape& stated) const;
    void inlineFunction(const OnnxNode& call, const Function& function);
    OnnxNode withAttributesOfCaller(OnnxNode node) const;
    SourceNode describe(const OnnxNode& node);
    SourceValue describeValue(const std::string& name) const;
    Values readOutputs();

    Context& context_;
    const Graph& graph_;
    Scope* outer_ = nullptr;
    int depth_ = 0;
    int subgraph_ = 0;
    int sourceGraph_ = 0;
    /// Makes the graph's names unique in the whole model.
    std::string prefix_;
    /// Within a function, the node that calls it, with the defaults among its attributes.
    const OnnxNode* caller_ = nullptr;
    std::unordered_map<std::string, Binding> names_;
    std::unordered_set<std::string> used_;
};

/// The names that these graphs read without defining them, in the order of their first use.
std::vector<std::string> freeNames(const std::vector<const Graph*>& graphs);

} // namespace circlet::lower::onnx

// A front end's graph in terms that all front ends share.
#pragma once

#include "core/model/editor.h"

#include <unordered_map>

namespace circlet {

struct SourceValue {
    std::string name;
    /// Nothing if the source does not state type and shape.
    std::optional<TensorType> type;
    Shape dims;
};

struct SourceNode {
    /// `origin.node` must be unique in the whole model: it links the two graphs.
    Origin origin;
    /// Names of values; an empty one is an omitted input.
    std::vector<std::string> inputs;
    std::vector<SourceValue> outputs;
    /// Name and value, as people read them.
    std::vector<std::pair<std::string, std::string>> attributes;
    /// Leaving it out might change the model even if no output needs its results.
    bool mattersUnread = false;
};

/// Writes the source's graphs as a `Model` of CUSTOM operators, so that they can be drawn like any other.
/// A name that was never declared becomes a tensor without a shape.
class SourceGraphWriter {
public:
    int addGraph(std::string name);
    void addInput(int graph, const SourceValue& value);
    /// `data` may be empty, when it is not at hand in the type and shape that `value` states.
    void addConstant(int graph, const SourceValue& value, Bytes data);
    void addNode(int graph, const SourceNode& node);
    void addOutput(int graph, const std::string& name);

    const Model& model() const { return editor_.model(); }

private:
    TensorId declare(int graph, const SourceValue& value);
    TensorId tensorNamed(int graph, const std::string& name);

    Editor editor_;
    std::vector<std::unordered_map<std::string, TensorId>> scopes_;
};

/// A tensor of this name, type and shape; one without a shape if the source states none.
Tensor tensorFor(const SourceValue& value);
/// A CUSTOM operator with the node's attributes as its options, and no tensors yet.
Operator customOperatorFor(Editor& editor, std::string_view customCode, const SourceNode& node);

} // namespace circlet

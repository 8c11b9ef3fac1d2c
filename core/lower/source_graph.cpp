#include "core/lower/source_graph.h"

#include "core/base/text.h"

#include <flatbuffers/flexbuffers.h>

#include <set>

namespace circlet {
namespace {

Bytes attributeMap(const SourceNode& node) {
    flexbuffers::Builder map;
    std::set<std::string> keys;
    const std::size_t start = map.StartMap();
    for (const auto& [name, value] : node.attributes) {
        // A key is a C string, and FlexBuffers asserts that none repeats.
        if (const std::string key = printable(name); keys.insert(key).second) {
            map.String(key.c_str(), value);
        }
    }
    map.EndMap(start);
    map.Finish();
    return Bytes::copyOf(map.GetBuffer());
}

} // namespace

Tensor tensorFor(const SourceValue& value) {
    Tensor tensor{.name = value.name, .type = value.type.value_or(TensorType::FLOAT32)};
    tensor.setDims(value.dims);
    tensor.hasShape = value.type.has_value();
    return tensor;
}

Operator customOperatorFor(Editor& editor, std::string_view customCode, const SourceNode& node) {
    Operator op{.code = editor.codeFor(Opcode::CUSTOM, customCode), .origins = {node.origin}};
    if (!node.attributes.empty()) {
        op.editExtras().customOptions = {.data = attributeMap(node)};
    }
    return op;
}

int SourceGraphWriter::addGraph(std::string name) {
    scopes_.emplace_back();
    return editor_.addSubgraph({.name = std::move(name)});
}

void SourceGraphWriter::addInput(int graph, const SourceValue& value) {
    const TensorId id = declare(graph, value);
    editor_.changeSubgraph(graph, [id](Subgraph& subgraph) { subgraph.inputs.push_back(id); });
}

void SourceGraphWriter::addConstant(int graph, const SourceValue& value, Bytes data) {
    const TensorId id = declare(graph, value);
    if (!data.empty()) {
        editor_.setData(id, std::move(data));
    }
}

void SourceGraphWriter::addNode(int graph, const SourceNode& node) {
    Operator op = customOperatorFor(editor_, node.origin.kind, node);
    for (const std::string& name : node.inputs) {
        op.inputs.push_back(name.empty() ? TensorId() : tensorNamed(graph, name));
    }
    for (const SourceValue& output : node.outputs) {
        if (!output.name.empty()) {
            op.outputs.push_back(declare(graph, output));
        }
    }
    editor_.addOperator(graph, std::move(op));
}

void SourceGraphWriter::addOutput(int graph, const std::string& name) {
    const TensorId id = tensorNamed(graph, name);
    editor_.changeSubgraph(graph, [id](Subgraph& subgraph) { subgraph.outputs.push_back(id); });
}

TensorId SourceGraphWriter::declare(int graph, const SourceValue& value) {
    return scopes_.at(graph)[value.name] = editor_.addTensor(graph, tensorFor(value));
}

TensorId SourceGraphWriter::tensorNamed(int graph, const std::string& name) {
    const auto found = scopes_.at(graph).find(name);
    return found != scopes_[graph].end() ? found->second : declare(graph, {.name = name});
}

} // namespace circlet

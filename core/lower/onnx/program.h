// What an ONNX file holds, as plain data.
#pragma once

#include "core/base/bytes.h"
#include "core/model/array.h"

#include <map>

namespace circlet::lower::onnx {

/// Nothing for the types that Circle cannot compute with: strings, complex numbers, and under 8 bits or 8-bit
/// floats.
std::optional<TensorType> typeOfCode(std::int64_t code);
/// The type in which such a tensor is computed: FLOAT32 for every float.
TensorType computedType(TensorType type);

struct Constant {
    std::string name;
    std::int64_t typeCode = 0;
    Shape dims;
    /// Dense; large data stays in its file. Empty if the type is none of `typeOfCode`'s.
    Bytes data;
    /// The file has integers of 4 bits, which are held here in 8.
    bool hasFourBits = false;

    /// Throws an `Error` if Circle cannot compute with the type.
    TensorType type() const;
    Array values() const { return {type(), dims, data.load()}; }
};

struct Graph;

struct Attribute {
    std::string name;
    /// A single value is a list of one.
    std::vector<std::int64_t> integers;
    std::vector<double> reals;
    std::vector<std::string> texts;
    std::optional<Constant> tensor;
    std::shared_ptr<const Graph> graph;
    /// Within a function: the attribute of its caller that this one stands for.
    std::string reference;
};

std::string formatAttribute(const Attribute& attribute);

struct OnnxNode {
    std::string name;
    /// With its domain in front, unless that is ONNX's own: "Conv", "com.microsoft.Attention".
    std::string kind;
    /// An empty name is an omitted one.
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    std::vector<Attribute> attributes;
    std::string modulePath;
    std::string location;
    std::string sourceLine;
};

struct ValueInfo {
    std::string name;
    /// 0 unless it is a plain tensor.
    std::int64_t typeCode = 0;
    /// Nothing if even the rank is not stated.
    std::optional<Shape> dims;
};

struct Graph {
    std::string name;
    std::vector<OnnxNode> nodes;
    std::vector<Constant> initializers;
    std::vector<ValueInfo> inputs;
    std::vector<ValueInfo> outputs;
    /// What is stated about other values, and about the outputs.
    std::map<std::string, ValueInfo> stated;
};

struct Function {
    Graph body;
    std::vector<Attribute> defaults;
};

struct Program {
    Graph graph;
    /// Of ONNX's own domain.
    std::int64_t opset = 0;
    /// The tool that wrote it, such as "pytorch".
    std::string producer;
    /// By the kind of the nodes that call them.
    std::map<std::string, Function> functions;
};

} // namespace circlet::lower::onnx

// What a `torch.export` archive holds, as plain data.
#pragma once

#include "core/base/bytes.h"
#include "core/model/array.h"

#include <map>
#include <unordered_map>

namespace circlet::lower::torch {

/// Nothing for the codes of types that Circle cannot compute with, such as complex and 8-bit floats.
std::optional<TensorType> typeOfCode(std::int64_t dtype);
/// Complex numbers of 64 and 128 bits, which are lowered as floats with a last dimension of 2.
inline bool isComplexCode(std::int64_t dtype) {
    return dtype == 10 || dtype == 11;
}

struct TensorMeta {
    /// PyTorch's serialised code.
    std::int64_t dtype = 0;
    /// `dynamicDim` where a size is symbolic.
    Shape dims;
    /// One for each dimension: the expression of a symbolic size, otherwise empty.
    std::vector<std::string> symbols;
    /// Sizes and strides as they were at export.
    Shape exampleSizes;
    Shape strides;
    std::int64_t storageOffset = 0;

    bool isContiguous() const;
    /// Whether the shapes are equal for every input.
    bool sameShape(const TensorMeta& other) const;
};

struct Graph;

struct Argument {
    /// A symbol is a number that is only known when the model runs. `Other` is what never changes a
    /// value, such as a device, and what cannot be read.
    enum class Kind : std::uint8_t {
        None,
        Tensor,
        Symbol,
        Int,
        Float,
        Bool,
        String,
        Dtype,
        List,
        Graph,
        Other
    };

    Kind kind = Kind::None;
    /// The name of a tensor, symbol or graph, a string, or a description of `Other`.
    std::string text;
    std::int64_t integer = 0;
    double real = 0;
    std::vector<Argument> items;
    std::shared_ptr<const Graph> graph;

    bool isNamed() const { return kind == Kind::Tensor || kind == Kind::Symbol; }
    bool isNumber() const { return kind == Kind::Int || kind == Kind::Float || kind == Kind::Bool; }
    double number() const { return kind == Kind::Float ? real : static_cast<double>(integer); }
};

/// Much as Python would print it.
std::string formatArgument(const Argument& argument);

struct NamedArgument {
    /// Empty for higher-order and Python operators.
    std::string name;
    Argument value;
};

struct FxNode {
    /// Without "torch.ops.": "aten.conv2d.default".
    std::string target;
    std::vector<NamedArgument> inputs;
    /// Lists are flattened.
    std::vector<Argument> outputs;
    std::string modulePath;
    /// The last line of the stack trace that lies outside PyTorch.
    std::string location;
    std::string sourceLine;
};

/// The path of the innermost module of an `nn_module_stack`.
std::string modulePathOf(std::string_view moduleStack);

struct Graph {
    std::vector<Argument> inputs;
    std::vector<Argument> outputs;
    std::vector<FxNode> nodes;
    std::unordered_map<std::string, TensorMeta> tensors;
    /// INT32, FLOAT32 or BOOL.
    std::unordered_map<std::string, TensorType> symbols;
};

struct InputSpec {
    enum class Kind : std::uint8_t { User, Weight, Constant, Folded, Opaque };

    Kind kind = Kind::User;
    /// The key of the stored tensor, such as "fc.weight".
    std::string target;
};

struct OutputSpec {
    bool isUserOutput = true;
    /// For an update of a buffer or an input, its name.
    std::string target;
};

/// A view into a storage.
struct StoredTensor {
    TensorMeta meta;
    Bytes storage;

    /// The elements, dense and in order; still in the file if they lie so there. Throws a `FileError` if
    /// the view does not fit the storage.
    Bytes denseBytes(std::string_view name) const;
};

using StoredTensors = std::map<std::string, StoredTensor>;

struct Program {
    Graph graph;
    /// One for each input and output of the graph.
    std::vector<InputSpec> inputSpecs;
    std::vector<OutputSpec> outputSpecs;
    std::string torchVersion;
    StoredTensors weights;
    StoredTensors constants;
    /// Its own name, and those of all the programs in its archive.
    std::string name;
    std::vector<std::string> siblings;
};

} // namespace circlet::lower::torch

#include "core/lower/onnx/reader.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/lower/onnx/tensor_reader.h"
#include "core/lower/onnx/wire.h"
#include "core/lower/traceback.h"
#include "core/model/limits.h"

#include <algorithm>

namespace circlet::lower::onnx {
namespace {

// The field numbers of onnx.proto.
enum class ModelField : std::uint8_t { Producer = 2, Graph = 7, OpsetImport = 8, Function = 25 };
enum class GraphField : std::uint8_t {
    Node = 1,
    Name = 2,
    Initializer = 5,
    Input = 11,
    Output = 12,
    ValueInfo = 13,
    SparseInitializer = 15
};
enum class NodeField : std::uint8_t {
    Input = 1,
    Output = 2,
    Name = 3,
    OpType = 4,
    Attribute = 5,
    Domain = 7,
    Overload = 8,
    Metadata = 9
};
enum class AttributeField : std::uint8_t {
    Name = 1,
    Float = 2,
    Int = 3,
    String = 4,
    Tensor = 5,
    Graph = 6,
    Floats = 7,
    Ints = 8,
    Strings = 9,
    Reference = 21
};
enum class FunctionField : std::uint8_t {
    Name = 1,
    Input = 4,
    Output = 5,
    Node = 7,
    Domain = 10,
    Default = 11,
    Overload = 13
};

constexpr int maxGraphDepth = 32;

template <class Known>
Known as(const WireField& field) {
    return static_cast<Known>(std::min(field.number, 255U));
}

bool isOwnDomain(std::string_view domain) {
    return domain.empty() || domain == "ai.onnx";
}

struct KindParts {
    std::string_view domain;
    std::string_view name;
    std::string_view overload;

    std::string kind() const {
        return (isOwnDomain(domain) ? "" : std::string(domain) + ".") + std::string(name) +
               (overload.empty() ? "" : ":" + std::string(overload));
    }
};

ValueInfo readValueInfo(std::string_view message) {
    ValueInfo info{.name = std::string(fieldOf(message, 1).bytes)};
    const std::string_view tensorType = fieldOf(fieldOf(message, 2).bytes, 1).bytes;
    info.typeCode = fieldOf(tensorType, 1).integer;
    if (const WireField shape = fieldOf(tensorType, 2); shape.number != 0) {
        Shape& dims = info.dims.emplace();
        for (const WireField& dim : fieldsOf(shape.bytes)) {
            const WireField size = fieldOf(dim.bytes, 1);
            if (dims.size() >= limits::rank) {
                fail<FileError>("the rank of {} is over Circlet's limit of {}", inQuotes(info.name),
                                limits::rank);
            }
            if (size.integer > INT32_MAX) {
                fail<FileError>("{} has a size of {}, which a Circle file cannot hold", inQuotes(info.name),
                                size.integer);
            }
            dims.push_back(size.isVarint && size.integer >= 0 ? size.integer : dynamicDim);
        }
    }
    return info;
}

/// "layer1.0.conv" from "/layer1/layer1.0/conv/Conv", as PyTorch's older exporter and others name nodes.
std::string modulePathInName(std::string_view name) {
    std::vector<std::string_view> parts = split(name, '/');
    std::erase(parts, "");
    std::vector<std::string> scopes;
    for (std::size_t index = 0; index + 1 < parts.size(); ++index) {
        if (!scopes.empty() && parts[index].starts_with(scopes.back() + ".")) {
            scopes.pop_back();
        }
        scopes.emplace_back(parts[index]);
    }
    return joined(scopes, ".");
}

void readNodeMetadata(std::string_view entry, OnnxNode& node) {
    const std::string_view key = fieldOf(entry, 1).bytes;
    const std::string_view value = fieldOf(entry, 2).bytes;
    if (key == "pkg.torch.onnx.stack_trace") {
        SourceFrame frame = userFrameOf(value);
        node.location = std::move(frame.location);
        node.sourceLine = std::move(frame.line);
    } else if (const auto parts = split(value, '\'');
               key == "pkg.torch.onnx.name_scopes" && parts.size() >= 5) {
        // A Python list that ends in the module and the node: ['', 'fc', 'linear'].
        node.modulePath = parts[parts.size() - 4];
    }
}

class ProgramReader {
public:
    explicit ProgramReader(const std::string& path) : tensors_(path) {}

    Program read() {
        Program program;
        bool hasGraph = false;
        for (const WireField& field : fieldsOf(tensors_.content())) {
            if (as<ModelField>(field) == ModelField::Graph) {
                program.graph = readGraph(field.bytes, 0);
                hasGraph = true;
            } else if (as<ModelField>(field) == ModelField::Producer) {
                program.producer = field.bytes;
            } else if (as<ModelField>(field) == ModelField::Function) {
                program.functions.insert(readFunction(field.bytes));
            } else if (as<ModelField>(field) == ModelField::OpsetImport &&
                       isOwnDomain(fieldOf(field.bytes, 1).bytes)) {
                program.opset = fieldOf(field.bytes, 2).integer;
            }
        }
        if (!hasGraph) {
            fail<FileError>("it holds no graph");
        }
        return program;
    }

private:
    Graph readGraph(std::string_view message, int depth) {
        if (depth > maxGraphDepth) {
            fail<FileError>("graphs are nested more than {} deep", maxGraphDepth);
        }
        Graph graph;
        for (const WireField& field : fieldsOf(message)) {
            switch (as<GraphField>(field)) {
            case GraphField::Name: graph.name = field.bytes; break;
            case GraphField::Node: addNode(graph, field.bytes, depth); break;
            case GraphField::Initializer: graph.initializers.push_back(tensors_.read(field.bytes)); break;
            case GraphField::SparseInitializer: fail<FileError>("sparse initializers are not supported");
            case GraphField::Input: graph.inputs.push_back(readValueInfo(field.bytes)); break;
            case GraphField::Output: graph.outputs.push_back(readValueInfo(field.bytes)); [[fallthrough]];
            case GraphField::ValueInfo:
                graph.stated[std::string(fieldOf(field.bytes, 1).bytes)] = readValueInfo(field.bytes);
                break;
            }
        }
        return graph;
    }

    void addNode(Graph& graph, std::string_view message, int depth) {
        try {
            graph.nodes.push_back(readNode(message, depth));
        } catch (const FileError& error) {
            fail<FileError>("node {}: {}", graph.nodes.size(), error.what());
        }
    }

    OnnxNode readNode(std::string_view message, int depth) {
        OnnxNode node;
        KindParts parts;
        for (const WireField& field : fieldsOf(message)) {
            switch (as<NodeField>(field)) {
            case NodeField::Input: node.inputs.emplace_back(field.bytes); break;
            case NodeField::Output: node.outputs.emplace_back(field.bytes); break;
            case NodeField::Name: node.name = field.bytes; break;
            case NodeField::OpType: parts.name = field.bytes; break;
            case NodeField::Domain: parts.domain = field.bytes; break;
            case NodeField::Overload: parts.overload = field.bytes; break;
            case NodeField::Attribute: node.attributes.push_back(readAttribute(field.bytes, depth)); break;
            case NodeField::Metadata: readNodeMetadata(field.bytes, node); break;
            }
        }
        node.kind = parts.kind();
        if (node.modulePath.empty()) {
            node.modulePath = modulePathInName(node.name);
        }
        return node;
    }

    Attribute readAttribute(std::string_view message, int depth) {
        Attribute attribute;
        for (const WireField& field : fieldsOf(message)) {
            switch (as<AttributeField>(field)) {
            case AttributeField::Name: attribute.name = field.bytes; break;
            case AttributeField::Reference: attribute.reference = field.bytes; break;
            case AttributeField::Float:
            case AttributeField::Floats: field.appendFloats(attribute.reals); break;
            case AttributeField::Int:
            case AttributeField::Ints: field.appendIntegers(attribute.integers); break;
            case AttributeField::String:
            case AttributeField::Strings: attribute.texts.emplace_back(field.bytes); break;
            case AttributeField::Tensor: attribute.tensor = tensors_.read(field.bytes); break;
            case AttributeField::Graph:
                attribute.graph = std::make_shared<const Graph>(readGraph(field.bytes, depth + 1));
                break;
            }
        }
        return attribute;
    }

    std::pair<std::string, Function> readFunction(std::string_view message) {
        Function function;
        KindParts parts;
        for (const WireField& field : fieldsOf(message)) {
            switch (as<FunctionField>(field)) {
            case FunctionField::Name: function.body.name = parts.name = field.bytes; break;
            case FunctionField::Domain: parts.domain = field.bytes; break;
            case FunctionField::Overload: parts.overload = field.bytes; break;
            case FunctionField::Input: function.body.inputs.push_back({std::string(field.bytes)}); break;
            case FunctionField::Output: function.body.outputs.push_back({std::string(field.bytes)}); break;
            case FunctionField::Node: addNode(function.body, field.bytes, 0); break;
            case FunctionField::Default: function.defaults.push_back(readAttribute(field.bytes, 0)); break;
            }
        }
        return {parts.kind(), std::move(function)};
    }

    TensorReader tensors_;
};

} // namespace

Program readProgram(const std::string& path) {
    return ProgramReader(path).read();
}

} // namespace circlet::lower::onnx

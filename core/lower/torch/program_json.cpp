#include "core/lower/torch/program_json.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/lower/torch/symbolic_sizes.h"
#include "core/lower/traceback.h"
#include "core/model/limits.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace circlet::lower::torch {
namespace {

using Json = nlohmann::json;
using Kind = Argument::Kind;

constexpr int maxNesting = 32;
constexpr std::int64_t newestSchemaMajor = 8;

/// PyTorch 2.6 writes Infinity and NaN bare, which is not JSON; later versions quote them.
std::string withQuotedNonFinites(std::string_view text) {
    std::string result;
    std::size_t copied = 0;
    bool inString = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        if (inString) {
            at += c == '\\' ? 1 : 0;
            inString = c != '"';
        } else if (c == '"') {
            inString = true;
        } else if (c == 'I' || c == 'N') {
            const std::size_t start = at > copied && text[at - 1] == '-' ? at - 1 : at;
            const std::size_t end = std::min(text.find_first_of(",]} \n", at), text.size());
            result.append(text.substr(copied, start - copied)).append("\"");
            result.append(text.substr(start, end - start)).append("\"");
            copied = end;
            at = end - 1;
        }
    }
    return result.append(text.substr(copied));
}

Json parseJson(std::string_view text) {
    try {
        return Json::parse(withQuotedNonFinites(text));
    } catch (const Json::exception& error) {
        const std::string_view what = error.what();
        fail<FileError>("it is not JSON: {}", elided(printable(what.substr(what.find(']') + 2)), 200));
    }
}

/// Null if it is missing or null.
const Json* findMember(const Json& object, const char* key) {
    const auto found = object.find(key);
    return found == object.end() || found->is_null() ? nullptr : &*found;
}

const Json& memberOf(const Json& object, const char* key) {
    const Json* found = findMember(object, key);
    if (found == nullptr) {
        fail<FileError>("the field \"{}\" is missing", key);
    }
    return *found;
}

template <class T>
const T& contentOf(const Json& json, const char* expected) {
    const T* content = json.get_ptr<const T*>();
    if (content == nullptr) {
        fail<FileError>("{} stands where {} belongs", json.type_name(), expected);
    }
    return *content;
}

const std::string& textOf(const Json& json) {
    return contentOf<Json::string_t>(json, "a string");
}

const Json::array_t& itemsOf(const Json& json) {
    return contentOf<Json::array_t>(json, "a list");
}

const Json::object_t& membersOf(const Json& json) {
    return contentOf<Json::object_t>(json, "an object");
}

std::int64_t integerOf(const Json& json) {
    return json.is_number_integer() ? json.get<std::int64_t>()
                                    : std::int64_t{contentOf<Json::boolean_t>(json, "an integer")};
}

double realOf(const Json& json) {
    if (json.is_number()) {
        return json.get<double>();
    }
    const std::string& word = contentOf<Json::string_t>(json, "a number");
    if (word != "NaN" && word != "Infinity" && word != "-Infinity") {
        fail<FileError>("{} is not a number", inQuotes(elided(word, 40)));
    }
    return word == "NaN" ? std::nan("") : word == "Infinity" ? HUGE_VAL : -HUGE_VAL;
}

const Json::object_t::value_type& variantOf(const Json& json) {
    const Json::object_t& members = membersOf(json);
    if (members.size() != 1) {
        fail<FileError>("a union has {} members; it must have one", members.size());
    }
    return *members.begin();
}

std::int64_t exampleOf(const Json& size) {
    if (const Json* expression = findMember(size, "as_expr")) {
        const Json* hint = findMember(*expression, "hint");
        return hint != nullptr ? integerOf(variantOf(*hint).second) : 1;
    }
    return integerOf(memberOf(size, "as_int"));
}

TensorMeta readMeta(const Json& json) {
    TensorMeta meta;
    meta.dtype = integerOf(memberOf(json, "dtype"));
    for (const Json& size : itemsOf(memberOf(json, "sizes"))) {
        const Json* expression = findMember(size, "as_expr");
        const std::int64_t example = exampleOf(size);
        if (example < 0 || example > INT32_MAX) {
            fail<FileError>("a tensor has the size {}", example);
        }
        meta.exampleSizes.push_back(example);
        meta.dims.push_back(expression != nullptr ? dynamicDim : example);
        meta.symbols.push_back(expression != nullptr ? textOf(memberOf(*expression, "expr_str")) : "");
    }
    for (const Json& stride : itemsOf(memberOf(json, "strides"))) {
        meta.strides.push_back(exampleOf(stride));
    }
    if (meta.dims.size() > limits::rank) {
        fail<FileError>("a tensor has rank {}; Circlet's limit is {}", meta.dims.size(), limits::rank);
    }
    if (meta.strides.size() != meta.dims.size()) {
        fail<FileError>("a tensor has {} sizes and {} strides", meta.dims.size(), meta.strides.size());
    }
    meta.storageOffset = exampleOf(memberOf(json, "storage_offset"));
    return meta;
}

Graph readGraph(const Json& json, int depth);
Argument readArgument(const Json& json, int depth);

/// `variant` is a union's key in the singular, such as "as_int".
Argument readVariant(std::string_view variant, const Json& json, int depth) {
    if (variant == "as_tensor") {
        return {.kind = Kind::Tensor, .text = textOf(json.is_string() ? json : memberOf(json, "name"))};
    }
    if (variant == "as_int" || variant == "as_bool" || variant == "as_scalar_type") {
        const Kind kind = variant == "as_int" ? Kind::Int : variant == "as_bool" ? Kind::Bool : Kind::Dtype;
        return {.kind = kind, .integer = integerOf(json)};
    }
    if (variant == "as_float") {
        return {.kind = Kind::Float, .real = realOf(json)};
    }
    if (variant == "as_string" || variant == "as_name") {
        return {.kind = variant == "as_name" ? Kind::Symbol : Kind::String, .text = textOf(json)};
    }
    if (variant == "as_none") {
        return {};
    }
    if (variant.starts_with("as_sym_") || variant == "as_optional_tensor") {
        return readArgument(json, depth + 1);
    }
    if (variant == "as_graph") {
        return {.kind = Kind::Graph,
                .text = textOf(memberOf(json, "name")),
                .graph = std::make_shared<const Graph>(readGraph(memberOf(json, "graph"), depth + 1))};
    }
    const std::string what(variant.starts_with("as_") ? variant.substr(3) : variant);
    return {.kind = Kind::Other,
            .text = json.is_number_integer() ? fmt::format("{} {}", what, integerOf(json)) : what};
}

Argument readArgument(const Json& json, int depth) {
    if (depth > maxNesting) {
        fail<FileError>("graphs or arguments are nested more than {} deep", maxNesting);
    }
    const auto& [variant, content] = variantOf(json);
    if (!content.is_array() || !variant.ends_with('s')) {
        return readVariant(variant, content, depth);
    }
    Argument list{.kind = Kind::List};
    for (const Json& item : itemsOf(content)) {
        list.items.push_back(
            readVariant(std::string_view(variant).substr(0, variant.size() - 1), item, depth));
    }
    return list;
}

std::vector<Argument> readFlattened(const Json& json, int depth) {
    std::vector<Argument> arguments;
    for (const Json& item : itemsOf(json)) {
        Argument argument = readArgument(item, depth);
        if (argument.kind == Kind::List) {
            arguments.insert(arguments.end(), argument.items.begin(), argument.items.end());
        } else {
            arguments.push_back(std::move(argument));
        }
    }
    return arguments;
}

void readProvenance(const Json& metadata, FxNode& node) {
    if (const Json* stack = findMember(metadata, "nn_module_stack")) {
        node.modulePath = modulePathOf(textOf(*stack));
    }
    if (const Json* trace = findMember(metadata, "stack_trace")) {
        SourceFrame frame = userFrameOf(textOf(*trace));
        node.location = std::move(frame.location);
        node.sourceLine = std::move(frame.line);
    }
}

FxNode readNode(const Json& json, int depth) {
    constexpr std::string_view prefix = "torch.ops.";
    const std::string& target = textOf(memberOf(json, "target"));
    FxNode node{.target = target.substr(target.starts_with(prefix) ? prefix.size() : 0)};
    for (const Json& input : itemsOf(memberOf(json, "inputs"))) {
        node.inputs.push_back({textOf(memberOf(input, "name")), readArgument(memberOf(input, "arg"), depth)});
    }
    node.outputs = readFlattened(memberOf(json, "outputs"), depth);
    if (const Json* metadata = findMember(json, "metadata")) {
        readProvenance(*metadata, node);
    }
    return node;
}

void readSymbols(const Json& json, const char* key, TensorType type, Graph& graph) {
    if (const Json* symbols = findMember(json, key)) {
        for (const auto& symbol : membersOf(*symbols)) {
            graph.symbols[symbol.first] = type;
        }
    }
}

Graph readGraph(const Json& json, int depth) {
    Graph graph;
    for (const Json& input : itemsOf(memberOf(json, "inputs"))) {
        graph.inputs.push_back(readArgument(input, depth));
    }
    for (const Json& output : itemsOf(memberOf(json, "outputs"))) {
        graph.outputs.push_back(readArgument(output, depth));
    }
    for (const Json& node : itemsOf(memberOf(json, "nodes"))) {
        try {
            graph.nodes.push_back(readNode(node, depth));
        } catch (const FileError& error) {
            fail<FileError>("node {}: {}", graph.nodes.size(), error.what());
        }
    }
    for (const auto& [name, meta] : membersOf(memberOf(json, "tensor_values"))) {
        try {
            graph.tensors.emplace(name, readMeta(meta));
        } catch (const FileError& error) {
            fail<FileError>("tensor {}: {}", inQuotes(name), error.what());
        }
    }
    readSymbols(json, "sym_int_values", TensorType::INT32, graph);
    readSymbols(json, "sym_float_values", TensorType::FLOAT32, graph);
    readSymbols(json, "sym_bool_values", TensorType::BOOL, graph);
    return graph;
}

InputSpec readInputSpec(const Json& json) {
    using enum InputSpec::Kind;
    const auto& [variant, spec] = variantOf(json);
    if (variant == "parameter") {
        return {Weight, textOf(memberOf(spec, "parameter_name"))};
    }
    if (variant == "buffer") {
        const bool persistent = integerOf(memberOf(spec, "persistent")) != 0;
        return {persistent ? Weight : Constant, textOf(memberOf(spec, "buffer_name"))};
    }
    if (variant == "tensor_constant") {
        return {Constant, textOf(memberOf(spec, "tensor_constant_name"))};
    }
    return {variant == "user_input" ? User : variant == "constant_input" ? Folded : Opaque, {}};
}

OutputSpec readOutputSpec(const Json& json) {
    const auto& [variant, spec] = variantOf(json);
    for (const char* key : {"buffer_name", "user_input_name", "parameter_name"}) {
        if (const Json* target = findMember(spec, key)) {
            return {false, textOf(*target)};
        }
    }
    return {variant == "user_output", {}};
}

Program readProgram(const Json& root) {
    const std::int64_t major = integerOf(memberOf(memberOf(root, "schema_version"), "major"));
    if (major > newestSchemaMajor) {
        fail<FileError>("its schema has version {}; the newest that Circlet reads is {}", major,
                        newestSchemaMajor);
    }
    const Json& module = memberOf(root, "graph_module");
    Program program{.graph = readGraph(memberOf(module, "graph"), 0)};
    const Json& signature = memberOf(module, "signature");
    for (const Json& spec : itemsOf(memberOf(signature, "input_specs"))) {
        program.inputSpecs.push_back(readInputSpec(spec));
    }
    for (const Json& spec : itemsOf(memberOf(signature, "output_specs"))) {
        program.outputSpecs.push_back(readOutputSpec(spec));
    }
    if (program.inputSpecs.size() != program.graph.inputs.size() ||
        program.outputSpecs.size() != program.graph.outputs.size()) {
        fail<FileError>("the signature lists {} inputs and {} outputs, but the graph has {} and {}",
                        program.inputSpecs.size(), program.outputSpecs.size(), program.graph.inputs.size(),
                        program.graph.outputs.size());
    }
    if (const Json* version = findMember(root, "torch_version")) {
        program.torchVersion = textOf(*version);
    }
    return program;
}

/// Beyond its range, the source may have taken another path than the one that was exported.
void requireExportedRanges(const Json& root, const SymbolValues& symbols) {
    // PyTorch states a least size of 2 for want of a better one, and takes smaller sizes.
    constexpr std::int64_t usualLeast = 2;
    const Json* ranges = findMember(root, "range_constraints");
    for (const auto& [name, value] : symbols.all()) {
        const Json* range = ranges != nullptr ? findMember(*ranges, name.c_str()) : nullptr;
        const Json* least = range != nullptr ? findMember(*range, "min_val") : nullptr;
        const Json* most = range != nullptr ? findMember(*range, "max_val") : nullptr;
        if (least != nullptr && integerOf(*least) > usualLeast && value < integerOf(*least)) {
            fail("the program was exported for a size of at least {} where {} is asked for",
                 integerOf(*least), value);
        }
        if (most != nullptr && value > integerOf(*most)) {
            fail("the program was exported for a size of at most {} where {} is asked for", integerOf(*most),
                 value);
        }
    }
}

void stateAsNumbers(Json& root, const SymbolValues& symbols) {
    for (std::vector pending{&root}; !pending.empty();) {
        Json& json = *pending.back();
        pending.pop_back();
        if (const Json* expression = findMember(json, "as_expr")) {
            if (const auto number = symbols.evaluate(textOf(memberOf(*expression, "expr_str")))) {
                json = {{"as_int", *number}};
            }
        } else if (json.is_structured()) {
            std::ranges::transform(json, std::back_inserter(pending), [](Json& item) { return &item; });
        }
    }
}

} // namespace

Program parseProgram(std::string_view json, const std::map<std::string, Shape>& inputShapes) {
    Json root = parseJson(json);
    if (!inputShapes.empty()) {
        const SymbolValues symbols(readProgram(root), inputShapes);
        requireExportedRanges(root, symbols);
        stateAsNumbers(root, symbols);
    }
    return readProgram(root);
}

std::vector<RawTensorEntry> parseTensorList(std::string_view json) {
    const Json root = parseJson(json);
    std::vector<RawTensorEntry> entries;
    for (const auto& [name, entry] : membersOf(memberOf(root, "config"))) {
        const Json* pickled = findMember(entry, "use_pickle");
        if (pickled == nullptr || integerOf(*pickled) == 0) {
            entries.push_back(
                {name, textOf(memberOf(entry, "path_name")), readMeta(memberOf(entry, "tensor_meta"))});
        }
    }
    return entries;
}

} // namespace circlet::lower::torch

#include "core/lower/torch/walker.h"

#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/lower/torch/node_lowering.h"
#include "core/model/large_constants.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace circlet::lower::torch {
namespace {

/// Larger weights keep their bytes in the archive.
constexpr std::uint64_t maxLoadedWeight = 4096;

bool isDouble(const Scope& scope, const Argument& argument) {
    return argument.kind == Argument::Kind::Tensor &&
           typeOfCode(scope.metaOf(argument.text).dtype) == TensorType::FLOAT64;
}

/// The arguments that follow a wrapper's graph, without the labels among them.
std::vector<Argument> operandsAfter(std::span<const NamedArgument> inputs) {
    std::vector<Argument> operands;
    for (const NamedArgument& input : inputs) {
        if (input.value.kind == Argument::Kind::List) {
            operands.insert(operands.end(), input.value.items.begin(), input.value.items.end());
        } else if (input.value.isNamed() || input.value.isNumber()) {
            operands.push_back(input.value);
        }
    }
    return operands;
}

} // namespace

void Walker::lowerProgram() {
    const Graph& graph = program_.graph;
    Scope& scope = openSubgraph(graph, "main", "");
    for (std::size_t index = 0; index < graph.inputs.size(); ++index) {
        const Argument& input = graph.inputs[index];
        const InputSpec& spec = program_.inputSpecs[index];
        if (input.kind == Argument::Kind::Tensor) {
            session_.noteStoredType(typeOfCode(scope.metaOf(input.text).dtype).value_or(TensorType::FLOAT32));
        }
        if (input.isNamed()) {
            const bool isStored =
                spec.kind == InputSpec::Kind::Weight || spec.kind == InputSpec::Kind::Constant;
            isStored ? addStoredInput(scope, input, spec) : addUserInput(scope, input);
        }
    }
    lowerNodes(scope);
    std::vector<Argument> outputs;
    for (std::size_t index = 0; index < graph.outputs.size(); ++index) {
        const OutputSpec& spec = program_.outputSpecs[index];
        if (spec.isUserOutput && graph.outputs[index].kind != Argument::Kind::None) {
            outputs.push_back(graph.outputs[index]);
        } else if (!spec.target.empty()) {
            noteChangedState(spec.target);
        }
    }
    setOutputs(scope, outputs, {});
}

int Walker::lowerBody(const Argument& graph, const Body& body) {
    if (!graph.graph || graph.graph->inputs.size() != body.operands.size()) {
        fail("its operands do not match the inputs of its graph");
    }
    Scope& scope = openSubgraph(*graph.graph, graph.text, uniquePrefix(graph.text));
    const int subgraph = scope.place().subgraph;
    Values inputs;
    for (std::size_t index = 0; index < body.operands.size(); ++index) {
        const Argument& input = graph.graph->inputs[index];
        const Value& operand = body.operands[index];
        const SourceValue value{scope.place().prefix + input.text, operand.type(), operand.dims()};
        if (!body.embedded[index]) {
            inputs.emplace_back(scope.builder(), session_.addInput(subgraph, value));
        }
        const TensorId id = body.embedded[index]
                                ? scope.builder().weights(value.name, operand.type(), value.dims,
                                                          session_.model().data(operand.id()))
                                : inputs.back().id();
        scope.define(input.text, {.value = {scope.builder(), id}});
        if (SourceGraphWriter* source = session_.sourceGraph()) {
            source->addInput(scope.place().sourceGraph, value);
        }
    }
    lowerNodes(scope);
    inputs.erase(inputs.begin(), inputs.end() - static_cast<std::ptrdiff_t>(body.passedThrough));
    setOutputs(scope, graph.graph->outputs, inputs);
    return subgraph;
}

Value Walker::load(const Variable& variable, Builder& builder) {
    if (variable.stored == nullptr) {
        fail<FileError>("the archive holds no plain tensor for {}", inQuotes(variable.stateName));
    }
    const auto& [meta, storage] = *variable.stored;
    Value unshared;
    Value& value = storage.file()
                       ? loaded_[{storage.fileOffset(), meta.storageOffset, meta.dims, meta.strides}]
                       : unshared;
    if (!value) {
        Bytes data = variable.stored->denseBytes(variable.stateName);
        const TensorType type = loweredType(meta);
        if (const TensorType stored = *typeOfCode(meta.dtype); stored != type) {
            data = convertedBytes(data, stored, type);
        } else if (data.size() <= maxLoadedWeight) {
            data = Bytes(data.load());
        }
        value = {builder, builder.weights(variable.stateName, type, meta.dims, std::move(data))};
    }
    return value;
}

void Walker::noteChangedState(const std::string& name) {
    session_.note(fmt::format("PyTorch changes {} in place. The Circle model gives the same outputs for one "
                              "call, but does not keep that change.",
                              inQuotes(name)));
}

Scope& Walker::openSubgraph(const Graph& graph, const std::string& name, std::string prefix) {
    SourceGraphWriter* source = session_.sourceGraph();
    const int sourceGraph = source != nullptr ? source->addGraph(name) : 0;
    return scopes_.emplace_back(*this, graph,
                                Scope::Place{session_.addSubgraph(name), sourceGraph, std::move(prefix)});
}

std::string Walker::uniquePrefix(const std::string& name) {
    const int earlier = prefixCounts_[name]++;
    return earlier == 0 ? name + "/" : fmt::format("{}@{}/", name, earlier);
}

void Walker::addUserInput(Scope& scope, const Argument& input) {
    SourceValue value = describeValue(scope, input, true);
    if (!value.type) {
        fail("the input {} is complex, quantised or an 8-bit float, which Circle cannot compute with",
             inQuotes(input.text));
    }
    const TensorType computed = *value.type;
    value.type = isDouble(scope, input) ? TensorType::FLOAT64 : computed;
    const Value tensor(scope.builder(), session_.addInput(0, value));
    scope.define(input.text, {.value = cast(tensor, computed), .stateName = input.text});
    if (SourceGraphWriter* source = session_.sourceGraph()) {
        source->addInput(0, describeValue(scope, input, false));
    }
}

void Walker::addStoredInput(Scope& scope, const Argument& input, const InputSpec& spec) {
    const StoredTensors& tensors =
        spec.kind == InputSpec::Kind::Weight ? program_.weights : program_.constants;
    const auto found = tensors.find(spec.target);
    const StoredTensor* stored = found == tensors.end() ? nullptr : &found->second;
    const TensorMeta& stated = scope.metaOf(input.text);
    if (stored != nullptr && (stored->meta.dims != stated.dims || stored->meta.dtype != stated.dtype)) {
        fail<FileError>("the stored tensor {} has shape {} and dtype {}, but the graph states {} and {}",
                        inQuotes(spec.target), formatShape(stored->meta.dims), stored->meta.dtype,
                        formatShape(stated.dims), stated.dtype);
    }
    Variable& variable = scope.define(input.text, {.stored = stored, .stateName = spec.target});
    scope.bind(input.text, {&variable, spec.target});
    if (SourceGraphWriter* source = session_.sourceGraph(); source != nullptr && scope.isUsed(input)) {
        const std::optional<TensorType> type = typeOfCode(stated.dtype);
        source->addConstant(0, {spec.target, type, stated.dims},
                            stored != nullptr && type ? stored->denseBytes(spec.target) : Bytes());
    }
}

void Walker::setOutputs(Scope& scope, const std::vector<Argument>& outputs, const Values& more) {
    const FxNode none;
    std::vector<std::pair<std::string, TensorId>> tensors;
    for (const Argument& output : outputs) {
        Value value = AtenCall(scope, none).valueOf(output);
        if (output.kind == Argument::Kind::Tensor && isComplexCode(scope.metaOf(output.text).dtype)) {
            session_.note("A complex output has a last dimension of 2, for the real and the imaginary part.");
        }
        if (scope.place().subgraph == 0 && isDouble(scope, output)) {
            value = cast(value, TensorType::FLOAT64);
        }
        tensors.emplace_back(output.isNamed() ? scope.place().prefix + output.text : "output", value.id());
        if (SourceGraphWriter* source = session_.sourceGraph(); source != nullptr && output.isNamed()) {
            source->addOutput(scope.place().sourceGraph, scope.binding(output.text).sourceName);
        }
    }
    for (const Value& value : more) {
        tensors.emplace_back(session_.model().tensor(value.id()).name, value.id());
    }
    session_.setOutputs(scope.place().subgraph, tensors);
}

void Walker::lowerNodes(Scope& scope) {
    notePrecision(scope.graph());
    const std::vector<FxNode>& nodes = scope.graph().nodes;
    for (std::size_t position = 0; position < nodes.size(); ++position) {
        if (&scope == &scopes_.front()) {
            session_.options().progress.report("Lowering", static_cast<double>(position) /
                                                               static_cast<double>(nodes.size()));
        }
        lowerNode(scope, nodes[position], position);
    }
}

void Walker::lowerNode(Scope& scope, const FxNode& node, std::size_t position) {
    Registry::Match match = Registry::instance().find(node.target);
    if (match.lowering != nullptr && !match.lowering->lower) {
        inlineWrapper(scope, node);
        return;
    }
    if (!node.outputs.empty() && touchesComplex(scope, node)) {
        match = Registry::instance().findForComplex(node.target);
    }
    SourceGraphWriter* source = session_.sourceGraph();
    if (source != nullptr && (!node.outputs.empty() || match.lowering == nullptr)) {
        source->addNode(scope.place().sourceGraph, describeNode(scope, node, position, false));
    }
    if (transposesConstantMatrix(scope, node)) {
        scope.defineView(node, 0, {});
        return;
    }
    std::vector<std::string> names;
    for (const NamedArgument& input : node.inputs) {
        collectNamed(input.value, names);
    }
    std::vector<TensorId> inputs;
    std::ranges::transform(names, std::back_inserter(inputs),
                           [&](const auto& name) { return scope.peek(name).id(); });

    bool lowered = false;
    const LoweringSession::Lower lower = [&] {
        const Values results = applyLowering(scope, node, match);
        lowered = true;
        return idsOf(results);
    };
    const std::vector<TensorId> results =
        session_.lowerNode(scope.place().subgraph, describeNode(scope, node, position, true), inputs,
                           match.lowering != nullptr ? lower : nullptr);
    const bool makesViews = lowered && isView(scope, node, match.aliasing);
    for (std::size_t index = 0; index < results.size(); ++index) {
        const std::string& name = node.outputs[index].text;
        const Value value(scope.builder(), results[index]);
        if (lowered && match.inPlace && !names.empty()) {
            scope.bind(name, {scope.binding(names.front()).variable, scope.place().prefix + name});
        } else if (value) {
            makesViews ? scope.defineView(node, index, value) : void(scope.define(name, {.value = value}));
        }
    }
}

void Walker::inlineWrapper(Scope& scope, const FxNode& node) {
    const auto body = std::ranges::find_if(
        node.inputs, [](const NamedArgument& each) { return each.value.graph != nullptr; });
    const std::vector<Argument> operands = operandsAfter({body, node.inputs.end()});
    if (body == node.inputs.end() || operands.size() != body->value.graph->inputs.size() ||
        node.outputs.size() != body->value.graph->outputs.size()) {
        fail<FileError>("the operands or results of {} do not match its graph", printable(node.target));
    }
    const Graph& graph = *body->value.graph;
    Scope::Place place = scope.place();
    place.prefix = uniquePrefix(body->value.text);
    Scope& inner = scopes_.emplace_back(*this, graph, place);
    const auto pass = [&node](Scope& from, const Argument& value, Scope& to, const Argument& name) {
        if (value.isNamed()) {
            to.bind(name.text, from.binding(value.text));
        } else if (name.isNamed()) {
            to.define(name.text, {.value = AtenCall(from, node).valueOf(value)});
        }
    };
    for (std::size_t index = 0; index < operands.size(); ++index) {
        pass(scope, operands[index], inner, graph.inputs[index]);
    }
    lowerNodes(inner);
    for (std::size_t index = 0; index < graph.outputs.size(); ++index) {
        pass(inner, graph.outputs[index], scope, node.outputs[index]);
    }
}

void Walker::notePrecision(const Graph& graph) {
    std::set<std::optional<TensorType>> types;
    for (const auto& tensor : graph.tensors) {
        types.insert(typeOfCode(tensor.second.dtype));
    }
    for (const TensorType narrow : {TensorType::FLOAT16, TensorType::BFLOAT16}) {
        if (types.contains(narrow)) {
            session_.note(fmt::format("{} tensors became FLOAT32, inputs and outputs too.", nameOf(narrow)));
        }
    }
    if (types.contains(TensorType::FLOAT64)) {
        session_.note("FLOAT64 tensors are computed as FLOAT32; inputs and outputs keep their type.");
    }
}

} // namespace circlet::lower::torch

#include "core/lower/onnx/scope.h"

#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/lower/onnx/registry.h"
#include "core/model/large_constants.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <unordered_set>

namespace circlet::lower::onnx {
namespace {

// Functions can call each other and Scan is unrolled, so a small file can stand for any amount of work.
constexpr int maxScopeDepth = 48;
constexpr std::int64_t maxLoweredNodes = 1'000'000;

/// Its own inputs, and what its subgraphs read from outside.
std::vector<std::string> namesReadBy(const OnnxNode& node) {
    std::vector<const Graph*> bodies;
    for (const Attribute& attribute : node.attributes) {
        if (attribute.graph) {
            bodies.push_back(attribute.graph.get());
        }
    }
    std::vector<std::string> names = node.inputs;
    std::ranges::copy(freeNames(bodies), std::back_inserter(names));
    return names;
}

std::unordered_set<std::string> namesReadIn(const Graph& graph) {
    std::unordered_set<std::string> names;
    for (const OnnxNode& node : graph.nodes) {
        std::ranges::copy(namesReadBy(node), std::inserter(names, names.end()));
    }
    std::ranges::transform(graph.outputs, std::inserter(names, names.end()), &ValueInfo::name);
    return names;
}

/// A Constant node is drawn as constants are, inside the cards of its readers.
void addToSourceGraph(SourceGraphWriter& source, int graph, const OnnxNode& node,
                      const SourceNode& described) {
    const bool isTensor = node.kind == "Constant" && node.outputs.size() == 1 &&
                          node.attributes.size() == 1 && node.attributes[0].tensor;
    if (const Constant* constant = isTensor ? &*node.attributes[0].tensor : nullptr;
        constant != nullptr && typeOfCode(constant->typeCode)) {
        source.addConstant(graph, {described.outputs[0].name, constant->type(), constant->dims},
                           constant->data);
    } else {
        source.addNode(graph, described);
    }
}

/// The kinds of node that exporters apply to quantised integers as they are.
bool movesQuantizedValues(std::string_view kind) {
    static const std::set<std::string_view> kinds{"DepthToSpace", "Flatten",   "Gather",
                                                  "MaxPool",      "Reshape",   "Slice",
                                                  "Squeeze",      "Transpose", "Unsqueeze"};
    return kinds.contains(kind);
}

/// At the model's boundary floats keep their width, except BFLOAT16, which ONE's importer cannot read.
TensorType boundaryType(TensorType type) {
    return type == TensorType::BFLOAT16 ? TensorType::FLOAT32 : type;
}

} // namespace

std::vector<std::string> freeNames(const std::vector<const Graph*>& graphs) {
    std::vector<std::string> names;
    for (const Graph* graph : graphs) {
        std::unordered_set<std::string> known(names.begin(), names.end());
        std::ranges::transform(graph->inputs, std::inserter(known, known.end()), &ValueInfo::name);
        std::ranges::transform(graph->initializers, std::inserter(known, known.end()), &Constant::name);
        const auto isFree = [&](const std::string& name) {
            return !name.empty() && known.insert(name).second;
        };
        for (const OnnxNode& node : graph->nodes) {
            std::ranges::copy_if(namesReadBy(node), std::back_inserter(names), isFree);
            known.insert(node.outputs.begin(), node.outputs.end());
        }
        for (const ValueInfo& output : graph->outputs) {
            names.resize(names.size() + (isFree(output.name) ? 1 : 0), output.name);
        }
    }
    return names;
}

Scope::Scope(Context& context)
    : context_(context), graph_(context.program.graph), used_(namesReadIn(graph_)) {
    session().addSubgraph("main");
    if (SourceGraphWriter* source = session().sourceGraph()) {
        source->addGraph("main");
    }
}

Scope::Scope(Scope& outer, const Graph& graph, bool inlined)
    : context_(outer.context_), graph_(graph), outer_(&outer), depth_(outer.depth_ + 1),
      subgraph_(inlined ? outer.subgraph_ : session().addSubgraph(graph.name)),
      sourceGraph_(outer.sourceGraph_), prefix_(fmt::format("{}@{}/", graph.name, ++context_.nodesLowered)),
      caller_(outer.caller_), used_(namesReadIn(graph)) {
    if (depth_ > maxScopeDepth) {
        fail<FileError>("graphs and functions are nested more than {} deep", maxScopeDepth);
    }
    if (SourceGraphWriter* source = session().sourceGraph(); source != nullptr && !inlined) {
        sourceGraph_ = source->addGraph(graph.name);
    }
}

void Scope::lowerMain() {
    addInitializers();
    for (const ValueInfo& input : graph_.inputs) {
        // An initializer of the same name is a default, which only a binding overrides.
        if (!names_.contains(input.name) || session().options().boundInputs.contains(input.name)) {
            addMainInput(input);
        }
    }
    lowerNodes();
    Values outputs = readOutputs();
    for (std::size_t index = 0; index < outputs.size(); ++index) {
        const std::optional<TensorType> type = typeOfCode(graph_.outputs[index].typeCode);
        if (type && isFloat(*type) && isFloat(outputs[index].type())) {
            outputs[index] = cast(outputs[index], boundaryType(*type));
        }
    }
    setOutputs(outputs);
}

Values Scope::lowerWith(const Values& arguments) {
    if (arguments.size() != graph_.inputs.size()) {
        fail("its graph has {} for {}", counted(std::ssize(graph_.inputs), "input"),
             counted(std::ssize(arguments), "value"));
    }
    addInitializers();
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        define(graph_.inputs[index].name, arguments[index]);
    }
    lowerNodes();
    return readOutputs();
}

Values Scope::readOutputs() {
    Values outputs;
    for (const ValueInfo& output : graph_.outputs) {
        outputs.push_back(lookUp(output.name).value);
        if (!outputs.back()) {
            fail<FileError>("the output {} has no value", inQuotes(output.name));
        }
    }
    return outputs;
}

Value Scope::addInput(const std::string& name, TensorType type, const Shape& dims) {
    const SourceValue value{prefix_ + name, type, dims};
    if (SourceGraphWriter* source = session().sourceGraph()) {
        source->addInput(sourceGraph_, value);
    }
    return {builder(), session().addInput(subgraph_, value)};
}

Values Scope::capture(const std::vector<std::string>& names) {
    Values inputs;
    for (const std::string& name : names) {
        const Value outer = outer_->read(name);
        if (sequenceOf(outer) != nullptr) {
            fail("its graph reads the sequence {}, which needs a condition or a count that is constant",
                 inQuotes(name));
        }
        if (outer.isConstant()) {
            define(name, {builder(), builder().weights(name, outer.type(), outer.dims(),
                                                       session().model().data(outer.id()))});
        } else {
            define(name, inputs.emplace_back(addInput(name, outer.type(), outer.dims())));
        }
    }
    return inputs;
}

void Scope::setOutputs(const Values& outputs) {
    std::vector<std::pair<std::string, TensorId>> named;
    for (std::size_t index = 0; index < outputs.size(); ++index) {
        const TensorId id = outputs[index].id();
        const std::string name =
            outer_ == nullptr ? graph_.outputs[index].name : session().model().tensor(id).name;
        const Values* items = sequenceOf(outputs[index]);
        if (items == nullptr) {
            named.emplace_back(name, id);
            continue;
        }
        if (outer_ != nullptr) {
            fail("its graph gives a sequence, which needs a condition or a count that is constant");
        }
        session().note(
            fmt::format("The sequence {} became {}.", inQuotes(name), counted(std::ssize(*items), "output")));
        for (const Value& item : *items) {
            named.emplace_back(fmt::format("{}.{}", name, &item - items->data()), item.id());
        }
    }
    session().setOutputs(subgraph_, named);
    for (const ValueInfo& output : graph_.outputs) {
        if (SourceGraphWriter* source = session().sourceGraph();
            source != nullptr && names_.contains(output.name)) {
            source->addOutput(sourceGraph_, lookUp(output.name).sourceName);
        }
    }
}

const Scope::Binding& Scope::lookUp(const std::string& name) const {
    // A subgraph has captured what it needs from beyond itself.
    for (const Scope* scope = this; scope != nullptr && scope->subgraph_ == subgraph_;
         scope = scope->outer_) {
        if (const auto found = scope->names_.find(name); found != scope->names_.end()) {
            return found->second;
        }
    }
    fail<FileError>("the graph reads a value that nothing before it defines: {}", inQuotes(name));
}

void Scope::define(const std::string& name, const Value& value) {
    names_[name] = {value, prefix_ + name};
}

Value Scope::addConstant(const Constant& constant) {
    const TensorType stored = constant.type();
    const TensorType type = computedType(stored);
    notePrecision(stored);
    const Bytes data = type == stored ? constant.data : convertedBytes(constant.data, stored, type);
    const Value value(builder(), builder().weights(constant.name, type, constant.dims, data));
    session().noteStoredType(stored);
    if (constant.hasFourBits) {
        session().quantized().noteFourBits(value);
    }
    return value;
}

Value Scope::addSequence(Values items) {
    const Value handle(builder(), builder().tensor({}, TensorType::FLOAT32, {}));
    context_.sequences[handle.id()] = std::move(items);
    return handle;
}

const Values* Scope::sequenceOf(const Value& value) const {
    const auto found = context_.sequences.find(value.id());
    return found == context_.sequences.end() ? nullptr : &found->second;
}

void Scope::notePrecision(TensorType type) const {
    if (type == TensorType::BFLOAT16) {
        session().note("BFLOAT16 tensors became FLOAT32, inputs and outputs too.");
    } else if (computedType(type) != type) {
        session().note(fmt::format("{} tensors are computed as FLOAT32; inputs and outputs keep their type.",
                                   nameOf(type)));
    }
}

void Scope::addInitializers() {
    for (const Constant& constant : graph_.initializers) {
        const std::optional<TensorType> type = typeOfCode(constant.typeCode);
        if (type) {
            define(constant.name, addConstant(constant));
        } else if (isUsed(constant.name)) {
            addUnusable(constant.name, "initializer",
                        fmt::format("Circle cannot compute with ONNX's element type {}", constant.typeCode));
        }
        if (SourceGraphWriter* source = session().sourceGraph();
            source != nullptr && type && isUsed(constant.name)) {
            source->addConstant(sourceGraph_, {prefix_ + constant.name, type, constant.dims}, constant.data);
        }
    }
}

void Scope::addMainInput(const ValueInfo& input) {
    const std::optional<TensorType> type = typeOfCode(input.typeCode);
    const auto& bound = session().options().boundInputs;
    if (!type || (!input.dims && !bound.contains(input.name))) {
        addUnusable(input.name, "input",
                    type ? "its rank is not stated"
                         : "it is no tensor of numbers, but a sequence, an optional, strings or the like");
        return;
    }
    notePrecision(*type);
    session().noteStoredType(*type);
    const Shape dims = input.dims ? *input.dims : bound.at(input.name).shape();
    const Value tensor(builder(), session().addInput(0, {input.name, boundaryType(*type), dims}));
    define(input.name, cast(tensor, computedType(*type)));
    if (SourceGraphWriter* source = session().sourceGraph()) {
        source->addInput(0, {input.name, type, dims});
    }
}

/// Reports the value like a node, so that the nodes after it are still looked at.
void Scope::addUnusable(const std::string& name, const std::string& kind, const std::string& reason) {

    const auto refuse = [&]() -> std::vector<TensorId> { fail("{}", reason); };
    submit({.kind = kind, .outputs = {name}}, refuse);
}

void Scope::lowerNodes() {
    for (const OnnxNode& node : graph_.nodes) {
        if (++context_.nodesLowered > maxLoweredNodes) {
            fail<FileError>("it stands for more than {} nodes", formatCount(maxLoweredNodes));
        }
        if (outer_ == nullptr) {
            const auto done = static_cast<double>(&node - graph_.nodes.data());
            session().options().progress.report("Lowering", done / static_cast<double>(graph_.nodes.size()));
        }
        caller_ != nullptr ? lowerNode(withAttributesOfCaller(node)) : lowerNode(node);
    }
}

void Scope::lowerNode(const OnnxNode& node) {
    const Lower* lowering = Registry::instance().named(node.kind);
    const auto function = context_.program.functions.find(node.kind);
    if (lowering == nullptr && function != context_.program.functions.end()) {
        inlineFunction(node, function->second);
        return;
    }
    const LoweringSession::Lower lower = [&] {
        const Values results = OnnxCall(*this, node).apply(*lowering);
        if (movesQuantizedValues(node.kind) && !results.empty() && results[0]) {
            session().quantized().follow(read(node.inputs.at(0)), results[0], [&](const Value& reals) {
                return OnnxCall(*this, node, reals).apply(*lowering).at(0);
            });
        }
        for (std::size_t index = 0; index < results.size(); ++index) {
            const SourceValue stated = describeValue(node.outputs[index]);
            // Some writers state a scalar where they do not know the shape, and a bound input may change it.
            if (results[index] && !stated.dims.empty() && session().options().boundInputs.empty() &&
                isTrusted(stated.dims) && !shapesAgree(results[index].dims(), stated.dims)) {
                fail("it gives a result of shape {}, but the file states {}; if that is out of date, remove "
                     "the "
                     "stated shapes and infer them again",
                     formatShape(results[index].dims()), formatShape(stated.dims));
            }
        }
        return idsOf(results);
    };
    submit(node, lowering != nullptr ? lower : nullptr);
}

void Scope::submit(const OnnxNode& node, const LoweringSession::Lower& lower) {
    std::vector<TensorId> inputs;
    for (const std::string& name : namesReadBy(node)) {
        inputs.push_back(read(name).id());
    }
    SourceNode described = describe(node);
    described.mattersUnread = node.kind == "input";
    const std::vector<TensorId> results = session().lowerNode(subgraph_, described, inputs, lower);
    for (std::size_t index = 0; index < results.size(); ++index) {
        const Value value(builder(), results[index]);
        SourceValue& stated = described.outputs[index];
        if (value && session().model().tensor(value.id()).hasShape) {
            const bool isOutput =
                std::ranges::count(graph_.outputs, node.outputs[index], &ValueInfo::name) > 0;
            if (stated.type && !isOutput && isTrusted(stated.dims) &&
                shapesAgree(value.dims(), stated.dims)) {
                adoptStaticSizes(value, stated.dims);
            }
            stated = {stated.name, value.type(), value.dims()};
        }
        define(node.outputs[index], value);
    }
    if (SourceGraphWriter* source = session().sourceGraph()) {
        addToSourceGraph(*source, sourceGraph_, node, described);
    }
}

/// Tools that make an input dynamic often leave the old sizes stated everywhere else.
bool Scope::isTrusted(const Shape& stated) const {
    const auto hasStaticShape = [this](TensorId id) { return isStatic(builder().dims(id)); };
    return outer_ == nullptr && session().options().choices.inputShapes.empty() &&
           (!isStatic(stated) || std::ranges::all_of(session().model().subgraph(0).inputs, hasStaticShape));
}

void Scope::inlineFunction(const OnnxNode& call, const Function& function) {
    const Graph& body = function.body;
    if (call.inputs.size() > body.inputs.size() || call.outputs.size() > body.outputs.size()) {
        fail<FileError>("a call of {} has more inputs or outputs than that function", printable(call.kind));
    }
    OnnxNode caller = call;
    caller.attributes.insert(caller.attributes.end(), function.defaults.begin(), function.defaults.end());
    Scope inner(*this, body, true);
    inner.caller_ = &caller;
    for (std::size_t index = 0; index < body.inputs.size(); ++index) {
        const bool given = index < call.inputs.size() && !call.inputs[index].empty();
        inner.names_[body.inputs[index].name] = given ? lookUp(call.inputs[index]) : Binding();
    }
    inner.lowerNodes();
    for (std::size_t index = 0; index < call.outputs.size(); ++index) {
        names_[call.outputs[index]] = inner.lookUp(body.outputs[index].name);
    }
}

OnnxNode Scope::withAttributesOfCaller(OnnxNode node) const {
    std::vector<Attribute> resolved;
    for (const Attribute& attribute : node.attributes) {
        const auto given = std::ranges::find(caller_->attributes, attribute.reference, &Attribute::name);
        if (attribute.reference.empty() || given != caller_->attributes.end()) {
            resolved.emplace_back(attribute.reference.empty() ? attribute : *given).name = attribute.name;
        }
    }
    node.attributes = std::move(resolved);
    if (node.modulePath.empty() && node.location.empty()) {
        std::tie(node.modulePath, node.location, node.sourceLine) =
            std::tie(caller_->modulePath, caller_->location, caller_->sourceLine);
    }
    return node;
}

SourceNode Scope::describe(const OnnxNode& node) {
    std::string name = prefix_ + (!node.name.empty()     ? node.name
                                  : node.outputs.empty() ? node.kind
                                                         : node.outputs.front());
    while (!context_.nodeNames.insert(name).second) {
        name += fmt::format("@{}", context_.nodesLowered);
    }
    SourceNode described{.origin = {name, node.kind, node.modulePath, node.location, node.sourceLine}};
    for (const std::string& input : namesReadBy(node)) {
        described.inputs.push_back(input.empty() ? "" : lookUp(input).sourceName);
    }
    for (const Attribute& attribute : node.attributes) {
        described.attributes.emplace_back(attribute.name, formatAttribute(attribute));
    }
    for (const std::string& output : node.outputs) {
        described.outputs.push_back(describeValue(output));
    }
    return described;
}

SourceValue Scope::describeValue(const std::string& name) const {
    const auto stated = graph_.stated.find(name);
    const std::optional<TensorType> type =
        stated == graph_.stated.end() ? std::nullopt : typeOfCode(stated->second.typeCode);
    if (!type || !stated->second.dims) {
        return {name.empty() ? "" : prefix_ + name};
    }
    return {prefix_ + name, computedType(*type), *stated->second.dims};
}

} // namespace circlet::lower::onnx

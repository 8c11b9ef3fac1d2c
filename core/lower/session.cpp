#include "core/lower/session.h"

#include "core/base/text.h"
#include "core/base/version.h"
#include "core/builder/builder.h"
#include "core/builder/formula/functions.h"
#include "core/lower/erf.h"
#include "core/lower/tidy.h"
#include "core/run/evaluate.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace circlet {
namespace {

std::optional<std::vector<Array>> evaluateConstants(Opcode opcode, const Options& options,
                                                    const std::vector<const Array*>& inputs) {
    try {
        return evaluateOperator(opcode, options, inputs);
    } catch (const Error&) {
        // Without a kernel, the operator stays in the model.
        return std::nullopt;
    }
}

/// An operator that copies `source`, so that it can be an output of its own.
TensorId copyOf(Builder& builder, TensorId source) {
    const Shape dims = builder.dims(source);
    if (builder.model().isConstant(source)) {
        return builder.weights({}, builder.type(source), dims, builder.model().data(source));
    }
    if (std::ranges::count(dims, dynamicDim) <= 1 && std::ranges::count(dims, 0) == 0) {
        return builder.add(Opcode::RESHAPE, {source, builder.integers(dims)}, {{"new_shape", dims}});
    }
    std::vector<std::int64_t> order(dims.size());
    std::iota(order.begin(), order.end(), 0);
    return builder.add(Opcode::TRANSPOSE, {source, builder.integers(order)});
}

} // namespace

LoweringSession::LoweringSession(LoweringOptions options, std::string sourceFormat)
    : options_(std::move(options)), report_{.sourceFormat = std::move(sourceFormat)} {
    editor_.emptyBuffer();
    editor_.changeInfo([this](ModelInfo& info) {
        info.description = fmt::format("Lowered from {} by Circlet {}", report_.sourceFormat, version());
    });
}

LoweringSession::~LoweringSession() = default;

int LoweringSession::addSubgraph(std::string name) {
    const int subgraph = editor_.addSubgraph({.name = std::move(name)});
    builders_.push_back(std::make_unique<Builder>(editor_, subgraph));
    builders_.back()->setEvaluator(evaluateConstants);
    return subgraph;
}

Builder& LoweringSession::builder(int subgraph) {
    return *builders_.at(subgraph);
}

TensorId LoweringSession::addInput(int subgraph, const SourceValue& value) {
    if (subgraph == 0) {
        inputNames_.push_back(value.name);
        if (const auto bound = options_.boundInputs.find(value.name); bound != options_.boundInputs.end()) {
            return bindInput(value, bound->second);
        }
    }
    const TensorId id = editor_.addTensor(subgraph, tensorFor(value));
    editor_.changeSubgraph(subgraph, [id](Subgraph& graph) { graph.inputs.push_back(id); });
    return id;
}

TensorId LoweringSession::bindInput(const SourceValue& value, const Array& bound) {
    if (!value.type) {
        return builder(0).weights(value.name, bound);
    }
    const bool convertible = bound.type() == *value.type || (isFloat(bound.type()) && isFloat(*value.type)) ||
                             bound.fitsExactly(*value.type);
    if (!convertible || !shapesAgree(bound.shape(), value.dims)) {
        fail("the input {} is {} {}, but the value bound to it is {} {}", inQuotes(value.name),
             nameOf(*value.type), formatShape(value.dims), nameOf(bound.type()), formatShape(bound.shape()));
    }
    return builder(0).weights(value.name, bound.type() == *value.type ? bound : bound.converted(*value.type));
}

void LoweringSession::setOutputs(int subgraph, const std::vector<std::pair<std::string, TensorId>>& outputs) {
    std::vector<TensorId> ids;
    for (const auto& output : outputs) {
        TensorId id = subgraph == 0 ? quantized_.withScale(output.second) : output.second;
        const bool keepsItsName = model().isInput(id) && model().tensor(id).name != output.first;
        if (keepsItsName || model().isConstant(id) || std::ranges::count(ids, id) > 0) {
            const OpId producer = model().producer(id);
            editor_.setCurrentOrigins(producer.valid() ? model().op(producer).origins
                                                       : std::vector<Shared<Origin>>());
            id = copyOf(builder(subgraph), id);
        }
        editor_.changeTensor(id, [&](Tensor& tensor) { tensor.name = output.first; });
        ids.push_back(id);
    }
    editor_.changeSubgraph(subgraph, [&](Subgraph& graph) { graph.outputs = ids; });
    useOrigin(currentOrigin_);
}

std::vector<TensorId> LoweringSession::lowerNode(int subgraph, const SourceNode& node,
                                                 const std::vector<TensorId>& inputs, const Lower& lower) {
    options_.progress.checkCancelled();
    const Shared<Origin> outer = currentOrigin_;
    useOrigin(node.origin);
    builder(subgraph).setNamePrefix(node.origin.node + "/");
    std::optional<std::vector<TensorId>> results;
    if (!lower) {
        reportUnsupported("it has no lowering");
    } else if (std::ranges::none_of(inputs, [this](TensorId id) { return untyped_.contains(id); })) {
        results = attempt(node, lower);
    }
    if (!results) {
        results = addPlaceholder(subgraph, node, inputs);
    }
    builder(subgraph).setNamePrefix({});
    useOrigin(outer);
    return *results;
}

std::optional<std::vector<TensorId>> LoweringSession::attempt(const SourceNode& node, const Lower& lower) {
    const Shared<Origin> origin = currentOrigin_;
    const std::size_t firstNewSlot = model().tensorSlots();
    std::string reason;
    try {
        std::vector<TensorId> results = lower();
        nameResults(node, results, firstNewSlot);
        return results;
    } catch (const FileError&) {
        throw;
    } catch (const Error& error) {
        reason = error.what();
    } catch (const std::logic_error&) {
        // A checked index or length, which a well-formed node never exceeds.
        reason = "its arguments do not fit each other";
    }
    // What it emitted before it failed is read by nothing, and goes in the end.
    useOrigin(origin);
    reportUnsupported(reason);
    return std::nullopt;
}

void LoweringSession::useOrigin(Shared<Origin> origin) {
    currentOrigin_ = std::move(origin);
    editor_.setCurrentOrigins(currentOrigin_ ? std::vector{currentOrigin_} : std::vector<Shared<Origin>>());
}

void LoweringSession::nameResults(const SourceNode& node, const std::vector<TensorId>& results,
                                  std::size_t firstNewSlot) {
    for (std::size_t index = 0; index < std::min(results.size(), node.outputs.size()); ++index) {
        const TensorId id = results[index];
        const std::string& name = node.outputs[index].name;
        if (id.valid() && id.slot() >= firstNewSlot && !name.empty()) {
            for (const TensorId each : {id, quantized_.withScale(id)}) {
                editor_.changeTensor(each, [&](Tensor& tensor) { tensor.name = name; });
            }
        }
    }
}

std::vector<TensorId> LoweringSession::addPlaceholder(int subgraph, const SourceNode& node,
                                                      const std::vector<TensorId>& inputs) {
    Operator op = customOperatorFor(editor_, std::string(placeholderPrefix) + node.origin.kind, node);
    op.inputs = inputs;
    mayDropPlaceholders_ = mayDropPlaceholders_ && !node.mattersUnread;
    for (const SourceValue& output : node.outputs) {
        op.outputs.push_back(editor_.addTensor(subgraph, tensorFor(output)));
        if (!output.type) {
            untyped_.insert(op.outputs.back());
        }
    }
    return model().op(editor_.addOperator(subgraph, std::move(op))).outputs;
}

void LoweringSession::reportUnsupported(const std::string& reason) {
    std::vector<UnsupportedOperator>& list = report_.unsupported;
    const auto [entry, isNew] = unsupportedIndex_.try_emplace({currentOrigin_->kind, reason}, list.size());
    if (isNew) {
        list.push_back({.kind = currentOrigin_->kind, .reason = reason});
    }
    list[entry->second].nodes.push_back(currentOrigin_);
}

void LoweringSession::noteScatter(const formula::Value& positions) {
    if (positions && !positions.isConstant() && elementCount(positions.dims()) != 1) {
        note(
            "If computed indices write to one place several times, the model gives the mean of those values, "
            "where the source may keep the last.");
    }
}

formula::Value LoweringSession::afterCast(const formula::Value& x, TensorType type) {
    if (type != TensorType::FLOAT16 && type != TensorType::BFLOAT16) {
        return x;
    }
    // A model that computes in 16 bits casts back to them all the time, and is computed more finely
    // throughout.
    if (storedTypes_.contains(type)) {
        note(fmt::format("A cast to {} does not round: the values keep the precision of FLOAT32.",
                         nameOf(type)));
        return x;
    }
    return formula::roundedTo(x, type);
}

void LoweringSession::note(std::string text) {
    if (std::ranges::count(report_.notes, text) == 0) {
        report_.notes.push_back(std::move(text));
    }
}

void LoweringSession::leaveOutUnreadPlaceholders() {
    if (report_.complete() || !mayDropPlaceholders_) {
        return;
    }
    Editor without(model());
    dropUnused(without, Placeholders::Go);
    const Model& rest = without.model();
    for (int subgraph = 0; subgraph < rest.subgraphCount(); ++subgraph) {
        if (std::ranges::any_of(rest.operators(subgraph), [&](OpId id) { return isPlaceholder(rest, id); })) {
            return;
        }
    }
    editor_.restore(rest);
    for (const UnsupportedOperator& each : std::exchange(report_.unsupported, {})) {
        note(fmt::format("{} could not be lowered, and was left out since no output needs it.", each.kind));
    }
}

Lowered LoweringSession::finish() {
    for (const auto& bound : options_.boundInputs) {
        if (std::ranges::count(inputNames_, bound.first) == 0) {
            fail("there is no input {} to bind; the inputs are: {}", inQuotes(bound.first),
                 printable(joined(inputNames_, ", ")));
        }
    }
    settleReshapes(editor_);
    dropUnused(editor_);
    leaveOutUnreadPlaceholders();
    if (lower::settleErfs(editor_)) {
        note("erf is an approximation, within 1e-6.");
    }
    makeNamesUnique(editor_);
    report_.sourceGraph = sourceGraph_.model();
    return {editor_.model(), report_};
}

} // namespace circlet

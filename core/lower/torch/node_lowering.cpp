#include "core/lower/torch/node_lowering.h"

#include "core/lower/session.h"

#include <fmt/format.h>

#include <algorithm>

namespace circlet::lower::torch {
namespace {

using ArgumentKind = Argument::Kind;

Value conform(Scope& scope, const Value& value, const Argument& output) {
    if (output.kind == ArgumentKind::Symbol) {
        return reshape(cast(value, scope.symbolType(output.text)), {});
    }
    TensorMeta meta = scope.metaOf(output.text);
    if (isComplexCode(meta.dtype)) {
        meta.dims.push_back(2);
    }
    if (!shapesAgree(value.dims(), meta.dims)) {
        fail("its arguments give a result of shape {}, but the archive states {}", formatShape(value.dims()),
             formatShape(meta.dims));
    }
    adoptStaticSizes(value, meta.dims);
    return isComplexCode(meta.dtype) ? value : cast(value, loweredType(meta));
}

/// Circle's operators take few empty tensors, and there is nothing to compute.
std::optional<Values> emptyResults(AtenCall& call) {
    Values results;
    for (const Argument& output : call.node().outputs) {
        if (output.kind != ArgumentKind::Tensor || elementCount(call.result(results.size()).dims) != 0) {
            return std::nullopt;
        }
        const TensorMeta& meta = call.result(results.size());
        results.push_back(call.constant(Array(loweredType(meta), meta.dims)));
    }
    return results.empty() ? std::nullopt : std::optional(results);
}

/// Whether it might change a tensor, itself or through a result that is a view of one.
bool mayWrite(const Scope& scope, const FxNode& node, bool readsTensors) {
    const std::string_view name = operatorName(node.target);
    const bool isAten = name.find('.') == std::string_view::npos;
    return !isAten || name.ends_with('_') || node.outputs.empty() ||
           std::ranges::count(node.inputs, "out", &NamedArgument::name) > 0 ||
           (readsTensors &&
            std::ranges::any_of(node.outputs, [&](const Argument& result) { return scope.isUsed(result); }));
}

} // namespace

void collectNamed(const Argument& argument, std::vector<std::string>& names) {
    if (argument.isNamed()) {
        names.push_back(argument.text);
    }
    for (const Argument& item : argument.items) {
        collectNamed(item, names);
    }
}

SourceValue describeValue(const Scope& scope, const Argument& named, bool lowered) {
    if (!named.isNamed()) {
        return {};
    }
    const std::string name = scope.place().prefix + named.text;
    if (named.kind == ArgumentKind::Symbol) {
        return {name, scope.symbolType(named.text), {}};
    }
    const TensorMeta& meta = scope.metaOf(named.text);
    const std::optional<TensorType> type = typeOfCode(meta.dtype);
    return {name, type && lowered ? loweredType(meta) : type, meta.dims};
}

SourceNode describeNode(const Scope& scope, const FxNode& node, std::size_t position, bool lowered) {
    const bool hasName = !node.outputs.empty() && node.outputs.front().isNamed();
    const std::string name = hasName ? node.outputs.front().text : fmt::format("node {}", position);
    SourceNode described{.origin = {scope.place().prefix + name, node.target, node.modulePath, node.location,
                                    node.sourceLine}};
    std::vector<std::string> inputs;
    for (const NamedArgument& input : node.inputs) {
        const std::size_t before = inputs.size();
        collectNamed(input.value, inputs);
        if (input.value.kind != ArgumentKind::Tensor &&
            (inputs.size() == before || input.value.items.size() > 1)) {
            const std::string key =
                input.name.empty() ? std::to_string(&input - node.inputs.data()) : input.name;
            described.attributes.emplace_back(key, formatArgument(input.value));
        }
    }
    for (const std::string& input : inputs) {
        described.inputs.push_back(scope.binding(input).sourceName);
    }
    described.mattersUnread = mayWrite(scope, node, !inputs.empty());
    for (const Argument& output : node.outputs) {
        described.outputs.push_back(describeValue(scope, output, lowered));
    }
    return described;
}

Values applyLowering(Scope& scope, const FxNode& node, const Registry::Match& match) {
    AtenCall call(scope, node);
    if (std::optional<Values> empty = emptyResults(call)) {
        return *empty;
    }
    Values results = match.lowering->lower(call).values;
    call.refuseUnreadArguments();
    results.resize(node.outputs.size());
    for (std::size_t index = 0; index < results.size(); ++index) {
        // Some versions of PyTorch state a wrong shape for the last state of a recurrent layer.
        if (index > 0 && !call.isResultUsed(index)) {
            results[index] = {};
        } else if (results[index] && node.outputs[index].isNamed()) {
            results[index] = conform(scope, results[index], node.outputs[index]);
        } else if (node.outputs[index].isNamed() && call.isResultUsed(index)) {
            fail("its result {} is used, and Circle has no operator that gives it", index);
        }
    }
    if (match.inPlace) {
        if (results.size() != 1 || !results.front() || node.inputs.empty() ||
            !node.inputs.front().value.isNamed()) {
            fail("it does not write one result to its first argument");
        }
        scope.write(node.inputs.front().value.text, results.front());
    }
    return results;
}

bool touchesComplex(const Scope& scope, const FxNode& node) {
    std::vector<std::string> names;
    std::ranges::for_each(node.inputs, [&](const NamedArgument& input) { collectNamed(input.value, names); });
    std::ranges::for_each(node.outputs, [&](const Argument& output) { collectNamed(output, names); });
    return std::ranges::any_of(names, [&](const std::string& name) {
        const auto meta = scope.graph().tensors.find(name);
        return meta != scope.graph().tensors.end() && isComplexCode(meta->second.dtype);
    });
}

bool transposesConstantMatrix(Scope& scope, const FxNode& node) {
    const std::string_view name = operatorName(node.target);
    if ((name != "t" && name != "permute") || !isView(scope, node, Aliasing::Always) ||
        node.outputs.size() != 1) {
        return false;
    }
    const std::string& matrix = node.inputs.front().value.text;
    const bool swaps = name == "t"
                           ? node.inputs.size() == 1
                           : node.inputs.size() == 2 && formatArgument(node.inputs[1].value) == "[1, 0]";
    return swaps && scope.metaOf(matrix).dims.size() == 2 &&
           scope.binding(matrix).variable->stored != nullptr;
}

} // namespace circlet::lower::torch

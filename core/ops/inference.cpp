#include "core/ops/inference.h"

#include "core/base/text.h"
#include "core/ops/codes.h"
#include "core/ops/rules/stages.h"

#include <fmt/format.h>

#include <algorithm>

namespace circlet {
namespace {

using ops::RuleCall;

void requireStorableSizes(RuleCall& call) {
    for (TensorFacts& output : call.outputs()) {
        if (output.shape && std::ranges::any_of(*output.shape, [](auto size) { return size > INT32_MAX; })) {
            const std::string found = formatShape(*output.shape);
            output.shape.reset();
            fail("the output would be {}, and a dimension must fit in 32 bits", found);
        }
    }
}

void runRule(RuleCall& call) {
    try {
        call.definition().rule(call);
        requireStorableSizes(call);
    } catch (const ops::RuleEnded&) {
        return;
    } catch (const Error& error) {
        call.report(call.problem(Code::INPUT_VALUE, fmt::format("{} cannot be computed: {}",
                                                                call.definition().name, error.what())));
    }
}

/// Scales for each channel would have to move with their axis, so only a single one is handed on.
void inheritQuantization(RuleCall& call) {
    const int source = call.definition().slotOf(Role::Data);
    const auto& quantization = call.in(static_cast<ops::Slot>(source)).quantization;
    if (quantization && quantization->scale.size() == 1) {
        for (TensorFacts& output : call.outputs()) {
            output.quantization = quantization;
        }
    }
}

/// Without a table the options have the schema's defaults. Where those are wrong, the missing table is the
/// one mistake.
void blameMissingTable(const RuleCall& call, std::vector<Diagnostic>& diagnostics) {
    const OperatorDefinition& definition = call.definition();
    const auto isAboutOption = [](const Diagnostic& each) { return each.code == Code::OPTION_VALUE; };
    const auto first = std::ranges::find_if(diagnostics, isAboutOption);
    if (first != diagnostics.end()) {
        const std::string& table = definition.optionsTable->name;
        Diagnostic missing =
            call.problem(Code::OPTIONS_TABLE, fmt::format("{} has no {}, and by default {}", definition.name,
                                                          table, first->message));
        missing.found = "no options";
        missing.expected = table;
        std::erase_if(diagnostics, isAboutOption);
        diagnostics.insert(diagnostics.begin(), std::move(missing));
        return;
    }
    for (Diagnostic& diagnostic : diagnostics) {
        if (diagnostic.code == Code::INPUT_SHAPE || diagnostic.code == Code::OUTPUT_SHAPE) {
            diagnostic.notes.push_back(fmt::format(
                "the operator has no {}, so its options have their defaults", definition.optionsTable->name));
        }
    }
}

Inference evaluate(const Model& model, const OperatorDefinition& definition, const Operator& op,
                   std::span<const TensorFacts> inputs, bool thorough) {
    Inference result;
    const bool countIsOpen = definition.variadicOutputs && (!op.outputs.empty() || !definition.isChecked());
    result.outputs.resize(countIsOpen ? op.outputs.size() : definition.outputs.size());
    if (!definition.isChecked()) {
        return result;
    }
    RuleCall call(model, definition, op, inputs, result, thorough);
    if (ops::checkSignature(call)) {
        runRule(call);
    }
    if (definition.has(Trait::MovesData)) {
        inheritQuantization(call);
    }
    if (thorough) {
        ops::checkOutputs(call);
    }
    if (!op.options && !result.diagnostics.empty() && definition.optionsTable != nullptr &&
        !definition.optionsTable->fields.empty()) {
        blameMissingTable(call, result.diagnostics);
    }
    return result;
}

bool lacksShape(const Model& model, TensorId id) {
    const Tensor* tensor = model.findTensor(id);
    return tensor != nullptr && tensor->shape.empty() && !tensor->hasRank && !model.isConstant(id);
}

/// Converters write an empty shape where they cannot tell it: around control flow, and for whole stretches of
/// a graph. Forgets that such inputs are scalars, and says whether there were any.
bool doubtScalars(const Model& model, const Operator& op, std::vector<TensorFacts>& inputs) {
    const bool outputsLackShapes =
        std::ranges::all_of(op.outputs, [&](TensorId id) { return lacksShape(model, id); });
    bool doubted = false;
    for (std::size_t slot = 0; slot < inputs.size(); ++slot) {
        const TensorId id = op.inputs[slot];
        if (!inputs[slot].shape || !lacksShape(model, id)) {
            continue;
        }
        const OpId producer = model.producer(id);
        const bool crossesCall =
            producer.valid() ? hasTrait(model, producer, Trait::CallsSubgraphs) : model.subgraphOf(id) > 0;
        if (crossesCall || outputsLackShapes) {
            inputs[slot].shape.reset();
            inputs[slot].values.reset();
            doubted = true;
        }
    }
    return doubted;
}

Inference evaluateStored(const Model& model, const OperatorDefinition& definition, const Operator& op,
                         bool thorough) {
    std::vector<TensorFacts> inputs = inputFacts(model, definition, op);
    Inference result = evaluate(model, definition, op, inputs, thorough);
    const Diagnostic* error = result.firstError();
    const bool mayBeMisled =
        error != nullptr && (error->place.output < 0 || lacksShape(model, error->place.tensor));
    if (mayBeMisled && doubtScalars(model, op, inputs)) {
        if (Inference lenient = evaluate(model, definition, op, inputs, thorough);
            lenient.firstError() == nullptr) {
            return lenient;
        }
    }
    return result;
}

Diagnostic uncheckedNote(const Model& model, OpId id) {
    return {.code = nameOf(Code::UNCHECKED),
            .severity = Severity::Note,
            .message =
                fmt::format("{} is not checked: Circlet has no rules for its inputs, options and outputs",
                            printable(model.typeName(id)))};
}

} // namespace

const Diagnostic* Inference::firstError() const {
    const auto found = std::ranges::find(diagnostics, Severity::Error, &Diagnostic::severity);
    return found != diagnostics.end() ? &*found : nullptr;
}

Inference infer(const Model& model, const OperatorDefinition& definition, const Operator& op,
                std::span<const TensorFacts> inputs) {
    return evaluate(model, definition, op, inputs, false);
}

Inference infer(const Model& model, const OperatorDefinition& definition, const Operator& op) {
    return evaluateStored(model, definition, op, false);
}

Inference infer(const Model& model, OpId id) {
    const Operator& op = model.op(id);
    if (const OperatorDefinition* definition = findDefinition(model, op)) {
        return infer(model, *definition, op);
    }
    return {.outputs = std::vector<TensorFacts>(op.outputs.size())};
}

Inference check(const Model& model, const OperatorDefinition& definition, const Operator& op) {
    return evaluateStored(model, definition, op, true);
}

std::vector<Diagnostic> checkOperator(const Model& model, OpId id) {
    const Operator& op = model.op(id);
    const OperatorDefinition* definition = findDefinition(model, op);
    if (definition == nullptr) {
        return {};
    }
    std::vector<Diagnostic> diagnostics = definition->isChecked() ? check(model, *definition, op).diagnostics
                                                                  : std::vector{uncheckedNote(model, id)};
    for (Diagnostic& diagnostic : diagnostics) {
        diagnostic.place.op = id;
        diagnostic.place.subgraph = model.subgraphOf(id);
    }
    return diagnostics;
}

std::vector<Diagnostic> checkOperators(const Model& model) {
    std::vector<Diagnostic> all;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const OpId id : model.operators(subgraph)) {
            std::ranges::move(checkOperator(model, id), std::back_inserter(all));
        }
    }
    return all;
}

} // namespace circlet

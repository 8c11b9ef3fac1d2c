#include "core/base/error.h"
#include "core/edit/legalize.h"
#include "core/edit/tidy.h"
#include "core/model/constants.h"
#include "core/ops/effects.h"
#include "core/ops/inference.h"
#include "core/run/evaluate.h"

#include <algorithm>

namespace circlet {
namespace {

constexpr std::size_t mostOperators = 256;
constexpr std::int64_t mostElements = 1 << 28;

/// What SHAPE gives for a static tensor, and the like.
std::optional<Array> valuesFromShapes(const Model& model, TensorId id) {
    const TensorFacts facts = factsWithValues(model, id);
    if (!facts.isStatic() || !facts.hasAllValues() || facts.quantization) {
        return std::nullopt;
    }
    const Array values = Array::of(facts.shape.value(), facts.values.value());
    return values.fitsExactly(facts.type.value()) ? std::optional(values.converted(*facts.type))
                                                  : std::nullopt;
}

bool followsFromShapes(const Model& model, OpId id) {
    return std::ranges::all_of(model.op(id).outputs,
                               [&](TensorId output) { return valuesFromShapes(model, output).has_value(); });
}

/// The operator and those that it depends on, in stored order. Empty if an input of the model is among them.
std::vector<OpId> operatorsBehind(const Model& model, OpId id) {
    std::vector<OpId> found{id};
    const auto isStorable = [&](TensorId output) {
        return model.contains(output) && model.producers(output).size() == 1 &&
               elementCount(model.tensor(output).shape).value_or(INT64_MAX) <= mostElements;
    };
    for (std::size_t next = 0; next < found.size(); ++next) {
        const OpId reader = found[next];
        const Operator& op = model.op(reader);
        if (found.size() > mostOperators || op.outputs.empty() || !isPureFunction(model, reader) ||
            !std::ranges::all_of(op.outputs, isStorable)) {
            return {};
        }
        for (const TensorId input : followsFromShapes(model, reader) ? std::vector<TensorId>() : op.inputs) {
            const OpId source = model.producer(input);
            if (source.valid() ? !model.precedes(source, reader)
                               : !input.isNone() && !model.isConstant(input)) {
                return {};
            }
            if (source.valid() && std::ranges::count(found, source) == 0) {
                found.push_back(source);
            }
        }
    }
    std::ranges::sort(found, [&](OpId a, OpId b) { return model.precedes(a, b); });
    return found;
}

void removeUnread(Editor& editor, std::vector<TensorId> pending) {
    const Model& model = editor.model();
    const auto isRead = [&](TensorId id) { return isReadOrOutput(model, id); };
    while (!pending.empty()) {
        const TensorId id = pending.back();
        const OpId source = model.producer(id);
        pending.pop_back();
        // What a SHAPE looked at is the model's own work, and is left for `prune`.
        if (source.valid() && std::ranges::none_of(model.op(source).outputs, isRead) &&
            canFold(model, source)) {
            std::ranges::copy(model.op(source).inputs, std::back_inserter(pending));
            removeWithLeftovers(editor, source);
        }
    }
}

} // namespace

bool canFold(const Model& model, OpId id) {
    return std::ranges::none_of(model.op(id).outputs,
                                [&](TensorId output) { return model.isOutput(output); }) &&
           !operatorsBehind(model, id).empty();
}

std::vector<Array> foldedOutputs(const Model& model, OpId id) {
    std::unordered_map<TensorId, Array> values;
    std::vector<Array> results;
    for (const OpId each : operatorsBehind(model, id)) {
        const Operator& op = model.op(each);
        std::vector<const Array*> operands;
        for (const TensorId input : op.inputs) {
            operands.push_back(values.contains(input) ? &values.at(input) : nullptr);
        }
        results.clear();
        if (followsFromShapes(model, each)) {
            std::ranges::transform(op.outputs, std::back_inserter(results),
                                   [&](TensorId output) { return valuesFromShapes(model, output).value(); });
        } else {
            results = evaluateOperator(model, each, operands);
        }
        if (results.size() != op.outputs.size()) {
            fail("{} has the wrong number of outputs", objectName(model, Object::of(each)));
        }
        for (std::size_t slot = 0; slot < results.size(); ++slot) {
            values[op.outputs[slot]] = results[slot];
        }
    }
    return results;
}

void fold(Editor& editor, OpId id) {
    const Model& model = editor.model();
    if (!canFold(model, id)) {
        fail("{} cannot be folded: constants and static shapes do not decide it, or it writes an output",
             objectName(model, Object::of(id)));
    }
    const Operator op = model.op(id);
    const std::vector<Array> results = foldedOutputs(model, id);
    editor.removeOperator(id);
    for (std::size_t slot = 0; slot < op.outputs.size(); ++slot) {
        writeConstant(editor, op.outputs[slot], results[slot]);
    }
    removeLeftovers(editor, op);
    removeUnread(editor, op.inputs);
}

} // namespace circlet

#include "core/edit/boundary.h"
#include "core/edit/call.h"
#include "core/edit/quantized/encoding.h"
#include "core/edit/script/address.h"
#include "core/edit/tidy.h"
#include "core/ops/definition.h"
#include "core/ops/effects.h"
#include "core/syntax/values.h"

#include <algorithm>
#include <numeric>

namespace circlet {
namespace {

bool isRead(const Model& model, TensorId id) {
    return !model.consumers(id).empty();
}

/// The first data input that is not a constant, or else the first that is.
TensorId bypassSource(const Model& model, OpId id) {
    const OperatorDefinition* definition = findDefinition(model, id);
    const Operator& op = model.op(id);
    TensorId source;
    for (std::size_t slot = 0; slot < op.inputs.size(); ++slot) {
        const Operand* operand = definition != nullptr ? definition->input(slot) : nullptr;
        const bool isData = operand == nullptr || operand->role == Role::Data || op.inputs.size() == 1;
        if (isData && (source.isNone() || (model.isConstant(source) && !model.isConstant(op.inputs[slot])))) {
            source = op.inputs[slot];
        }
    }
    return source;
}

/// Follows the main inputs of deleted operators back from a result, to the tensor that went into them.
class DeletedPaths {
public:
    DeletedPaths(const Model& old, const Model& model) : old_(old), model_(model) {}

    TensorId startOf(TensorId id) {
        std::vector<TensorId> path;
        // An entry that is not filled in yet ends a cycle.
        while (old_.producer(id).valid() && !model_.contains(old_.producer(id)) &&
               starts_.emplace(id, TensorId()).second) {
            path.push_back(id);
            id = bypassSource(old_, old_.producer(id));
        }
        const TensorId start = starts_.contains(id) ? starts_[id] : id;
        for (const TensorId passed : path) {
            starts_[passed] = start;
        }
        return start;
    }

private:
    const Model& old_;
    const Model& model_;
    std::unordered_map<TensorId, TensorId> starts_;
};

/// The graph is closed around the hole: a result that is still read becomes an input, and where an output
/// goes, what fed it takes its place. The names in the signatures move with the ends of the graph.
void deleteOperators(Editor& editor, const std::vector<OpId>& ids) {
    const Model old = editor.model();
    const Model& model = editor.model();
    bool losesOutput = false;
    for (const OpId id : ids) {
        editor.removeOperator(id);
    }
    DeletedPaths paths(old, model);
    std::unordered_set<TensorId> succeeded;
    for (const OpId id : ids) {
        for (const TensorId output : old.op(id).outputs) {
            if (!model.contains(output) || model.producer(output).valid()) {
                continue;
            }
            const TensorId start = paths.startOf(output);
            const bool isLoose = !isReadOrOutput(model, start);
            losesOutput |= model.isOutput(output);
            if (model.isOutput(output) && isLoose && model.producer(start).valid()) {
                replaceInBoundary(editor, Side::Outputs, output, start);
            }
            removeFromBoundary(editor, Side::Outputs, output);
            if (!isRead(model, output) || model.isConstant(output)) {
                continue;
            }
            if (isLoose && old.isInput(start) && succeeded.insert(start).second) {
                addInputAsHeir(editor, start, output);
            } else {
                addToBoundary(editor, Side::Inputs, output);
            }
        }
    }
    for (const OpId id : ids) {
        for (const TensorId input : old.op(id).inputs) {
            if (losesOutput && model.producer(input).valid() && !isRead(model, input)) {
                addToBoundary(editor, Side::Outputs, input);
            }
        }
        removeLeftovers(editor, old.op(id));
    }
}

void deleteTensor(EditCall& call, TensorId id) {
    const Model& model = call.model();
    if (!model.contains(id)) {
        return;
    }
    if (isRead(model, id) || model.producer(id).valid()) {
        const bool read = isRead(model, id);
        fail("{} is {} by {}; delete or bypass that operator", script::summarize(call.before(), id),
             read ? "read" : "computed",
             script::summarize(call.before(), read ? model.consumers(id)[0].op : model.producer(id)));
    }
    removeFromBoundary(call.editor(), Side::Inputs, id);
    removeFromBoundary(call.editor(), Side::Outputs, id);
    removeIfUnused(call.editor(), id);
    if (model.contains(id)) {
        fail("{} is still in use", script::summarize(call.before(), id));
    }
}

void deleteObjects(EditCall& call) {
    std::vector<Object> objects;
    std::vector<OpId> operators;
    std::unordered_set<OpId> seen;
    for (const script::Subject& subject : call.address().subjects) {
        script::expectEnd(subject.path);
        if (subject.object.kind == Object::Kind::Model || !exists(call.before(), subject.object)) {
            fail("expected operators, tensors or subgraphs");
        }
        objects.push_back(subject.object);
        if (subject.object.op.valid() && seen.insert(subject.object.op).second) {
            operators.push_back(subject.object.op);
        }
    }
    call.setLabel("Delete " + script::summarize(call.before(), std::span<const Object>(objects)));
    deleteOperators(call.editor(), operators);
    // Tensors first, then subgraphs from the last, so that no index moves before it is used.
    std::ranges::sort(objects, std::greater());
    objects.erase(std::unique(objects.begin(), objects.end()), objects.end());
    for (const Object& object : objects) {
        if (object.kind == Object::Kind::Tensor) {
            deleteTensor(call, object.tensor);
        } else if (object.kind == Object::Kind::Subgraph) {
            removeSubgraphWithLeftovers(call.editor(), object.subgraph);
        }
    }
}

void bypassOperator(EditCall& call, OpId id, std::optional<std::int64_t> slot) {
    Editor& editor = call.editor();
    const Model& model = editor.model();
    const Operator op = model.op(id);
    const TensorId source = slot ? op.input(static_cast<std::size_t>(*slot)) : bypassSource(model, id);
    if (!model.contains(source) || !model.contains(op.output())) {
        fail("{} has no such input to pass on, or no output", script::summarize(call.before(), id));
    }
    const auto isUsed = [&](TensorId output) { return isReadOrOutput(model, output); };
    if (std::any_of(op.outputs.begin() + 1, op.outputs.end(), isUsed)) {
        fail("{} has several outputs in use, and one input cannot stand for them all",
             script::summarize(call.before(), id));
    }
    // Whoever runs the model knows its outputs by name.
    if (model.isOutput(op.output()) && !model.isOutput(source) && !model.isInput(source)) {
        editor.changeTensor(source, [&](Tensor& tensor) { tensor.name = model.tensor(op.output()).name; });
    }
    // Whoever takes the conversion off an input means to give the values as the graph reads them.
    const auto read = quantized::encodingOf(model, op.output());
    if (quantized::isConversion(model, id) && read && call.scales().follow && model.subgraphOf(id) == 0 &&
        model.isInput(source) && model.consumers(source).size() == 1 && !model.isOutput(source)) {
        editor.changeTensor(source, [&](Tensor& tensor) { read->applyTo(tensor); });
        call.addNote(
            fmt::format("input {} is {} now", script::shown(model.tensor(source).name), read->text()));
    }
    editor.replaceConsumers(op.output(), source);
    editor.replaceOutputs(op.output(), source);
    removeWithLeftovers(editor, id);
}

void bypassOperators(EditCall& call) {
    const std::vector<OpId> ids = call.operators();
    const auto slot = call.atEnd() ? std::nullopt : std::optional(call.integer("the position of an input"));
    for (const OpId id : ids) {
        bypassOperator(call, id, slot);
    }
    call.setLabel("Bypass " + script::summarize(call.before(), ids));
}

void pruneSubgraph(Editor& editor, int subgraph, const std::vector<bool>& mustRun) {
    const Model old = editor.model();
    for (const OpId id : old.operators(subgraph)) {
        if (!mustRun[id.slot()]) {
            removeWithLeftovers(editor, id);
        }
    }
    for (const TensorId id : old.tensors(subgraph)) {
        removeIfUnused(editor, id);
    }
}

/// The one that the line names, or else all.
std::vector<int> chosenSubgraphs(EditCall& call) {
    if (!call.atEnd()) {
        return {call.subgraph()};
    }
    std::vector<int> all(static_cast<std::size_t>(call.model().subgraphCount()));
    std::iota(all.begin(), all.end(), 0);
    return all;
}

void pruneGraph(EditCall& call) {
    const std::vector<bool> mustRun = operatorsThatMustRun(call.before());
    for (const int subgraph : chosenSubgraphs(call)) {
        pruneSubgraph(call.editor(), subgraph, mustRun);
    }
    call.setLabel("Remove what is unused");
}

void sortGraph(EditCall& call) {
    for (const int subgraph : chosenSubgraphs(call)) {
        if (!call.editor().sortOperators(subgraph)) {
            fail("sg:{} has a cycle, so it has no execution order", subgraph);
        }
    }
    call.setLabel("Sort the operators");
}

} // namespace

std::vector<EditCommand> removalCommands() {
    return {{"delete", "OBJECTS", "Removes operators, tensors or subgraphs", deleteObjects},
            {"bypass", "OPERATORS [SLOT]", "Removes operators and joins their ends", bypassOperators},
            {"prune", "[sg:N]", "Removes what no output depends on", pruneGraph},
            {"sort", "[sg:N]", "Puts producers before their readers", sortGraph}};
}

} // namespace circlet

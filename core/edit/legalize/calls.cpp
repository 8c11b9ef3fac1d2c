// A call is written out by copying the subgraph's operators in front of it, once for each step of a loop.
// Each copy is specialised at once: it gets the shapes that its real inputs give, and becomes a constant if
// they decide it. So a loop's counter ends up in the constant operands that targets ask for.
#include "core/edit/legalize/calls.h"

#include "core/base/lost_data.h"
#include "core/builder/builder.h"
#include "core/builder/formula/delivery.h"
#include "core/edit/graph_copier.h"
#include "core/edit/legalize.h"
#include "core/edit/tidy.h"
#include "core/model/constants.h"
#include "core/model/unique_names.h"
#include "core/ops/effects.h"
#include "core/ops/inference.h"
#include "core/run/evaluate.h"

#include <algorithm>
#include <set>

namespace circlet {
namespace {

constexpr std::int64_t mostUnrolledOperators = 20'000;
/// Counters and conditions are this small.
constexpr std::int64_t largestFollowed = 16;
constexpr std::int64_t largestFolded = 4096;

using Known = std::vector<std::optional<Array>>;

/// Those outputs of a subgraph that small constants and the known inputs decide.
Known knownResults(const Model& model, int subgraph, const Known& arguments) {
    std::unordered_map<TensorId, std::optional<Array>> values;
    for (std::size_t slot = 0; slot < arguments.size(); ++slot) {
        values[model.subgraph(subgraph).inputs[slot]] = arguments[slot];
    }
    const auto valueOf = [&](TensorId id) -> const std::optional<Array>& {
        const auto [entry, isNew] = values.try_emplace(id);
        return isNew ? entry->second = smallConstant(model, id, largestFollowed) : entry->second;
    };
    const auto isSmall = [&](TensorId id) {
        return elementCount(model.tensor(id).dims()).value_or(INT64_MAX) <= largestFollowed;
    };
    for (const OpId id : model.operators(subgraph)) {
        const Operator& op = model.op(id);
        if (!std::ranges::all_of(op.inputs, [&](TensorId input) { return valueOf(input).has_value(); }) ||
            !isPureFunction(model, id) || !std::ranges::all_of(op.outputs, isSmall)) {
            continue;
        }
        std::vector<const Array*> operands;
        std::ranges::transform(op.inputs, std::back_inserter(operands),
                               [&](TensorId input) { return &valueOf(input).value(); });
        std::vector<Array> results;
        failureOf([&] { results = evaluateOperator(model, id, operands); });
        for (std::size_t slot = 0; slot < std::min(results.size(), op.outputs.size()); ++slot) {
            values[op.outputs[slot]] = std::move(results[slot]);
        }
    }
    Known results;
    std::ranges::transform(model.subgraph(subgraph).outputs, std::back_inserter(results), valueOf);
    return results;
}

/// Throws unless the subgraph can be copied for this call.
int calleeOf(const Model& model, OpId id, std::string_view field, std::size_t resultCount) {
    const Operator& call = model.op(id);
    const std::int64_t index = call.options.has(field) ? call.options.integer(field) : -1;
    if (index < 1 || !model.hasSubgraph(index) || index == model.subgraphOf(id)) {
        fail("its {} names no other subgraph", field);
    }
    const auto callee = static_cast<int>(index);
    const Subgraph& subgraph = model.subgraph(callee);
    const auto areThere = [&](const std::vector<TensorId>& ids) {
        return std::ranges::all_of(ids, [&](TensorId tensor) { return model.contains(tensor); });
    };
    if (subgraph.inputs.size() != call.inputs.size() || subgraph.outputs.size() != resultCount ||
        !areThere(subgraph.inputs) || !areThere(subgraph.outputs) || !areThere(call.inputs) ||
        !areThere(call.outputs) || !std::ranges::all_of(model.operators(callee), [&](OpId op) {
            return areThere(model.op(op).outputs);
        })) {
        fail("sg:{} does not fit it", callee);
    }
    if (std::ranges::any_of(model.tensors(callee),
                            [&](TensorId each) { return model.tensor(each).isVariable; })) {
        fail("sg:{} keeps state in a tensor", callee);
    }
    return callee;
}

struct Loop {
    int body = 0;
    std::int64_t steps = 0;
};

Loop loopOf(const Model& model, OpId id) {
    const Operator& call = model.op(id);
    if (model.opcode(id) != Opcode::WHILE || call.inputs.size() != call.outputs.size()) {
        fail("it is no WHILE with a result for each input");
    }
    const int condition = calleeOf(model, id, "cond_subgraph_index", 1);
    Loop loop{.body = calleeOf(model, id, "body_subgraph_index", call.outputs.size())};
    if (!std::ranges::all_of(model.operators(condition),
                             [&](OpId op) { return isPureFunction(model, op); })) {
        fail("its condition does more than compute a value");
    }
    const auto stepSize =
        std::int64_t(model.operators(loop.body).size() + model.operators(condition).size() + 1);
    Known carried;
    std::ranges::transform(call.inputs, std::back_inserter(carried),
                           [&](TensorId input) { return smallConstant(model, input, largestFollowed); });
    for (; loop.steps * stepSize <= mostUnrolledOperators; ++loop.steps) {
        const std::optional<Array> goesOn = knownResults(model, condition, carried).front();
        if (!goesOn || goesOn->size() != 1) {
            fail("the number of its steps is not known before the model runs");
        }
        if (goesOn->integer(0) == 0) {
            return loop;
        }
        carried = knownResults(model, loop.body, carried);
    }
    fail("its steps come to more than {} operators", mostUnrolledOperators);
}

int decompositionOf(const Model& model, OpId id) {
    return calleeOf(model, id, "decomposition_subgraph_index", model.op(id).outputs.size());
}

class Inliner {
public:
    Inliner(Editor& editor, OpId call)
        : editor_(editor), model_(editor.model()), source_(editor.model()), call_(call),
          subgraph_(model_.subgraphOf(call)), names_(model_) {}

    std::vector<TensorId> copy(int callee, const std::vector<TensorId>& arguments,
                               const std::string& prefix) {
        GraphCopier copier(source_, editor_, true,
                           [&](const std::string& name) { return names_.make(prefix + name); });
        for (const auto& [original, shared] : constants_) {
            copier.bind(original, shared);
        }
        for (std::size_t slot = 0; slot < arguments.size(); ++slot) {
            copier.bind(source_.subgraph(callee).inputs[slot], arguments[slot]);
        }
        for (const TensorId id : source_.tensors(callee)) {
            if (source_.isConstant(id) && !constants_.contains(id)) {
                spare_.push_back(constants_[id] = copier.copy(id, subgraph_));
            }
        }
        for (const OpId id : source_.operators(callee)) {
            specialize(copier.copy(id, subgraph_, call_));
        }
        return copier.copy(source_.subgraph(callee).outputs, subgraph_);
    }

    /// Removes the call, whose outputs are these from now on.
    void finish(std::vector<TensorId> results) {
        const Operator call = model_.op(call_);
        editor_.changeOperator(call_, [](Operator& op) { op.outputs.clear(); });
        for (std::size_t slot = 0; slot < results.size(); ++slot) {
            const TensorId result = results[slot];
            if (deliver(result, call.outputs[slot])) {
                std::ranges::replace(results, result, call.outputs[slot]);
            }
        }
        editor_.removeOperator(call_);
        for (auto id = copies_.rbegin(); id != copies_.rend(); ++id) {
            if (isPureFunction(model_, *id) &&
                std::ranges::none_of(model_.op(*id).outputs,
                                     [&](TensorId output) { return isRead(output); })) {
                removeWithLeftovers(editor_, *id);
            }
        }
        removeLeftovers(editor_, call);
        std::ranges::for_each(spare_, [&](TensorId id) { removeIfUnused(editor_, id); });
        removeUncalled(calledSubgraphs(call));
    }

private:
    bool isRead(TensorId id) const { return isReadOrOutput(model_, id); }

    void specialize(OpId id) {
        if (model_.opcode(id) == Opcode::CONCATENATION) {
            dropEmptyInputs(id);
        }
        const Operator op = model_.op(id);
        const std::vector<TensorFacts> inferred = infer(model_, id).outputs;
        bool isSmall = true;
        for (std::size_t slot = 0; slot < op.outputs.size(); ++slot) {
            if (slot < inferred.size() && inferred[slot].isStatic()) {
                editor_.changeTensor(op.outputs[slot],
                                     [&](Tensor& tensor) { tensor.setDims(inferred[slot].shape.value()); });
            }
            isSmall = isSmall && elementCount(model_.tensor(op.outputs[slot]).dims()).value_or(INT64_MAX) <=
                                     largestFolded;
        }
        // Weights behind DEQUANTIZE and DENSIFY are stored small on purpose.
        const Opcode opcode = model_.opcode(id);
        const bool isDecided =
            opcode == Opcode::SHAPE || std::ranges::all_of(op.inputs, [&](TensorId input) {
                return model_.isConstant(input) && model_.data(input).size() <= 16 * largestFolded;
            });
        std::vector<Array> results;
        if (!isSmall || !isDecided || opcode == Opcode::DEQUANTIZE || opcode == Opcode::DENSIFY ||
            !canFold(model_, id) || failureOf([&] { results = foldedOutputs(model_, id); })) {
            copies_.push_back(id);
            return;
        }
        editor_.removeOperator(id);
        for (std::size_t slot = 0; slot < op.outputs.size(); ++slot) {
            writeConstant(editor_, op.outputs[slot], results.at(slot));
            spare_.push_back(op.outputs[slot]);
        }
    }

    /// Keras writes a step's result between the earlier and the later ones, and at the ends there are none.
    void dropEmptyInputs(OpId id) {
        std::vector<TensorId> inputs = model_.op(id).inputs;
        std::erase_if(inputs, [&](TensorId input) {
            return model_.contains(input) && elementCount(model_.tensor(input).dims()) == 0;
        });
        if (!inputs.empty()) {
            editor_.changeOperator(id, [&](Operator& op) { op.inputs = inputs; });
        }
    }

    /// True if `output` has taken the place of `result`, which keeps its name for whoever knows it.
    bool deliver(TensorId result, TensorId output) {
        if (!isRead(output)) {
            return false;
        }
        const OpId producer = model_.producer(result);
        if (producer.valid() && !source_.contains(result)) {
            editor_.changeOperator(producer,
                                   [&](Operator& op) { std::ranges::replace(op.outputs, result, output); });
            editor_.replaceConsumers(result, output);
            const Shape dims = model_.tensor(result).dims();
            if (isStatic(dims) && !model_.isOutput(output)) {
                editor_.changeTensor(output, [&](Tensor& tensor) { tensor.setDims(dims); });
            }
            editor_.removeTensor(result);
            return true;
        }
        if (model_.isOutput(output)) {
            Builder builder(editor_, subgraph_);
            builder.insertBefore(call_);
            formula::Delivery(builder, output)({builder, result});
        } else {
            editor_.replaceConsumers(output, result);
        }
        return false;
    }

    void removeUncalled(const std::vector<std::int64_t>& subgraphs) {
        const Callers callers = callersIn(model_);
        for (const std::int64_t index :
             std::set<std::int64_t, std::greater<>>(subgraphs.begin(), subgraphs.end())) {
            if (!callers.contains(index) &&
                std::ranges::count(model_.info().signatures, index, &Signature::subgraph) == 0) {
                removeSubgraphWithLeftovers(editor_, static_cast<int>(index));
            }
        }
    }

    Editor& editor_;
    const Model& model_;
    const Model source_;
    const OpId call_;
    const int subgraph_;
    UniqueNames names_;
    /// The callee's constants and their copies, which all steps share.
    std::unordered_map<TensorId, TensorId> constants_;
    std::vector<OpId> copies_;
    /// Constants that may end up unread.
    std::vector<TensorId> spare_;
};

} // namespace

Callers callersIn(const Model& model) {
    Callers callers;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const OpId id : model.operators(subgraph)) {
            for (const std::int64_t callee : calledSubgraphs(model.op(id))) {
                callers[callee].push_back(id);
            }
        }
    }
    return callers;
}

std::optional<std::string> whyNotUnrollable(const Model& model, OpId id) {
    return failureOf([&] { loopOf(model, id); });
}

void unroll(Editor& editor, OpId id) {
    Loop loop;
    if (const auto reason = failureOf([&] { loop = loopOf(editor.model(), id); })) {
        fail("{} cannot be unrolled: {}", objectName(editor.model(), Object::of(id)), *reason);
    }
    Inliner inliner(editor, id);
    std::vector<TensorId> carried = editor.model().op(id).inputs;
    for (std::int64_t step = 0; step < loop.steps; ++step) {
        carried = inliner.copy(loop.body, carried, fmt::format("step{}/", step));
    }
    inliner.finish(carried);
}

std::optional<std::string> whyNotInlinable(const Model& model, OpId id) {
    return failureOf([&] { decompositionOf(model, id); });
}

void inlineComposite(Editor& editor, OpId id) {
    const std::vector<TensorId> arguments = editor.model().op(id).inputs;
    Inliner inliner(editor, id);
    inliner.finish(inliner.copy(decompositionOf(editor.model(), id), arguments, ""));
}

} // namespace circlet

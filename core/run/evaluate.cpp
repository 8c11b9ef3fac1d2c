#include "core/run/evaluate.h"

#include "core/model/constants.h"
#include "core/run/engine/bound_operator.h"
#include "core/run/engine/session.h"

#include <algorithm>
#include <deque>

namespace circlet {
namespace {

run::Value* holding(run::Value& value, const Array& values) {
    value.hold(values);
    value.constant = true;
    return &value;
}

std::vector<Array> resultsOf(run::BoundOperator& node) {
    node.inferAndInvoke(false);
    std::vector<Array> results(node.call.outputs.size());
    std::ranges::transform(node.call.outputs, results.begin(), &run::Value::sharedArray);
    return results;
}

} // namespace

std::vector<Array> evaluateOperator(Opcode opcode, const Options& options,
                                    const std::vector<const Array*>& inputs) {
    static const Model empty;
    const Operator op{.options = options};
    run::Context context{.budget = {defaultMemoryLimit()}};
    run::BoundOperator node(empty, findDefinition(opcode), op, context);
    std::deque<run::Value> values;
    for (const Array* input : inputs) {
        node.call.inputs.push_back(input != nullptr ? holding(values.emplace_back(input->type()), *input)
                                                    : nullptr);
    }
    for (const run::BoundOperator::Inferred& output : node.infer()) {
        node.call.outputs.push_back(&values.emplace_back(output.type));
    }
    return resultsOf(node);
}

std::vector<Array> evaluateOperator(const Model& model, OpId id, const std::vector<const Array*>& inputs) {
    const Operator& op = model.op(id);
    run::Context alone{.budget = {defaultMemoryLimit()}};
    std::optional<run::Session> session;
    if (const auto called = calledSubgraphs(op); !called.empty() && model.hasSubgraph(called.front())) {
        session.emplace(model, EntryPoint{.subgraph = static_cast<int>(called.front())},
                        RunOptions{.referenceKernels = true});
    }
    run::BoundOperator node(model, findDefinition(model, id), op, session ? session->context() : alone);
    node.call.op = id;
    std::deque<run::Value> values;
    for (std::size_t slot = 0; slot < op.inputs.size(); ++slot) {
        const TensorId input = op.inputs[slot];
        const Array* given = slot < inputs.size() ? inputs[slot] : nullptr;
        if (input.isNone()) {
            node.call.inputs.push_back(nullptr);
        } else if (given != nullptr || model.isConstant(input)) {
            const Array array = given != nullptr ? *given : readConstant(model, input);
            node.call.inputs.push_back(holding(values.emplace_back(run::valueFor(model, input)), array));
        } else {
            fail("input {} of {} has no value", slot, run::describeOperator(model, id));
        }
    }
    for (const TensorId output : op.outputs) {
        node.call.outputs.push_back(&values.emplace_back(run::valueFor(model, output)));
    }
    return resultsOf(node);
}

} // namespace circlet

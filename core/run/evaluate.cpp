#include "core/run/evaluate.h"

#include "core/model/constants.h"
#include "core/run/engine/bound_operator.h"
#include "core/run/engine/session.h"

#include <algorithm>

namespace circlet {
namespace {

/// The values around one node.
class Evaluation {
public:
    Evaluation(run::BoundOperator& node, std::size_t inputCount) : node_(node) {
        inputs_.reserve(inputCount);
    }

    void omitInput() { node_.call.inputs.push_back(nullptr); }
    void addInput(run::Value value, const Array& values) {
        value.hold(values);
        value.constant = true;
        node_.call.inputs.push_back(&inputs_.emplace_back(std::move(value)));
    }
    void addOutput(run::Value value) { outputs_.push_back(std::move(value)); }

    std::vector<Array> run() {
        for (run::Value& output : outputs_) {
            node_.call.outputs.push_back(&output);
        }
        node_.inferAndInvoke(false);
        std::vector<Array> results(outputs_.size());
        std::ranges::transform(outputs_, results.begin(), &run::Value::sharedArray);
        return results;
    }

private:
    run::BoundOperator& node_;
    std::vector<run::Value> inputs_;
    std::vector<run::Value> outputs_;
};

} // namespace

std::vector<Array> evaluateOperator(Opcode opcode, const Options& options,
                                    const std::vector<const Array*>& inputs) {
    static const Model empty;
    const Operator op{.options = options};
    run::Context context{.budget = {defaultMemoryLimit()}};
    run::BoundOperator node(empty, findDefinition(opcode), op, context);
    Evaluation evaluation(node, inputs.size());
    for (const Array* input : inputs) {
        if (input != nullptr) {
            evaluation.addInput(run::Value(input->type()), *input);
        } else {
            evaluation.omitInput();
        }
    }
    for (const run::BoundOperator::Inferred& output : node.infer()) {
        evaluation.addOutput(run::Value(output.type));
    }
    return evaluation.run();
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
    Evaluation evaluation(node, op.inputs.size());
    for (std::size_t slot = 0; slot < op.inputs.size(); ++slot) {
        const TensorId input = op.inputs[slot];
        const Array* given = slot < inputs.size() ? inputs[slot] : nullptr;
        if (input.isNone()) {
            evaluation.omitInput();
        } else if (given != nullptr || model.isConstant(input)) {
            evaluation.addInput(run::valueFor(model, input),
                                given != nullptr ? *given : readConstant(model, input));
        } else {
            fail("input {} of {} has no value", slot, run::describeOperator(model, id));
        }
    }
    for (const TensorId output : op.outputs) {
        evaluation.addOutput(run::valueFor(model, output));
    }
    return evaluation.run();
}

} // namespace circlet

#include "core/lower/torch/walker.h"

#include <algorithm>

namespace circlet::lower::torch {
namespace {

/// The arguments of a higher-order operator have no names.
const Argument& argumentAt(const AtenCall& call, std::size_t index) {
    if (index >= call.node().inputs.size()) {
        fail("it lacks argument {}", index);
    }
    return call.node().inputs[index].value;
}

void appendOperands(AtenCall& call, const Argument& list, Values& operands) {
    for (const Argument& item : list.items) {
        const Value value = call.valueOf(item);
        // The body takes a plain integer for a symbol.
        operands.push_back(item.kind == Argument::Kind::Int ? cast(value, TensorType::INT32) : value);
    }
}

Results lowerCond(AtenCall& call) {
    Walker::Body body;
    appendOperands(call, argumentAt(call, 3), body.operands);
    // Weights go into the branches, whose operators need them constant. ONE's importer wants one operand.
    const bool allConstant = std::ranges::all_of(body.operands, &Value::isConstant);
    Values inputs{cast(call.valueOf(argumentAt(call, 0)), TensorType::BOOL)};
    inputs.front() = inputs.front().rank() > 1 ? flatten(inputs.front()) : inputs.front();
    for (const Value& operand : body.operands) {
        body.embedded.push_back(operand.isConstant() && !(allConstant && inputs.size() == 1));
        if (!body.embedded.back()) {
            inputs.push_back(operand);
        }
    }
    Walker& walker = call.scope().walker();
    const int whenTrue = walker.lowerBody(argumentAt(call, 1), body);
    const int whenFalse = walker.lowerBody(argumentAt(call, 2), body);
    return emitAll(Opcode::IF, inputs,
                   {{"then_subgraph_index", whenTrue}, {"else_subgraph_index", whenFalse}});
}

Results lowerWhileLoop(AtenCall& call) {
    Walker::Body body;
    appendOperands(call, argumentAt(call, 2), body.operands);
    const std::size_t carried = body.operands.size();
    appendOperands(call, argumentAt(call, 3), body.operands);
    Values inputs;
    for (const Value& operand : body.operands) {
        body.embedded.push_back(body.embedded.size() >= carried && operand.isConstant());
        if (!body.embedded.back()) {
            inputs.push_back(operand);
        }
    }
    Walker& walker = call.scope().walker();
    const int condition = walker.lowerBody(argumentAt(call, 0), body);
    body.passedThrough = inputs.size() - carried;
    const int repeated = walker.lowerBody(argumentAt(call, 1), body);
    return emitAll(Opcode::WHILE, inputs,
                   {{"cond_subgraph_index", condition}, {"body_subgraph_index", repeated}});
}

} // namespace

void addControlFlow(Registry& registry) {
    registry.add("higher_order.cond", lowerCond);
    registry.add("higher_order.while_loop", lowerWhileLoop);
    registry.add("higher_order.wrap_with_set_grad_enabled higher_order.wrap_with_autocast "
                 "higher_order.invoke_subgraph higher_order.hints_wrapper",
                 {});
}

} // namespace circlet::lower::torch

// Operators that reach beyond their own tensors: to subgraphs, to variables and to other ranks.
#include "core/base/text.h"
#include "core/run/engine/bound_operator.h"
#include "core/run/engine/convert.h"
#include "core/run/engine/exchange.h"
#include "core/run/engine/session.h"
#include "core/run/kernels/families.h"

namespace circlet::run {
namespace {

Session& sessionOf(const KernelCall& call) {
    if (call.context->session == nullptr) {
        fail("{} can only run as part of a model", nameOf(call.opcode));
    }
    return *call.context->session;
}

std::vector<Array> argumentsFrom(const KernelCall& call, std::size_t firstSlot) {
    std::vector<Array> arguments;
    for (std::size_t slot = firstSlot; slot < call.inputs.size(); ++slot) {
        arguments.push_back(call.input(slot).sharedArray());
    }
    return arguments;
}

bool isTrue(const std::vector<Array>& condition) {
    if (condition.size() != 1 || condition.front().size() != 1) {
        fail("the condition must be one value");
    }
    return condition.front().real(0) != 0;
}

void branch(const KernelCall& call) {
    const bool taken = isTrue({call.input().sharedArray()});
    const std::int64_t subgraph = call.options.integer(taken ? "then_subgraph_index" : "else_subgraph_index");
    call.giveResults(sessionOf(call).call(subgraph, argumentsFrom(call, 1)));
}

void loop(const KernelCall& call) {
    Session& session = sessionOf(call);
    const std::int64_t condition = call.options.integer("cond_subgraph_index");
    const std::int64_t body = call.options.integer("body_subgraph_index");
    std::vector<Array> state = argumentsFrom(call, 0);
    for (std::int64_t rounds = 0; isTrue(session.call(condition, state)); ++rounds) {
        if (rounds == session.options().maxIterations) {
            fail("the loop has not ended after {}", counted(rounds, "round"));
        }
        call.checkCancelled();
        state = session.call(body, state);
    }
    call.giveResults(state);
}

void callSubgraph(const KernelCall& call) {
    const char* field = call.opcode == Opcode::CALL ? "subgraph" : "decomposition_subgraph_index";
    call.giveResults(sessionOf(call).call(call.options.integer(field), argumentsFrom(call, 0)));
}

void callOnce(const KernelCall& call) {
    sessionOf(call).callOnce(call.options.integer("init_subgraph_index"));
    call.giveResults({});
}

void variableHandle(const KernelCall& call) {
    const std::int64_t handle =
        sessionOf(call).resourceHandle(call.options.text("container"), call.options.text("shared_name"));
    call.giveResults({Array::ofIntegers(TensorType::INT32, {}, {handle})});
}

void readVariable(const KernelCall& call) {
    const std::optional<Array>& value = sessionOf(call).resource(call.integer(0));
    if (!value) {
        fail("the variable is read before anything is assigned to it");
    }
    call.giveResults({*value});
}

void assignVariable(const KernelCall& call) {
    sessionOf(call).resource(call.integer(0)) = call.input(1).copiedArray();
    call.giveResults({});
}

/// Each rank may quantise in its own way, so real values travel.
Array realValuesOf(const KernelCall& call, const Value& value) {
    return value.isQuantized() ? convertedTo(TensorType::FLOAT32, value, call.budget()).sharedArray()
                               : value.copiedArray();
}

/// A send or a receive on a rank that it does not name passes its input on, or gives zeros.
void communicate(const KernelCall& call) {
    Session& session = sessionOf(call);
    const Collective collective = collectiveOf(session.model(), call.op).value();
    const bool receives = collective.kind == Collective::Kind::Receive;
    if (receives) {
        fillWithZero(call.output());
    }
    std::vector<Array> results{realValuesOf(call, receives ? call.output() : call.input())};
    const bool bystander =
        receives ? session.rank() != collective.destination
                 : collective.kind == Collective::Kind::Send && session.rank() != collective.source;
    if (!bystander) {
        results = session.exchange()->meet(
            session.rank(), {collective, results.front(), describeOperator(session.model(), call.op)});
    }
    for (std::size_t slot = 0; slot < call.outputs.size(); ++slot) {
        Value result(results.at(slot).type());
        result.hold(results[slot]);
        convertValues(result, call.output(slot), call.budget());
    }
}

} // namespace

void addControlKernels(Registry& registry) {
    const auto add = [&](Opcode opcode, KernelFunction function) {
        registry.add(opcode, Operands::Stored, std::move(function)).sizesOutputs = true;
    };
    add(Opcode::IF, branch);
    add(Opcode::WHILE, loop);
    add(Opcode::CALL, callSubgraph);
    add(Opcode::STABLEHLO_COMPOSITE, callSubgraph);
    add(Opcode::CALL_ONCE, callOnce);
    add(Opcode::VAR_HANDLE, variableHandle);
    add(Opcode::READ_VARIABLE, readVariable);
    add(Opcode::ASSIGN_VARIABLE, assignVariable);
    using enum Collective::Kind;
    for (const Collective::Kind kind : {AllReduce, AllGather, Broadcast, Send, Receive}) {
        registry.add(customCodeOf(kind), Operands::Stored, communicate);
    }
}

} // namespace circlet::run

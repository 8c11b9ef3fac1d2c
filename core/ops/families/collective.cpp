#include "core/ops/collectives.h"
#include "core/ops/rules/common.h"

#include <fmt/format.h>

namespace circlet::ops {
namespace {

using Kind = Collective::Kind;

void collectiveRule(RuleCall& call) {
    const Kind kind = collectiveKindOf(call.definition().name).value_or(Kind::AllReduce);
    const Collective collective =
        customOptions(call, [&](const Operator& op) { return readCollectiveOptions(kind, op); });
    const bool pointToPoint = collective.kind == Kind::Send || collective.kind == Kind::Receive;
    if (pointToPoint && collective.source == collective.destination) {
        rejectCustomOptions(call, fmt::format("source and destination are both {}", collective.source));
    }
    if (collective.kind == Kind::Receive) {
        call.out() = TensorFacts::of(collective.type, collective.shape);
        return;
    }
    sameShape(call);
    call.outputs().assign(collective.worldSize, TensorFacts(call.out()));
}

Define addCollective(Registry& registry, Kind kind, const char* help) {
    return registry.add(customCodeOf(kind), help).traits({Trait::SideEffects}).rule(collectiveRule);
}

} // namespace

void defineCollectives(Registry& registry) {
    registry.begin(Family::Collective);
    addCollective(registry, Kind::AllReduce,
                  "Combines the inputs of all ranks element by element, and gives every rank the result. The "
                  "custom option reduction is the string sum, product, min, max or average.")
        .input(data("input", numberTypes))
        .cost(costPerInput);
    addCollective(registry, Kind::AllGather,
                  "Gives every rank the input of each rank, as one output for each. The custom option "
                  "world_size is the number of ranks.")
        .input(data("input"))
        .variadicOutputs();
    addCollective(registry, Kind::Broadcast,
                  "Gives every rank the input of the rank that the custom option root names. It has nothing "
                  "to do with the broadcasting of shapes.")
        .input(data("input"));
    addCollective(registry, Kind::Send,
                  "Sends its input from the rank source to the rank destination, both of which are custom "
                  "options. Its output has the type and shape of its input.")
        .input(data("input"));
    addCollective(registry, Kind::Receive,
                  "Receives what Send sent. Its custom options are source, destination, shape (a list of "
                  "sizes) and type (a name such as FLOAT32). The optional input is never read, and only "
                  "orders it after another operator.")
        .input(operand("after").optional());
}

} // namespace circlet::ops

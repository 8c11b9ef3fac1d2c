#include "core/builder/collectives.h"

namespace circlet::build {
namespace {

using Kind = Collective::Kind;

std::vector<TensorId> addCollective(Builder& b, const Collective& collective, std::vector<TensorId> inputs,
                                    std::vector<TensorId> outputs) {
    std::erase(outputs, TensorId::none());
    Operator op{.code = b.editor().codeFor(Opcode::CUSTOM, customCodeOf(collective.kind)),
                .inputs = std::move(inputs),
                .outputs = std::move(outputs)};
    setCollectiveOptions(op, collective);
    return b.add(std::move(op));
}

} // namespace

TensorId allReduce(Builder& b, TensorId x, Collective::Reduction reduction, TensorId output) {
    return addCollective(b, {.kind = Kind::AllReduce, .reduction = reduction}, {x}, {output}).at(0);
}

std::vector<TensorId> allGather(Builder& b, TensorId x, std::int64_t worldSize,
                                const std::vector<TensorId>& outputs) {
    return addCollective(b, {.kind = Kind::AllGather, .worldSize = worldSize}, {x}, outputs);
}

TensorId broadcast(Builder& b, TensorId x, std::int64_t root, TensorId output) {
    return addCollective(b, {.kind = Kind::Broadcast, .root = root}, {x}, {output}).at(0);
}

TensorId send(Builder& b, TensorId x, std::int64_t source, std::int64_t destination, TensorId output) {
    return addCollective(b, {.kind = Kind::Send, .source = source, .destination = destination}, {x}, {output})
        .at(0);
}

TensorId receive(Builder& b, std::int64_t source, std::int64_t destination, TensorType type,
                 const Shape& shape, TensorId output) {
    const Collective collective{
        .kind = Kind::Receive, .source = source, .destination = destination, .shape = shape, .type = type};
    return addCollective(b, collective, {}, {output}).at(0);
}

} // namespace circlet::build

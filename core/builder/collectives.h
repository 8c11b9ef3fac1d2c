// Communication between ranks, each of which is a model of its own. These are CUSTOM operators that
// Circlet runs and ONE's runtimes do not.
#pragma once

#include "core/builder/builder.h"
#include "core/ops/collectives.h"

namespace [[gnu::visibility("default")]] circlet {
namespace build {

TensorId allReduce(Builder& b, TensorId x, Collective::Reduction reduction = Collective::Reduction::Sum,
                   TensorId output = {});
/// One tensor from each rank.
std::vector<TensorId> allGather(Builder& b, TensorId x, std::int64_t worldSize,
                                const std::vector<TensorId>& outputs = {});
/// The root's value, on every rank.
TensorId broadcast(Builder& b, TensorId x, std::int64_t root, TensorId output = {});
/// Its output is like x, and need not be used.
TensorId send(Builder& b, TensorId x, std::int64_t source, std::int64_t destination, TensorId output = {});
TensorId receive(Builder& b, std::int64_t source, std::int64_t destination, TensorType type,
                 const Shape& shape, TensorId output = {});

} // namespace build
} // namespace circlet

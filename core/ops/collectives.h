// Communication between the ranks of a distributed model. Circle has no such operators, so they are CUSTOM
// ones whose options are a FlexBuffers map; docs/operators.md lists the keys.
#pragma once

#include "core/model/model.h"

namespace [[gnu::visibility("default")]] circlet {

struct Collective {
    enum class Kind : std::uint8_t { AllReduce, AllGather, Broadcast, Send, Receive };
    enum class Reduction : std::uint8_t { Sum, Product, Minimum, Maximum, Average };

    Kind kind = Kind::AllReduce;
    /// AllReduce.
    Reduction reduction = Reduction::Sum;
    /// AllGather: the number of ranks, and so of outputs.
    std::int64_t worldSize = 1;
    /// Broadcast.
    std::int64_t root = 0;
    /// Send and Receive.
    std::int64_t source = 0;
    std::int64_t destination = 0;
    /// Receive: its output.
    Shape shape;
    TensorType type = TensorType::FLOAT32;

    bool operator==(const Collective&) const = default;
};

/// "AllReduce"
std::string_view customCodeOf(Collective::Kind kind);
std::optional<Collective::Kind> collectiveKindOf(std::string_view customCode);

/// Writes the custom options. The operator's code is the caller's to set.
void setCollectiveOptions(Operator& op, const Collective& collective);
/// Throws an `Error` that names the key which is missing or wrong.
Collective readCollectiveOptions(Collective::Kind kind, const Operator& op);
/// Nothing for any other operator. Throws as `readCollectiveOptions` does.
std::optional<Collective> collectiveOf(const Model& model, OpId id);

} // namespace circlet

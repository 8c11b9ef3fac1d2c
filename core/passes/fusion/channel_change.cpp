#include "core/passes/fusion/channel_change.h"

#include <cmath>

namespace circlet::passes {

std::optional<ChannelChange> channelChangeAt(const Rewriter& rewriter, OpId id, std::size_t constantSlot,
                                             const Shape& dims) {
    auto values = channelValues(rewriter, rewriter.input(id, constantSlot), dims);
    const bool inverts = rewriter.is(id, {Opcode::SUB, Opcode::DIV});
    if (!values || (inverts && constantSlot == 0)) {
        return std::nullopt;
    }
    const bool scales = rewriter.is(id, {Opcode::MUL, Opcode::DIV});
    for (float& value : *values) {
        const float inverse = scales ? 1 / value : -value;
        value = inverts ? inverse : value;
        if (!std::isfinite(value)) {
            return std::nullopt;
        }
    }
    return scales ? ChannelChange{.scale = std::move(*values)} : ChannelChange{.shift = std::move(*values)};
}

} // namespace circlet::passes

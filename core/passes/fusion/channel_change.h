#pragma once

#include "core/passes/rewriter.h"

namespace circlet::passes {

/// One of the two is empty.
struct ChannelChange {
    std::vector<float> scale;
    std::vector<float> shift;
};

/// What a MUL, DIV, ADD or SUB by a constant does to each channel of a tensor of these sizes.
std::optional<ChannelChange> channelChangeAt(const Rewriter& rewriter, OpId id, std::size_t constantSlot,
                                             const Shape& dims);

} // namespace circlet::passes

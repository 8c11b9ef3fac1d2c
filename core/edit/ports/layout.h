// Where the channels of an input or an output lie, and moving them.
#pragma once

#include "core/edit/ports/port.h"

namespace circlet::ports {

/// 1 or 3 for four dimensions, and otherwise the last; -1 for a scalar. An earlier change tells, or else the
/// nearest convolution or pooling, or else which dimension has the size 1 or 3.
int channelAxisOf(const Model& model, Side side, TensorId id);

/// The permutation that makes so many turns from NCHW to NHWC. They may be negative.
std::vector<std::int64_t> permutationOfTurns(int turns);
/// With no negative axes. Nothing unless it is a TRANSPOSE by a valid constant.
std::optional<std::vector<std::int64_t>> permutationAt(const Model& model, OpId id);
/// Item i of the result is item `permutation[i]`. A list of another length stays as it is.
template <class Item>
std::vector<Item> reordered(const std::vector<Item>& items, const std::vector<std::int64_t>& permutation) {
    std::vector<Item> result = items;
    for (std::size_t index = 0; index < items.size() && items.size() == permutation.size(); ++index) {
        result[index] = items[static_cast<std::size_t>(permutation[index])];
    }
    return result;
}
Array reversedAlong(const Array& values, int axis);

/// Takes a port of four dimensions from NCHW to NHWC, or back, and records that. A TRANSPOSE comes or goes.
void changeLayout(Port& port, bool toChannelsLast);

} // namespace circlet::ports

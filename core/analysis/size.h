#pragma once

#include "core/model/model.h"

namespace circlet {

/// For deciding whether some work is quick enough to do unasked.
inline bool isAtMost(const Model& model, std::size_t operators, std::uint64_t weightBytes) {
    if (model.operatorCount() > operators) {
        return false;
    }
    std::uint64_t bytes = 0;
    for (const BufferId id : model.buffers()) {
        bytes += model.buffer(id).data.size();
    }
    return bytes <= weightBytes;
}

} // namespace circlet

// For deciding whether some work is quick enough to do unasked.
#pragma once

#include "core/model/model.h"

namespace circlet {

inline std::uint64_t bufferBytes(const Model& model) {
    std::uint64_t bytes = 0;
    for (const BufferId id : model.buffers()) {
        bytes += model.buffer(id).data.size();
    }
    return bytes;
}

inline bool isAtMost(const Model& model, std::size_t operators, std::uint64_t weightBytes) {
    return model.operatorCount() <= operators && bufferBytes(model) <= weightBytes;
}

} // namespace circlet

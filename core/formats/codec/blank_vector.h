#pragma once

#include <cstddef>
#include <cstdint>

namespace circlet {

/// Makes room for a vector of scalars in a FlatBufferBuilder, and returns its offset.
/// FlatBuffers 2 takes no alignment, and 23 deprecates the call without one.
template <typename Builder>
auto addBlankVector(Builder& builder, std::size_t count, std::size_t width, std::uint8_t** elements) {
    if constexpr (requires { builder.CreateUninitializedVector(count, width, width, elements); }) {
        return builder.CreateUninitializedVector(count, width, width, elements);
    } else {
        return builder.CreateUninitializedVector(count, width, elements);
    }
}

} // namespace circlet

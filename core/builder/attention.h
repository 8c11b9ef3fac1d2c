#pragma once

#include "core/builder/builder.h"

namespace [[gnu::visibility("default")]] circlet {
namespace build {

struct RopeOptions {
    std::int64_t headSize = 128;
    double base = 10000;
};
/// Rotary position embedding in GPT-NeoX's form: the two halves of each head turn against each other.
/// `positions` is [batch, tokens] of integers and x is [batch, tokens, heads * headSize].
TensorId rope(Builder& b, TensorId positions, TensorId x, const RopeOptions& options = {},
              TensorId output = {});

struct AttentionInputs {
    /// [batch, heads, length, size]
    TensorId keyCache;
    TensorId valueCache;
    /// [batch, heads, 1, size]
    TensorId query;
    TensorId key;
    TensorId value;
    /// One integer: the row of the caches that this token takes.
    TensorId position;
};
struct AttentionOutputs {
    TensorId result;
    /// Circle writes nothing in place: make these outputs of the graph, and feed them to the next step.
    TensorId keyCache;
    TensorId valueCache;
};
/// One decoding step over rows 0 to `position` of the caches.
AttentionOutputs attentionWithCache(Builder& b, const AttentionInputs& inputs,
                                    const AttentionOutputs& outputs = {});

} // namespace build
} // namespace circlet

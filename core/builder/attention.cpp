#include "core/builder/attention.h"

#include "core/builder/formula/delivery.h"
#include "core/builder/formula/layers.h"

#include <cmath>
#include <limits>

namespace circlet::build {

using formula::Delivery;
using formula::Value;

TensorId rope(Builder& b, TensorId positions, TensorId x, const RopeOptions& options, TensorId output) {
    const Delivery deliver(b, output);
    const Value input(b, x);
    const std::int64_t half = options.headSize / 2;
    if (input.rank() != 3 || b.rank(positions) != 2 || half < 1 || options.headSize % 2 != 0 ||
        input.staticDim(2) % options.headSize != 0) {
        fail("RoPE with heads of {} cannot take positions {} and an input {}", options.headSize,
             formatShape(b.dims(positions)), formatShape(input.dims()));
    }
    Array frequencies(input.type(), {half});
    for (std::int64_t i = 0; i < half; ++i) {
        frequencies.setReal(i, std::pow(options.base, -static_cast<double>(i) / static_cast<double>(half)));
    }
    const Value times = unsqueezeAll(cast(input.with(positions), input.type()), {2, 3});
    const Value angles = times * input.with(b.constant(frequencies, "frequencies"));
    const Value sine = formula::emit(Opcode::SIN, {angles});
    const Value cosine = formula::emit(Opcode::COS, {angles});

    const Value heads = regroup(input, 2, 3, {input.dim(2) / options.headSize, options.headSize});
    const formula::Values halves = splitEvenly(heads, -1, 2);
    const Value rotated =
        formula::concat({halves[0] * cosine - halves[1] * sine, halves[1] * cosine + halves[0] * sine}, -1);
    return deliver(reshape(rotated, sizesOf(input)));
}

AttentionOutputs attentionWithCache(Builder& b, const AttentionInputs& inputs,
                                    const AttentionOutputs& outputs) {
    for (const TensorId token : {inputs.query, inputs.key, inputs.value}) {
        if (b.rank(inputs.keyCache) != 4 || b.rank(token) != 4 || b.dims(token)[2] != 1) {
            fail("attention takes caches of rank 4 and one token, not {} and {}",
                 formatShape(b.dims(inputs.keyCache)), formatShape(b.dims(token)));
        }
    }
    const Value query(b, inputs.query);
    const std::int64_t length = query.with(inputs.keyCache).staticDim(2);
    const Value position = reshape(query.with(inputs.position), {1});
    const Value rows = query.with(
        b.constant(Array::ofIntegers(position.type(), {length}, formula::axesFrom(0, length)), "rows"));

    const TensorId isCurrent = equal(unsqueeze(rows, 1), position).id();
    AttentionOutputs made;
    made.keyCache = b.add(Opcode::SELECT_V2, {isCurrent, inputs.key, inputs.keyCache}, {}, outputs.keyCache);
    made.valueCache =
        b.add(Opcode::SELECT_V2, {isCurrent, inputs.value, inputs.valueCache}, {}, outputs.valueCache);

    const Value scores = matrixProduct(query, query.with(made.keyCache), {.transposeRight = true}) *
                         (1 / std::sqrt(static_cast<double>(query.staticDim(3))));
    const Value masked =
        where(binary(Opcode::LESS_EQUAL, rows, position), scores, std::numeric_limits<float>::lowest());
    made.result = matmul(b, softmax(masked, -1).id(), made.valueCache, {}, outputs.result);
    return made;
}

} // namespace circlet::build

#include "core/builder/attention.h"

#include "core/base/checked.h"
#include "core/builder/composite.h"
#include "core/builder/elementwise.h"
#include "core/builder/layers.h"

#include <cmath>
#include <limits>

namespace circlet::build {

TensorId rope(Builder& b, TensorId positions, TensorId x, const RopeOptions& options, TensorId output) {
    const Delivery deliver(b, output);
    const std::int64_t half = options.headSize / 2;
    if (b.rank(x) != 3 || b.rank(positions) != 2 || half < 1 || options.headSize % 2 != 0 ||
        staticSize(b, x, 2, "RoPE") % options.headSize != 0) {
        fail("RoPE with heads of {} cannot take positions {} and an input {}", options.headSize,
             formatShape(b.dims(positions)), formatShape(b.dims(x)));
    }
    Array frequencies(b.type(x), {half});
    for (std::int64_t i = 0; i < half; ++i) {
        frequencies.setReal(i, std::pow(options.base, -static_cast<double>(i) / static_cast<double>(half)));
    }
    const TensorId times = unsqueeze(b, cast(b, positions, b.type(x)), {2, 3});
    const TensorId angles = mul(b, times, b.constant(frequencies, "frequencies"));
    const TensorId sine = b.add(Opcode::SIN, {angles});
    const TensorId cosine = b.add(Opcode::COS, {angles});

    const Sizes sizes = sizesOf(b, x);
    const TensorId heads =
        reshapeTo(b, x, {sizes[0], sizes[1], sizes[2].value / options.headSize, options.headSize});
    const std::vector<TensorId> halves = splitEvenly(b, heads, -1, 2);
    const auto turned = [&](Opcode combine, TensorId own, TensorId other) {
        return b.add(combine, {mul(b, own, cosine), mul(b, other, sine)});
    };
    const TensorId rotated =
        concat(b, {turned(Opcode::SUB, halves[0], halves[1]), turned(Opcode::ADD, halves[1], halves[0])}, -1);
    return deliver(reshapeTo(b, rotated, sizes));
}

AttentionOutputs attentionWithCache(Builder& b, const AttentionInputs& inputs,
                                    const AttentionOutputs& outputs) {
    for (const TensorId token : {inputs.query, inputs.key, inputs.value}) {
        if (b.rank(inputs.keyCache) != 4 || b.rank(token) != 4 || b.dims(token)[2] != 1) {
            fail("attention takes caches of rank 4 and one token, not {} and {}",
                 formatShape(b.dims(inputs.keyCache)), formatShape(b.dims(token)));
        }
    }
    const std::int64_t length = staticSize(b, inputs.keyCache, 2, "attention");
    const std::int64_t size = staticSize(b, inputs.query, 3, "attention");
    const TensorId position = reshapeTo(b, inputs.position, {1});
    const Array rows = Array::ofIntegers(b.type(position), {length}, axisRange(0, narrow<int>(length)));

    const TensorId isCurrent =
        b.add(Opcode::EQUAL, {b.constant(rows.reshaped({length, 1}), "rows"), position});
    AttentionOutputs made;
    made.keyCache = where(b, isCurrent, inputs.key, inputs.keyCache, outputs.keyCache);
    made.valueCache = where(b, isCurrent, inputs.value, inputs.valueCache, outputs.valueCache);

    const TensorId products = matmul(b, inputs.query, made.keyCache, {.transposeRight = true});
    const TensorId scores = affine(b, products, 1 / std::sqrt(static_cast<double>(size)));
    const TensorId isVisible = b.add(Opcode::LESS_EQUAL, {b.constant(rows, "rows"), position});
    const TensorId masked =
        where(b, isVisible, scores, scalarLike(b, scores, std::numeric_limits<float>::lowest()));
    made.result = matmul(b, softmax(b, masked), made.valueCache, {}, outputs.result);
    return made;
}

} // namespace circlet::build

#include "core/builder/formula/scaled_attention.h"
#include "core/lower/onnx/registry.h"

namespace circlet::lower::onnx {
namespace {

/// [batch, heads, length, head size], also from [batch, length, features].
Value inHeads(OnnxCall& call, std::size_t index, std::string_view attribute) {
    const Value x = call.input(index);
    call.ignore({attribute});
    if (x.rank() != 3) {
        return x;
    }
    const std::int64_t heads = call.integer(attribute);
    return swapAxes(regroup(x, 2, 3, {heads, quotient(sizeOf(x, 2), heads)}), 1, 2);
}

/// In the form of input 0.
Value likeInput(OnnxCall& call, const Value& heads) {
    return call.input().rank() == 3 ? regroup(swapAxes(heads, 1, 2), 2, 4, {-1}) : heads;
}

Results lowerAttention(OnnxCall& call) {
    // The one concerns an output that is not made, and the other asks for at most the precision of FLOAT32.
    call.ignore({"qk_matmul_output_mode", "softmax_precision"});
    const Value query = inHeads(call, 0, "q_num_heads");
    const auto afterPast = [&](std::size_t index, std::size_t past) {
        const Value fresh = inHeads(call, index, "kv_num_heads");
        return call.has(past) ? concat({call.input(past), fresh}, 2) : fresh;
    };
    const Value key = afterPast(1, 4);
    const Value value = afterPast(2, 5);
    const AttentionForm form{.scale = call.has("scale") ? query.scalar(call.real("scale", 1)) : Value(),
                             .mask = call.optionalInput(3),
                             .causal = call.flag("is_causal"),
                             .past = call.has(4) ? sizeOf(call.input(4), 2) : 0,
                             .softCap = call.real("softcap", 0)};
    if (form.mask && !isFloat(form.mask.type()) && form.mask.type() != TensorType::BOOL) {
        fail("its mask holds integers");
    }
    const Value result =
        scaledAttention(query, forEachQueryHead(key, query), forEachQueryHead(value, query), form);
    return Values{likeInput(call, result), key, value};
}

Results lowerRotaryEmbedding(OnnxCall& call) {
    const Value x = inHeads(call, 0, "num_heads");
    const std::int64_t given = call.integer("rotary_embedding_dim", 0);
    const std::int64_t turned = given == 0 ? x.staticDim(3) : given;
    const auto table = [&](std::size_t index) {
        return unsqueeze(call.has(3) ? gather(call.input(index), 0, call.input(3)) : call.input(index), 1);
    };
    const Value cosine = table(1);
    const Value sine = table(2);
    const bool interleaved = call.flag("interleaved");
    const Value a = interleaved ? slice(x, 3, 0, turned, 2) : slice(x, 3, 0, turned / 2);
    const Value b = interleaved ? slice(x, 3, 1, turned, 2) : slice(x, 3, turned / 2, turned);
    const Values halves{a * cosine - b * sine, a * sine + b * cosine};
    const Value rotated = interleaved ? regroup(stack(halves, -1), 3, 5, {-1}) : concat(halves, 3);
    return likeInput(call, concat({rotated, slice(x, 3, turned, openEnd)}, 3));
}

} // namespace

void addAttention(Registry& registry) {
    registry.add("Attention", lowerAttention);
    registry.add("RotaryEmbedding", lowerRotaryEmbedding);
}

} // namespace circlet::lower::onnx

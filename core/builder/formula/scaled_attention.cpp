#include "core/builder/formula/scaled_attention.h"

#include "core/builder/formula/indexing.h"
#include "core/builder/formula/layers.h"

#include <algorithm>

namespace circlet::formula {
namespace {

bool isConstantOf(const Value& x, double number) {
    return x.isConstant() &&
           std::ranges::all_of(x.values().toDoubles(), [&](double each) { return each == number; });
}

/// True where a key is seen. No value if no flag hides one.
Value visibility(const Value& query, const Value& key, const AttentionForm& form) {
    const bool hasFlags = form.mask && form.mask.type() == TensorType::BOOL;
    const Value flags = hasFlags ? form.mask : Value();
    if (!form.causal) {
        return flags;
    }
    const Value ends = iota(query, sizeOf(query, -2)) + (form.past + 1).toValue(query);
    const Value earlier = less(iota(key, sizeOf(key, -2)), unsqueeze(ends, 1));
    return flags ? logical(Opcode::LOGICAL_AND, flags, earlier) : earlier;
}

} // namespace

Value forEachQueryHead(const Value& x, const Value& query) {
    return repeatEach(x, -3, query.staticDim(-3) / std::max<std::int64_t>(x.staticDim(-3), 1));
}

Value scaledAttention(const Value& query, const Value& key, const Value& value, const AttentionForm& form) {
    const Value scale =
        form.scale ? form.scale : emit(Opcode::RSQRT, {sizeOf(query, -1).toValue(query, query.type())});
    Value scores = emit(Opcode::BATCH_MATMUL, {query, key}, {{"adjoint_rhs", true}}) * scale;
    if (form.softCap != 0) {
        scores = tanh(scores * (1 / form.softCap)) * form.softCap;
    }
    const auto add = [&](const Value& bias) { scores = isConstantOf(bias, 0) ? scores : scores + bias; };
    // 0 for a query that sees nothing, where the softmax would give NaN or an average. Flags become numbers
    // by selection, since ONE's quantiser gives a CAST a scale that its kernel ignores.
    Value seesAny = query.scalar(1);
    const Value visible = visibility(query, key, form);
    if (visible) {
        add(where(visible, 0, hiddenScore));
    }
    if (form.mask && isFloat(form.mask.type())) {
        const Value finite = less(-infinity, reduce(Opcode::REDUCE_MAX, form.mask, {-1}, true));
        add(isConstantOf(finite, 1) ? form.mask : where(finite, form.mask, 0));
        seesAny = where(finite, 1, 0);
    } else if (form.mask) {
        seesAny = where(anyOf(visible, {-1}, true), 1, 0);
    }
    const Value result = matmul(softmax(scores, -1), value);
    return isConstantOf(seesAny, 1) ? result : result * seesAny;
}

} // namespace circlet::formula

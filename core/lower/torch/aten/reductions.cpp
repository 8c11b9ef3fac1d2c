#include "core/lower/torch/aten/formulas.h"

#include <cmath>
#include <functional>

namespace circlet::lower::torch {
namespace {

/// Which axes a node reduces, and whether it keeps them.
struct Reduction {
    Axes axes;
    bool keepDims = false;

    explicit Reduction(std::int64_t axis) : axes{axis} {}
    Reduction(AtenCall& call, const Value& x) : axes(call.integers("dim")), keepDims(call.flag("keepdim")) {
        axes = axes.empty() ? axesFrom(0, x.rank()) : axes;
    }

    Value apply(Opcode opcode, const Value& x) const { return reduce(opcode, x, axes, keepDims); }
};

Lower reducer(Opcode opcode) {
    return [opcode](AtenCall& call) {
        const Value x = call.operand();
        return Reduction(call, x).apply(opcode, x);
    };
}

/// `all` is `any`, with what goes in and what comes out negated.
Lower quantifier(bool all) {
    return [all](AtenCall& call) {
        const Value flags = call.tensorAs("self", TensorType::BOOL);
        const Reduction reduction(call, flags);
        // Here alone, an empty list means no axes.
        if (call.has("dim") && call.integers("dim").empty()) {
            return flags;
        }
        const Value found = anyOf(all ? logicalNot(flags) : flags, reduction.axes, reduction.keepDims);
        return all ? logicalNot(found) : found;
    };
}

Value positionOfExtreme(Opcode opcode, AtenCall& call) {
    const Value x = call.tensor();
    const bool whole = !call.has("dim") || x.rank() == 0;
    const std::int64_t axis = whole ? 0 : x.axis(call.integer("dim"));
    const Value position = locate(opcode, whole ? flatten(x) : x, axis);
    if (!call.flag("keepdim")) {
        return position;
    }
    return whole ? reshape(position, Sizes(x.rank(), 1)) : unsqueeze(position, axis);
}

/// `max` and `min` compare two tensors, reduce all of one, or reduce one axis and say where.
Lower extreme(Opcode pairwise, Opcode reducing, Opcode locating) {
    return [=](AtenCall& call) -> Results {
        if (call.has("other")) {
            return binaryOperator(pairwise)(call);
        }
        Results results = reducer(reducing)(call);
        if (call.isResultUsed(1)) {
            results.values.push_back(positionOfExtreme(locating, call));
        }
        return results;
    };
}

/// The variance or its root, and then the mean.
Lower spread(bool root) {
    return [root](AtenCall& call) -> Results {
        const Value x = call.operand();
        const Reduction reduction(call, x);
        const double correction = call.real("correction", call.flag("unbiased", true) ? 1 : 0);
        Size count = 1;
        for (const std::int64_t axis : reduction.axes) {
            count = count * sizeOf(x, axis);
        }
        const Value mean = reduce(Opcode::MEAN, x, reduction.axes, true);
        const Value freedom = maximum(count.toValue(x, x.type()) - correction, 0);
        const Value variance = reduction.apply(Opcode::SUM, square(x - mean)) / freedom;
        return Values{root ? sqrt(variance) : variance,
                      reduction.keepDims ? mean : squeeze(mean, reduction.axes)};
    };
}

Value vectorNorm(const Value& x, double order, const Reduction& reduction) {
    if (std::isinf(order)) {
        return reduction.apply(order > 0 ? Opcode::REDUCE_MAX : Opcode::REDUCE_MIN, abs(x));
    }
    if (order == 0) {
        return reduction.apply(Opcode::SUM, cast(cast(x, TensorType::BOOL), x.type()));
    }
    return power(reduction.apply(Opcode::SUM, power(order == 2 ? x : abs(x), order)), 1 / order);
}

Lower normOfOrder(const char* order) {
    return [order](AtenCall& call) {
        const Value x = call.operand();
        return vectorNorm(x, call.real(order, 2), Reduction(call, x));
    };
}

Results lowerLinalgNorm(AtenCall& call) {
    if (call.has("ord") && Reduction(call, call.tensor()).axes.size() != 1) {
        call.refuse("ord", "is not supported for matrices");
    }
    return normOfOrder("ord")(call);
}

/// Between each row of `a` and each row of `b`.
Value rowDistances(AtenCall& call, const Value& a, const Value& b) {
    call.ignore({"compute_mode"});
    return vectorNorm(unsqueeze(a, -2) - unsqueeze(b, -3), call.real("p", 2), Reduction(-1));
}

Results lowerPairDistances(AtenCall& call) {
    const Value x = call.operand();
    const std::int64_t rows = x.staticDim(0);
    Axes above = axesFrom(0, rows * rows);
    std::erase_if(above, [&](std::int64_t place) { return place % rows <= place / rows; });
    return gather(flatten(rowDistances(call, x, x)), 0, x.indices(above));
}

Results lowerCosineSimilarity(AtenCall& call) {
    const double epsilon = call.real("eps", 1e-8);
    const Axes axes{call.integer("dim", 1)};
    const Value a = call.operand("x1");
    const Value b = call.operand("x2");
    const Sizes sizes = commonSizes({a, b});
    const auto unit = [&](const Value& operand) {
        const Value x = broadcastTo(operand, sizes);
        return x / maximum(sqrt(reduce(Opcode::SUM, square(x), axes, true)), epsilon);
    };
    return reduce(Opcode::SUM, unit(a) * unit(b), axes, false);
}

Results lowerLogSumExp(AtenCall& call) {
    const Reduction reduction(call, call.tensor());
    return logSumExp(call.operand(), reduction.axes, reduction.keepDims);
}

Results lowerCountNonzero(AtenCall& call) {
    const Value ones = cast(call.tensorAs("self", TensorType::BOOL), TensorType::INT64);
    return Reduction(call, ones).apply(Opcode::SUM, ones);
}

Results lowerCumsum(AtenCall& call) {
    const Value x = call.operand();
    const Size axis = x.axis(call.integer("dim"));
    return x.rank() == 0 ? x : emit(Opcode::CUMSUM, {x, axis.toValue(x)});
}

Results lowerDiff(AtenCall& call) {
    const std::int64_t axis = call.integer("dim", -1);
    Values parts{call.optionalOperand("prepend"), call.operand(), call.optionalOperand("append")};
    std::erase_if(parts, std::logical_not());
    Value x = concat(parts, axis);
    constexpr std::int64_t maxOrder = 256;
    if (call.integer("n", 1) > maxOrder) {
        call.refuse("n");
    }
    for (std::int64_t round = call.integer("n", 1); round > 0; --round) {
        x = slice(x, axis, 1, openEnd) - slice(x, axis, 0, -1);
        x = cast(cast(x, call.resultType()), x.type());
    }
    return x;
}

Results lowerTopK(AtenCall& call) {
    call.ignore({"sorted"});
    return ranked(call.tensor(), call.integer("dim", -1), call.size("k"), call.flag("largest", true));
}

Values sorted(AtenCall& call) {
    call.ignore({"stable"});
    const std::int64_t axis = call.integer("dim", -1);
    return ranked(call.tensor(), axis, sizeOf(call.tensor(), axis), call.flag("descending"));
}

Lower loss(Value (*measure)(const Value&)) {
    return [measure](AtenCall& call) {
        const Value errors = measure(call.operand() - call.operand("target"));
        // 0 keeps the errors, 1 takes their mean and 2 their sum.
        const std::int64_t reduction = call.integer("reduction", 1);
        return reduce(reduction == 1 ? Opcode::MEAN : Opcode::SUM, errors,
                      axesFrom(0, reduction == 0 ? 0 : errors.rank()), false);
    };
}

} // namespace

void addReductions(Registry& registry) {
    registry.add("sum", reducer(Opcode::SUM));
    registry.add("mean", reducer(Opcode::MEAN));
    registry.add("prod", reducer(Opcode::REDUCE_PROD));
    registry.add("amax", reducer(Opcode::REDUCE_MAX));
    registry.add("amin", reducer(Opcode::REDUCE_MIN));
    registry.add("max", extreme(Opcode::MAXIMUM, Opcode::REDUCE_MAX, Opcode::ARG_MAX));
    registry.add("min", extreme(Opcode::MINIMUM, Opcode::REDUCE_MIN, Opcode::ARG_MIN));
    registry.add("argmax", [](AtenCall& call) { return positionOfExtreme(Opcode::ARG_MAX, call); });
    registry.add("argmin", [](AtenCall& call) { return positionOfExtreme(Opcode::ARG_MIN, call); });
    registry.add("any", quantifier(false));
    registry.add("all", quantifier(true));
    registry.add("var var_mean", spread(false));
    registry.add("std std_mean", spread(true));
    registry.add("linalg_vector_norm", normOfOrder("ord"));
    registry.add("norm", normOfOrder("p"));
    registry.add("linalg_norm", lowerLinalgNorm);
    registry.add("cosine_similarity", lowerCosineSimilarity);
    registry.add("cdist _cdist_forward",
                 [](AtenCall& call) { return rowDistances(call, call.operand("x1"), call.operand("x2")); });
    registry.add("pdist _pdist_forward", lowerPairDistances);
    registry.add("logsumexp", lowerLogSumExp);
    registry.add("count_nonzero", lowerCountNonzero);
    registry.add("cumsum", lowerCumsum);
    registry.add("diff", lowerDiff);
    registry.add("topk", lowerTopK);
    registry.add("sort", sorted);
    registry.add("argsort", [](AtenCall& call) { return sorted(call)[1]; });
    registry.add("mse_loss", loss(square));
    registry.add("l1_loss", loss(abs));
}

} // namespace circlet::lower::torch

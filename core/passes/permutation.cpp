#include "core/passes/permutation.h"

#include <algorithm>

namespace circlet::passes {
namespace {

struct TransposePair {
    TensorId source;
    Permutation combined;
    bool cancels = false;
};

std::optional<TransposePair> transposePairAt(const Rewriter& rewriter, OpId id) {
    if (rewriter.opcode(id) != Opcode::TRANSPOSE) {
        return std::nullopt;
    }
    const TensorId between = rewriter.input(id);
    const OpId inner = rewriter.producer(between);
    const auto first = permutationOf(rewriter, inner);
    const auto second = first ? permutationOf(rewriter, id) : std::nullopt;
    if (!first || !second || first->size() != second->size() ||
        !rewriter.sameEncoding(rewriter.input(inner), between)) {
        return std::nullopt;
    }
    TransposePair pair{rewriter.input(inner), ports::reordered(*first, *second)};
    pair.cancels =
        std::ranges::is_sorted(pair.combined) && rewriter.canForward(rewriter.output(id), pair.source);
    return pair.cancels || rewriter.privateProducer(between).valid() ? std::optional(pair) : std::nullopt;
}

} // namespace

std::optional<Permutation> permutationOf(const Rewriter& rewriter, OpId id) {
    auto permutation = rewriter.inScope(id) ? ports::permutationAt(rewriter.model(), id) : std::nullopt;
    // The rank is that of the stored shape, unless that is empty because it was not known.
    if (!permutation || permutation->size() != rewriter.model().tensor(rewriter.input(id)).shape.size()) {
        return std::nullopt;
    }
    return permutation;
}

Permutation inverseOf(const Permutation& permutation) {
    Permutation inverse(permutation.size());
    for (std::size_t axis = 0; axis < permutation.size(); ++axis) {
        inverse[permutation[axis]] = static_cast<std::int64_t>(axis);
    }
    return inverse;
}

bool keepsOrder(const Permutation& permutation, const Shape& input) {
    Permutation moving = permutation;
    std::erase_if(moving, [&](std::int64_t axis) { return input[axis] == 1; });
    return std::ranges::is_sorted(moving);
}

bool onlyReshapes(const Rewriter& rewriter, OpId id) {
    if (const auto permutation = permutationOf(rewriter, id)) {
        return keepsOrder(*permutation, rewriter.dims(rewriter.input(id)));
    }
    // Without a list, SQUEEZE also drops a dynamic dimension whenever that is 1.
    const bool rankVaries = rewriter.opcode(id) == Opcode::SQUEEZE &&
                            !isStatic(rewriter.dims(rewriter.input(id))) &&
                            rewriter.options(id).integers("squeeze_dims").empty();
    return rewriter.inScope(id) && hasTrait(rewriter.model(), id, Trait::Reshapes) && !rankVaries;
}

bool canReshapeFromAnyShape(const Rewriter& rewriter, OpId id) {
    if (!onlyReshapes(rewriter, id)) {
        return false;
    }
    const TensorId operand = rewriter.input(id, 1);
    const Shape dims = rewriter.dims(rewriter.output(id));
    // A 0 in a new shape means "keep this size", and an empty shape may be an unknown one.
    return (operand.isNone() || rewriter.model().isConstant(operand)) &&
           std::ranges::count(dims, dynamicDim) <= 1 && std::ranges::count(dims, 0) == 0 && !dims.empty();
}

bool canMergeTransposePair(const Rewriter& rewriter, OpId id) {
    return transposePairAt(rewriter, id).has_value();
}

void mergeTransposePair(Rewriter& rewriter, OpId id) {
    const auto pair = transposePairAt(rewriter, id);
    if (pair && pair->cancels) {
        rewriter.forward(rewriter.output(id), pair->source);
    } else if (pair) {
        rewriter.replace(id, Opcode::TRANSPOSE,
                         {pair->source, rewriter.builderAt(id).integers(pair->combined)});
    }
}

} // namespace circlet::passes

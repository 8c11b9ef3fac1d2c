//   x → PAD by zeros → RELU   ⇒   x → RELU

#include "core/ops/geometry.h"
#include "core/passes/pass_list.h"
#include "core/passes/permutation.h"

#include <algorithm>

namespace circlet::passes {
namespace {

using enum BuiltinOperator;

bool allAre(const Rewriter& rewriter, TensorId id, std::int64_t value) {
    const auto values = rewriter.integers(id);
    return values && std::ranges::count(*values, value) == std::ssize(*values);
}

/// For an operator whose output has the stored shape of its input.
bool slicesNothing(const Rewriter& rewriter, OpId id, const Shape& dims) {
    if (rewriter.opcode(id) == SLICE) {
        const auto sizes = rewriter.integers(rewriter.input(id, 2));
        const auto isWhole = [](std::int64_t size, std::int64_t dim) { return size == -1 || size == dim; };
        return sizes && allAre(rewriter, rewriter.input(id, 1), 0) &&
               std::ranges::equal(*sizes, dims, isWhole);
    }
    const auto begin = rewriter.integers(rewriter.input(id, 1));
    const auto end = rewriter.integers(rewriter.input(id, 2));
    const auto strides = rewriter.integers(rewriter.input(id, 3));
    if (!begin || !end || !strides || !allAre(rewriter, rewriter.input(id, 3), 1)) {
        return false;
    }
    // Only a slice that reaches to the very end keeps the largest size that a dynamic dimension can take.
    Shape largest = dims;
    std::ranges::replace(largest, dynamicDim, INT32_MAX);
    const SliceGeometry geometry =
        stridedSliceGeometry(largest, *begin, *end, *strides, rewriter.options(id));
    return geometry.output == largest && geometry.counts() == largest;
}

bool changesNothing(const Rewriter& rewriter, OpId id, const Shape& dims) {
    if (const auto permutation = permutationOf(rewriter, id)) {
        return keepsOrder(*permutation, dims);
    }
    if (rewriter.is(id, {SLICE, STRIDED_SLICE})) {
        return slicesNothing(rewriter, id, dims);
    }
    if (rewriter.is(id, {PAD, PADV2, MIRROR_PAD, TILE})) {
        return allAre(rewriter, rewriter.input(id, 1), rewriter.opcode(id) == TILE ? 1 : 0);
    }
    if (rewriter.is(id, {RESHAPE, SQUEEZE, BROADCAST_TO})) {
        // A shape that is computed may differ from the stored one.
        const TensorId shape = rewriter.input(id, 1);
        const auto freeDimensions = rewriter.opcode(id) == BROADCAST_TO ? 0 : 1;
        const bool decided = shape.isNone() || rewriter.model().isConstant(shape);
        return decided && std::ranges::count(dims, dynamicDim) <= freeDimensions &&
               (rewriter.opcode(id) != SQUEEZE || onlyReshapes(rewriter, id));
    }
    return rewriter.opcode(id) == CAST ||
           (rewriter.opcode(id) == CONCATENATION && rewriter.model().op(id).inputs.size() == 1 &&
            !rewriter.hasActivation(id));
}

void removeIdentityAt(Rewriter& rewriter, OpId id) {
    if (!rewriter.is(id, {TRANSPOSE, RESHAPE, SQUEEZE, CAST, SLICE, STRIDED_SLICE, PAD, PADV2, MIRROR_PAD,
                          TILE, BROADCAST_TO, CONCATENATION})) {
        return;
    }
    const TensorId input = rewriter.input(id);
    const TensorId output = rewriter.output(id);
    const Shape dims = rewriter.dims(input);
    if (dims == rewriter.dims(output) && rewriter.canForward(output, input) &&
        changesNothing(rewriter, id, dims)) {
        rewriter.note(id, "changes nothing");
        rewriter.forward(output, input);
    }
}

} // namespace

constinit const Pass removeIdentities{
    .name = "remove-identities",
    .help = "Removes a TRANSPOSE, RESHAPE, CAST, slice, PAD or the like that changes nothing",
    .group = PassGroup::CleanUp,
    .pattern = removeIdentityAt};

} // namespace circlet::passes

//   1x8xHxW → RESHAPE 1x2x4xHxW → TRANSPOSE 1x4x2xHxW → RESHAPE 1x8xHxW   ⇒   GATHER along axis 1
//
// A GATHER works in any layout, so the TRANSPOSEs around it can then cancel.

#include "core/passes/pass_list.h"
#include "core/passes/permutation.h"

#include <numeric>

namespace circlet::passes {
namespace {

void gatherShuffleAt(Rewriter& rewriter, OpId id) {
    constexpr std::int64_t mostIndices = 1 << 16;
    if (rewriter.opcode(id) != Opcode::RESHAPE) {
        return;
    }
    const OpId transpose = rewriter.privateProducer(rewriter.input(id));
    const std::optional<Permutation> permutation = permutationOf(rewriter, transpose);
    const OpId first = permutation ? rewriter.privateProducer(rewriter.input(transpose)) : OpId();
    if (!canReshapeFromAnyShape(rewriter, first) || !canReshapeFromAnyShape(rewriter, id)) {
        return;
    }
    const TensorId source = rewriter.input(first);
    const Shape dims = rewriter.dims(source);
    const Shape split = rewriter.dims(rewriter.output(first));
    // The one axis is split in two, and the two are swapped.
    std::size_t axis = 0;
    while (axis < permutation->size() && std::cmp_equal((*permutation)[axis], axis)) {
        ++axis;
    }
    // Along the last axis, it is in the layout that runtimes like already.
    if (axis + 1 >= dims.size() || split.size() != dims.size() + 1 || dims[axis] < 1 ||
        dims[axis] > mostIndices) {
        return;
    }
    Permutation swap(split.size());
    std::iota(swap.begin(), swap.end(), 0);
    std::swap(swap[axis], swap[axis + 1]);
    Shape merged = split;
    merged[axis + 1] *= merged[axis];
    merged.erase(merged.begin() + static_cast<std::ptrdiff_t>(axis));
    if (*permutation != swap || merged != dims || rewriter.dims(rewriter.output(id)) != dims ||
        !rewriter.sameEncoding(source, rewriter.output(id)) || !rewriter.allows(id, Opcode::GATHER, source)) {
        return;
    }
    Shape order;
    for (std::int64_t place = 0; place < dims[axis]; ++place) {
        order.push_back(place % split[axis] * split[axis + 1] + place / split[axis]);
    }
    rewriter.note(transpose, "shuffles one axis, and becomes a GATHER");
    rewriter.replace(id, Opcode::GATHER, {source, rewriter.builderAt(id).integers(order)}, {{"axis", axis}});
}

} // namespace

constinit const Pass gatherShuffles{
    .name = "gather-shuffles",
    .help = "Makes one GATHER of the RESHAPE, TRANSPOSE and RESHAPE that shuffle channels",
    .group = PassGroup::Layout,
    .pattern = gatherShuffleAt};

} // namespace circlet::passes

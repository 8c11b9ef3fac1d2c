#include "core/lower/session.h"
#include "core/lower/torch/aten/formulas.h"
#include "core/lower/torch/scope.h"

#include <algorithm>

namespace circlet::lower::torch {
namespace {

Value written(AtenCall& call, const Value& x, const Values& indices, const Value& values, bool accumulate) {
    for (const Value& index : accumulate || values.rank() == 0 ? Values() : indices) {
        call.scope().session().noteScatter(index);
    }
    return writeIndexed(x, indices, values, accumulate);
}

Results lowerIndexPut(AtenCall& call) {
    const Value x = call.operand();
    const Value values = call.operand("values");
    const Values indices = call.tensors("indices");
    const bool accumulate = call.flag("accumulate");
    const auto given = [](const Value& index) { return static_cast<bool>(index); };
    const auto mask = std::ranges::find_if(indices, given);
    if (std::ranges::count_if(indices, given) == 1 && mask->type() == TensorType::BOOL) {
        // Where every selected entry gets the same values, their number does not matter.
        const std::int64_t following = x.rank() - (mask - indices.begin()) - mask->rank();
        const Axes leading = axesFrom(0, values.rank() - following);
        if (std::ranges::all_of(leading, [&](std::int64_t axis) { return values.dim(axis) == 1; })) {
            const Value same = squeeze(values, leading);
            const Value selected = regroup(*mask, mask->rank(), mask->rank(), Sizes(tableSize(following), 1));
            return where(selected, accumulate ? x + same : same, x);
        }
    }
    return written(call, x, indices, values, accumulate);
}

Results lowerGather(AtenCall& call) {
    return gatherElements(call.tensor(), call.integer("dim"), call.tensor("index"));
}

Results lowerTakeAlongDim(AtenCall& call) {
    const Value x = call.has("dim") ? call.tensor() : flatten(call.tensor());
    const Value index = call.has("dim") ? call.tensor("indices") : flatten(call.tensor("indices"));
    const std::int64_t axis = x.axis(call.integer("dim", 0));
    Sizes sizes = commonSizes({x, index});
    sizes.at(axis) = sizeOf(x, axis);
    const Value source = broadcastTo(x, sizes);
    sizes[axis] = sizeOf(index, axis);
    return gatherElements(source, axis, broadcastTo(wrappedPositions(index, sizeOf(x, axis)), sizes));
}

Results lowerTake(AtenCall& call) {
    const Value x = flatten(call.tensor());
    return gather(x, 0, wrappedPositions(call.tensor("index"), sizeOf(x, 0)));
}

Results lowerIndexSelect(AtenCall& call) {
    return gather(call.tensor(), call.integer("dim"), flatten(call.tensor("index")));
}

Results lowerEmbedding(AtenCall& call) {
    // These matter to gradients alone.
    call.ignore({"padding_idx", "scale_grad_by_freq", "sparse"});
    return gather(call.tensor("weight"), 0, call.tensor("indices"));
}

Value scatterFrom(AtenCall& call, bool accumulate) {
    const Value index = call.tensor("index");
    Value updates =
        call.has("src") ? call.operand("src") : broadcastTo(call.operand("value"), sizesOf(index));
    for (const std::int64_t axis : axesFrom(0, index.rank())) {
        updates = slice(updates, axis, 0, sizeOf(index, axis));
    }
    if (!accumulate && call.has("src")) {
        call.scope().session().noteScatter(index);
    }
    return scatterElements(call.operand(), call.integer("dim"), index, updates, accumulate);
}

Results lowerScatter(AtenCall& call) {
    const std::string reduction = call.text("reduce");
    if ((!reduction.empty() && reduction != "add" && reduction != "sum") ||
        !call.flag("include_self", true)) {
        call.refuse(call.flag("include_self", true) ? "reduce" : "include_self");
    }
    return scatterFrom(call, !reduction.empty());
}

Lower indexedWrite(const char* source, bool accumulate) {
    return [=](AtenCall& call) {
        const Value x = call.operand();
        Values indices(x.axis(call.integer("dim")));
        indices.push_back(flatten(call.tensor("index")));
        return written(call, x, indices, scaledBy(call, call.operand(source), "alpha"), accumulate);
    };
}

} // namespace

void addIndexing(Registry& registry) {
    registry.add("index _unsafe_index",
                 [](AtenCall& call) { return readIndexed(call.tensor(), call.tensors("indices")); });
    registry.add("index_put _unsafe_index_put", lowerIndexPut);
    registry.add("index_select", lowerIndexSelect);
    registry.add("embedding", lowerEmbedding);
    registry.add("gather", lowerGather);
    registry.add("take_along_dim", lowerTakeAlongDim);
    registry.add("take", lowerTake);
    registry.add("scatter scatter_reduce", lowerScatter);
    registry.add("scatter_add", [](AtenCall& call) { return scatterFrom(call, true); });
    registry.add("index_add", indexedWrite("source", true));
    registry.add("index_copy", indexedWrite("source", false));
    registry.add("index_fill", indexedWrite("value", false));
}

} // namespace circlet::lower::torch

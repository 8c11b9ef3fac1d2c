#include "core/ops/rules/common.h"

#include <algorithm>

namespace circlet::ops {
namespace {

/// Rows of a GGML table come out decoded.
void decodeBlockTable(RuleCall& call, Slot table) {
    if (call.hasType(table, blockTypes)) {
        call.out().type = TensorType::FLOAT32;
    }
}

void gatherValues(RuleCall& call) {
    const auto& table = call.in(0).values;
    if (!table || call.rank(0) != 1 || !call.in(1).values) {
        return;
    }
    Values picked = call.values(1);
    for (std::int64_t& value : picked) {
        value = value == unknownValue ? value : table->at(static_cast<std::size_t>(value));
    }
    call.out().values = std::move(picked);
}

void gatherRule(RuleCall& call) {
    decodeBlockTable(call, 0);
    const std::span table(call.shape(0));
    const std::span picks(call.shape(1));
    const std::size_t axis = call.axisOption("axis", table.size());
    const std::int64_t option = call.option("batch_dims");
    const auto batch = static_cast<std::size_t>(option < 0 ? option + std::ssize(picks) : option);
    if (batch > axis || batch > picks.size()) {
        call.rejectOption("batch_dims", "it must be at most {}, by the axis and the rank of indices",
                          std::min(axis, picks.size()));
    }
    for (std::size_t shared = 0; shared < batch; ++shared) {
        call.requireDim(1, static_cast<int>(shared), table[shared],
                        "as in params, since it is a batch dimension");
    }
    requireIndicesBelow(call, 1, {table[axis]});
    call.setShape(joinedShape({table.first(axis), picks.subspan(batch), table.subspan(axis + 1)}));
    gatherValues(call);
}

void gatherNdRule(RuleCall& call) {
    const std::span table(call.shape(0));
    const std::span picks(call.shape(1));
    if (!known(picks.back())) {
        return;
    }
    const auto depth = static_cast<std::size_t>(picks.back());
    if (depth > table.size()) {
        call.rejectShape(1, "its last dimension must be at most {}, the rank of params", table.size());
    }
    requireIndicesBelow(call, 1, joinedShape({table.first(depth)}));
    call.setShape(joinedShape({picks.first(picks.size() - 1), table.subspan(depth)}));
}

void bcqGatherRule(RuleCall& call) {
    call.out().type = TensorType::FLOAT32;
    call.requireDim(3, 1, 2, "bits and rows for each cluster");
    const Shape table{clusterRows(call, 3), call.option("input_hidden_size")};
    const std::size_t axis = call.axisOption("axis", 2);
    call.setShape(
        joinedShape({std::span(table).first(axis), call.shape(2), std::span(table).subspan(axis + 1)}));
}

/// One row of a table for each entry of input 0.
void lookUpRows(RuleCall& call, Slot table) {
    Shape output = call.shape(table);
    output[0] = call.dim(0, 0);
    call.setShape(std::move(output));
}

void embeddingLookupRule(RuleCall& call) {
    decodeBlockTable(call, 1);
    if (call.hasType(1, quantizedTypes)) {
        call.chooseType(floatTypes, call.in(1).type);
    }
    requireIndicesBelow(call, 0, {call.dim(1, 0)});
    lookUpRows(call, 1);
}

void sparseLookupRule(RuleCall& call) {
    call.requireDim(1, 0, call.dim(0, 0), "the number of ids");
    call.requireCount(2, call.dim(1, 1), "one for each column of indices");
    call.requireCount(3, call.dim(0, 0), "one for each id");
    Shape leading = call.sizes(2);
    if (!leading.empty()) {
        leading.pop_back();
    }
    call.setShape(joinedShape({leading, std::span(call.shape(4)).subspan(1)}));
}

void hashtableLookupRule(RuleCall& call) {
    call.out(1) = TensorFacts::of(TensorType::UINT8, {call.dim(0, 0)});
    call.requireDim(2, 0, call.dim(1, 0), "the number of keys");
    lookUpRows(call, 2);
}

} // namespace

void defineGathering(Registry& registry) {
    registry.begin(Family::Indexing);
    registry
        .add(Opcode::GATHER,
             "Picks slices of params along one axis; the shape of indices takes the place of that "
             "axis. The first batch_dims dimensions of both go together. Indices may not be "
             "negative.")
        .inputs({data("params").minRank(1),
                 indices("indices", indexTypes | TypeSet{TensorType::INT16}).holds(content::positions)})
        .traits({Trait::MovesData, Trait::FollowsValues})
        .rule(gatherRule)
        .resizes(resize::linkGather, resize::adaptGather)
        .avoidDynamic(pickStaticAxis);
    registry
        .add(Opcode::GATHER_ND,
             "Picks elements or slices of params. Each vector along the last dimension of indices "
             "holds coordinates in the leading dimensions of params.")
        .inputs({data("params").minRank(1), indices("indices", indexTypes | TypeSet{TensorType::INT16})
                                                .minRank(1)
                                                .holds(content::inputCoordinates)})
        .traits({Trait::MovesData})
        .rule(gatherNdRule);
    registry
        .add(Opcode::BCQ_GATHER,
             "GATHER from a binary-coded matrix, which scales, packed signs and clusters describe. "
             "Its rows have input_hidden_size values.")
        .inputs({weights("input_scales", floatTypes), weights("input_binary", int32Type).rank(2),
                 indices("indices"), structure("input_clusters").rank(2).constant()})
        .positive({"input_hidden_size"})
        .rule(bcqGatherRule);
    registry
        .add(Opcode::EMBEDDING_LOOKUP,
             "Picks the rows of a table that ids names. Rows of a quantised table may come out as "
             "floats.")
        .inputs({indices("ids").rank(1).holds(content::tableRows),
                 weights("table", anyType).minRank(2).sharingType()})
        .rule(embeddingLookupRule)
        .resizes(resize::linkLeadingAxes);
    registry
        .add(Opcode::EMBEDDING_LOOKUP_SPARSE,
             "Looks up the rows of a table that a sparse tensor of ids names, weights them, and "
             "combines those of its last dimension by sum, mean or root of squares.")
        .inputs({indices("ids").rank(1), indices("indices").rank(2), structure("dense_shape").rank(1),
                 data("weights", floatTypes).rank(1), weights("table", floatTypes).minRank(2)})
        .rule(sparseLookupRule);
    registry
        .add(Opcode::HASHTABLE_LOOKUP,
             "Finds each value of lookups among the sorted keys and gives the matching row of "
             "values, or zeros. hits tells which were found.")
        .inputs({indices("lookups").rank(1), indices("keys").rank(1), data("values").minRank(1)})
        .outputs({"output", "hits"})
        .rule(hashtableLookupRule);
}

} // namespace circlet::ops

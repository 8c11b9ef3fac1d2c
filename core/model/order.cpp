// Keeps the operators of each subgraph in a labelled list.
#include "core/model/model_data.h"

namespace circlet::detail {
namespace {

constexpr std::uint64_t labelStep = std::uint64_t{1} << 32;

/// Labels `id` and as few of its successors as gives them room: j operators need a span of more than j²
/// (Dietz and Sleator's rule), which makes an insertion cost O(log n) on average.
void assignLabels(ModelData& data, OpId id) {
    const OpId previous = data.order[id.slot()].previous;
    const std::uint64_t start = previous.valid() ? data.order[previous.slot()].label : 0;
    std::uint64_t gaps = 2;
    OpId end = data.order[id.slot()].next;
    for (; end.valid() && data.order[end.slot()].label - start <= gaps * gaps; ++gaps) {
        end = data.order[end.slot()].next;
    }
    const std::uint64_t step = end.valid() ? (data.order[end.slot()].label - start) / gaps : labelStep;
    std::uint64_t label = start;
    for (OpId at = id; at != end; at = data.order[at.slot()].next) {
        label += step;
        data.order.edit(at.slot()).label = label;
    }
}

void join(ModelData& data, SubgraphEntry& subgraph, OpId earlier, OpId later) {
    (earlier.valid() ? data.order.edit(earlier.slot()).next : subgraph.first) = later;
    (later.valid() ? data.order.edit(later.slot()).previous : subgraph.last) = earlier;
}

} // namespace

void insertIntoOrder(ModelData& data, OpId id, OpId before) {
    SubgraphEntry& subgraph = data.subgraphs[data.operators[id.slot()].subgraph];
    join(data, subgraph, before.valid() ? data.order[before.slot()].previous : subgraph.last, id);
    join(data, subgraph, id, before);
    assignLabels(data, id);
    data.operatorListing.noteChange(id, data.operators[id.slot()].subgraph);
}

void removeFromOrder(ModelData& data, OpId id) {
    const OrderLink place = data.order[id.slot()];
    join(data, data.subgraphs[data.operators[id.slot()].subgraph], place.previous, place.next);
    data.operatorListing.noteChange(id, data.operators[id.slot()].subgraph);
}

} // namespace circlet::detail

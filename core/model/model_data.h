// What a Model is made of. Only core/model includes this.
#pragma once

#include "core/model/chunked_table.h"
#include "core/model/lazy_listing.h"

namespace circlet::detail {

/// A table's element. Buffers and codes belong to no subgraph and use 0.
template <class Part>
struct Entry {
    /// -1 once removed. It comes first, to share a cache line with the fields that are read most.
    int subgraph = -1;
    Part part;

    bool live() const { return subgraph >= 0; }
};

/// The operators of a subgraph form a linked list. Labels grow along it, so that order is one comparison.
struct OrderLink {
    OpId previous;
    OpId next;
    std::uint64_t label = 0;
};

struct TensorLinks {
    std::vector<OpId> producers;
    std::vector<Use> consumers;
    int asInput = 0;
    int asOutput = 0;
    /// By signatures, intermediates and quantisation details.
    int otherReferences = 0;
};

/// The size of a list of parts, and the lowest dangling index into it. When the list grows past that
/// index, the editor moves it out of reach.
struct IndexSpace {
    std::int64_t count = 0;
    std::int64_t lowestDangling = INT64_MAX;

    bool reachesDangling() const { return count > lowestDangling; }
};

struct SubgraphEntry {
    Shared<Subgraph> part;
    OpId first;
    OpId last;
    IndexSpace tensors;
};

struct ModelData {
    static const ModelData& of(const Model& model) { return *model.data_; }
    /// Unshares the model first.
    static ModelData& edit(Model& model);

    Shared<ModelInfo> info = ModelInfo();
    std::shared_ptr<const ModelSource> source;
    std::vector<SubgraphEntry> subgraphs;

    // The parts, by slot. Except for operators, file order is the order of the slots.
    ChunkedTable<Entry<Operator>> operators;
    ChunkedTable<Entry<Tensor>> tensors;
    ChunkedTable<Entry<Buffer>> buffers;
    ChunkedTable<Entry<OperatorCode>> codes;

    // What follows from the parts.
    ChunkedTable<OrderLink> order;
    ChunkedTable<TensorLinks> links;
    ChunkedTable<int> bufferUses;
    ChunkedTable<int> codeUses;
    std::size_t operatorCount = 0;
    IndexSpace bufferSpace;
    IndexSpace codeSpace;
    /// The last answer of `Editor::emptyBuffer`.
    BufferId emptyBuffer;

    LazyListing<OpId> operatorListing;
    LazyListing<TensorId> tensorListing;
    LazyListing<BufferId> bufferListing;
    LazyListing<CodeId> codeListing;
};

// order.cpp
void insertIntoOrder(ModelData& data, OpId id, OpId before);
void removeFromOrder(ModelData& data, OpId id);

// links.cpp. `delta` is 1 when a part enters the model and -1 when it leaves.
void link(ModelData& data, int subgraph, OpId id, const Operator& op, int delta);
void linkInput(ModelData& data, int subgraph, Use use, TensorId tensor, int delta);
/// For an operator that changes. Inputs that stay as they are cost nothing.
void relink(ModelData& data, int subgraph, OpId id, const Operator& before, const Operator& after);
void link(ModelData& data, int subgraph, const Tensor& tensor, int delta);
void link(ModelData& data, int subgraph, const Subgraph& part, int delta);
void link(ModelData& data, const ModelInfo& info, int delta);

} // namespace circlet::detail

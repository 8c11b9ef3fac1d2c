#pragma once

#include "core/model/editor.h"

#include <unordered_map>

namespace circlet {

/// Copies operators into a subgraph, with the tensors, weights, codes and subgraphs that they need. What was
/// shared stays shared, and weights are not read.
class GraphCopier {
public:
    using Namer = std::function<std::string(const std::string&)>;

    /// With `sameModel`, buffers, codes and called subgraphs are used as they are. `namer` gives each copied
    /// tensor its name.
    GraphCopier(Model source, Editor& editor, bool sameModel, Namer namer = std::identity());

    /// Copies will use `target` where the originals use `source`.
    void bind(TensorId source, TensorId target) { tensors_[source] = target; }
    TensorId copy(TensorId id, int subgraph);
    std::vector<TensorId> copy(const std::vector<TensorId>& ids, int subgraph);
    /// At the end, or in front of `before`.
    OpId copy(OpId id, int subgraph, OpId before = {});
    /// Fills the subgraphs that copied operators call. Call it last.
    void copyCalledSubgraphs();

private:
    BufferId copy(BufferId id);
    CodeId copy(CodeId id);
    std::int64_t calledSubgraph(std::int64_t index);

    Model source_;
    Editor& editor_;
    bool sameModel_;
    Namer namer_;
    std::unordered_map<TensorId, TensorId> tensors_;
    std::unordered_map<BufferId, BufferId> buffers_;
    std::unordered_map<CodeId, CodeId> codes_;
    std::unordered_map<std::int64_t, int> subgraphs_;
    std::vector<int> unfilled_;
};

} // namespace circlet

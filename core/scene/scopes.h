#pragma once

#include "core/model/model.h"

namespace circlet::scene {

struct Scope {
    enum class Kind : std::uint8_t {
        Named,
        /// A layer that its author did not name.
        Automatic,
        /// Its name is on some of its operators only, so it may take in those around them.
        Block,
    };

    /// Not yet `printable`. The title is what its name adds to its parent's.
    std::string title;
    /// Empty for a block that was read out of the names of its layers.
    std::string name;
    int parent = -1;
    Kind kind = Kind::Named;
    /// The operators under it: how many, and the indices of the first and the last.
    int size = 0;
    int first = 0;
    int last = 0;
};

/// The modules, scopes, blocks and layers that the operators of a subgraph lie in, by their origins and their
/// names. Scope 0 is the subgraph.
class ScopeTree {
public:
    /// A subgraph that the model lacks has only scope 0.
    ScopeTree(const Model& model, int subgraph);

    int count() const { return static_cast<int>(scopes_.size()); }
    const Scope& operator[](int scope) const { return scopes_[scope]; }
    /// By the index of an operator.
    int innermost(int index) const { return innermost_[index]; }
    /// Whether it holds most operators and about all that have a scope, and so tells none from another.
    bool isAllAround(int scope) const {
        return 10 * scopes_[scope].size >= 9 * scoped_ && 2 * scopes_[scope].size >= scopes_[0].size;
    }

    /// What the author called the layer that an operator comes from, `printable`: "block2b_expand" for
    /// "net_1/block2b_expand_1/batchnorm/add_1;…". `model` is the one that the tree was made from.
    std::string layerName(const Model& model, OpId id) const;

private:
    class Reader;

    void findBlocks(const Model& model, int subgraph, const std::vector<int>& siblings, int depth);

    std::vector<Scope> scopes_;
    std::vector<int> innermost_;
    int scoped_ = 0;
};

} // namespace circlet::scene

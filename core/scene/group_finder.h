#pragma once

#include "core/scene/groups.h"
#include "core/scene/scopes.h"

#include <map>
#include <mutex>

namespace circlet::scene {

/// Works out the scopes and groups of one model once for all who ask, on any thread.
class GroupFinder {
public:
    explicit GroupFinder(Model model) : model_(std::move(model)) {}

    const Model& model() const { return model_; }
    // A subgraph that the model lacks has no groups, and only scope 0.
    std::shared_ptr<const ScopeTree> scopes(int subgraph) const;
    std::shared_ptr<const Groups> groups(int subgraph, Grouping grouping) const;
    /// Those that `Grouping::Automatic` would choose, even where it finds that folding does not pay.
    std::shared_ptr<const Groups> bestGroups(int subgraph) const;

private:
    /// `Grouping::Automatic` stands for the best.
    std::shared_ptr<const Groups> found(int subgraph, Grouping grouping) const;

    Model model_;
    mutable std::mutex mutex_;
    mutable std::map<int, std::shared_ptr<const ScopeTree>> scopes_;
    mutable std::map<std::pair<int, Grouping>, std::shared_ptr<const Groups>> groups_;
};

} // namespace circlet::scene

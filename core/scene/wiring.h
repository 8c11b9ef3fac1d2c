#pragma once

#include "core/layout/buckets.h"
#include "core/ops/definition.h"

namespace circlet::scene {

/// An ADD of a tensor and something that was computed from it, going by the numbers of readers alone.
bool isResidualJoin(const Model& model, OpId id);

/// Which operator of a subgraph feeds which, by their indices. Edges against the stored order are left out,
/// so there is no cycle.
class Wiring {
public:
    Wiring(const Model& model, int subgraph);

    int size() const { return layout::countOf(facts_); }
    /// Each once.
    std::span<const int> sources(int op) const { return sources_[op]; }
    std::span<const int> readers(int op) const { return readers_[op]; }
    Opcode opcode(int op) const { return facts_[op].opcode; }
    Family family(int op) const { return facts_[op].family; }
    bool isResidualJoin(int op) const { return facts_[op].isResidualJoin; }
    /// Nothing that was computed from the inputs passes by it.
    bool isOnTrunk(int op) const { return facts_[op].isOnTrunk; }

private:
    struct Facts {
        Opcode opcode = Opcode::CUSTOM;
        Family family = Family::Other;
        bool isResidualJoin = false;
        bool readsOnlyConstants = false;
        bool isOnTrunk = false;
    };

    std::vector<Facts> facts_;
    layout::Buckets sources_;
    layout::Buckets readers_;
};

} // namespace circlet::scene

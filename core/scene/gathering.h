// Names mark only some operators of a group, and converters store its members among those of others.
#pragma once

#include "core/scene/scopes.h"
#include "core/scene/wiring.h"

namespace circlet::scene {

/// The operators of a subgraph in an order in which each comes after its sources. It starts as stored.
struct Arrangement {
    explicit Arrangement(int size);

    /// Indices of operators by place, and places by index.
    std::vector<int> order;
    std::vector<int> places;
};

/// Which of some rival scopes each operator in a stretch of an arrangement belongs to.
class Gathering {
public:
    /// For the operators from place `begin` on. In `owners`, -1 stands for no scope.
    Gathering(const Wiring& wiring, const ScopeTree& scopes, Arrangement& arrangement, int begin,
              const std::vector<int>& owners);

    /// Gives to a scope the operators that lie between its members, and to a block also the unnamed
    /// branches that only it reads, and the unnamed layer that ends it.
    void absorb();
    /// Dissolves the scopes with too few operators (a block needs only three), and moves the members of each
    /// of the others next to each other. One that both feeds and reads another stays in several pieces.
    void bringTogether(int fewest);

    /// Counted from `begin`.
    int ownerAt(int offset) const { return labels_[offset] < 0 ? -1 : rivals_[labels_[offset]].scope; }

private:
    struct Rival {
        int scope = 0;
        Scope::Kind kind = Scope::Kind::Named;
        /// As the names have it.
        int size = 0;
    };

    int size() const { return layout::countOf(labels_); }
    int operatorAt(int offset) const { return arrangement_.order[begin_ + offset]; }
    /// -1 outside the stretch.
    int offsetOf(int op) const;
    int labelOf(int op) const { return offsetOf(op) < 0 ? -1 : labels_[offsetOf(op)]; }
    bool isBlock(int label) const { return label >= 0 && rivals_[label].kind == Scope::Kind::Block; }
    bool isFirm(int label) const;

    void absorbBetween(bool onlyFirm);
    void absorbEndings();
    void absorbBranches();
    bool isTogether() const;
    std::vector<int> schedule() const;

    const Wiring& wiring_;
    const ScopeTree& scopes_;
    Arrangement& arrangement_;
    int begin_;
    std::vector<Rival> rivals_;
    /// By offset: an index into `rivals_`, or -1.
    std::vector<int> labels_;
};

} // namespace circlet::scene

#pragma once

#include "core/model/model.h"

namespace circlet::scene {

/// `count` blocks in a row, of `period` operators each, with the same opcodes and the same wiring inside.
struct Repeat {
    int begin = 0;
    int period = 0;
    int count = 0;

    int end() const { return begin + period * count; }
};

/// Finds repeated blocks from structure alone. Shapes, options and names may differ between them.
class RepeatFinder {
public:
    RepeatFinder(const Model& model, int subgraph);

    /// Those among the operators from `begin` up to `end`, in order and without overlap. Longer ones
    /// win, unless their blocks are themselves little more than repeats.
    std::vector<Repeat> find(int begin, int end, int leastCount) const;

private:
    /// A stretch in which each operator is like the one `period` before it.
    struct Run {
        int begin = 0;
        int end = 0;
        int period = 0;
    };

    void addRuns(std::vector<Run>& runs, int begin, int end, int gramLength) const;
    bool hidesShorterPeriod(const Run& run) const;
    Repeat bestPhase(const Run& run) const;
    std::vector<Repeat> splitByWiring(const Repeat& repeat) const;
    bool wiredAlike(int first, int second, int period) const;

    /// By the index of an operator: its kind, the indices of its producers, and how many tensors pass in
    /// front of it.
    std::vector<std::uint64_t> kinds_;
    std::vector<std::vector<int>> sources_;
    std::vector<int> live_;
};

} // namespace circlet::scene

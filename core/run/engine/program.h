// One subgraph, ready to run.
//
// Planning follows the operators once for each set of input shapes, and makes each one of three kinds.
// A *folded* one has constant inputs, and is computed there and then. A *planned* one has known shapes:
// its kernel is prepared, and its outputs get places in the arena. A *late* one has shapes that depend on
// data, or comes after one that does; it is inferred, and its outputs allocated, each time it runs.
#pragma once

#include "core/run/engine/bound_operator.h"
#include "core/run/interpreter.h"

#include <deque>

namespace circlet::run {

class Program {
public:
    /// Reads the constants. With `stopAfter`, it ends there and gives that operator's outputs.
    Program(Session& session, const EntryPoint& entry, OpId stopAfter = {});

    std::vector<Array> run(const std::vector<Array>& inputs, bool reportsProgress);
    void resetVariables();
    std::uint64_t arenaBytes() const { return arena_.size(); }

private:
    enum class Storage : std::uint8_t { Constant, Variable, Arena, Late };

    struct Slot {
        TensorId id;
        Value value;
        Storage storage = Storage::Arena;
        /// Its shape, or its value if it is folded, differs from the last plan's.
        bool changed = true;
        /// The number of steps after which nothing reads it.
        std::size_t lastUse = 0;
        /// The slot whose place in the arena it has: itself, or what it is a reshaping of.
        Slot* owner = nullptr;
        std::size_t placeLastUse = 0;
        std::uint64_t offset = 0;
    };

    struct Step {
        BoundOperator node;
        /// Without the omitted ones.
        std::vector<Slot*> inputs;
        std::vector<Slot*> outputs;
        /// That of its outputs.
        Storage storage = Storage::Arena;
    };

    Slot& addSlot(TensorId id);
    Slot& slotToRead(TensorId id);
    void addStep(OpId id);
    void readConstants();

    void bindInputs(const std::vector<Array>& inputs);
    void plan();
    Storage storageFor(const Step& step) const;
    void planStep(Step& step);
    void findOwners();
    void layOutArena();
    void runStep(Step& step, std::size_t position);
    template <class Action>
    void atOperator(OpId id, Action action) const;

    Session& session_;
    const Model& model_;
    int subgraph_;
    /// A deque, since steps point into it.
    std::deque<Slot> slots_;
    std::unordered_map<TensorId, Slot*> slotOf_;
    std::vector<Step> steps_;
    std::vector<Slot*> inputs_;
    std::vector<Slot*> outputs_;
    bool planned_ = false;
    Reservation constantsReservation_;
    Reservation arenaReservation_;
    Block arena_;
};

} // namespace circlet::run
